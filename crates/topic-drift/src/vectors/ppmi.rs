//! The positive PMI of words that occur near each other.

use std::borrow::Borrow;
use std::ops::Range;

use rayon::prelude::*;
use wadai_corpus::WordId;

use super::svd::SparseRow;
use crate::Error;

/// Frequent words have neighbouring ids and most of the work, so rows are shared out in small lots.
const ROWS_PER_TASK: usize = 32;

/// A corpus, indexed by the windows around each word.
pub(super) struct Windows {
    /// All the texts end to end, with `<unk>` for every token that is not counted.
    tokens: Vec<WordId>,
    /// For each word, the stretch of `tokens` around each of its occurrences, itself included.
    around: Vec<Vec<Range<u32>>>,
}

impl Windows {
    pub fn new(
        vocabulary_size: usize,
        texts: impl IntoIterator<Item: IntoIterator<Item: Borrow<WordId>>>,
        window: usize,
    ) -> Result<Self, Error> {
        let (mut tokens, mut around) = (Vec::new(), vec![Vec::new(); vocabulary_size]);
        for text in texts {
            let start = tokens.len();
            let words = text.into_iter().map(|word| *word.borrow());
            tokens.extend(
                words.map(|word| if word.is_vocabulary_word(vocabulary_size) { word } else { WordId::UNK }),
            );
            if u32::try_from(tokens.len()).is_err() {
                return Err(Error::CorpusTooLarge);
            }
            for (position, word) in (start..).zip(&tokens[start..]).filter(|(_, word)| !word.is_special()) {
                let first = position.saturating_sub(window).max(start);
                let end = (position + window + 1).min(tokens.len());
                around[word.index()].push(first as u32..end as u32);
            }
        }
        Ok(Self { tokens, around })
    }

    /// A symmetric matrix, with a row for each word.
    pub fn positive_pmi(&self) -> Vec<SparseRow> {
        let totals: Vec<u64> = self.map_words(|word| self.count_near(word));
        let total = totals.iter().sum::<u64>() as f64;
        self.map_words(|word| {
            let counts = self.counts_near(word).into_iter().zip(&totals).zip(0..);
            let met = counts.filter(|&((count, _), _)| count > 0);
            met.filter_map(|((count, &other_total), other)| {
                let ratio = count as f64 * total / (totals[word] as f64 * other_total as f64);
                (ratio > 1.0).then(|| (other, ratio.ln() as f32))
            })
            .collect()
        })
    }

    fn map_words<T: Send>(&self, of_word: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
        (0..self.around.len()).into_par_iter().with_max_len(ROWS_PER_TASK).map(of_word).collect()
    }

    /// The tokens of every window around `word`, its own occurrence included.
    fn tokens_near(&self, word: usize) -> impl Iterator<Item = &WordId> {
        self.around[word].iter().flat_map(|window| &self.tokens[window.start as usize..window.end as usize])
    }

    /// The sum of [`Self::counts_near`].
    fn count_near(&self, word: usize) -> u64 {
        (self.tokens_near(word).filter(|token| !token.is_special()).count() - self.around[word].len()) as u64
    }

    /// How often each word occurs near `word`. Empty if `word` never occurs.
    fn counts_near(&self, word: usize) -> Vec<u64> {
        if self.around[word].is_empty() {
            return Vec::new();
        }
        let mut counts = vec![0; self.around.len()];
        self.tokens_near(word).for_each(|token| counts[token.index()] += 1);
        counts[WordId::UNK.index()] = 0;
        counts[word] -= self.around[word].len() as u64;
        counts
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SIZE: usize = 12;

    fn naive_counts(texts: &[Vec<WordId>], window: usize) -> [[f64; SIZE]; SIZE] {
        let mut counts = [[0.0; SIZE]; SIZE];
        for text in texts {
            let counted = || text.iter().enumerate().filter(|(_, w)| !w.is_special() && w.index() < SIZE);
            for (i, x) in counted() {
                for (_, y) in counted().filter(|&(j, _)| j != i && i.abs_diff(j) <= window) {
                    counts[x.index()][y.index()] += 1.0;
                }
            }
        }
        counts
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn matches_a_naive_count(texts in vec(vec((0..15_u32).prop_map(WordId), 0..12), 0..8), window in 1..5_usize) {
            let counts = naive_counts(&texts, window);
            let totals = counts.map(|row| row.iter().sum::<f64>());
            let total: f64 = totals.iter().sum();
            for (x, row) in Windows::new(SIZE, &texts, window)?.positive_pmi().into_iter().enumerate() {
                let pmi = |y: usize| (counts[x][y] * total / (totals[x] * totals[y])).ln() as f32;
                let expected: SparseRow = (0..SIZE).map(|y| (y as u32, pmi(y))).filter(|y| y.1 > 0.0).collect();
                prop_assert_eq!(row, expected);
            }
        }
    }
}
