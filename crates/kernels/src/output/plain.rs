//! The output layer in stock operations.

use candle_core::{Result, Tensor};
use candle_nn::ops::log_softmax;

use super::Softmax;
use crate::Backend;

pub(super) fn log_probs(features: &Tensor, weight: &Tensor, softmaxes: &[Softmax]) -> Result<Tensor> {
    let logits = features.matmul(&weight.t()?)?;
    let ((rows, words), device) = (logits.dims2()?, logits.device());
    let picked = |softmax: &Softmax| {
        let logits = match &softmax.gumbel {
            Some(gumbel) => {
                ((&logits + gumbel.noise.to_tensor(rows, words, device)?)? / f64::from(gumbel.temperature))?
            }
            None => logits.clone(),
        };
        let places = softmax.picks.iter().map(|pick| pick.row * words + pick.word);
        Backend::plain().select(&log_softmax(&logits, 1)?.flatten_all()?, places)
    };
    Tensor::cat(&softmaxes.iter().map(picked).collect::<Result<Vec<_>>>()?, 0)
}
