//! The number that stands for a word.

use serde::{Deserialize, Serialize};

/// A word's place in a vocabulary. The first ids are the special tokens; ids past the end of the
/// vocabulary are one example's copyable unknown words.
///
/// To use ids of your own that start at 0, add [`SPECIAL_COUNT`](Self::SPECIAL_COUNT) to each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct WordId(pub u32);

impl WordId {
    /// Padding.
    pub const PAD: Self = Self(0);
    /// Any word outside the vocabulary.
    pub const UNK: Self = Self(1);
    /// The decoder's first input.
    pub const SOS: Self = Self(2);
    /// The end of a reply.
    pub const EOS: Self = Self(3);
    /// The boundary between two turns of a context.
    pub const SEP: Self = Self(4);
    /// How many special tokens open every vocabulary.
    pub const SPECIAL_COUNT: usize = 5;

    /// The id as a row number.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether this is a word of a vocabulary with `vocabulary_size` ids: neither a special token nor an
    /// example's own unknown word.
    pub const fn is_vocabulary_word(self, vocabulary_size: usize) -> bool {
        !self.is_special() && self.index() < vocabulary_size
    }

    /// Whether this is one of the special tokens.
    pub const fn is_special(self) -> bool {
        self.index() < Self::SPECIAL_COUNT
    }
}
