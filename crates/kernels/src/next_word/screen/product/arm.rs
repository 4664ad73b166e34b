//! The sums with Arm's dot product of bytes, which has no stable intrinsic.

#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::mem::transmute;

use super::{Nibbles, Octet, Sums};

/// False without the dot product, which came with Armv8.2.
#[inline(always)]
pub fn dot_product<const R: usize>(weights: &[Nibbles], features: [&[Octet]; R], sums: &mut Sums<R>) -> bool {
    let present = cfg!(target_endian = "little") && is_aarch64_feature_detected!("dotprod");
    // SAFETY: the processor has the instructions.
    present.then(|| unsafe { with_dot_product(weights, features, sums) }).is_some()
}

#[target_feature(enable = "dotprod")]
fn with_dot_product<const R: usize>(weights: &[Nibbles], features: [&[Octet]; R], out: &mut Sums<R>) {
    for line in 0..4 {
        let mut sums = [[vdupq_n_s32(0); 4]; R];
        for (at, nibbles) in weights.iter().enumerate() {
            // SAFETY: both types are integers, of which any bits are valid.
            let bytes: [uint8x16_t; 4] = unsafe { transmute(nibbles.0.as_chunks::<16>().0[line]) };
            for (sums, features) in sums.iter_mut().zip(features) {
                // SAFETY: as above.
                let octet = vcombine_s8(unsafe { transmute::<Octet, int8x8_t>(features[at]) }, vdup_n_s8(0));
                sums.iter_mut().zip(bytes).for_each(|(sum, bytes)| *sum = add_products(*sum, bytes, octet));
            }
        }
        for (out, sums) in out.iter_mut().zip(sums) {
            // SAFETY: as above.
            out.as_chunks_mut().0[line] = unsafe { transmute::<[int32x4_t; 4], [i32; 16]>(sums) };
        }
    }
}

/// Adds to each word's sum its nibbles times the `octet`, which fills half of its vector.
#[inline]
#[target_feature(enable = "dotprod")]
fn add_products(mut sums: int32x4_t, bytes: uint8x16_t, octet: int8x16_t) -> int32x4_t {
    // SAFETY: the instructions touch only the registers named.
    unsafe {
        asm!(
            "sdot {sums:v}.4s, {low:v}.16b, {octet:v}.4b[0]",
            "sdot {sums:v}.4s, {high:v}.16b, {octet:v}.4b[1]",
            sums = inout(vreg) sums,
            low = in(vreg) vandq_u8(bytes, vdupq_n_u8(0xF)),
            high = in(vreg) vshrq_n_u8::<4>(bytes),
            octet = in(vreg) octet,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}
