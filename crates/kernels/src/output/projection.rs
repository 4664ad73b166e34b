//! The output layer for decoding, where the weights stay the same from step to step.

use candle_core::{Result, Tensor};
use rayon::prelude::*;

use super::logits::{BLOCK, BlockedLogits};
use super::logits_shape;
use crate::support::graph::read;
use crate::support::matmul::{Packed, matrix, multiply};
use crate::support::pool::Pool;
use crate::{Backend, Form};

/// Output weights made ready for many small products. It has no gradient.
pub struct Projection {
    weight: Tensor,
    /// A block of words each; `None` for the plain twin.
    packed: Option<Vec<Packed>>,
    pool: Pool,
}

impl Backend {
    /// Prepares `weight`, `[word, width]`. Prepare it again after it changes.
    pub fn projection(&self, weight: &Tensor) -> Result<Projection> {
        let width = weight.dims2()?.1.max(1);
        let pack = |block: &[f32]| Packed::new(matrix(block, width).transposed());
        let packed = match self.0 {
            Form::Fused(_) => {
                Some(read([weight], |[weight]| Ok(weight.par_chunks(BLOCK * width).map(pack).collect()))?)
            }
            Form::Plain => None,
        };
        Ok(Projection { weight: weight.detach(), packed, pool: Pool::default() })
    }
}

impl Projection {
    /// `features · weightᵀ`, for `[row, width]`.
    pub fn logits(&self, features: &Tensor) -> Result<BlockedLogits> {
        let (shape, width) = (logits_shape(features, &self.weight)?, features.dim(1)?);
        let Some(packed) = &self.packed else {
            let dense = features.matmul(&self.weight.t()?)?.to_vec2::<f32>()?;
            return BlockedLogits::new(&self.pool, shape, &[None], |words, block| {
                let rows = block.chunks_mut(words.len()).zip(&dense);
                rows.for_each(|(logits, dense)| logits.copy_from_slice(&dense[words.clone()]));
                Ok(())
            });
        };
        read([features], |[features]| {
            BlockedLogits::new(&self.pool, shape, &[None], |words, block| {
                multiply(block, matrix(features, width), &packed[words.start / BLOCK])
            })
        })
    }
}
