//! Gumbel noise that can be drawn again for any row and word, so that it is never stored.

use std::sync::Arc;

use candle_core::{Device, Result, Tensor, bail};
use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::Ln;

use crate::support::simd::for_lanes;

/// Turns logits into `(logits + noise) / temperature`.
#[derive(Clone, Debug)]
pub struct Gumbel {
    /// Above zero. The lower, the closer the softmax is to one word.
    pub temperature: f32,
    /// The noise, `-log(-log u)` for uniform `u`.
    pub noise: Noise,
}

/// Where Gumbel noise comes from.
#[derive(Clone, Debug)]
pub enum Noise {
    /// A well-mixed seed for each row. A value depends on that seed and the word alone.
    Seeded(Vec<u64>),
    /// The values themselves: a row of every word's for each row.
    Given(Arc<[Vec<f32>]>),
}

impl Noise {
    /// The values as `[row, word]`.
    pub(super) fn to_tensor(&self, rows: usize, words: usize, device: &Device) -> Result<Tensor> {
        let mut values = vec![0.; rows * words];
        let all = Vec::from_iter(0..words as u32);
        values.chunks_mut(words).enumerate().for_each(|(row, values)| self.fill(row, &all, values));
        Tensor::from_vec(values, (rows, words), device)
    }

    fn fill(&self, row: usize, words: &[u32], values: &mut [f32]) {
        match self {
            Self::Seeded(seeds) => Draw { seed: seeds[row], words, values }.dispatch(),
            Self::Given(rows) => {
                values.iter_mut().zip(words).for_each(|(value, &word)| *value = rows[row][word as usize]);
            }
        }
    }
}

impl Gumbel {
    pub(super) fn check(&self, rows: usize, words: usize) -> Result<()> {
        let fits = match &self.noise {
            Noise::Seeded(seeds) => seeds.len() == rows,
            Noise::Given(given) => given.len() == rows && given.iter().all(|row| row.len() == words),
        };
        if !(fits && self.temperature > 0.) {
            bail!("output: Gumbel noise must cover {rows} rows of {words} words, at a positive temperature");
        }
        Ok(())
    }
}

/// The `logits` of some `words` in one row, as a softmax with or without `gumbel` sees them.
pub(super) fn perturb<'a>(
    gumbel: Option<&Gumbel>,
    row: usize,
    words: &[u32],
    logits: &'a [f32],
    scratch: &'a mut [f32],
) -> &'a [f32] {
    let Some(gumbel) = gumbel else { return logits };
    let values = &mut scratch[..logits.len()];
    gumbel.noise.fill(row, words, values);
    Perturb { values, logits, scale: gumbel.temperature.recip() }.dispatch();
    values
}

struct Perturb<'a> {
    values: &'a mut [f32],
    logits: &'a [f32],
    scale: f32,
}

impl SimdOp for Perturb<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, scale) = (isa.f32(), isa.f32().splat(self.scale));
        for_lanes!(isa, self.values.len(), |lanes| {
            lanes.store(
                ops.mul(ops.add(lanes.load(self.logits), lanes.load(self.values)), scale),
                self.values,
            );
        });
    }
}

struct Draw<'a> {
    seed: u64,
    words: &'a [u32],
    values: &'a mut [f32],
}

impl SimdOp for Draw<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        for (value, &word) in self.values.iter_mut().zip(self.words) {
            *value = uniform(self.seed, word);
        }
        let ops = isa.f32();
        // Two loops, so that the processor overlaps many short chains of dependent instructions.
        for _ in 0..2 {
            for_lanes!(isa, self.values.len(), |lanes| {
                lanes.store(ops.neg(Ln::apply(isa, lanes.load(self.values))), self.values);
            });
        }
    }
}

/// A number strictly between 0 and 1, from two keyed rounds of MurmurHash3's 32-bit finaliser, which
/// vectorises where a 64-bit generator would not.
#[inline(always)]
fn uniform(seed: u64, word: u32) -> f32 {
    const BITS: u32 = f32::MANTISSA_DIGITS - 1;
    let mix = |x: u32| {
        let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
        let x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
        x ^ (x >> 16)
    };
    let bits = mix(mix(word ^ seed as u32) ^ (seed >> 32) as u32);
    ((bits >> (u32::BITS - BITS)) as i32 as f32 + 0.5) / (1 << BITS) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeded_noise_is_standard_gumbel_and_independent_across_rows() -> Result<()> {
        let noise = Noise::Seeded(vec![7, 8]).to_tensor(2, 200_000, &Device::Cpu)?.to_vec2::<f32>()?;
        for x in [-1., 0., 1., 4f32] {
            let expected = (-(-x).exp()).exp();
            let below = noise[0].iter().filter(|&&g| g <= x).count() as f32 / 200_000.;
            let both =
                noise[0].iter().zip(&noise[1]).filter(|&(&a, &b)| a.max(b) <= x).count() as f32 / 200_000.;
            assert!((below - expected).abs() < 0.004, "P(g <= {x}) is {below}");
            assert!((both - expected * expected).abs() < 0.004, "P(both <= {x}) is {both}");
        }
        Ok(())
    }
}
