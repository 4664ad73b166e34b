//! The best k of a stream of candidates.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::Candidate;

/// Keeps the best `k` candidates offered, in any order; the lower id wins a tie.
///
/// ```
/// use wadai_decode::{Candidate, Shortlist, TokenId};
///
/// let mut shortlist = Shortlist::new(2);
/// for (id, log_prob) in [(0, -3.0), (1, -1.0), (2, -2.0)] {
///     shortlist.offer(Candidate { token: TokenId(id), log_prob });
/// }
/// assert_eq!(shortlist.threshold(), -2.0);
/// assert_eq!(shortlist.into_sorted()[0].token, TokenId(1));
/// ```
#[derive(Clone, Debug)]
pub struct Shortlist {
    k: usize,
    worst_on_top: BinaryHeap<Ranked>,
}

impl Shortlist {
    /// An empty list with room for `k`.
    pub fn new(k: usize) -> Self {
        // `k` may be far above the number of tokens, so it is not reserved in full.
        Self { k, worst_on_top: BinaryHeap::with_capacity(k.min(64)) }
    }

    /// The log-probability below which an offer is refused: `-inf` until the list is full.
    /// An offer that equals it enters only with a lower id than the candidate it would displace.
    #[inline]
    pub fn threshold(&self) -> f32 {
        if self.worst_on_top.len() < self.k {
            return f32::NEG_INFINITY;
        }
        self.worst_on_top.peek().map_or(f32::INFINITY, |worst| worst.0.log_prob)
    }

    /// Keeps `candidate` if it is among the best so far. An impossible one (`-inf`) is never kept.
    /// NaN is kept as `+inf`, so that the search reports a broken model instead of passing over it.
    #[inline]
    pub fn offer(&mut self, mut candidate: Candidate) {
        if candidate.log_prob == f32::NEG_INFINITY {
            return;
        }
        if candidate.log_prob.is_nan() {
            candidate.log_prob = f32::INFINITY;
        }
        if self.worst_on_top.len() < self.k {
            self.worst_on_top.push(Ranked(candidate));
        } else if let Some(mut worst) = self.worst_on_top.peek_mut()
            && Ranked(candidate) < *worst
        {
            *worst = Ranked(candidate);
        }
    }

    /// The candidates kept, best first.
    pub fn into_sorted(self) -> Vec<Candidate> {
        self.worst_on_top.into_sorted_vec().into_iter().map(|ranked| ranked.0).collect()
    }
}

/// A candidate that is not NaN, ordered best first.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Ranked(Candidate);

impl Eq for Ranked {}

impl Ord for Ranked {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let by_log_prob = other.0.log_prob.partial_cmp(&self.0.log_prob).unwrap_or(Ordering::Equal);
        by_log_prob.then(self.0.token.cmp(&other.0.token))
    }
}

impl PartialOrd for Ranked {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
