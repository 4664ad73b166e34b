//! Beam search, sampling, constraints and reranking, for any model that can take one more step.
//!
//! In go a [`Model`], the [`Settings`], the [`SpecialTokens`] and a batch of [`Prompt`] values. Out come each
//! prompt's best [`Hypothesis`] values. The model keeps its own state: the search only tells it which [`Row`]
//! continues which.
//!
//! ```
//! use wadai_decode::{Logits, Method, Model, Prompt, Row, Settings, SpecialTokens, TokenId, search};
//!
//! /// Your model. This one's state is each row's last token, and token 0 starts and ends a reply.
//! struct Bigrams {
//!     states: Vec<usize>,
//! }
//!
//! impl Model for Bigrams {
//!     type Error = std::convert::Infallible;
//!
//!     fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Self::Error> {
//!         const NEXT: [[f32; 3]; 3] = [[0.0, 0.6, 0.4], [0.4, 0.3, 0.3], [0.9, 0.1, 0.0]];
//!         // Gather the state by each row's parent, then feed it the row's last token.
//!         let state = |row: &Row<'_>| row.tokens.last().map_or(self.states[row.parent], |t| t.index());
//!         self.states = rows.iter().map(state).collect();
//!         Ok(Logits::new(self.states.iter().flat_map(|&state| NEXT[state].map(f32::ln)).collect(), 3))
//!     }
//! }
//!
//! let special = SpecialTokens { end: &[TokenId(0)], banned: &[] };
//! let replies = |method| {
//!     search(&mut Bigrams { states: vec![0] }, &Settings::new(method, 10), special, &[Prompt::seeded(7)])
//! };
//!
//! // Greedy search takes 0.6 x 0.4. A beam finds 0.4 x 0.9.
//! let (greedy, beam) = (replies(Method::Greedy)?, replies(Method::beam(2))?);
//! assert_eq!(greedy[0][0].tokens, [TokenId(1)]);
//! assert_eq!(beam[0][0].tokens, [TokenId(2)]);
//! assert!((beam[0][0].log_prob.exp() - 0.36).abs() < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | choose tokens | [`Method`], with [`BeamSearch`] or [`Sampling`] |
//! | limit length and repetition | [`Settings`] |
//! | ban, boost or stop at words | [`BannedSequences`], [`Boosts`], [`StopSequences`] |
//! | add a rule of your own | [`Constraint`] |
//! | stream or cancel | [`Search`] |
//! | rerank a list | [`Mmi`], [`min_bayes_risk`] |
//! | run a model that cannot batch or reorder its cache | [`RowByRow`] |

#![forbid(unsafe_code)]

mod beam;
mod boosts;
mod constraint;
mod dense;
mod error;
mod limits;
mod logits;
mod method;
mod model;
mod nucleus;
mod rerank;
mod row_by_row;
mod sampling;
mod search;
mod sequences;
mod settings;
mod shortlist;
mod simd;
mod step;

pub use beam::Hypothesis;
pub use boosts::{Boost, Boosts};
pub use constraint::{Constraint, Effects, History};
pub use error::{SearchError, SettingsError};
pub use logits::Logits;
pub use method::{BeamSearch, Method, Stopping};
pub use model::{Candidate, Model, Row, TokenId};
pub use rerank::{Mmi, Pooling, Scored, min_bayes_risk};
pub use row_by_row::RowByRow;
pub use sampling::Sampling;
pub use search::{Search, search};
pub use sequences::{BannedSequences, StopSequences};
pub use settings::{Prompt, Settings, SpecialTokens};
pub use shortlist::Shortlist;
