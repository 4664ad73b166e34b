//! The output layer for decoding: a softmax over the vocabulary, mixed with copies of the sources.

mod copying;
#[cfg(feature = "cuda")]
mod cuda;
mod fused;
mod packed;
mod plain;

pub use copying::{Copyable, Copying, Mixing};

use candle_core::{Result, Tensor, bail};
use wadai_decode::{Candidate, Logits, Row};

use crate::{Backend, Form};

/// Output weights made ready for many small products. It has no gradient, and is cheap to clone.
#[derive(Clone)]
pub struct Projection {
    words: usize,
    /// The width of each part of the features.
    parts: Vec<usize>,
    weights: Weights,
}

#[derive(Clone)]
enum Weights {
    Fused(packed::Weights),
    #[cfg(feature = "cuda")]
    Cuda(crate::cuda::Gpu, Tensor),
    Plain(Tensor),
}

/// What one step's distributions are made from.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The unfinished replies.
    pub rows: &'a [Row<'a>],
    /// Each part of the features, `[row, part width]`.
    pub features: &'a [Tensor],
    /// `None` for a model that does not copy.
    pub mixing: Option<Mixing<'a>>,
}

impl Backend {
    /// Prepares `weight`, `[word, width]`, whose features are parts of `part_width` each. Prepare it
    /// again after it changes.
    pub fn projection(&self, weight: &Tensor, part_width: usize) -> Result<Projection> {
        let (words, width) = weight.dims2()?;
        if words * width == 0 || !width.is_multiple_of(part_width) {
            bail!("output: weight {:?} is not made of parts {part_width} wide", weight.shape());
        }
        let weights = match &self.form {
            Form::Fused(_) => Weights::Fused(packed::Weights::new(weight, part_width)?),
            #[cfg(feature = "cuda")]
            Form::Cuda(gpu) => Weights::Cuda(gpu.clone(), weight.detach().contiguous()?),
            Form::Plain => Weights::Plain(weight.detach()),
        };
        Ok(Projection { words, parts: vec![part_width; width / part_width], weights })
    }
}

impl Projection {
    /// The projection for when one `part` of the features is always a weighted sum of the rows of
    /// `basis`, `[vector, part width]`. It takes those weights in that part's place. `None` where that
    /// would be no faster.
    ///
    /// With few rows a step's time goes in fetching the weights, and a short basis leaves fewer to fetch.
    pub fn with_basis(&self, part: usize, basis: &Tensor) -> Result<Option<Self>> {
        let (vectors, width) = basis.dims2()?;
        if self.parts.get(part) != Some(&width) || vectors == 0 {
            bail!("output: {:?} is no basis for part {part}", basis.shape());
        }
        let Weights::Fused(weights) = &self.weights else { return Ok(None) };
        Ok(weights.with_basis(part, basis)?.map(|weights| {
            let mut parts = self.parts.clone();
            parts[part] = vectors;
            Self { words: self.words, parts, weights: Weights::Fused(weights) }
        }))
    }

    /// Each row's best `k` words under its bans and boosts, as [`wadai_decode::Model::best`] defines them.
    pub fn best(&self, step: Step, k: usize) -> Result<Vec<Vec<Candidate>>> {
        let width = self.check(step)?;
        match &self.weights {
            Weights::Fused(weights) => fused::best(weights, step, k),
            #[cfg(feature = "cuda")]
            Weights::Cuda(gpu, weight) => cuda::best(gpu, weight, step, width, k),
            Weights::Plain(weight) => {
                Ok(on_host(&plain::log_probs(weight, step, width)?)?.best(step.rows, k))
            }
        }
    }

    /// `log P` for each row, over the vocabulary and then the ids past it that can be copied. Bans and
    /// boosts are left to the caller.
    pub fn log_probs(&self, step: Step) -> Result<Logits> {
        let width = self.check(step)?;
        match &self.weights {
            Weights::Fused(weights) => fused::log_probs(weights, step, width),
            #[cfg(feature = "cuda")]
            Weights::Cuda(gpu, weight) => on_host(&cuda::log_probs(gpu, weight, step, width)?),
            Weights::Plain(weight) => on_host(&plain::log_probs(weight, step, width)?),
        }
    }

    /// Returns the number of ids in a row.
    fn check(&self, Step { rows, features, mixing }: Step) -> Result<usize> {
        let fits = |(features, &width): (&Tensor, &usize)| features.dims() == [rows.len(), width];
        if rows.is_empty()
            || features.len() != self.parts.len()
            || !features.iter().zip(&self.parts).all(fits)
        {
            bail!("output: features {features:?} are empty or do not fit the projection");
        }
        mixing.map_or(Ok(self.words), |mixing| mixing.check(rows, self.words))
    }
}

fn on_host(log_probs: &Tensor) -> Result<Logits> {
    Ok(Logits::new(log_probs.flatten_all()?.to_vec1()?, log_probs.dim(1)?))
}
