//! Exact nearest neighbours of every row among the others.
//!
//! Cosines are computed a tile at a time and sifted while still in cache. They are symmetric, so only
//! the tiles on and above the diagonal are computed, each serving its rows and its columns.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use crate::product::{PackedLeft, PackedRight};

/// The side of a tile: a multiple of the product kernels' sizes, and small enough for the L2 cache.
const BLOCK: usize = 192;
/// Cosines are tested this many at a time, which compiles to vector instructions.
const LANES: usize = 32;

/// For each row of `units`, the `count` other rows with the largest dot product: `[rows, count]`.
/// `count` is at least 1 and less than the number of rows.
pub(super) fn nearest(units: ArrayView2<f32>, count: usize) -> Vec<usize> {
    let parts: Vec<_> = units.axis_chunks_iter(Axis(0), BLOCK).collect();
    let blocks: Vec<_> =
        parts.par_iter().enumerate().map(|(index, &rows)| Block::new(index * BLOCK, rows, count)).collect();

    blocks.par_iter().enumerate().with_max_len(1).for_each(|(index, rows)| {
        let left = PackedLeft::new(parts[index]);
        let mut tile = vec![0.0; BLOCK * BLOCK];
        for columns in &blocks[index..] {
            let tile = &mut tile[..rows.len * columns.len];
            left.dot_products(&columns.packed, tile);
            rows.sift_rows(tile, columns);
            if columns.first != rows.first {
                columns.sift_columns(tile, rows);
            }
        }
    });
    blocks.iter().flat_map(|block| std::mem::take(&mut block.best().lists)).map(|found| found.row).collect()
}

/// Consecutive rows, and the best neighbours found for them so far.
struct Block {
    first: usize,
    len: usize,
    packed: PackedRight,
    best: Mutex<Best>,
}

impl Block {
    fn new(first: usize, rows: ArrayView2<f32>, count: usize) -> Self {
        let len = rows.nrows();
        Self { first, len, packed: PackedRight::new(rows), best: Mutex::new(Best::new(len, count)) }
    }

    fn best(&self) -> MutexGuard<'_, Best> {
        self.best.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes candidates from a tile of `[self, others]`.
    fn sift_rows(&self, tile: &[f32], others: &Self) {
        let mut best = self.best();
        for (own, cosines) in tile.chunks(others.len).enumerate() {
            for (first, cosines) in (others.first..).step_by(LANES).zip(cosines.chunks(LANES)) {
                let floor = best.floors[own];
                if cosines.iter().fold(false, |any, &cosine| any | (cosine >= floor)) {
                    for (row, &cosine) in (first..).zip(cosines).filter(|&(row, _)| row != self.first + own) {
                        best.offer(own, Found { cosine, row });
                    }
                }
            }
        }
    }

    /// Takes candidates from a tile of `[others, self]`.
    fn sift_columns(&self, tile: &[f32], others: &Self) {
        let mut best = self.best();
        for (row, cosines) in (others.first..).zip(tile.chunks(self.len)) {
            for (first, cosines) in (0..).step_by(LANES).zip(cosines.chunks(LANES)) {
                let beside_floors = cosines.iter().zip(&best.floors[first..]);
                if beside_floors.fold(false, |any, (cosine, floor)| any | (cosine >= floor)) {
                    for (own, &cosine) in (first..).zip(cosines) {
                        best.offer(own, Found { cosine, row });
                    }
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Found {
    cosine: f32,
    row: usize,
}

impl Found {
    /// No two candidates tie, so the order in which threads offer them cannot matter.
    fn beats(self, other: Self) -> bool {
        self.cosine > other.cosine || (self.cosine == other.cosine && self.row < other.row)
    }
}

/// A sorted list of `count` candidates for each row of a block.
struct Best {
    count: usize,
    lists: Vec<Found>,
    /// The last cosine of each list.
    floors: Vec<f32>,
}

impl Best {
    fn new(rows: usize, count: usize) -> Self {
        let nothing = Found { cosine: f32::NEG_INFINITY, row: usize::MAX };
        Self { count, lists: vec![nothing; rows * count], floors: vec![nothing.cosine; rows] }
    }

    fn offer(&mut self, own: usize, candidate: Found) {
        if candidate.cosine < self.floors[own] {
            return;
        }
        let list = &mut self.lists[own * self.count..][..self.count];
        let place = list.partition_point(|found| found.beats(candidate));
        if place < self.count {
            list.copy_within(place..self.count - 1, place + 1);
            list[place] = candidate;
            self.floors[own] = list[self.count - 1].cosine;
        }
    }
}
