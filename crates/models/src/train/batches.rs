//! The order of an epoch's examples, and each process's share of them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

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

/// The examples of `batch` that fall to one of `members`, in their order. Each goes, longest reply first, to
/// the member that has the fewest tokens so far. With more members than examples, some get none.
pub(super) fn shard(batch: &[usize], lengths: &[usize], member: usize, members: usize) -> Vec<usize> {
    let mut places: Vec<_> = (0..batch.len()).collect();
    places.sort_by_key(|&place| Reverse(lengths[batch[place]]));
    let mut loads: BinaryHeap<_> = (0..members).map(|member| Reverse((0, member))).collect();
    places.retain(|&place| {
        loads.peek_mut().is_some_and(|mut lightest| {
            let Reverse((tokens, owner)) = &mut *lightest;
            *tokens += lengths[batch[place]];
            *owner == member
        })
    });
    places.sort_unstable();
    places.into_iter().map(|place| batch[place]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_divide_a_batch_evenly_in_tokens() {
        let (lengths, batch) = ([9, 1, 2, 3, 7, 3], [5, 0, 3, 1, 2]);
        let shards =
            |members| (0..members).map(|at| shard(&batch, &lengths, at, members)).collect::<Vec<_>>();
        assert_eq!(shards(1), [batch]);
        assert_eq!(shards(2), [vec![0], vec![5, 3, 1, 2]]);
        assert_eq!(shards(6), [vec![0], vec![5], vec![3], vec![2], vec![1], vec![]]);
    }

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
