//! What a dialogue is about, and where it might go next.
//!
//! 1. [`WordVectors`] are computed from a corpus or read from a GloVe, word2vec or fastText file.
//! 2. [`Neighbours`] lists each word's nearest words, once for the whole vocabulary.
//! 3. [`Topics`] takes an example's content words. It gives their topic words, the drift words that
//!    those bring, and the [`DriftLabel`] of a reply.
//!
//! For one word's nearest words with their cosines, there are [`WordVectors::nearest`] and [`nearest_in_file`].
//!
//! Special tokens and ids past the end of the vocabulary may appear anywhere, and have no vector. No
//! result depends on the number of threads.
//!
//! ```
//! use ndarray::{Array2, array, s};
//! use wadai_corpus::WordId;
//! use wadai_topic_drift::{DriftLabel, Neighbours, Settings, Topics, WordVectors};
//!
//! let [shark, whale, film, movie] = [5, 6, 7, 8].map(WordId);
//! let mut matrix = Array2::zeros((9, 2));
//! matrix.slice_mut(s![5.., ..]).assign(&array![[1.0, 0.0], [0.9, 0.1], [0.0, 1.0], [0.1, 0.9]]);
//! let neighbours = Neighbours::new(&WordVectors::from_matrix(matrix)?, 1);
//!
//! let (context, facts) = ([film, shark, shark], [film]);
//! let topics = Topics::find(context, facts, |_| 1.0, &neighbours, &Settings::default());
//! assert_eq!(topics.context.topic_words, [shark]);
//! assert_eq!(topics.context.drift_words, [whale]);
//! assert_eq!(topics.facts.drift_words, [movie]);
//! assert_eq!(topics.label(&[shark]), DriftLabel::Stay);
//! assert_eq!(topics.label(&[shark, whale]), DriftLabel::Drift);
//! # Ok::<(), wadai_topic_drift::Error>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod neighbours;
mod product;
mod settings;
mod table;
mod topics;
mod vectors;

pub use error::{Error, RowProblem, TableError, TableProblem};
pub use neighbours::Neighbours;
pub use settings::Settings;
pub use topics::{DriftLabel, Side, Topics, topic_words};
pub use vectors::{BrokenWords, FileReport, Nearest, WordVectors, nearest_in_file};
