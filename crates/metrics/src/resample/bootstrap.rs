//! Drawing as many groups as there are, with replacement (Efron 1979).
//!
//! A resample is a weight for each group, so its sums are dot products that read the columns in order.

use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::{Resampler, below};
use crate::tally::Column;

/// Resamples that share one reading of the columns.
const RESAMPLES_AT_ONCE: usize = 8;
/// Few enough for a stretch of every column to stay in the cache.
const GROUPS_AT_ONCE: usize = 256;
/// Sums kept apart, which compiles to vector instructions.
const LANES: usize = 8;

/// For each resample, the sum of each of `columns`, which have a value for each group.
pub(super) fn sums(resampler: &Resampler, columns: &[Column]) -> Vec<Vec<f64>> {
    if columns.is_empty() {
        return Vec::new();
    }
    let sum_block = |generators: &mut [Pcg64Mcg]| {
        let weights = Vec::from_iter(generators.iter_mut().map(|each| draw(resampler.groups, each)));
        weighted_sums(&weights, columns)
    };
    resampler.generators().par_chunks_mut(RESAMPLES_AT_ONCE).flat_map_iter(sum_block).collect()
}

/// How often each group is drawn. The chance of 256 times is below 1 in 256!, so a byte will do.
fn draw(groups: usize, generator: &mut Pcg64Mcg) -> Vec<u8> {
    let (mut weights, mut local) = (vec![0_u8; groups], generator.clone());
    for _ in 0..groups {
        weights[below(groups, &mut local)] += 1;
    }
    weights
}

fn weighted_sums(weights: &[Vec<u8>], columns: &[Column]) -> Vec<Vec<f64>> {
    let mut sums = vec![vec![0.0; columns.len()]; weights.len()];
    let (groups, mut stretch) = (columns[0].len(), Vec::with_capacity(GROUPS_AT_ONCE));
    for start in (0..groups).step_by(GROUPS_AT_ONCE) {
        let range = start..groups.min(start + GROUPS_AT_ONCE);
        for (weights, sums) in weights.iter().zip(&mut sums) {
            stretch.clear();
            stretch.extend(weights[range.clone()].iter().map(|&weight| f64::from(weight)));
            for (sum, column) in sums.iter_mut().zip(columns) {
                *sum += dot(&stretch, &column[range.clone()]);
            }
        }
    }
    sums
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        (0..LANES).for_each(|lane| lanes[lane] += left[lane] * right[lane]);
    }
    lanes.into_iter().chain(left_rest.iter().zip(right_rest).map(|(left, right)| left * right)).sum()
}
