//! One row's distribution: the gated softmax, plus a copied probability for the few words of the sources.

use candle_core::Result;
use wadai_decode::{Candidate, Row, Shortlist, TokenId};

use super::screen::Rescorer;
use super::{Copying, Mixing, Step};
use crate::output::logits::{BLOCK, BlockedLogits, LogitBlock};
use crate::support::graph::read;

/// By more than any rounding.
const ABOVE_LN_2: f32 = 0.7;

/// What one row mixes with its softmax.
pub(super) struct Mixture<'a> {
    log_gate: f32,
    /// Its prompt's distinct source words, ascending, and the probability of copying each.
    copyable: &'a [TokenId],
    copied: Vec<f32>,
}

impl<'a> Mixture<'a> {
    pub fn of_each_row(Step { rows, mixing, .. }: Step<'a>) -> Result<Vec<Self>> {
        let Some(Mixing { log_gate, copies, copyable }) = mixing else {
            return Ok(rows
                .iter()
                .map(|_| Self { log_gate: 0., copyable: &[], copied: Vec::new() })
                .collect());
        };
        let mixture = |(row, log_gate): (&Row, f32)| {
            let copyable = &copyable.distinct[row.prompt];
            Self { log_gate, copyable, copied: vec![0.; copyable.len()] }
        };
        let mut mixtures: Vec<_> = rows.iter().zip(log_gate.to_vec1()?).map(mixture).collect();
        for (Copying { plan, weights, shares }, source) in copies.iter().zip(&copyable.sources) {
            read([weights, shares], |[weights, shares]| {
                for span in plan.spans() {
                    let (copied, share) = (&mut mixtures[span.query].copied, shares[span.sum]);
                    for (&slot, weight) in source.slots[span.keys].iter().zip(&weights[span.weights]) {
                        copied[slot as usize] += weight * share;
                    }
                }
                Ok(())
            })?;
        }
        Ok(mixtures)
    }

    fn copies(&self) -> impl Iterator<Item = (TokenId, f32)> {
        self.copyable.iter().copied().zip(self.copied.iter().copied())
    }

    fn copied(&self, word: TokenId) -> Option<f32> {
        self.copyable.binary_search(&word).ok().map(|slot| self.copied[slot])
    }
}

/// One row of some logits, with its mixture.
#[derive(Clone, Copy)]
pub(super) struct NextWord<'a> {
    pub logits: &'a BlockedLogits,
    pub row: usize,
    pub vocabulary: usize,
    pub mixture: &'a Mixture<'a>,
}

