#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod beam;
mod boosts;
#[cfg(feature = "candle")]
pub mod candle;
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
