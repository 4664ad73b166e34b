//! One row's exact logits, for the words whose estimates will not do.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::Estimates;
use crate::next_word::distribution::reaching;
use crate::output::logits::BLOCK;
use crate::support::rows::row;
use crate::support::simd::dot;

/// The most that one word left at its estimate may move the normaliser, as a share of it.
const TOLERANCE: f32 = 2e-4;

/// Its methods give `None` once the estimates prove unsound: not finite, or further off than their slack.
pub struct Rescorer<'a> {
    estimates: &'a Estimates<'a>,
    row: usize,
    /// `[word, width]` and `[width]`
    weights: &'a [f32],
    features: &'a [f32],
    /// For each block, how far an estimate may be from its logit.
    pub slacks: Vec<f32>,
    /// The likeliest words, ascending, with their logits.
    head: Vec<(usize, f32)>,
    /// From the head's logits and the other words' estimates.
    pub log_normaliser: f32,
}

impl<'a> Rescorer<'a> {
    pub fn new(
        estimates: &'a Estimates,
        row: usize,
        weights: &'a [f32],
        features: &'a [f32],
    ) -> Option<Self> {
        let (slacks, estimated) = (estimates.slacks(row), estimates.logits.log_normaliser(row));
        if !slacks.iter().sum::<f32>().is_finite() || !estimated.is_finite() {
            return None;
        }
        let blocks = estimates.logits.blocks(row).zip(&slacks);
        let head: Vec<_> = blocks
            .flat_map(|(block, slack)| reaching(block, slack.exp_m1().ln() - estimated, TOLERANCE.ln()))
            .collect();

        let mut rescorer =
            Self { estimates, row, weights, features, slacks, head: Vec::new(), log_normaliser: estimated };
        let mut change = 0.;
        for (word, estimate) in head {
            let logit = rescorer.compute(word)?;
            change += (logit - estimated).exp() - (estimate - estimated).exp();
            rescorer.head.push((word, logit));
        }
        rescorer.log_normaliser += change.ln_1p();
        // Against a normaliser that was far too large, the head would have been cut short.
        (change > -0.5 && change.is_finite()).then_some(rescorer)
    }

    pub fn logit(&self, word: usize) -> Option<f32> {
        match self.head.binary_search_by_key(&word, |&(word, _)| word) {
            Ok(place) => Some(self.head[place].1),
            Err(_) => self.compute(word),
        }
    }

    fn compute(&self, word: usize) -> Option<f32> {
        let logit = Dot(row(self.weights, word, self.features.len()), self.features).dispatch();
        let error = logit - self.estimates.logits.logit(self.row, word);
        (error.abs() <= self.slacks[word / BLOCK]).then_some(logit)
    }
}

/// [`dot`] with several sums, so that each addition need not wait for the last.
struct Dot<'a>(&'a [f32], &'a [f32]);

impl SimdOp for Dot<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let ops = isa.f32();
        let (mut left, mut right) = (self.0.chunks_exact(4 * ops.len()), self.1.chunks_exact(4 * ops.len()));
        let mut sums = [ops.zero(); 4];
        for (left, right) in left.by_ref().zip(right.by_ref()) {
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum =
                    ops.mul_add(ops.load(&left[at * ops.len()..]), ops.load(&right[at * ops.len()..]), *sum);
            }
        }
        let sum = ops.add(ops.add(sums[0], sums[1]), ops.add(sums[2], sums[3]));
        ops.sum(sum) + dot(isa, left.remainder(), right.remainder())
    }
}
