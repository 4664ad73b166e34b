#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod count;
mod index;
mod lexicon;
mod predict;
mod row;
mod storage;
mod text;

pub use lexicon::Lexicon;
pub use predict::Predictor;
pub use storage::Error;
pub use text::TextLexicon;
pub use wadai_corpus::{self as corpus, WordId};
