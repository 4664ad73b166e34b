//! The next word's distribution on the CPU, searched without being built.

use candle_core::Result;
use rayon::prelude::*;
use wadai_decode::{Candidate, Logits, Row, Shortlist, TokenId};

use super::packed::Weights;
use super::{Copying, Mixing, Step};
use crate::output::logits::BlockedLogits;
use crate::support::graph::read;

pub(super) fn best(weights: &Weights, step: Step, k: usize) -> Result<Vec<Vec<Candidate>>> {
    let parts = Parts::new(weights, step)?;
    Ok(step.rows.par_iter().enumerate().map(|(index, row)| parts.next_word(index).best(row, k)).collect())
}

pub(super) fn log_probs(weights: &Weights, step: Step, width: usize) -> Result<Logits> {
    let parts = Parts::new(weights, step)?;
    let mut values = vec![f32::NEG_INFINITY; step.rows.len() * width];
    values.par_chunks_mut(width).enumerate().for_each(|(index, values)| parts.next_word(index).fill(values));
    Ok(Logits::new(values, width))
}

/// One step's distributions, in their parts.
struct Parts<'a> {
    logits: BlockedLogits,
    vocabulary: usize,
    log_gates: Vec<f32>,
    /// For each row, its prompt's distinct source words and the probability of copying each.
    copyable: Vec<&'a [TokenId]>,
    copied: Vec<Vec<f32>>,
}

impl<'a> Parts<'a> {
    fn new(weights: &Weights, Step { rows, features, mixing }: Step<'a>) -> Result<Self> {
        let words_of = |row: &Row| mixing.map_or(&[][..], |mixing| &mixing.copyable.distinct[row.prompt]);
        let copyable: Vec<_> = rows.iter().map(words_of).collect();
        let mut copied: Vec<_> = copyable.iter().map(|words| vec![0.; words.len()]).collect();
        let mut log_gates = vec![0.; rows.len()];
        if let Some(Mixing { log_gate, copies, copyable }) = mixing {
            log_gates = log_gate.to_vec1()?;
            for (Copying { plan, weights, shares }, source) in copies.iter().zip(&copyable.sources) {
                read([weights, shares], |[weights, shares]| {
                    for span in plan.spans() {
                        for (&slot, weight) in source.slots[span.keys].iter().zip(&weights[span.weights]) {
                            copied[span.query][slot as usize] += weight * shares[span.sum];
                        }
                    }
                    Ok(())
                })?;
            }
        }
        Ok(Self { logits: weights.logits(features)?, vocabulary: weights.words, log_gates, copyable, copied })
    }

    fn next_word(&self, row: usize) -> NextWord<'_> {
        NextWord {
            logits: &self.logits,
            row,
            vocabulary: self.vocabulary,
            offset: self.log_gates[row] - self.logits.log_normaliser(row),
            copyable: self.copyable[row],
            copied: &self.copied[row],
        }
    }
}

/// One row's distribution: the gated softmax, plus a copied probability for the few words of the sources.
struct NextWord<'a> {
    logits: &'a BlockedLogits,
    row: usize,
    vocabulary: usize,
    /// Turns a logit into the logarithm of its gated probability.
    offset: f32,
    /// The sources' words, ascending, and the probability of copying each.
    copyable: &'a [TokenId],
    copied: &'a [f32],
}

impl NextWord<'_> {
    /// Writes every possible word's log-probability.
    fn fill(&self, log_probs: &mut [f32]) {
        for block in self.logits.blocks(self.row) {
            let places = log_probs[block.first_word..].iter_mut();
            places.zip(block.logits).for_each(|(log_prob, logit)| *log_prob = logit + self.offset);
        }
        for (&word, &copied) in self.copyable.iter().zip(self.copied) {
            log_probs[word.index()] = self.log_prob(word, copied);
        }
    }

    /// The best `k` words under `row`'s bans and boosts. Copyable and boosted words are scored one by
    /// one. The rest rank by their logits, so most blocks are passed over whole.
    fn best(&self, row: &Row, k: usize) -> Vec<Candidate> {
        let mut shortlist = Shortlist::new(k);
        let allowed = |token: TokenId| row.bans.binary_search(&token).is_err();
        let unboosted =
            |token: TokenId| row.boosts.binary_search_by_key(&token, |&(token, _)| token).is_err();
        let slot = |token: TokenId| self.copyable.binary_search(&token).ok();

        for &(token, boost) in row.boosts.iter().filter(|&&(token, _)| allowed(token)) {
            let copied = slot(token).map_or(0., |slot| self.copied[slot]);
            shortlist.offer(Candidate { token, log_prob: self.log_prob(token, copied) + boost });
        }
        for (&word, &copied) in self.copyable.iter().zip(self.copied) {
            if allowed(word) && unboosted(word) {
                shortlist.offer(Candidate { token: word, log_prob: self.log_prob(word, copied) });
            }
        }
        let mut threshold = shortlist.threshold();
        for block in self.logits.blocks(self.row) {
            if block.max + self.offset < threshold {
                continue;
            }
            for (word, logit) in (block.first_word as u32..).zip(block.logits) {
                let (token, log_prob) = (TokenId(word), logit + self.offset);
                if log_prob < threshold || !allowed(token) || !unboosted(token) || slot(token).is_some() {
                    continue;
                }
                shortlist.offer(Candidate { token, log_prob });
                threshold = shortlist.threshold();
            }
        }
        shortlist.into_sorted()
    }

    fn log_prob(&self, word: TokenId, copied: f32) -> f32 {
        if word.index() >= self.vocabulary {
            return copied.ln();
        }
        let generated = self.logits.logit(self.row, word.index()) + self.offset;
        if copied == 0. { generated } else { (generated.exp() + copied).ln() }
    }
}
