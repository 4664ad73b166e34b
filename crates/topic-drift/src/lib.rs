#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod error;
mod finder;
mod neighbours;
mod product;
mod settings;
mod table;
mod topics;
mod vectors;

pub use error::{Error, RowProblem, TableError, TableProblem};
pub use finder::{Topic, TopicFinder};
pub use ndarray;
pub use neighbours::Neighbours;
pub use settings::Settings;
pub use topics::{DriftLabel, Side, Topics, topic_words};
pub use vectors::{BrokenWords, FileReport, Nearest, WordVectors, nearest_in_file};
pub use wadai_corpus::{self as corpus, WordId};
