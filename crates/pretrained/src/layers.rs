//! The parts of a block. Each takes a matrix with a row for each token.

use rayon::prelude::*;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Gelu, Normalize, NormalizeOptions, Silu, Sum, SumSquareSub};
use wadai_kernels::Panels;

/// Fewer rows than this are not worth another thread.
pub(crate) const ROWS_TO_A_TASK: usize = 16;

pub(crate) struct Linear {
    pub weights: Panels,
    /// Zeros if the layer has none.
    pub bias: Vec<f32>,
}

impl Linear {
    pub fn apply(&self, rows: &[f32], count: usize) -> Vec<f32> {
        let mut sums = self.bias.repeat(count);
        self.weights.add_product(rows, &mut sums);
        sums
    }

    pub fn add_to(&self, rows: &[f32], sums: &mut [f32]) {
        for sums in sums.chunks_mut(self.bias.len()) {
            sums.iter_mut().zip(&self.bias).for_each(|(sum, bias)| *sum += bias);
        }
        self.weights.add_product(rows, sums);
    }
}

/// A layer norm, or without a bias an RMS norm, which leaves the mean in.
pub(crate) struct Norm {
    pub scale: Vec<f32>,
    pub bias: Option<Vec<f32>>,
    pub epsilon: f32,
}

impl Norm {
    pub fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let (mut rows, width) = (rows.to_vec(), self.scale.len());
        rows.par_chunks_mut(width).with_min_len(ROWS_TO_A_TASK).for_each(|row| {
            let mean = if self.bias.is_some() { Sum::new(row).dispatch() / width as f32 } else { 0. };
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                element_bias: self.bias.as_deref(),
                bias: 0.,
            };
            Normalize::new_mut(row, options).dispatch();
        });
        rows
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Activation {
    Gelu,
    TanhGelu,
    Silu,
}

impl Activation {
    fn apply(self, values: &mut [f32]) {
        match self {
            Self::Gelu => Gelu {}.map_mut(values),
            Self::TanhGelu => ApproxGelu {}.map_mut(values),
            Self::Silu => Silu {}.map_mut(values),
        }
    }
}

pub(crate) struct FeedForward {
    pub norm: Norm,
    pub activated: Linear,
    pub activation: Activation,
    /// What the activations are multiplied by, in a gated layer.
    pub gated: Option<Linear>,
    pub output: Linear,
}

impl FeedForward {
    pub fn add_to(&self, states: &mut [f32]) {
        let (normed, count) = (self.norm.apply(states), states.len() / self.norm.scale.len());
        let (mut inner, width) = (self.activated.apply(&normed, count), self.activated.bias.len());
        let gated = self.gated.as_ref().map(|gated| gated.apply(&normed, count));
        inner.par_chunks_mut(width).enumerate().with_min_len(ROWS_TO_A_TASK).for_each(|(row, inner)| {
            self.activation.apply(inner);
            if let Some(gated) = &gated {
                inner.iter_mut().zip(&gated[row * width..]).for_each(|(value, gated)| *value *= gated);
            }
        });
        self.output.add_to(&inner, states);
    }
}
