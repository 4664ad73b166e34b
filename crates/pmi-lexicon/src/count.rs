//! From pairs to PMI, a row at a time.
//!
//! A row is counted in a dense array that stays in cache, and is thinned by `min_count` at once. The
//! many pairs of words that met too rarely are never stored, and threads have nothing to merge.

use std::borrow::Borrow;

use rayon::prelude::*;
use wadai_corpus::WordId;

use crate::index::PairIndex;
use crate::lexicon::Lexicon;
use crate::row::{Association, Row};

/// Frequent words have neighbouring ids and most of the work, so rows are shared out in small lots.
const ROWS_PER_TASK: usize = 32;
/// Counts are tested this many at a time, which compiles to vector instructions.
const LANES: usize = 32;

impl Lexicon {
    /// Counts (utterance, reply) pairs in parallel, keeping the words that met in at least `min_count`.
    ///
    /// A word counts once per side of a pair. `pairs` is read once, so it can be made on the fly.
    pub fn count<U, R>(
        vocabulary_size: usize,
        pairs: impl IntoIterator<Item = (U, R)>,
        min_count: u32,
    ) -> Self
    where
        U: IntoIterator<Item: Borrow<WordId>>,
        R: IntoIterator<Item: Borrow<WordId>>,
    {
        Self::from_index(&PairIndex::new(vocabulary_size, pairs), vocabulary_size, min_count.max(1))
    }

    fn from_index(index: &PairIndex, vocabulary_size: usize, min_count: u32) -> Self {
        let rows = (0..vocabulary_size)
            .into_par_iter()
            .with_max_len(ROWS_PER_TASK)
            .map_init(|| vec![0; vocabulary_size], |together, x| count_row(index, x, min_count, together))
            .collect();
        Self { rows }
    }
}

/// The row of utterance word `x`. `together` is scratch space, a count per word.
fn count_row(index: &PairIndex, x: usize, min_count: u32, together: &mut [u32]) -> Row {
    if index.utterances.texts_holding[x] < min_count as usize {
        return Row::default();
    }
    together.fill(0);
    index.each_reply_to(x, |reply| reply.iter().for_each(|y| together[y.index()] += 1));

    let mut row = Vec::with_capacity(together.iter().filter(|&&count| count >= min_count).count());
    for (first, counts) in (0..).step_by(LANES).zip(together.chunks(LANES)) {
        if counts.iter().fold(false, |any, &count| any | (count >= min_count)) {
            let kept = (first..).map(WordId).zip(counts).filter(|&(_, &count)| count >= min_count);
            row.extend(kept.map(|(word, &count)| Association { word, pmi: pmi(index, x, word, count) }));
        }
    }
    row.into()
}

/// Eq. (P1), as one ratio of whole numbers, so that independent words score exactly 0.
fn pmi(index: &PairIndex, x: usize, y: WordId, together: u32) -> f32 {
    let observed = f64::from(together) * index.utterances.texts as f64;
    let expected = index.utterances.texts_holding[x] as f64 * index.replies.texts_holding[y.index()] as f64;
    (observed / expected).log2() as f32
}
