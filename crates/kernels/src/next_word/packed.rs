//! Output weights packed once for the CPU's matrix product.

use std::ops::Range;
use std::sync::Arc;

use candle_core::{Result, Tensor};
use rayon::prelude::*;

use crate::output::logits::{BLOCK, BlockedLogits};
use crate::support::graph::read;
use crate::support::matmul::{Packed, matrix, multiply, multiply_add};
use crate::support::pool::{Buffer, Kind, Pool};
use crate::support::rows::span;
use crate::support::simd::add_multiple;

#[derive(Clone)]
pub(super) struct Weights {
    pub words: usize,
    parts: Vec<Part>,
    pool: Pool,
}

/// The weights of some consecutive features.
#[derive(Clone)]
enum Part {
    /// `[feature, word]`, a block of words each.
    Packed(Arc<[Packed]>),
    /// `[block, feature, word in block]`. They serve one prompt, which would not repay packing.
    Folded(Arc<Buffer>),
}

impl Weights {
    pub fn new(weight: &Tensor, part_width: usize) -> Result<Self> {
        let (words, width) = weight.dims2()?;
        let part = |first: usize| {
            let columns = first..first + part_width;
            let pack =
                |block: &[f32]| Packed::new(matrix(block, width).slice((.., columns.clone())).transposed());
            read([weight], |[weight]| Ok(Part::Packed(weight.par_chunks(BLOCK * width).map(pack).collect())))
        };
        let parts = (0..width).step_by(part_width).map(part).collect::<Result<_>>()?;
        Ok(Self { words, parts, pool: Pool::default() })
    }

    /// A basis of at most half as many vectors as it is wide repays its product within a dozen steps.
    pub fn with_basis(&self, part: usize, basis: &Tensor) -> Result<Option<Self>> {
        let (vectors, width) = basis.dims2()?;
        let (Part::Packed(blocks), true) = (&self.parts[part], 2 * vectors <= width) else { return Ok(None) };
        // Rounded up so that the buffer serves most of the bases that follow.
        let mut folded = self.pool.take(Kind::Scratch, vectors.next_power_of_two() * self.words);
        read([basis], |[basis]| {
            let parts = folded[..vectors * self.words].par_chunks_mut(vectors * BLOCK).zip(&blocks[..]);
            parts.try_for_each(|(folded, packed)| multiply(folded, matrix(basis, width), packed))
        })?;
        let mut weights = self.clone();
        weights.parts[part] = Part::Folded(Arc::new(folded));
        Ok(Some(weights))
    }

    /// `features · weightᵀ`, given each part of the features as `[row, part width]`.
    pub fn logits(&self, features: &[Tensor]) -> Result<BlockedLogits> {
        let inputs = features.iter().map(|part| part.flatten_all()?.to_vec1()).collect::<Result<Vec<_>>>()?;
        BlockedLogits::new(&self.pool, (features[0].dim(0)?, self.words), &[None], |words, block| {
            block.fill(0.);
            self.parts.iter().zip(&inputs).try_for_each(|(part, input)| part.add_logits(input, &words, block))
        })
    }
}

impl Part {
    /// Adds its share to the `logits` of one block of `words`.
    fn add_logits(&self, input: &[f32], words: &Range<usize>, logits: &mut [f32]) -> Result<()> {
        let rows = logits.len() / words.len();
        let width = input.len() / rows;
        match self {
            Self::Packed(blocks) => multiply_add(logits, matrix(input, width), &blocks[words.start / BLOCK]),
            Self::Folded(blocks) if rows > 1 => {
                multiply_add(logits, matrix(input, width), &matrix(&blocks[span(words, width)], words.len()))
            }
            // rten-gemm is slow on one row and weights that are not packed.
            Self::Folded(blocks) => {
                let vectors = blocks[span(words, width)].chunks(words.len());
                vectors.zip(input).for_each(|(vector, &scale)| add_multiple(logits, scale, vector));
                Ok(())
            }
        }
    }
}
