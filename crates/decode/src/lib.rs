//! Greedy search, beam search and sampling for any model that can take one more step.
//!
//! In go a [`Model`], the [`Settings`], the [`SpecialTokens`] and one seed for each prompt of a batch.
//! Out come each prompt's best [`Hypothesis`] values. The model keeps the prompts and its own state: the
//! search only tells it which [`Row`] continues which.
//!
//! ```
//! use wadai_decode::{Logits, Method, Model, Row, Settings, SpecialTokens, TokenId, search};
//!
//! /// The next token depends on the last one alone. Token 0 starts and ends a reply.
//! struct Bigrams([[f32; 3]; 3]);
//!
//! impl Model for Bigrams {
//!     type Error = std::convert::Infallible;
//!
//!     fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Self::Error> {
//!         let last = |row: &Row<'_>| row.tokens.last().map_or(0, |token| token.index());
//!         Ok(Logits::new(rows.iter().flat_map(|row| self.0[last(row)].map(f32::ln)).collect(), 3))
//!     }
//! }
//!
//! let mut model = Bigrams([[0.0, 0.6, 0.4], [0.4, 0.3, 0.3], [0.9, 0.1, 0.0]]);
//! let special = SpecialTokens { end: TokenId(0), banned: &[] };
//!
//! // Greedy search takes 0.6 x 0.4. A beam finds 0.4 x 0.9.
//! let greedy = search(&mut model, &Settings::new(Method::Greedy, 10), special, &[0])?;
//! let beam = search(&mut model, &Settings::new(Method::beam(2), 10), special, &[0])?;
//! assert_eq!(greedy[0][0].tokens, [TokenId(1)]);
//! assert_eq!(beam[0][0].tokens, [TokenId(2)]);
//! assert!((beam[0][0].log_prob.exp() - 0.36).abs() < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod bans;
mod beam;
mod error;
mod logits;
mod mmi;
mod model;
mod normaliser;
mod nucleus;
mod sampling;
mod search;
mod settings;
mod shortlist;
mod simd;

pub use beam::Hypothesis;
pub use error::{SearchError, SettingsError};
pub use logits::Logits;
pub use mmi::{Mmi, Pooling, Scored};
pub use model::{Candidate, Model, Row, TokenId};
pub use sampling::Sampling;
pub use search::search;
pub use settings::{Method, Settings, SpecialTokens};
pub use shortlist::Shortlist;
