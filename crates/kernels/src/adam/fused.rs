//! Adam on the CPU, in one pass and in place.

use candle_core::Result;
use rayon::prelude::*;
use rten_simd::{Isa, SimdOp};
use rten_vecmath::SumSquare;

use super::{EPSILON, MEAN_DECAY, Rates, SQUARE_DECAY, Slot};
use crate::Gradient;
use crate::gradient::with_height;
use crate::support::graph::modify;
use crate::support::rows::row;

/// Moments below this become zero. Those of a rare word would otherwise decay into subnormal
/// numbers, on which many processors are very slow.
const NEGLIGIBLE: f32 = 1e-30;
/// Values to a parallel task.
const CHUNK: usize = 1 << 14;

pub(super) fn squared_norm(gradient: &Gradient) -> Result<f64> {
    gradient.read(|values| {
        let sums: Vec<f32> = values.par_chunks(CHUNK).map(|chunk| SumSquare::new(chunk).dispatch()).collect();
        Ok(sums.into_iter().map(f64::from).sum())
    })
}

pub(super) fn update(slot: &Slot, gradient: &Gradient, rates: Rates) -> Result<()> {
    // A sparse gradient goes row by row, and the rows that it lacks still move with their momentum.
    let by_row = gradient.rows.is_some() || gradient.has_intervals();
    let width = if by_row { with_height(&gradient.shape, 1).elem_count().max(1) } else { CHUNK };
    let zeros = vec![0.; width];
    let update = |values: &[f32], parameter: &mut [f32], mean: &mut [f32], square: &mut [f32]| {
        let chunks =
            (parameter.par_chunks_mut(width), mean.par_chunks_mut(width), square.par_chunks_mut(width));
        chunks.into_par_iter().enumerate().for_each(|(chunk, (parameter, mean, square))| {
            let per_step = gradient.interval(chunk).recip();
            let gradient = match &gradient.rows {
                Some(rows) => {
                    rows.binary_search(&(chunk as u32)).map_or(&zeros[..], |at| row(values, at, width))
                }
                None => &values[chunk * width..],
            };
            Update { parameter, mean, square, gradient, per_step, rates }.dispatch();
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
    /// One over the gradient's interval.
    per_step: f32,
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
            *square = decay(*square, SQUARE_DECAY, gradient * gradient * self.per_step);
            *parameter -=
                step_size as f32 * *mean / ((*square * square_correction as f32).sqrt() + EPSILON as f32);
        }
    }
}
