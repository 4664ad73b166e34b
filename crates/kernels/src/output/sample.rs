//! The part of the vocabulary that stands for all of it in one step of training.
//!
//! The most frequent words are always in it. The rest lie in strata of neighbours, whose width doubles
//! each time the rank does. One word of each stratum is in it, and counts for the whole stratum; the
//! words take turns from step to step. A row's own picks count once, for that row alone. So a row's
//! normaliser is right on average, and does not depend on the other rows.

use std::ops::Range;

use super::Softmax;
use super::logits::BLOCK;
use crate::support::simd::add;

/// Words that are always in the sample. Each doubling of the rank past them adds half as many.
const HEAD: usize = 1024;
/// A smaller vocabulary costs too little to be worth sampling.
const FEWEST_WORDS: usize = 4 * HEAD;
/// The logarithm of a weight of zero. Minus infinity would make NaN of a block that held nothing else.
const ABSENT: f32 = -1e20;

/// The words whose logits are computed.
pub(super) struct Columns {
    /// Ascending.
    pub words: Vec<u32>,
    /// The logarithm of how many words each counts for. Empty when they are the whole vocabulary.
    log_weights: Vec<f32>,
    /// For each block, the places among its logits that count once whatever their weight.
    own: Vec<Vec<(usize, usize)>>,
}

impl Columns {
    pub fn all(words: usize) -> Self {
        Self { words: (0..words as u32).collect(), log_weights: Vec::new(), own: Vec::new() }
    }

    /// The sample of `step`, and the picked words. Each pick's word is replaced by its column.
    pub fn sampled(words: usize, step: usize, softmaxes: &mut [Softmax]) -> Option<Self> {
        if words <= FEWEST_WORDS {
            return None;
        }
        let mut weights = vec![None; words];
        softmaxes
            .iter()
            .flat_map(|softmax| &softmax.picks)
            .for_each(|pick| weights[pick.word] = Some(ABSENT));
        sample(words, step).for_each(|(word, count)| weights[word] = Some((count as f32).ln()));
        let (words, log_weights): (Vec<u32>, Vec<f32>) =
            (0..).zip(weights).filter_map(|(word, weight)| Some((word, weight?))).unzip();

        let mut own = vec![Vec::new(); words.len().div_ceil(BLOCK)];
        for pick in softmaxes.iter_mut().flat_map(|softmax| &mut softmax.picks) {
            pick.word = words.partition_point(|&word| (word as usize) < pick.word);
            own[pick.word / BLOCK].push((pick.row, pick.word % BLOCK));
        }
        Some(Self { words, log_weights, own })
    }

    pub fn is_sample(&self) -> bool {
        !self.log_weights.is_empty()
    }

    /// Makes the `logits` of one block, `[row, column]`, count as the sample says. Weighting the logit
    /// also serves a Gumbel-softmax: the best of `n` noisy copies of a logit is one copy, `log n` higher.
    pub fn weigh(&self, columns: Range<usize>, logits: &mut [f32]) {
        if !self.is_sample() {
            return;
        }
        let places = self.own[columns.start / BLOCK].iter().map(|(row, column)| row * columns.len() + column);
        let own: Vec<_> = places.map(|place| (place, logits[place])).collect();
        logits.chunks_mut(columns.len()).for_each(|row| add(row, &self.log_weights[columns.clone()]));
        own.into_iter().for_each(|(place, logit)| logits[place] = logit);
    }
}

/// Each word of one step's sample, and the number of words that it counts for.
fn sample(words: usize, step: usize) -> impl Iterator<Item = (usize, usize)> {
    let width = |first: usize| (first / HEAD + 1).next_power_of_two();
    let strata = std::iter::successors(Some(0), move |&first| Some(first + width(first)));
    let turns = strata
        .take_while(move |&first| first < words)
        .enumerate()
        .map(move |(stratum, first)| (first + (step + stratum) % width(first), width(first)));
    turns.filter(move |&(word, _)| word < words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn over_a_round_of_steps_every_word_counts_once_a_step() {
        let (words, round) = (30_001, 32);
        let mut counts = vec![0; words];
        for step in 7..7 + round {
            assert!((3400..3600).contains(&sample(words, step).count()));
            sample(words, step).for_each(|(word, count)| counts[word] += count);
        }
        assert!(counts.iter().all(|&count| count == round));
    }
}
