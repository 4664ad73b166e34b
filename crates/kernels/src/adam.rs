//! Adam with gradient clipping, as PyTorch's `clip_grad_norm_` and `Adam` compute it.

use candle_core::{Result, Tensor, Var, bail};
use rayon::prelude::*;
use rten_simd::{Isa, SimdOp};
use rten_vecmath::SumSquare;

use crate::support::graph::modify;
use crate::support::rows::row;
use crate::{Backend, Form, Gradient};

const MEAN_DECAY: f64 = 0.9;
const SQUARE_DECAY: f64 = 0.999;
const EPSILON: f64 = 1e-8;
/// Moments below this become zero. Those of a rare word would otherwise decay into subnormal
/// numbers, on which many processors are very slow.
const NEGLIGIBLE: f32 = 1e-30;
/// Values to a parallel task.
const CHUNK: usize = 1 << 14;

/// The settings of one [`Adam::step`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdamSettings {
    /// The step size.
    pub learning_rate: f64,
    /// Gradients are scaled down together until their joint norm is at most this.
    pub max_norm: f64,
}

/// The Adam optimiser, with the usual decays (0.9, 0.999) and no weight decay.
pub struct Adam {
    backend: Backend,
    slots: Vec<Slot>,
    steps: usize,
}

struct Slot {
    parameter: Var,
    mean: Var,
    square: Var,
}

/// The numbers that one step applies to every value.
#[derive(Clone, Copy)]
struct Rates {
    clip: f64,
    step_size: f64,
    square_correction: f64,
}

impl Adam {
    /// An optimiser that has taken no step.
    pub fn new(backend: Backend, parameters: impl IntoIterator<Item = Var>) -> Result<Self> {
        let slot = |parameter: Var| {
            let zeros = || Var::zeros(parameter.shape(), parameter.dtype(), parameter.device());
            Ok(Slot { mean: zeros()?, square: zeros()?, parameter })
        };
        Ok(Self { backend, slots: parameters.into_iter().map(slot).collect::<Result<_>>()?, steps: 0 })
    }

    /// The steps taken, which the bias correction depends on.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Sets the count of steps, as resuming must.
    pub fn set_steps(&mut self, steps: usize) {
        self.steps = steps;
    }

    /// For each parameter, the running means of its gradient and of its square, to be saved or set.
    pub fn moments(&self) -> impl Iterator<Item = [&Var; 2]> {
        self.slots.iter().map(|slot| [&slot.mean, &slot.square])
    }

    /// Updates the parameters from their `gradients`, in the same order, and returns the gradients'
    /// norm before clipping. If that is not finite, nothing is changed.
    pub fn step(&mut self, gradients: &[Gradient], settings: AdamSettings) -> Result<f64> {
        if !self.slots.iter().map(|slot| slot.parameter.shape()).eq(gradients.iter().map(|g| &g.shape)) {
            bail!("adam: the gradients do not match the parameters");
        }
        let fused = matches!(self.backend.form, Form::Fused(_));
        let squared_norm = if fused { fused_squared_norm } else { plain_squared_norm };
        let norm = gradients.iter().map(squared_norm).sum::<Result<f64>>()?.sqrt();
        if !norm.is_finite() {
            return Ok(norm);
        }
        self.steps += 1;
        let rates = Rates {
            clip: (settings.max_norm / (norm + 1e-6)).min(1.),
            step_size: settings.learning_rate / (1. - MEAN_DECAY.powf(self.steps as f64)),
            square_correction: 1. / (1. - SQUARE_DECAY.powf(self.steps as f64)),
        };
        let update = if fused { fused_update } else { plain_update };
        self.slots.iter().zip(gradients).try_for_each(|(slot, gradient)| update(slot, gradient, rates))?;
        Ok(norm)
    }
}

fn plain_squared_norm(gradient: &Gradient) -> Result<f64> {
    Ok(gradient.to_tensor()?.sqr()?.sum_all()?.to_scalar::<f32>()?.into())
}

fn plain_update(slot: &Slot, gradient: &Gradient, rates: Rates) -> Result<()> {
    let gradient = (gradient.to_tensor()? * rates.clip)?;
    let decay = |moment: &Var, rate: f64, new: Tensor| (moment.detach() * rate)? + (new * (1. - rate))?;
    let square = decay(&slot.square, SQUARE_DECAY, gradient.sqr()?)?;
    let mean = decay(&slot.mean, MEAN_DECAY, gradient)?;
    let scale = ((&square * rates.square_correction)?.sqrt()? + EPSILON)?;
    slot.parameter.set(&(slot.parameter.detach() - ((&mean / scale)? * rates.step_size)?)?)?;
    slot.mean.set(&mean)?;
    slot.square.set(&square)
}

fn fused_squared_norm(gradient: &Gradient) -> Result<f64> {
    gradient.read(|values| {
        let sums: Vec<f32> = values.par_chunks(CHUNK).map(|chunk| SumSquare::new(chunk).dispatch()).collect();
        Ok(sums.into_iter().map(f64::from).sum())
    })
}

fn fused_update(slot: &Slot, gradient: &Gradient, rates: Rates) -> Result<()> {
    // A sparse gradient goes row by row, and the rows that it lacks still move with their momentum.
    let width = if gradient.rows.is_some() { gradient.shape.dim(1)?.max(1) } else { CHUNK };
    let zeros = vec![0.; width];
    let update = |values: &[f32], parameter: &mut [f32], mean: &mut [f32], square: &mut [f32]| {
        let chunks =
            (parameter.par_chunks_mut(width), mean.par_chunks_mut(width), square.par_chunks_mut(width));
        chunks.into_par_iter().enumerate().for_each(|(chunk, (parameter, mean, square))| {
            let gradient = match &gradient.rows {
                Some(rows) => {
                    rows.binary_search(&(chunk as u32)).map_or(&zeros[..], |at| row(values, at, width))
                }
                None => &values[chunk * width..],
            };
            Update { parameter, mean, square, gradient, rates }.dispatch();
        });
        Ok(())
    };
    gradient.read(|values| {
        modify(&slot.parameter, |parameter| {
            modify(&slot.mean, |mean| modify(&slot.square, |square| update(values, parameter, mean, square)))
        })
    })
}

struct Update<'a> {
    parameter: &'a mut [f32],
    mean: &'a mut [f32],
    square: &'a mut [f32],
    gradient: &'a [f32],
    rates: Rates,
}

impl SimdOp for Update<'_> {
    type Output = ();

    /// Written in scalars, which the compiler vectorises, because rten-simd has no square root.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        let Rates { clip, step_size, square_correction } = self.rates;
        let decay = |moment: f32, rate: f64, new: f32| {
            let moment = moment * rate as f32 + new * (1. - rate) as f32;
            if moment.abs() < NEGLIGIBLE { 0. } else { moment }
        };
        let moments = self.mean.iter_mut().zip(self.square);
        for ((parameter, gradient), (mean, square)) in
            self.parameter.iter_mut().zip(self.gradient).zip(moments)
        {
            let gradient = gradient * clip as f32;
            *mean = decay(*mean, MEAN_DECAY, gradient);
            *square = decay(*square, SQUARE_DECAY, gradient * gradient);
            *parameter -=
                step_size as f32 * *mean / ((*square * square_correction as f32).sqrt() + EPSILON as f32);
        }
    }
}
