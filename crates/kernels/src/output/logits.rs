//! Logits computed a block of words at a time, each block summarised while it is in the cache.

use std::ops::Range;

use candle_core::Result;
use rayon::prelude::*;
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp, SimdUnaryOp};
use rten_vecmath::Exp;

use super::gumbel::{Gumbel, perturb};
use crate::support::pool::{Buffer, Kind, Pool};
use crate::support::simd::for_lanes;

/// Words to a block.
pub const BLOCK: usize = 512;

/// Every word's logit for every row, with each row's normaliser.
pub struct BlockedLogits {
    rows: usize,
    words: usize,
    /// `[block, row, word in block]`
    values: Buffer,
    /// `[block, row, softmax]`
    summaries: Vec<Summary>,
    softmaxes: usize,
}

/// Consecutive words' logits in one row.
#[derive(Clone, Copy, Debug)]
pub struct LogitBlock<'a> {
    /// The word of `logits[0]`.
    pub first_word: usize,
    /// The logits.
    pub logits: &'a [f32],
    /// The largest of them, so that a search for the best words can skip the block.
    pub max: f32,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    max: f32,
    /// The sum of `exp(logit - max)`.
    sum: f32,
}

struct Summarise<'a>(&'a [f32]);

impl SimdOp for Summarise<'_> {
    type Output = Summary;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Summary {
        let (ops, logits) = (isa.f32(), self.0);
        let (mut maxima, mut sums) = (ops.splat(f32::NEG_INFINITY), ops.zero());
        for_lanes!(isa, logits.len(), |lanes| maxima =
            ops.max(maxima, lanes.load_or(logits, f32::NEG_INFINITY)));
        let max = maxima.to_array().into_iter().fold(f32::NEG_INFINITY, f32::max);
        for_lanes!(isa, logits.len(), |lanes| {
            let shifted = ops.sub(lanes.load_or(logits, f32::NEG_INFINITY), ops.splat(max));
            sums = ops.add(sums, Exp::apply(isa, shifted));
        });
        Summary { max, sum: ops.sum(sums) }
    }
}

impl BlockedLogits {
    /// `project` fills `[row, word]` for a block's words. There is a softmax for each of `gumbels`, whose
    /// noise is that of the ids beside it.
    pub fn new(
        pool: &Pool,
        (rows, words): (usize, usize),
        gumbels: &[Option<(&Gumbel, &[u32])>],
        project: impl Fn(Range<usize>, &mut [f32]) -> Result<()> + Sync,
    ) -> Result<Self> {
        let softmaxes = gumbels.len();
        let mut values = pool.take(Kind::Largest, rows * words);
        let mut summaries = vec![Summary::default(); words.div_ceil(BLOCK) * rows * softmaxes];
        let blocks =
            values.par_chunks_mut(rows * BLOCK).zip(summaries.par_chunks_mut((rows * softmaxes).max(1)));
        blocks.enumerate().with_max_len(1).try_for_each(|(block, (values, summaries))| {
            let (words, mut scratch) = (block_words(block, words), [0.; BLOCK]);
            project(words.clone(), values)?;
            for (row, (logits, summaries)) in
                values.chunks(words.len()).zip(summaries.chunks_mut(softmaxes)).enumerate()
            {
                for (summary, gumbel) in summaries.iter_mut().zip(gumbels) {
                    let ids = gumbel.map_or(&[][..], |(_, ids)| &ids[words.clone()]);
                    let logits = perturb(gumbel.map(|(gumbel, _)| gumbel), row, ids, logits, &mut scratch);
                    *summary = Summarise(logits).dispatch();
                }
            }
            Ok::<_, candle_core::Error>(())
        })?;
        Ok(Self { rows, words, values, summaries, softmaxes })
    }

    /// One word's logit. Like indexing, it panics outside the rows and words.
    pub fn logit(&self, row: usize, word: usize) -> f32 {
        self.in_block(word / BLOCK, row)[word % BLOCK]
    }

    /// What to subtract from a row's logits to get log-probabilities.
    pub fn log_normaliser(&self, row: usize) -> f32 {
        self.log_normaliser_of(0, row)
    }

    /// A row's logits, in the order of the words.
    pub fn blocks(&self, row: usize) -> impl Iterator<Item = LogitBlock<'_>> {
        self.summaries(0, row).enumerate().map(move |(block, summary)| LogitBlock {
            first_word: block * BLOCK,
            logits: self.in_block(block, row),
            max: summary.max,
        })
    }

    pub(super) fn log_normaliser_of(&self, softmax: usize, row: usize) -> f32 {
        let max = self.summaries(softmax, row).map(|summary| summary.max).fold(f32::NEG_INFINITY, f32::max);
        max + self
            .summaries(softmax, row)
            .map(|summary| summary.sum * (summary.max - max).exp())
            .sum::<f32>()
            .ln()
    }

    pub(super) fn in_block(&self, block: usize, row: usize) -> &[f32] {
        let len = block_words(block, self.words).len();
        &self.values[block * BLOCK * self.rows + row * len..][..len]
    }

    fn summaries(&self, softmax: usize, row: usize) -> impl Iterator<Item = &Summary> {
        self.summaries[row * self.softmaxes + softmax..].iter().step_by(self.rows * self.softmaxes)
    }
}

pub(super) fn block_words(block: usize, words: usize) -> Range<usize> {
    block * BLOCK..words.min((block + 1) * BLOCK)
}
