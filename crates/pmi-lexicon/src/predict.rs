//! Eq. (P2): the words that an utterance predicts for its reply.

use std::borrow::Borrow;

use rayon::prelude::*;
use wadai_corpus::WordId;

use crate::lexicon::Lexicon;

/// Scores are tested this many at a time, which compiles to vector instructions.
const LANES: usize = 32;

impl Lexicon {
    /// Eq. (P2), V_pred: the `k` words with the largest sum of positive PMI over the utterance's distinct
    /// words, best first.
    ///
    /// Ties go to the lower id. A word whose sum is 0 is not predicted, so there may be fewer than `k`.
    pub fn predict(&self, utterance: impl IntoIterator<Item: Borrow<WordId>>, k: usize) -> Vec<WordId> {
        self.predictor().predict(utterance, k)
    }

    /// [`predict`](Self::predict) for each utterance, in parallel.
    pub fn predict_all(&self, utterances: &[impl AsRef<[WordId]> + Sync], k: usize) -> Vec<Vec<WordId>> {
        utterances
            .par_iter()
            .map_init(|| self.predictor(), |predictor, utterance| predictor.predict(utterance.as_ref(), k))
            .collect()
    }

    /// Scratch space for predicting in a loop of your own, one per thread.
    pub fn predictor(&self) -> Predictor<'_> {
        let scores = vec![[0.0; LANES]; self.vocabulary_size().div_ceil(LANES)];
        Predictor { lexicon: self, distinct: Vec::new(), scores, best: Vec::new() }
    }
}

/// Predicts for one utterance after another, reusing its memory.
#[derive(Clone, Debug)]
pub struct Predictor<'a> {
    lexicon: &'a Lexicon,
    distinct: Vec<WordId>,
    /// A score per word, all 0 between calls.
    scores: Vec<[f32; LANES]>,
    best: Vec<(f32, WordId)>,
}

impl Predictor<'_> {
    /// The same as [`Lexicon::predict`].
    pub fn predict(&mut self, utterance: impl IntoIterator<Item: Borrow<WordId>>, k: usize) -> Vec<WordId> {
        self.distinct.clear();
        self.distinct.extend(utterance.into_iter().map(|word| *word.borrow()));
        // Sorting also fixes the order of the sums, so word order cannot change their rounding.
        self.distinct.sort_unstable();
        self.distinct.dedup();

        let scores = self.scores.as_flattened_mut();
        let rows = self.distinct.iter().filter_map(|x| self.lexicon.rows.get(x.index()));
        rows.for_each(|row| row.add_positive_to(scores));
        self.take_best(k)
    }

    /// The `k` best words, leaving every score 0.
    fn take_best(&mut self, k: usize) -> Vec<WordId> {
        self.best.clear();
        let mut floor = 0.0;
        for (first, scores) in (0..).step_by(LANES).zip(&mut self.scores) {
            if scores.iter().fold(false, |any, &score| any | (score > floor)) {
                let words = scores.iter().copied().zip((first..).map(WordId));
                self.best.extend(words.filter(|&(score, _)| score > floor));
                if self.best.len() / 2 > k {
                    floor = self.best.select_nth_unstable_by(k, best_first).1.0;
                    self.best.truncate(k);
                }
            }
            scores.fill(0.0);
        }
        self.best.sort_unstable_by(best_first);
        self.best.iter().take(k).map(|&(_, word)| word).collect()
    }
}

fn best_first(a: &(f32, WordId), b: &(f32, WordId)) -> std::cmp::Ordering {
    b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))
}
