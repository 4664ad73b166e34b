//! The reward for predicted words, Eq. (P3) and (P4).

use candle_core::Tensor;
use wadai_corpus::WordId;
use wadai_kernels::{Backend, Gumbel, Noise, Pick, Segments, Softmax};

use crate::batch::{Batch, Text};
use crate::network::Mixture;
use crate::{Result, Sample};

/// The entries of Eq. (P3)'s bag B that the reward reads: one for each predicted word of each example.
pub(crate) struct Bags {
    /// Each example's predicted words that the vocabulary has, which are the entries.
    words: Text,
    /// Each entry's word at each step of its example.
    picks: Vec<Pick>,
    /// Each entry's range of the picks.
    entries: Segments,
}

impl Bags {
    pub fn new(samples: &[Sample], steps: &Segments, vocabulary: usize) -> Self {
        let known = |sample: &Sample| -> Vec<WordId> {
            sample.predicted.iter().copied().filter(|word| word.index() < vocabulary).collect()
        };
        let words = Text::new(Vec::from_iter(samples.iter().map(known)).iter().map(Vec::as_slice));
        let entries = || words.words.iter().zip(words.sequences.owners().map(|example| steps.rows(example)));
        let picks = entries().flat_map(|(word, steps)| steps.map(|row| Pick { row, word: word.index() }));
        let (picks, entries) =
            (picks.collect(), Segments::from_lengths(entries().map(|(_, steps)| steps.len())));
        Self { words, picks, entries }
    }

    /// Eq. (P3)'s softmax. The logits differ from `log pi` by a constant, which a softmax ignores.
    pub fn softmax(&self, temperature: f32, noise: Noise) -> Softmax {
        Softmax { picks: self.picks.clone(), gumbel: Some(Gumbel { temperature, noise }) }
    }

    /// Eq. (P3)'s sum and Eq. (P4), from the picks' log-probabilities: a word is rewarded once. In a `mixture`
    /// they have the vocabulary's share, and the copies add theirs.
    pub fn loss(
        &self,
        backend: &Backend,
        log_probs: &Tensor,
        mixture: Option<&Mixture>,
        batch: &Batch,
    ) -> Result<Tensor> {
        let sum = |log_probs: &Tensor| {
            backend.sum_into(&log_probs.exp()?, self.entries.owners(), self.entries.count())
        };
        let bags = match mixture {
            None => sum(log_probs)?,
            Some(mixture) => {
                let gates =
                    backend.select(&mixture.log_vocabulary_gate, self.picks.iter().map(|pick| pick.row))?;
                let examples = Vec::from_iter(batch.replies.sequences.owners());
                let entry_of = |step: usize, word| {
                    self.words.sequences.rows(examples[step]).find(|&entry| self.words.words[entry] == word)
                };
                let copied = mixture.copied(backend, &batch.sources, self.entries.count(), entry_of)?;
                (sum(&(log_probs + gates)?)? + copied.probabilities)?
            }
        };
        Ok((bags.minimum(1f32)?.sum_all()? / -(self.words.sequences.count() as f64))?)
    }
}
