//! The output layer for decoding, where the weights stay the same from step to step.

use std::sync::Arc;

use candle_core::{Result, Tensor, bail};
use rayon::prelude::*;

use super::logits::{BLOCK, BlockedLogits, block_words};
use crate::support::graph::read;
use crate::support::matmul::{Packed, matrix, multiply, multiply_add};
use crate::support::pool::Pool;
use crate::support::simd::add;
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
            let weights = match self.0 {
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
            Weights::Packed(blocks) => Weights::Packed(read([basis], |[basis]| {
                let fold = |scratch: &mut Vec<f32>, (block, packed): (usize, &Packed)| {
                    let words = block_words(block, self.words).len();
                    scratch.resize(vectors * words, 0.);
                    multiply(scratch, matrix(basis, width), packed)?;
                    Ok(Packed::new(matrix(scratch, words)))
                };
                blocks.par_iter().enumerate().map_init(Vec::new, fold).collect()
            })?),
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
            Weights::Packed(_) => features.flatten_all()?.to_vec1::<f32>(),
            Weights::Plain(weights) => features.contiguous()?.matmul(weights)?.flatten_all()?.to_vec1(),
        };
        let inputs = self.parts.iter().zip(features).map(on_host).collect::<Result<Vec<_>>>()?;
        BlockedLogits::new(&self.pool, (rows, self.words), &[None], |words, block| {
            block.fill(0.);
            for (part, input) in self.parts.iter().zip(&inputs) {
                match &part.weights {
                    Weights::Packed(packed) => {
                        multiply_add(block, matrix(input, part.width), &packed[words.start / BLOCK])?
                    }
                    Weights::Plain(_) => {
                        let rows = block.chunks_mut(words.len()).zip(input.chunks(self.words));
                        rows.for_each(|(logits, product)| add(logits, &product[words.clone()]));
                    }
                }
            }
            Ok(())
        })
    }
}
