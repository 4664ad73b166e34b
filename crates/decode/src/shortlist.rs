//! The best k of a stream of candidates.

use std::collections::BinaryHeap;

use crate::{Candidate, TokenId};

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
        self.worst_on_top.peek().map_or(f32::INFINITY, |worst| worst.candidate().log_prob)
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
        let ranked = Ranked::new(candidate);
        if self.worst_on_top.len() < self.k {
            self.worst_on_top.push(ranked);
        } else if let Some(mut worst) = self.worst_on_top.peek_mut()
            && ranked < *worst
        {
            *worst = ranked;
        }
    }

    /// The candidates kept, best first.
    pub fn into_sorted(self) -> Vec<Candidate> {
        let mut kept = self.worst_on_top.into_vec();
        kept.sort_unstable();
        kept.into_iter().map(Ranked::candidate).collect()
    }
}

/// A candidate that is not NaN, as one integer that orders best first: the log-probability, then the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Ranked(u64);

impl Ranked {
    #[inline]
    fn new(Candidate { token, log_prob }: Candidate) -> Self {
        // Adding zero makes -0 the same as 0.
        Self(u64::from(Self::flip((log_prob + 0.).to_bits())) << 32 | u64::from(token.0))
    }

    #[inline]
    fn candidate(self) -> Candidate {
        Candidate {
            token: TokenId(self.0 as u32),
            log_prob: f32::from_bits(Self::flip((self.0 >> 32) as u32)),
        }
    }

    /// The bits of negative floats already rise as they fall. This does the same for the rest, and undoes itself.
    #[inline]
    fn flip(bits: u32) -> u32 {
        if bits >> 31 == 0 { bits ^ (u32::MAX >> 1) } else { bits }
    }
}
