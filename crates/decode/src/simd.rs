//! The vectorised passes over a row of logits.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd, SimdIterable, SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, MinMax};

/// The largest of `values`.
pub(crate) fn max(values: &[f32]) -> f32 {
    MinMax::new(values).dispatch().1
}

/// Gives a logit the weight `exp((logit - max) * scale)`.
#[derive(Clone, Copy)]
pub(crate) struct Weights {
    pub max: f32,
    pub scale: f32,
}

impl Weights {
    /// The weight of the logits that are at least `floor`.
    pub fn sum(self, logits: &[f32], floor: f32) -> f32 {
        if logits.is_empty() { 0.0 } else { SumOfWeights { weights: self, logits, floor }.dispatch() }
    }
}

struct SumOfWeights<'a> {
    weights: Weights,
    logits: &'a [f32],
    floor: f32,
}

impl SimdOp for SumOfWeights<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let ops = isa.f32();
        let (max, scale) = (ops.splat(self.weights.max), ops.splat(self.weights.scale));
        let floor = ops.splat(self.floor);
        let sums = self.logits.simd_iter(ops).fold(
            ops.zero(),
            #[inline(always)]
            |sums, logits| {
                let weights = Exp::apply(isa, ops.mul(ops.sub(logits, max), scale));
                ops.add(sums, ops.select(weights, ops.zero(), ops.ge(logits, floor)))
            },
        );
        sums.to_array().into_iter().sum()
    }
}