impl NextWord<'_> {
    /// Writes every possible word's log-probability.
    pub fn fill(self, log_probs: &mut [f32]) {
        let offset = self.offset();
        for block in self.logits.blocks(self.row) {
            let places = log_probs[block.first_word..].iter_mut();
            places.zip(block.logits).for_each(|(log_prob, logit)| *log_prob = logit + offset);
        }
        for (word, copied) in self.mixture.copies() {
            log_probs[word.index()] = mixed(log_probs[word.index()], copied);
        }
    }

    /// The best `k` words under `row`'s bans and boosts.
    pub fn best(self, row: &Row, k: usize) -> Vec<Candidate> {
        let offset = self.offset();
        self.best_with_offsets(row, k, |_| offset)
    }

    /// The same when the logits are estimates. Words are rescored in the order of the most that they
    /// could get, until that is too little. `None` if the estimates prove unsound.
    pub fn best_rescored(self, row: &Row, k: usize, rescorer: &Rescorer) -> Option<Vec<Candidate>> {
        let offset = self.mixture.log_gate - rescorer.log_normaliser;
        let mut count = k.saturating_mul(3).saturating_add(5);
        loop {
            let ceilings = self.best_with_offsets(row, count, |block| offset + rescorer.slacks[block]);
            let mut shortlist = Shortlist::new(k);
            for &Candidate { token, log_prob: ceiling } in &ceilings {
                if ceiling < shortlist.threshold() {
                    return Some(shortlist.into_sorted());
                }
                let known = token.index() < self.vocabulary;
                let generated =
                    if known { rescorer.logit(token.index())? + offset } else { f32::NEG_INFINITY };
                let log_prob = mixed(generated, self.mixture.copied(token).unwrap_or(0.));
                shortlist.offer(Candidate { token, log_prob: log_prob + boost(row, token).unwrap_or(0.) });
            }
            if ceilings.len() < count {
                return Some(shortlist.into_sorted());
            }
            count *= 4;
        }
    }

    /// Turns a logit into the logarithm of its gated probability.
    fn offset(self) -> f32 {
        self.mixture.log_gate - self.logits.log_normaliser(self.row)
    }

    /// Copyable and boosted words are scored one by one. The rest rank by their logits plus their
    /// block's offset, so most blocks are passed over whole.
    fn best_with_offsets(self, row: &Row, k: usize, offset_of: impl Fn(usize) -> f32) -> Vec<Candidate> {
        let mut shortlist = Shortlist::new(k);
        let allowed = |token: TokenId| row.bans.binary_search(&token).is_err();
        let ordinary = |token: TokenId| allowed(token) && boost(row, token).is_none();
        let generated = |word: usize| match word < self.vocabulary {
            true => self.logits.logit(self.row, word) + offset_of(word / BLOCK),
            false => f32::NEG_INFINITY,
        };

        for &(token, boost) in row.boosts.iter().filter(|&&(token, _)| allowed(token)) {
            let log_prob = mixed(generated(token.index()), self.mixture.copied(token).unwrap_or(0.));
            shortlist.offer(Candidate { token, log_prob: log_prob + boost });
        }
        // Most are passed over without a logarithm: two terms below half the threshold cannot reach it.
        let (mut half, mut log_half) = (0., f32::NEG_INFINITY);
        for (token, copied) in self.mixture.copies() {
            let generated = generated(token.index());
            if (copied < half && generated < log_half) || !ordinary(token) {
                continue;
            }
            shortlist.offer(Candidate { token, log_prob: mixed(generated, copied) });
            log_half = shortlist.threshold() - ABOVE_LN_2;
            half = log_half.exp();
        }
        for (index, block) in self.logits.blocks(self.row).enumerate() {
            let (offset, mut threshold) = (offset_of(index), shortlist.threshold());
            for (word, logit) in reaching(block, offset, threshold) {
                let (token, log_prob) = (TokenId(word as u32), logit + offset);
                if log_prob < threshold || !ordinary(token) || self.mixture.copied(token).is_some() {
                    continue;
                }
                shortlist.offer(Candidate { token, log_prob });
                threshold = shortlist.threshold();
            }
        }
        shortlist.into_sorted()
    }
}

/// The words of `block` whose logits plus `offset` are not below `floor`, with those logits. NaN is
/// below nothing.
pub(super) fn reaching(block: LogitBlock, offset: f32, floor: f32) -> impl Iterator<Item = (usize, f32)> {
    const CHUNK: usize = 16;
    let below = move |logit: f32| logit + offset < floor;
    let logits = if below(block.max) { &[] } else { block.logits };
    let chunks = (block.first_word..).step_by(CHUNK).zip(logits.chunks(CHUNK));
    // `&` instead of `all`: with no early exit, the test is vectorised.
    let chunks = chunks.filter(move |(_, chunk)| !chunk.iter().fold(true, |all, &logit| all & below(logit)));
    chunks
        .flat_map(|(first, chunk)| (first..).zip(chunk.iter().copied()))
        .filter(move |&(_, logit)| !below(logit))
}

fn boost(row: &Row, token: TokenId) -> Option<f32> {
    row.boosts.binary_search_by_key(&token, |&(token, _)| token).ok().map(|place| row.boosts[place].1)
}

/// The log-probability of a word that is `generated`, as a logarithm, or `copied`.
fn mixed(generated: f32, copied: f32) -> f32 {
    if copied == 0. { generated } else { (generated.exp() + copied).ln() }
}
