//! A matrix product whose factors are rounded to bfloat16 and whose sums are `f32`. With AVX-512's
//! instruction for it, that is twice the arithmetic of `f32` in each cycle. rten-gemm has no such product.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::array::from_fn;

use rayon::prelude::*;
use rten_tensor::{Matrix, MatrixLayout};

/// The rows of the left factor, or the columns of the right, that lie side by side in a panel.
const LANES: usize = 16;
/// A tile of the result is half a panel of rows by two panels of columns, and lives in 16 registers.
const TILE_ROWS: usize = LANES / 2;
/// The most terms that a tile sums at once. A tile's columns then fit in the first-level cache.
const DEPTH: usize = 320;
/// Rows to a task.
const BAND: usize = 4 * LANES;

/// Two consecutive terms of each lane.
type Pairs = [u32; LANES];

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned(Pairs);

/// A right-hand side, as `[depth, panel, pair]`. That one exists shows that the processor can use it.
pub struct Packed {
    pairs: Vec<Aligned>,
    rows: usize,
    columns: usize,
}

impl Packed {
    /// `None` where the processor lacks the instruction. It has been measured to pay only on AMD's, which
    /// alone have SSE4a.
    pub fn new(matrix: Matrix) -> Option<Self> {
        if !(is_x86_feature_detected!("avx512bf16") && is_x86_feature_detected!("sse4a")) {
            return None;
        }
        let (rows, columns) = (matrix.rows(), matrix.cols().next_multiple_of(2 * LANES));
        let (panels, panel_len) = (columns / LANES, panel_len(rows));
        let mut pairs = vec![Aligned([0; LANES]); rows.div_ceil(DEPTH) * panels * panel_len];
        pairs.par_chunks_mut(panel_len).enumerate().with_min_len(32).for_each(|(at, panel)| {
            // SAFETY: the features were detected.
            unsafe { pack(matrix, at / panels * DEPTH, at % panels * LANES, panel) };
        });
        Some(Self { pairs, rows, columns: matrix.cols() })
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    /// `out = left · self`, or with `adds`, `out += left · self`. The shapes must agree, with no size of zero.
    pub fn multiply(&self, out: &mut [f32], left: Matrix, adds: bool) {
        out.par_chunks_mut(BAND * self.columns).enumerate().for_each(|(band, out)| {
            // SAFETY: `self` exists.
            unsafe { self.multiply_band(out, left.transposed(), band * BAND, adds) };
        });
    }

    #[target_feature(enable = "avx512f,avx512bf16")]
    fn multiply_band(&self, out: &mut [f32], left_transposed: Matrix, first_row: usize, adds: bool) {
        let (columns, panel_len) = (self.columns, panel_len(self.rows));
        let mut left = vec![Aligned([0; LANES]); (out.len() / columns).div_ceil(LANES) * panel_len];
        let depths = self.pairs.chunks(self.pairs.len() / self.rows.div_ceil(DEPTH));
        for (first_term, right) in (0..).step_by(DEPTH).zip(depths) {
            for (row, panel) in (first_row..).step_by(LANES).zip(left.chunks_mut(panel_len)) {
                pack(left_transposed, first_term, row, panel);
            }
            let pairs = (self.rows - first_term).min(DEPTH).div_ceil(2);
            for (column, right) in (0..).step_by(2 * LANES).zip(right.chunks(2 * panel_len)) {
                for (tile, out) in out.chunks_mut(TILE_ROWS * columns).enumerate() {
                    let sums =
                        sum_tile(&left[tile / 2 * panel_len..][..pairs], tile % 2, right.split_at(panel_len));
                    for (out, sums) in out.chunks_mut(columns).zip(sums) {
                        for (out, sum) in out[column..].chunks_mut(LANES).zip(sums) {
                            store(
                                if adds || first_term > 0 { _mm512_add_ps(sum, load(out)) } else { sum },
                                out,
                            );
                        }
                    }
                }
            }
        }
    }
}

/// The pairs that a panel has room for: whole squares, since those are what is transposed.
fn panel_len(terms: usize) -> usize {
    terms.min(DEPTH).div_ceil(2).next_multiple_of(LANES)
}

#[target_feature(enable = "avx512f,avx512bf16")]
#[inline]
fn sum_tile(left: &[Aligned], half: usize, right: (&[Aligned], &[Aligned])) -> [[__m512; 2]; TILE_ROWS] {
    let mut sums = [[_mm512_setzero_ps(); 2]; TILE_ROWS];
    for (left, (first, second)) in left.iter().zip(right.0.iter().zip(right.1)) {
        for (sums, &pair) in sums.iter_mut().zip(&left.0.as_chunks::<TILE_ROWS>().0[half % 2]) {
            sums[0] = _mm512_dpbf16_ps(sums[0], vector([pair; LANES]), vector(first.0));
            sums[1] = _mm512_dpbf16_ps(sums[1], vector([pair; LANES]), vector(second.0));
        }
    }
    sums
}

/// Fills `panel` from `matrix`, `[term, lane]`, with zeros past its edges.
#[target_feature(enable = "avx512f,avx512bf16")]
fn pack(matrix: Matrix, first_term: usize, first_lane: usize, panel: &mut [Aligned]) {
    let terms_adjoin = matrix.col_stride() != 1;
    let lines = if terms_adjoin { matrix.transposed() } else { matrix };
    assert!(lines.col_stride() == 1 || lines.cols() == 1, "a factor must be row-major or transposed");
    let part = |line: usize, first: usize| {
        if line >= lines.rows() || first >= lines.cols() {
            return _mm512_setzero_ps();
        }
        // SAFETY: this is the rest of one of the matrix's rows, whose values adjoin.
        load(unsafe {
            std::slice::from_raw_parts(
                lines.data_ptr().add(line * lines.row_stride() + first),
                lines.cols() - first,
            )
        })
    };
    if terms_adjoin {
        for (term, square) in (first_term..).step_by(2 * LANES).zip(panel.as_chunks_mut::<LANES>().0) {
            let mut rows: [_; LANES] =
                from_fn(|lane| round([part(first_lane + lane, term), part(first_lane + lane, term + LANES)]));
            // Four perfect shuffles transpose a square of 16.
            for _ in 0..4 {
                rows = from_fn(|row| zip(rows[row / 2], rows[row / 2 + LANES / 2])[row % 2]);
            }
            *square = rows.map(bits);
        }
    } else {
        for (term, pairs) in (first_term..).step_by(2).zip(panel) {
            *pairs = bits(round(zip(part(term, first_lane), part(term + 1, first_lane))));
        }
    }
}

/// `a0 b0 a1 b1 ...`
#[target_feature(enable = "avx512f")]
#[inline]
fn zip(a: __m512, b: __m512) -> [__m512; 2] {
    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    [
        _mm512_permutex2var_ps(a, low, b),
        _mm512_permutex2var_ps(a, _mm512_add_epi32(low, _mm512_set1_epi32(8)), b),
    ]
}

/// 32 values to the nearest bfloat16, a pair in each lane.
#[target_feature(enable = "avx512f,avx512bf16")]
#[inline]
fn round([low, high]: [__m512; 2]) -> __m512 {
    // SAFETY: both types are 64 bytes of any bits.
    unsafe { std::mem::transmute(_mm512_cvtne2ps_pbh(high, low)) }
}

#[inline(always)]
fn vector(pairs: Pairs) -> __m512bh {
    // SAFETY: both types are 64 bytes of any bits.
    unsafe { std::mem::transmute(pairs) }
}

#[inline(always)]
fn bits(pairs: __m512) -> Aligned {
    // SAFETY: both types are 64 bytes of any bits.
    unsafe { std::mem::transmute(pairs) }
}

fn mask(len: usize) -> __mmask16 {
    ((1u32 << len.min(LANES)) - 1) as u16
}

/// The first 16 values, or zeros for those that are lacking.
#[target_feature(enable = "avx512f")]
#[inline]
fn load(values: &[f32]) -> __m512 {
    // SAFETY: the mask keeps it within the slice.
    unsafe { _mm512_maskz_loadu_ps(mask(values.len()), values.as_ptr()) }
}

#[target_feature(enable = "avx512f")]
#[inline]
fn store(vector: __m512, values: &mut [f32]) {
    // SAFETY: the mask keeps it within the slice.
    unsafe { _mm512_mask_storeu_ps(values.as_mut_ptr(), mask(values.len()), vector) }
}
