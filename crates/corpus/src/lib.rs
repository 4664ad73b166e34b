//! corpus

mod word_id;

pub use word_id::WordId;
