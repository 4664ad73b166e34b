//! The sums with x86's products of bytes, which rten-simd does not offer.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{NARROW_RUN, Nibbles, Octet, Sums, TILE};

/// How many octets ahead the weights are asked for. With one row the time goes in fetching them.
const AHEAD: usize = 16;

/// False without AVX-512 VNNI.
#[inline(always)]
pub fn vnni<const R: usize>(weights: &[Nibbles], features: [&[Octet]; R], sums: &mut Sums<R>) -> bool {
    // SAFETY: the processor has the instructions.
    is_x86_feature_detected!("avx512vnni").then(|| unsafe { with_vnni(weights, features, sums) }).is_some()
}

/// False without AVX2.
#[inline(always)]
pub fn avx2<const R: usize>(weights: &[Nibbles], features: [&[Octet]; R], sums: &mut Sums<R>) -> bool {
    // SAFETY: the processor has the instructions.
    is_x86_feature_detected!("avx2").then(|| unsafe { with_avx2(weights, features, sums) }).is_some()
}

#[target_feature(enable = "avx512vnni")]
fn with_vnni<const R: usize>(weights: &[Nibbles], features: [&[Octet]; R], out: &mut Sums<R>) {
    let (mut sums, low) = ([[_mm512_setzero_si512(); 4]; R], _mm512_set1_epi8(0xF));
    for (at, nibbles) in weights.iter().enumerate() {
        // SAFETY: both types are integers, of which any bits are valid.
        let mut bytes: [__m512i; 4] = unsafe { transmute(nibbles.0) };
        (0..4).for_each(|line| prefetch(nibbles, line));
        for half in 0..2 {
            for (sums, features) in sums.iter_mut().zip(features) {
                let four = _mm512_set1_epi32(joined(features[at][half]));
                for (sum, bytes) in sums.iter_mut().zip(bytes) {
                    *sum = _mm512_dpbusd_epi32(*sum, _mm512_and_si512(bytes, low), four);
                }
            }
            bytes.iter_mut().for_each(|bytes| *bytes = _mm512_srli_epi32::<4>(*bytes));
        }
    }
    for (out, sums) in out.iter_mut().zip(sums) {
        // SAFETY: as above.
        *out = unsafe { transmute::<[__m512i; 4], [i32; TILE]>(sums) };
    }
}

#[target_feature(enable = "avx2")]
fn with_avx2<const R: usize>(weights: &[Nibbles], features: [&[Octet]; R], out: &mut Sums<R>) {
    let (zero, ones) = (_mm256_setzero_si256(), _mm256_set1_epi16(1));
    let mut sums = [[zero; 8]; R];
    for (run, weights) in weights.chunks(NARROW_RUN).enumerate() {
        let features =
            std::array::from_fn::<_, R, _>(|row| &features[row][run * NARROW_RUN..][..weights.len()]);
        for line in 0..4 {
            for (sums, narrow) in sums.iter_mut().zip(narrow_sums(weights, features, line)) {
                for (sum, narrow) in sums[2 * line..].iter_mut().zip(narrow) {
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(narrow, ones));
                }
            }
        }
    }
    for (out, sums) in out.iter_mut().zip(sums) {
        // SAFETY: both types are integers, of which any bits are valid.
        *out = unsafe { transmute::<[__m256i; 8], [i32; TILE]>(sums) };
    }
}

/// Two 16-bit sums for each of the 16 words in one cache `line` of the tile.
#[inline]
#[target_feature(enable = "avx2")]
fn narrow_sums<const R: usize>(
    weights: &[Nibbles],
    features: [&[Octet]; R],
    line: usize,
) -> [[__m256i; 2]; R] {
    let (mut sums, low) = ([[_mm256_setzero_si256(); 2]; R], _mm256_set1_epi8(0xF));
    for (at, nibbles) in weights.iter().enumerate() {
        // SAFETY: both types are integers, of which any bits are valid.
        let mut bytes: [__m256i; 2] = unsafe { transmute(nibbles.0.as_chunks::<16>().0[line]) };
        prefetch(nibbles, line);
        for half in 0..2 {
            for (sums, features) in sums.iter_mut().zip(features) {
                let four = _mm256_set1_epi32(joined(features[at][half]));
                for (sum, bytes) in sums.iter_mut().zip(bytes) {
                    *sum = _mm256_add_epi16(*sum, _mm256_maddubs_epi16(_mm256_and_si256(bytes, low), four));
                }
            }
            bytes.iter_mut().for_each(|bytes| *bytes = _mm256_srli_epi32::<4>(*bytes));
        }
    }
    sums
}

/// A hint, which is harmless past the end of the weights.
#[inline]
#[target_feature(enable = "sse")]
fn prefetch(nibbles: &Nibbles, line: usize) {
    _mm_prefetch::<_MM_HINT_T0>(
        std::ptr::from_ref(nibbles).wrapping_add(AHEAD).cast::<i8>().wrapping_add(64 * line),
    );
}

#[inline(always)]
fn joined(bytes: [i8; 4]) -> i32 {
    i32::from_le_bytes(bytes.map(i8::cast_unsigned))
}
