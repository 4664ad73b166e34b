//! The two vectorised passes over logits: their maximum, and the sum of their exponentials.

use std::f32::consts::LOG2_E;

use rten_simd::ops::{BitOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, SimdIterable, SimdOp};

/// Logits summarised together, by their maximum or their weight.
pub(crate) const BLOCK: usize = 512;

/// A weight below `exp(-NEGLIGIBLE)` counts as 0, which keeps the others among the normal floats.
const NEGLIGIBLE: f32 = 80.0;
/// `2^x` from -0.5 to 0.5, highest power first: a minimax fit with a relative error of 1e-7.
#[expect(clippy::approx_constant, reason = "the fit is near ln 2, but not at it")]
const EXP2_POLYNOMIAL: [f32; 6] = [0.0013264727, 0.009671513, 0.055507336, 0.24022242, 0.693147, 1.0];
const EXPONENT_BIAS: f32 = 127.0;
/// Adding this rounds a small float to an integer, which it leaves, biased, in the lowest bits.
const ROUNDER: f32 = (3 << 22) as f32 + EXPONENT_BIAS;

/// The largest of `values`. NaN may or may not be passed over.
pub(crate) fn max(values: &[f32]) -> f32 {
    Max(values).dispatch()
}

/// Gives a logit the weight `exp((logit - max) / temperature)`.
#[derive(Clone, Copy)]
pub(crate) struct Weights {
    max: f32,
    temperature: f32,
    least_logit: f32,
}

impl Weights {
    /// `max` is finite, and no logit is above it.
    pub fn new(max: f32, temperature: f32) -> Self {
        let least_logit = (max - (NEGLIGIBLE * temperature).min(1e38)).next_up().min(max);
        Self { max, temperature, least_logit }
    }

    pub fn of(self, logit: f32) -> f64 {
        f64::from((logit - self.max) / self.temperature).exp()
    }

    /// The weight of the logits that are not below `floor`. NaN is below nothing, and makes the sum NaN.
    pub fn sum(self, logits: &[f32], floor: f32) -> f32 {
        if logits.is_empty() {
            return 0.0;
        }
        let (scale, floor) = (LOG2_E / self.temperature, floor.max(self.least_logit));
        SumOfPowers { logits, max: self.max, scale, floor }.dispatch()
    }
}

struct Max<'a>(&'a [f32]);

impl SimdOp for Max<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let ops = isa.f32();
        let maxima = self.0.simd_iter(ops).fold_unroll::<4>(
            ops.splat(f32::NEG_INFINITY),
            #[inline(always)]
            |a, b| ops.max(a, b),
            #[inline(always)]
            |a, b| ops.max(a, b),
        );
        across_lanes(maxima.to_array().as_ref(), f32::NEG_INFINITY, |a, b| if a > b { a } else { b })
    }
}

/// The sum of `2^((logit - max) * scale)`. The exponents lie in a known range, so this takes about half
/// the instructions of a general `exp`.
struct SumOfPowers<'a> {
    logits: &'a [f32],
    max: f32,
    scale: f32,
    floor: f32,
}

impl SimdOp for SumOfPowers<'_> {
    type Output = f32;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> f32 {
        let ops = isa.f32();
        let (max, scale, floor) = (ops.splat(self.max), ops.splat(self.scale), ops.splat(self.floor));
        let sums = self.logits.simd_iter(ops).fold_unroll::<2>(
            ops.zero(),
            #[inline(always)]
            |sums, logits| {
                // A biased exponent of 0 gives the float 0.
                let exponent = ops.mul(ops.sub(logits, max), scale);
                let exponent = ops.select(ops.splat(-EXPONENT_BIAS), exponent, ops.lt(logits, floor));
                let rounded = ops.add(exponent, ops.splat(ROUNDER));
                let fraction = ops.sub(exponent, ops.sub(rounded, ops.splat(ROUNDER)));
                let mut power = ops.splat(EXP2_POLYNOMIAL[0]);
                for &coefficient in &EXP2_POLYNOMIAL[1..] {
                    power = ops.mul_add(power, fraction, ops.splat(coefficient));
                }
                let whole_power = isa.i32().shift_left::<23>(rounded.reinterpret_cast());
                ops.mul_add(power, whole_power.reinterpret_cast(), sums)
            },
            #[inline(always)]
            |a, b| ops.add(a, b),
        );
        across_lanes(sums.to_array().as_ref(), 0.0, |a, b| a + b)
    }
}

/// Combines a vector's lanes four abreast, which is quicker than one long chain.
#[inline(always)]
fn across_lanes(lanes: &[f32], identity: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let mut columns = [identity; 4];
    for four in lanes.chunks(4) {
        for (column, &lane) in columns.iter_mut().zip(four) {
            *column = combine(*column, lane);
        }
    }
    combine(combine(columns[0], columns[2]), combine(columns[1], columns[3]))
}

#[cfg(test)]
mod tests {
    use rten_simd::isa::GenericIsa;

    use super::*;

    #[test]
    fn the_portable_instructions_agree_with_the_processors() {
        let (logits, portable) = ([-3.5, 2.0, f32::NEG_INFINITY, 0.25, -200.0, 1.0, -9.0], GenericIsa::new());
        let sum = |logits| SumOfPowers { logits, max: 2.0, scale: LOG2_E, floor: -5.0 };
        assert_eq!(Max(&logits).eval(portable), 2.0);
        assert!((sum(&logits).eval(portable) - sum(&logits).dispatch()).abs() < 1e-6);
        assert!(sum(&[0.0, f32::NAN]).eval(portable).is_nan());
    }

    #[test]
    fn the_passes_agree_with_plain_loops() {
        for (length, temperature) in (1..150).zip([1.0, 0.3, 7.0, 1e-30, 3e38].into_iter().cycle()) {
            let mut logits: Vec<_> = (0..length).map(|at| (at * 37 % 101) as f32 * 0.13 - 90.0).collect();
            logits.push(f32::NEG_INFINITY);
            logits.rotate_left(length / 3);
            assert_eq!(max(&logits), logits.iter().copied().fold(f32::MIN, f32::max));
            let weights = Weights::new(max(&logits), temperature);
            for floor in [f32::NEG_INFINITY, logits[0]] {
                let plain: f64 = logits.iter().filter(|&&x| x >= floor).map(|&x| weights.of(x)).sum();
                assert!((f64::from(weights.sum(&logits, floor)) / plain - 1.0).abs() < 1e-6);
            }
        }
    }
}
