//! The output layer for decoding, where the weights stay the same from step to step.

use std::ops::Range;
use std::sync::Arc;

use candle_core::{Result, Tensor, bail};
use rayon::prelude::*;

use super::logits::{BLOCK, BlockedLogits};
use crate::support::graph::read;
use crate::support::matmul::{Packed, matrix, multiply, multiply_add};
use crate::support::pool::{Buffer, Kind, Pool};
use crate::support::rows::span;
use crate::support::simd::{add, add_multiple};
use crate::{Backend, Form};

/// Output weights made ready for many small products. It has no gradient, and is cheap to clone.
#[derive(Clone)]
pub struct Projection {
    words: usize,
    parts: Vec<Part>,
    pool: Pool,
}

/// The weights of some consecutive features.
#[derive(Clone)]
struct Part {
    width: usize,
    weights: Weights,
}

#[derive(Clone)]
enum Weights {
    /// `[feature, word]`, a block of words each.
    Packed(Arc<[Packed]>),
    /// `[block, feature, word in block]`. They serve one prompt, which would not repay packing.
    Folded(Arc<Buffer>),
    /// `[feature, word]`
    Plain(Tensor),
}

impl Backend {
    /// Prepares `weight`, `[word, width]`, whose features are parts of `part_width` each. Prepare it
    /// again after it changes.
    pub fn projection(&self, weight: &Tensor, part_width: usize) -> Result<Projection> {
        let (words, width) = weight.dims2()?;
        if words * width == 0 || !width.is_multiple_of(part_width) {
            bail!("output: weight {:?} is not made of parts {part_width} wide", weight.shape());
        }
        let part = |first: usize| {
            let columns = first..first + part_width;
            let pack =
                |block: &[f32]| Packed::new(matrix(block, width).slice((.., columns.clone())).transposed());
            let weights = match self.form {
                Form::Fused(_) => {
                    let blocks =
                        read([weight], |[weight]| Ok(weight.par_chunks(BLOCK * width).map(pack).collect()))?;
                    Weights::Packed(blocks)
                }
                Form::Plain => {
                    Weights::Plain(weight.detach().narrow(1, first, part_width)?.t()?.contiguous()?)
                }
            };
            Ok(Part { width: part_width, weights })
        };
        let parts = (0..width).step_by(part_width).map(part).collect::<Result<_>>()?;
        Ok(Projection { words, parts, pool: Pool::default() })
    }
}

impl Projection {
    /// The projection for when one `part` of the features is always a weighted sum of the rows of
    /// `basis`, `[vector, part width]`. It takes those weights in that part's place.
    ///
    /// With few rows a step's time goes in fetching the weights, and a short basis leaves fewer to fetch.
    pub fn with_basis(&self, part: usize, basis: &Tensor) -> Result<Self> {
        let (vectors, width) = basis.dims2()?;
        let Some(Part { weights, .. }) =
            self.parts.get(part).filter(|part| part.width == width && vectors > 0)
        else {
            bail!("output: {:?} is no basis for part {part}", basis.shape());
        };
        let weights = match weights {
            Weights::Packed(blocks) => {
                // Rounded up so that the buffer serves most of the bases that follow.
                let mut folded = self.pool.take(Kind::Scratch, vectors.next_power_of_two() * self.words);
                read([basis], |[basis]| {
                    let parts =
                        folded[..vectors * self.words].par_chunks_mut(vectors * BLOCK).zip(&blocks[..]);
                    parts.try_for_each(|(folded, packed)| multiply(folded, matrix(basis, width), packed))
                })?;
                Weights::Folded(Arc::new(folded))
            }
            Weights::Folded(_) => bail!("output: part {part} already has a basis"),
            Weights::Plain(weights) => Weights::Plain(basis.detach().matmul(weights)?),
        };
        let mut projection = self.clone();
        projection.parts[part] = Part { width: vectors, weights };
        Ok(projection)
    }

    /// `features · weightᵀ`, given each part of the features as `[row, part width]`.
    pub fn logits(&self, features: &[Tensor]) -> Result<BlockedLogits> {
        let rows = features.first().map_or(Ok(0), |part| part.dim(0))?;
        if rows == 0
            || !features.iter().map(|f| f.dims().to_vec()).eq(self.parts.iter().map(|p| vec![rows, p.width]))
        {
            bail!("output: features {features:?} are empty or do not fit the projection");
        }
        let on_host = |(part, features): (&Part, &Tensor)| match &part.weights {
            Weights::Packed(_) | Weights::Folded(_) => features.flatten_all()?.to_vec1::<f32>(),
            Weights::Plain(weights) => features.contiguous()?.matmul(weights)?.flatten_all()?.to_vec1(),
        };
        let inputs = self.parts.iter().zip(features).map(on_host).collect::<Result<Vec<_>>>()?;
        BlockedLogits::new(&self.pool, (rows, self.words), &[None], |words, block| {
            block.fill(0.);
            for (part, input) in self.parts.iter().zip(&inputs) {
                part.add_logits(input, words.clone(), block)?;
            }
            Ok(())
        })
    }
}

impl Part {
    /// Adds its share to the `logits` of one block of `words`. `input` is the features or, for plain weights,
    /// their whole product.
    fn add_logits(&self, input: &[f32], words: Range<usize>, logits: &mut [f32]) -> Result<()> {
        let (rows, width) = (logits.len() / words.len(), self.width);
        match &self.weights {
            Weights::Packed(blocks) => {
                multiply_add(logits, matrix(input, width), &blocks[words.start / BLOCK])?
            }
            Weights::Folded(blocks) if rows > 1 => {
                multiply_add(
                    logits,
                    matrix(input, width),
                    &matrix(&blocks[span(&words, width)], words.len()),
                )?;
            }
            // rten-gemm is slow on one row and weights that are not packed.
            Weights::Folded(blocks) => {
                let vectors = blocks[span(&words, width)].chunks(words.len());
                vectors.zip(input).for_each(|(vector, &scale)| add_multiple(logits, scale, vector));
            }
            Weights::Plain(_) => {
                let rows = logits.chunks_mut(words.len()).zip(input.chunks(input.len() / rows));
                rows.for_each(|(logits, product)| add(logits, &product[words.clone()]));
            }
        }
        Ok(())
    }
}
