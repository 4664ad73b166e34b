//! The output layer: a projection to the vocabulary and a softmax, of which few values are wanted.

mod fused;
mod gumbel;
pub(crate) mod logits;
mod plain;

pub use gumbel::{Gumbel, Noise};

use std::sync::{Arc, Mutex, PoisonError};

use candle_core::backprop::GradStore;
use candle_core::{Result, Tensor, bail};

use crate::gradient::Values;
use crate::support::pool::Buffer;
use crate::{Backend, Form, Gradient};

/// One word's place in one row's distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pick {
    /// The row of the features.
    pub row: usize,
    /// The row of the weights.
    pub word: usize,
}

/// A softmax over each row's logits, and the values wanted from it.
#[derive(Clone, Debug)]
pub struct Softmax {
    /// The log-probabilities to return, in this order.
    pub picks: Vec<Pick>,
    /// Makes it a Gumbel-softmax sample.
    pub gumbel: Option<Gumbel>,
}

/// The result of [`Backend::log_probs`].
pub struct LogProbs {
    /// For each softmax, `[pick]`.
    pub values: Vec<Tensor>,
    weight: Tensor,
    fused_gradient: Option<GradientSlot>,
}

/// Where the fused backward pass leaves the weights' gradient.
type GradientSlot = Arc<Mutex<Option<Buffer>>>;

impl Backend {
    /// Chosen values of `log softmax(features · weightᵀ)`, for `[row, width]` and `[word, width]`.
    /// Several softmaxes share the one projection. The gradient of `weight` is to be had from
    /// [`LogProbs::weight_gradient`], not from candle.
    pub fn log_probs(&self, features: &Tensor, weight: &Tensor, softmaxes: Vec<Softmax>) -> Result<LogProbs> {
        let ((rows, width), words) = (features.dims2()?, weight.dim(0)?);
        if weight.dims() != [words, width] || rows * width * words == 0 {
            bail!("output: features {features:?} are empty or do not fit weight {weight:?}");
        }
        for softmax in &softmaxes {
            if let Some(pick) = softmax.picks.iter().find(|pick| pick.row >= rows || pick.word >= words) {
                bail!("output: {pick:?} is outside {rows} rows of {words} words");
            }
            softmax.gumbel.as_ref().map_or(Ok(()), |gumbel| gumbel.check(rows, words))?;
        }
        let (values, fused_gradient) = match &self.form {
            Form::Fused(pool) => {
                let slot = GradientSlot::default();
                (fused::log_probs(pool, features, weight, softmaxes, slot.clone())?, Some(slot))
            }
            Form::Plain => (plain::log_probs(features, weight, &softmaxes)?, None),
        };
        Ok(LogProbs { values, weight: weight.clone(), fused_gradient })
    }
}

impl LogProbs {
    /// The weights' gradient, after a backward pass that gave `store`.
    pub fn weight_gradient(self, store: &GradStore) -> Result<Gradient> {
        let Some(slot) = self.fused_gradient else { return Gradient::of(&self.weight, store) };
        match slot.lock().unwrap_or_else(PoisonError::into_inner).take() {
            Some(values) => Ok(Gradient {
                shape: self.weight.shape().clone(),
                rows: None,
                values: Values::Buffer(values),
            }),
            None => bail!("no gradient reached the output layer"),
        }
    }
}
