//! How rare each word is.

use serde::{Deserialize, Serialize};

use crate::{Vocabulary, WordId};

/// Inverse document frequency, a training turn or fact sentence being one document. Counts are kept
/// rather than logarithms, because whole numbers reload exactly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Idf {
    pub passages: u64,
    /// For each vocabulary word in order, the passages that hold it.
    pub passages_with: Vec<u64>,
}

impl Idf {
    pub fn of(&self, id: WordId) -> f32 {
        let holding = match id.index().checked_sub(WordId::SPECIAL_COUNT) {
            Some(position) => self.passages_with.get(position).copied().unwrap_or(1),
            None if id == WordId::UNK => 1,
            None => self.passages,
        };
        (self.passages as f64 / holding as f64).ln() as f32
    }

    pub fn fits(&self, vocabulary: &Vocabulary) -> bool {
        self.passages > 0
            && WordId::SPECIAL_COUNT + self.passages_with.len() == vocabulary.len()
            && self.passages_with.iter().all(|holding| (1..=self.passages).contains(holding))
    }
}
