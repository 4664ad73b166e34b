//! The order of an epoch's examples.

use rand::seq::SliceRandom;

use crate::Seed;

/// Examples are sorted within pools of this many batches, so that batches differ between epochs.
const POOL: usize = 32;

/// Every example once, in batches of like reply length, in a random order.
pub(super) fn by_length(lengths: &[usize], batch_size: usize, seed: Seed) -> Vec<Vec<usize>> {
    let mut rng = seed.rng();
    let mut order: Vec<usize> = (0..lengths.len()).collect();
    order.shuffle(&mut rng);
    for pool in order.chunks_mut(POOL * batch_size) {
        pool.sort_by_key(|&example| lengths[example]);
    }
    let mut batches: Vec<_> = order.chunks(batch_size).map(<[_]>::to_vec).collect();
    batches.shuffle(&mut rng);
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_epoch_holds_every_example_once_in_batches_of_like_length() {
        let lengths: Vec<_> = (0..1003).map(|example| 1 + example % 10).collect();
        let batches = by_length(&lengths, 8, Seed(1));

        let mut seen = batches.concat();
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..1003));
        for batch in &batches {
            let lengths = batch.iter().map(|&example| lengths[example]);
            assert!(lengths.clone().max().unwrap() - lengths.min().unwrap() <= 1);
        }
        assert_ne!(batches, by_length(&lengths, 8, Seed(2)));
    }
}
