//! Leaving a few groups out, for dist-n and entropy-n: the delete-d jackknife (Shao and Wu 1989).
//!
//! The bootstrap would draw a dialogue twice, and its replies would count as repeats. Halves would not, but
//! these scores change with the size of the output, and so does their spread. Leaving out only the square
//! root of the number of groups stays near the full size, and is little work.

use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::{Resampler, below};
use crate::frequencies::{Frequencies, Totals};

const RESAMPLES_AT_ONCE: usize = 125;

fn left_out(groups: usize) -> usize {
    groups.isqrt()
}

/// For each resample, the totals of the groups that remain.
pub(super) fn totals(resampler: &Resampler, frequencies: &Frequencies) -> Vec<Totals> {
    let parts = frequencies.by_group(&resampler.group_of_line, resampler.groups);
    let total_block = |generators: &mut [Pcg64Mcg]| {
        let mut counts = frequencies.counts().to_vec();
        let without = |generator: &mut _| parts.without(&choose(resampler.groups, generator), &mut counts);
        Vec::from_iter(generators.iter_mut().map(without))
    };
    resampler.generators().par_chunks_mut(RESAMPLES_AT_ONCE).flat_map_iter(total_block).collect()
}

/// Distinct groups, in order.
fn choose(groups: usize, generator: &mut Pcg64Mcg) -> Vec<usize> {
    let mut chosen = Vec::new();
    while chosen.len() < left_out(groups) {
        let missing = left_out(groups) - chosen.len();
        chosen.extend((0..missing).map(|_| below(groups, generator)));
        chosen.sort_unstable();
        chosen.dedup();
    }
    chosen
}

/// Turns the subsamples' scores into what other sets of the full size might score.
///
/// Their deviations from their own mean are scaled by sqrt(kept / left out) and laid about `value`. Every
/// other one is mirrored, since the skew of a few groups is not that of all.
pub(super) fn at_full_size(value: f64, scores: Vec<f64>, groups: usize) -> Vec<f64> {
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    let scale = ((groups - left_out(groups)) as f64 / left_out(groups) as f64).sqrt();
    let scales = [scale, -scale].into_iter().cycle();
    scores.into_iter().zip(scales).map(|(score, scale)| value + scale * (score - mean)).collect()
}
