//! A vectorised log-sum-exp.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd, SimdIterable, SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, MinMax};

/// Terms summed in `f32` before moving to `f64`, so that a long tail is not rounded away.
const SUM_BLOCK: usize = 2048;

/// A row's log-sum-exp, in two parts so that large logits lose no precision.
#[derive(Clone, Copy)]
pub(crate) struct Normaliser {
    max: f32,
    log_sum: f32,
}

impl Normaliser {
    /// `None` when the row is no distribution: all `-inf`, or holding NaN or `+inf`.
    pub fn of(logits: &[f32]) -> Option<Self> {
        let (_, max) = MinMax::new(logits).dispatch();
        let blocks = logits.chunks(SUM_BLOCK).map(|logits| f64::from(SumOfExps { logits, max }.dispatch()));
        let log_sum = blocks.sum::<f64>().ln() as f32;
        (max.is_finite() && log_sum.is_finite()).then_some(Self { max, log_sum })
    }

    #[inline]
    pub fn log_prob(self, logit: f32) -> f32 {
        (logit - self.max) - self.log_sum
    }
}

/// The sum of `exp(logit - max)`. rten-vecmath 0.28's `SumExpSub` does not force its closure inline, and
/// so runs it outside the chosen instruction set, many times slower.
struct SumOfExps<'a> {
    logits: &'a [f32],
    max: f32,
}

impl SimdOp for SumOfExps<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let ops = isa.f32();
        let max = ops.splat(self.max);
        let sums = self.logits.simd_iter(ops).fold(
            ops.zero(),
            #[inline(always)]
            |sums, logits| ops.add(sums, Exp::apply(isa, ops.sub(logits, max))),
        );
        sums.to_array().into_iter().sum()
    }
}
