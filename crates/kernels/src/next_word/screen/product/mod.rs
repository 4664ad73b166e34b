//! The product of quantised features and weights. Its sums are integers, the same on every processor.
//!
//! A nibble times a byte is small enough that 16 of them add up in 16 bits, so nothing saturates.

#[cfg(target_arch = "aarch64")]
mod arm;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use rten_simd::ops::BitOps;
use rten_simd::{Isa, SimdOp};

use super::quantise::{Block, Features, Layout, Nibbles, Octet, Scale, TILE};

/// Rows that share each unpacking of the weights.
const ROWS: usize = 4;

/// Octets whose products can be added in pairs of 16-bit sums.
const NARROW_RUN: usize = 4;

/// For each of `R` rows, a sum for each word of a tile.
type Sums<const R: usize> = [[i32; TILE]; R];

/// Fills `logits`, `[row, word]`, for the words of `block`.
pub struct Product<'a> {
    pub layout: Layout,
    pub features: &'a Features,
    pub block: &'a Block,
    pub logits: &'a mut [f32],
}

impl SimdOp for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        let rows = self.features.scales.len() / self.layout.parts;
        for tile in 0..self.block.steps.len() / self.layout.parts {
            for bundle in 0..rows / ROWS {
                self.fill::<I, ROWS>(isa, tile, bundle * ROWS, rows);
            }
            for row in rows - rows % ROWS..rows {
                self.fill::<I, 1>(isa, tile, row, rows);
            }
        }
    }
}

impl Product<'_> {
    /// One tile's logits for `R` of the rows.
    #[inline(always)]
    fn fill<I: Isa, const R: usize>(&mut self, isa: I, tile: usize, first_row: usize, rows: usize) {
        let (parts, octets, words) = (self.layout.parts, self.layout.octets(), self.logits.len() / rows);
        let own = |row: usize| (first_row + row) * words + tile * TILE..(first_row + row + 1) * words;
        // The logits' places are fetched while the sums are made.
        for row in 0..R {
            for line in self.logits[own(row)].chunks_mut(16).take(TILE / 16) {
                isa.f32().prefetch_write(line.as_mut_ptr());
            }
        }
        let (mut logits, mut sums) = ([[0.; TILE]; R], [[0; TILE]; R]);
        for part in 0..parts {
            let of_row = |row: usize| (first_row + row) * parts + part;
            let features = std::array::from_fn(|row| &self.features.octets[of_row(row) * octets..][..octets]);
            sum::<I, R>(
                isa,
                &self.block.nibbles[(tile * parts + part) * octets..][..octets],
                features,
                &mut sums,
            );
            let steps = &self.block.steps[tile * parts + part];
            for (row, (logits, sums)) in logits.iter_mut().zip(&sums).enumerate() {
                let Scale { step, origin, .. } = self.features.scales[of_row(row)];
                for word in 0..TILE {
                    logits[word] += (sums[word] as f32 - origin) * step * steps[word];
                }
            }
        }
        for (row, logits) in logits.iter().enumerate() {
            let places = &mut self.logits[own(row)];
            match places.first_chunk_mut() {
                Some(whole) => *whole = *logits,
                None => places.copy_from_slice(&logits[..places.len()]),
            }
        }
    }
}

/// Adds up each row's nibbles times features, with the best instructions that the processor has.
#[inline(always)]
fn sum<I: Isa, const R: usize>(isa: I, weights: &[Nibbles], features: [&[Octet]; R], sums: &mut Sums<R>) {
    #[cfg(target_arch = "x86_64")]
    if x86::vnni(weights, features, sums) || x86::avx2(weights, features, sums) {
        return;
    }
    #[cfg(target_arch = "aarch64")]
    if arm::dot_product(weights, features, sums) {
        return;
    }
    portable::sum(isa, weights, features, sums);
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg64;
    use rten_simd::isa::GenericIsa;

    use super::*;

    struct Portable<'a, const R: usize>(&'a [Nibbles], [&'a [Octet]; R]);

    impl<const R: usize> SimdOp for Portable<'_, R> {
        type Output = Sums<R>;

        #[inline(always)]
        fn eval<I: Isa>(self, isa: I) -> Sums<R> {
            let mut sums = [[1; TILE]; R];
            portable::sum(isa, self.0, self.1, &mut sums);
            sums
        }
    }

    fn assert_every_kernel_agrees<const R: usize>(weights: &[Nibbles], features: [&[Octet]; R]) {
        let sum = |features: &[Octet], word: usize| {
            let octet = |(nibbles, octet): (&Nibbles, &Octet)| -> i32 {
                (0..8).map(|n| (nibbles.0[word] >> (4 * n) & 0xF) * i32::from(octet[n % 2][n / 2])).sum()
            };
            weights.iter().zip(features).map(octet).sum()
        };
        let expected: Sums<R> = features.map(|features| from_fn(|word| sum(features, word)));
        let run = |kernel: fn(&[Nibbles], [&[Octet]; R], &mut Sums<R>) -> bool| {
            let mut sums = [[1; TILE]; R];
            kernel(weights, features, &mut sums).then_some(sums)
        };
        let results = [
            Some(Portable(weights, features).eval(GenericIsa::new())),
            Some(Portable(weights, features).dispatch()),
            #[cfg(target_arch = "x86_64")]
            run(x86::vnni),
            #[cfg(target_arch = "x86_64")]
            run(x86::avx2),
            #[cfg(target_arch = "aarch64")]
            run(arm::dot_product),
        ];
        for (kernel, sums) in results.into_iter().enumerate() {
            assert!(sums.is_none_or(|sums| sums == expected), "kernel {kernel}, {} octets", weights.len());
        }
    }

    #[test]
    fn every_kernel_gives_the_same_sums() {
        let mut rng = Pcg64::seed_from_u64(1);
        for octets in (1..12).chain([33]) {
            let weights: Vec<_> = (0..octets).map(|_| Nibbles(rng.random())).collect();
            let features: [Vec<Octet>; ROWS] = from_fn(|_| (0..octets).map(|_| rng.random()).collect());
            assert_every_kernel_agrees(&weights, features.each_ref().map(Vec::as_slice));
            assert_every_kernel_agrees(&weights, [&features[0]]);
        }
    }

    #[test]
    fn the_largest_values_do_not_saturate() {
        let [highest, lowest] = [i8::MAX, i8::MIN].map(|byte| [[[byte; 4]; 2]; 128]);
        assert_every_kernel_agrees(&[Nibbles([-1; TILE]); 128], [&highest, &lowest]);
    }
}
