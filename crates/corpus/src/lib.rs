//! Dialogue files in, examples of word ids out.

#![forbid(unsafe_code)]

mod vocabulary;
mod word_id;

pub use vocabulary::{Vocabulary, VocabularyError};
pub use word_id::WordId;
