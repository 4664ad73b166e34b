//! The order of an epoch's examples.

use rand::seq::SliceRandom;

use crate::Seed;

/// Examples are sorted within pools of this many batches, so that batches differ between epochs.
const POOL: usize = 32;

/// Every example once, in random batches that each get an even share of short and long replies.
///
/// Batches of like length save padding, but nothing here is padded, and they leave a model saying
/// replies as long as its last few batches'. Even batches also all take the same time and memory.
pub(super) fn balanced_by_length(lengths: &[usize], batch_size: usize, seed: Seed) -> Vec<Vec<usize>> {
    let mut rng = seed.rng();
    let mut order: Vec<usize> = (0..lengths.len()).collect();
    order.shuffle(&mut rng);
    let mut batches = Vec::new();
    for pool in order.chunks_mut(POOL * batch_size) {
        pool.sort_by_key(|&example| lengths[example]);
        let hands = pool.len().div_ceil(batch_size);
        batches.extend((0..hands).map(|hand| pool[hand..].iter().step_by(hands).copied().collect()));
    }
    batches.shuffle(&mut rng);
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_epoch_holds_every_example_once_in_batches_of_like_total_length() {
        let lengths: Vec<_> = (0..1003).map(|example| 1 + example % 10).collect();
        let batches = balanced_by_length(&lengths, 20, Seed(1));

        let mut seen = batches.concat();
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..1003));
        assert_eq!(batches.len(), 51);
        for batch in &batches {
            let mean = batch.iter().map(|&example| lengths[example] as f64).sum::<f64>() / batch.len() as f64;
            assert!(batch.len() <= 20 && (mean - 5.5).abs() < 0.75, "{} replies of {mean}", batch.len());
        }
        assert_ne!(batches, balanced_by_length(&lengths, 20, Seed(2)));
    }
}
