//! Matching a file's words to a vocabulary, whatever the file's format.

use ndarray::{Array2, ArrayViewMut1};
use wadai_corpus::Vocabulary;

use super::WordVectors;

/// How well a file's word matches a word of the vocabulary, worst first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Match {
    None,
    Lowercased,
    Exact,
}

/// Keeps, for each word of the vocabulary, the first of the rows that match it best.
pub(super) struct Collector<'a> {
    vocabulary: &'a Vocabulary,
    matrix: Array2<f32>,
    matches: Vec<Match>,
}

impl<'a> Collector<'a> {
    pub fn new(vocabulary: &'a Vocabulary, dimension: usize) -> Self {
        let size = vocabulary.len();
        Self { vocabulary, matrix: Array2::zeros((size, dimension)), matches: vec![Match::None; size] }
    }

    pub fn dimension(&self) -> usize {
        self.matrix.ncols()
    }

    /// The row to fill with the vector of `word`, or `None` if that vector is not wanted.
    pub fn row_for(&mut self, word: &str) -> Option<ArrayViewMut1<'_, f32>> {
        let (id, quality) = match self.vocabulary.id(word) {
            Some(id) => (id, Match::Exact),
            None => (self.vocabulary.id(&word.to_lowercase())?, Match::Lowercased),
        };
        if id.is_special() || quality <= self.matches[id.index()] {
            return None;
        }
        self.matches[id.index()] = quality;
        Some(self.matrix.row_mut(id.index()))
    }

    /// The vectors, unless no word has one.
    pub fn finish(self) -> Option<WordVectors> {
        Some(WordVectors { matrix: self.matrix }).filter(|vectors| vectors.words().next().is_some())
    }
}
