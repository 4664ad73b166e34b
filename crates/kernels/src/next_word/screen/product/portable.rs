//! The sums in 16-bit lanes, for any processor. Each word has two lanes, of four nibbles each.

use rten_simd::ops::{BitOps, IntOps, NumOps};
use rten_simd::{Isa, Simd};

use super::{NARROW_RUN, Nibbles, Octet, Sums, TILE};

#[inline(always)]
pub fn sum<I: Isa, const R: usize>(isa: I, weights: &[Nibbles], features: [&[Octet]; R], sums: &mut Sums<R>) {
    let (wide, narrow) = (isa.i32(), isa.i16());
    *sums = [[0; TILE]; R];
    for (run, weights) in weights.chunks(NARROW_RUN).enumerate() {
        let pairs = features.map(|features| paired(&features[run * NARROW_RUN..][..weights.len()]));
        for first in (0..TILE).step_by(wide.len()) {
            let mut halves = [narrow.zero(); R];
            for (at, nibbles) in weights.iter().enumerate() {
                let mut nibbles: I::I16 = wide.load(&nibbles.0[first..]).reinterpret_cast();
                for nibble in 0..4 {
                    let lowest = narrow.and(nibbles, narrow.splat(0xF));
                    for (halves, pairs) in halves.iter_mut().zip(&pairs) {
                        *halves =
                            narrow.mul_add(lowest, wide.splat(pairs[at][nibble]).reinterpret_cast(), *halves);
                    }
                    nibbles = narrow.shift_right::<4>(nibbles);
                }
            }
            for (sums, halves) in sums.iter_mut().zip(halves) {
                let (sums, halves): (_, I::I32) = (&mut sums[first..], halves.reinterpret_cast());
                let sum = wide.add(
                    wide.shift_right::<16>(wide.shift_left::<16>(halves)),
                    wide.shift_right::<16>(halves),
                );
                wide.store(wide.add(wide.load(sums), sum), sums);
            }
        }
    }
}

/// For each nibble of a lane, the features that it meets in a word's low lane and in its high one.
#[inline(always)]
fn paired(octets: &[Octet]) -> [[i32; 4]; NARROW_RUN] {
    let mut pairs = [[0; 4]; NARROW_RUN];
    for (pairs, octet) in pairs.iter_mut().zip(octets) {
        let feature = |nibble: usize| i32::from(octet[nibble % 2][nibble / 2]);
        *pairs = std::array::from_fn(|nibble| feature(nibble) & 0xFFFF | feature(nibble + 4) << 16);
    }
    pairs
}
