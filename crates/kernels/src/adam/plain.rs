//! Adam in stock operations.

use candle_core::{Result, Tensor, Var};

use super::{EPSILON, MEAN_DECAY, Rates, SQUARE_DECAY, Slot};
use crate::Gradient;

pub(super) fn squared_norm(gradient: &Gradient) -> Result<f64> {
    Ok(gradient.to_tensor()?.sqr()?.sum_all()?.to_scalar::<f32>()?.into())
}

pub(super) fn update(slot: &Slot, gradient: &Gradient, rates: Rates) -> Result<()> {
    let rows = gradient.shape.dims().first().copied().unwrap_or(1);
    let intervals = Tensor::from_iter((0..rows).map(|row| gradient.interval(row)), slot.parameter.device())?;
    let gradient = (gradient.to_tensor()? * rates.clip)?;
    let squares = gradient.sqr()?.reshape((rows, ()))?.broadcast_div(&intervals.unsqueeze(1)?)?;
    let decay = |moment: &Var, rate: f64, new: Tensor| (moment.detach() * rate)? + (new * (1. - rate))?;
    let square = decay(&slot.square, SQUARE_DECAY, squares.reshape(gradient.shape())?)?;
    let mean = decay(&slot.mean, MEAN_DECAY, gradient)?;
    let scale = ((&square * rates.square_correction)?.sqrt()? + EPSILON)?;
    slot.parameter.set(&(slot.parameter.detach() - ((&mean / scale)? * rates.step_size)?)?)?;
    slot.mean.set(&mean)?;
    slot.square.set(&square)
}
