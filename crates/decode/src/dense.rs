//! One row of logits, normalised, and its best candidates.

use crate::simd::{BLOCK, Weights, max};
use crate::{Candidate, Shortlist, TokenId};

/// Terms summed in `f32` before moving to `f64`, so that a long tail is not rounded away.
const SUM_BLOCK: usize = 2048;
/// Logits tested against the threshold at once. Few chunks hold a candidate, so most cost one branch.
const SCAN_CHUNK: usize = 32;

/// A row that is a distribution.
pub(crate) struct DenseRow<'a> {
    pub logits: &'a [f32],
    /// The largest logit of each [`BLOCK`].
    pub maxima: Vec<f32>,
    /// The log-sum-exp, in two parts so that large logits lose no precision.
    max: f32,
    log_sum: f32,
}

impl<'a> DenseRow<'a> {
    /// The candidates that `select` finds in `logits`. A row of `-inf` has none, and a row with NaN or
    /// `+inf` has one that is not finite.
    pub fn select(logits: &'a [f32], select: impl FnOnce(&Self) -> Vec<Candidate>) -> Vec<Candidate> {
        if let Some(row) = Self::new(logits) {
            return select(&row);
        }
        let broken = logits.iter().position(|&logit| logit.is_nan() || logit == f32::INFINITY);
        Vec::from_iter(broken.map(|id| Candidate { token: TokenId(id as u32), log_prob: f32::NAN }))
    }

    fn new(logits: &'a [f32]) -> Option<Self> {
        let maxima: Vec<_> = logits.chunks(BLOCK).map(max).collect();
        let max = Some(max(&maxima)).filter(|max| max.is_finite())?;
        let weights = Weights::new(max, 1.0);
        let sums = logits.chunks(SUM_BLOCK).map(|logits| f64::from(weights.sum(logits, f32::NEG_INFINITY)));
        let log_sum = sums.sum::<f64>().ln() as f32;
        log_sum.is_finite().then_some(Self { logits, maxima, max, log_sum })
    }

    #[inline]
    pub fn log_prob(&self, logit: f32) -> f32 {
        (logit - self.max) - self.log_sum
    }

    /// The logit of `token`, if it is in the row and possible.
    pub fn logit(&self, token: TokenId) -> Option<f32> {
        self.logits.get(token.index()).copied().filter(|&logit| logit > f32::NEG_INFINITY)
    }

    /// The best `k` candidates under sorted `bans` and `boosts`.
    pub fn best(&self, bans: &[TokenId], boosts: &[(TokenId, f32)], k: usize) -> Vec<Candidate> {
        let mut shortlist = Shortlist::new(k);
        let allowed = |token: TokenId| bans.binary_search(&token).is_err();
        let ordinary =
            |token| allowed(token) && boosts.binary_search_by_key(&token, |boost| boost.0).is_err();
        self.offer_above(self.floor(k.saturating_add(bans.len() + boosts.len())), ordinary, &mut shortlist);
        for &(token, boost) in boosts {
            if let Some(logit) = self.logit(token)
                && allowed(token)
            {
                shortlist.offer(Candidate { token, log_prob: self.log_prob(logit) + boost });
            }
        }
        shortlist.into_sorted()
    }

    /// A log-probability that the best `count` tokens are above, as each block has a token at its maximum.
    fn floor(&self, count: usize) -> f32 {
        if !(1..=self.maxima.len()).contains(&count) {
            return f32::NEG_INFINITY;
        }
        let mut maxima = self.maxima.clone();
        self.log_prob(*maxima.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1).next_down()
    }

    /// Ids rise through the scan, so a token that only ties with the threshold can be passed over.
    fn offer_above(&self, floor: f32, ordinary: impl Fn(TokenId) -> bool, shortlist: &mut Shortlist) {
        let mut threshold = floor;
        for (index, (block, &max)) in self.logits.chunks(BLOCK).zip(&self.maxima).enumerate() {
            if self.log_prob(max) <= threshold {
                continue;
            }
            for (chunk, first_id) in block.chunks(SCAN_CHUNK).zip((index * BLOCK..).step_by(SCAN_CHUNK)) {
                // `|` instead of `any`: with no early exit, the loop is vectorised.
                if !chunk.iter().fold(false, |found, &logit| found | (self.log_prob(logit) > threshold)) {
                    continue;
                }
                for (&logit, id) in chunk.iter().zip(first_id as u32..) {
                    let candidate = Candidate { token: TokenId(id), log_prob: self.log_prob(logit) };
                    if candidate.log_prob > threshold && ordinary(candidate.token) {
                        shortlist.offer(candidate);
                        threshold = shortlist.threshold().max(floor);
                    }
                }
            }
        }
    }
}
