//! A vector for each word of a vocabulary.

mod file;
mod nearest;
mod ppmi;
mod read;
mod storage;
mod svd;

use std::borrow::Borrow;

use ndarray::{Array2, ArrayView2};
use wadai_corpus::WordId;

pub use self::file::{BrokenWords, FileReport};
pub(crate) use self::file::{MAX_ROWS, MAX_SKIPPED};
pub(crate) use self::nearest::length;
pub use self::nearest::{Nearest, nearest_in_file};
use crate::{Error, Settings};

/// A row for each id of a vocabulary. A row of zeros is a word with no vector, as every special token is.
#[derive(Clone, Debug, PartialEq)]
pub struct WordVectors {
    matrix: Array2<f32>,
}

impl WordVectors {
    /// Takes vectors from elsewhere, `[vocabulary, dimension]`, clearing the special tokens' rows.
    pub fn from_matrix(mut matrix: Array2<f32>) -> Result<Self, Error> {
        if !(1..=Settings::MAX_DIMENSION).contains(&matrix.ncols()) {
            return Err(Error::Dimension(matrix.ncols()));
        }
        if !matrix.is_standard_layout() {
            matrix = matrix.as_standard_layout().into_owned();
        }
        matrix.outer_iter_mut().take(WordId::SPECIAL_COUNT).for_each(|mut row| row.fill(0.0));
        match matrix.outer_iter().position(|row| row.iter().any(|value| !value.is_finite())) {
            Some(word) => Err(Error::NotFinite(word)),
            None => Ok(Self { matrix }),
        }
    }

    /// Computes vectors from `texts`: the positive PMI of words within `settings.window` of each other in
    /// one text, reduced to `settings.dimension` columns as U Σ^½ by a randomised SVD drawn from `seed`.
    ///
    /// Special tokens and unknown words take up room in a window but are not counted. A word with no
    /// positive PMI gets no vector. With fewer words than dimensions, the last columns are zero.
    pub fn from_corpus(
        vocabulary_size: usize,
        texts: impl IntoIterator<Item: IntoIterator<Item: Borrow<WordId>>>,
        settings: &Settings,
        seed: u64,
    ) -> Result<Self, Error> {
        settings.validate()?;
        let ppmi = ppmi::Windows::new(vocabulary_size, texts, settings.window)?.positive_pmi();
        Self::from_matrix(svd::embed(&ppmi, settings.dimension, seed))
    }

    /// All the vectors, `[vocabulary, dimension]`, at the scale of their source.
    pub fn matrix(&self) -> ArrayView2<'_, f32> {
        self.matrix.view()
    }

    /// The number of rows, with a vector or without.
    pub fn vocabulary_size(&self) -> usize {
        self.matrix.nrows()
    }

    /// The width of a vector.
    pub fn dimension(&self) -> usize {
        self.matrix.ncols()
    }

    /// The vector of `word`, if it has one.
    pub fn get(&self, word: WordId) -> Option<&[f32]> {
        let row = (word.index() < self.vocabulary_size()).then(|| self.matrix.row(word.index()))?;
        row.to_slice().filter(|row| row.iter().any(|&value| value != 0.0))
    }

    /// The words that have a vector, in order of id.
    pub fn words(&self) -> impl Iterator<Item = WordId> {
        (0..).map(WordId).take(self.vocabulary_size()).filter(|&word| self.get(word).is_some())
    }
}
