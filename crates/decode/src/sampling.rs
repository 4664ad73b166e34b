//! Random draws that depend on a seed and a step, and on nothing else.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::Candidate;

/// One of `candidates`, which come best first, in proportion to its probability.
pub(crate) fn draw(candidates: &[Candidate], seed: u64, step: usize) -> Option<Candidate> {
    let best = candidates.first()?.log_prob;
    // Relative to the best, so that the weights cannot all underflow.
    let weight = |candidate: &Candidate| f64::from(candidate.log_prob - best).exp();
    let mut remaining = uniform(seed, step) * candidates.iter().map(weight).sum::<f64>();
    let drawn = candidates.iter().find(|candidate| {
        remaining -= weight(candidate);
        remaining < 0.0
    });
    // Rounding can leave a sliver past the last candidate.
    drawn.or(candidates.first()).copied()
}

/// The number in `[0, 1)` at position `step` of the seed's stream.
fn uniform(seed: u64, step: usize) -> f64 {
    let mut stream = Pcg64Mcg::seed_from_u64(seed);
    stream.advance(step as u128);
    stream.random()
}
