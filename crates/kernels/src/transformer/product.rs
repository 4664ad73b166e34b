//! One thread's share of a product with [`Panels`].

use rten_simd::ops::{BitOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::panels::{LINE, Panels, UPPER};
use crate::support::simd::Lanes;

/// The most rows of a tile, whose sums live in registers.
const TILE_ROWS: usize = 6;
/// The most inputs that a tile sums at once. That much of a panel stays in the cache for the next tile.
const DEPTH: usize = 384;

/// How many outputs lie side by side in a panel.
#[derive(Clone, Copy)]
pub(super) struct PanelShape {
    lanes: usize,
}

impl PanelShape {
    pub fn of_this_processor() -> Self {
        struct Detect;

        impl SimdOp for Detect {
            type Output = PanelShape;

            fn eval<I: Isa>(self, isa: I) -> PanelShape {
                PanelShape::of(isa)
            }
        }

        Detect.dispatch()
    }

    #[inline(always)]
    fn of(isa: impl Isa) -> Self {
        Self { lanes: isa.f32().len() }
    }

    /// AVX2 has 16 registers, where AVX-512 and Neon have 32.
    #[inline(always)]
    fn vectors(self) -> usize {
        if self.lanes == 8 { 2 } else { 4 }
    }

    #[inline(always)]
    pub fn outputs(self) -> usize {
        self.vectors() * self.lanes
    }

    /// The words that hold a panel's weights for one input.
    #[inline(always)]
    pub fn words(self, halved: bool) -> usize {
        self.outputs() >> usize::from(halved)
    }
}

/// The left factor: rows that start `stride` apart, of which the first `inputs` values count.
#[derive(Clone, Copy)]
pub(super) struct Left<'a> {
    pub values: &'a [f32],
    pub stride: usize,
    pub inputs: usize,
}

/// `sums += left · right`, for as many outputs from `first_panel` on as each row of `sums` holds.
pub(super) struct Product<'a> {
    pub left: Left<'a>,
    pub right: &'a Panels,
    pub first_panel: usize,
    pub sums: Vec<&'a mut [f32]>,
}

impl SimdOp for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        match (PanelShape::of(isa).vectors(), self.right.halved) {
            (2, false) => self.run::<I, 2, false>(isa),
            (2, true) => self.run::<I, 2, true>(isa),
            (_, false) => self.run::<I, 4, false>(isa),
            (_, true) => self.run::<I, 4, true>(isa),
        }
    }
}

impl Product<'_> {
    #[inline(always)]
    fn run<I: Isa, const V: usize, const HALVED: bool>(mut self, isa: I) {
        let (shape, Left { values, stride, inputs }) = (PanelShape::of(isa), self.left);
        let (rows, width) = (self.sums.len(), shape.words(HALVED));
        // Tiles of like height: one of a single row would leave the processor waiting.
        let height = rows.div_ceil(rows.div_ceil(TILE_ROWS));
        for (index, first_output) in (0..self.sums[0].len()).step_by(shape.outputs()).enumerate() {
            let panel = &self.right.panel(self.first_panel + index)[..inputs * width];
            for (first_input, weights) in (0..).step_by(DEPTH).zip(panel.chunks(DEPTH * width)) {
                for (at, sums) in self.sums.chunks_mut(height).enumerate() {
                    let left = &values[at * height * stride + first_input..];
                    // The first tiles share the fetching of the weights that come next.
                    let fetched = (at * LINE * weights.len() / width).min(weights.len());
                    let ahead = if fetched < weights.len() { weights.len() + fetched } else { 0 };
                    let tile = Tile::<V, HALVED> { left, stride, weights, ahead, first_output };
                    match sums.len() {
                        1 => tile.add::<I, 1>(isa, sums),
                        2 => tile.add::<I, 2>(isa, sums),
                        3 => tile.add::<I, 3>(isa, sums),
                        4 => tile.add::<I, 4>(isa, sums),
                        5 => tile.add::<I, 5>(isa, sums),
                        _ => tile.add::<I, TILE_ROWS>(isa, sums),
                    }
                }
            }
        }
    }
}

/// A few rows times part of a panel that is `V` vectors wide.
struct Tile<'a, const V: usize, const HALVED: bool> {
    left: &'a [f32],
    stride: usize,
    weights: &'a [f32],
    /// Where to ask for a cache line for each input, from the start of `weights`.
    ahead: usize,
    first_output: usize,
}

impl<const V: usize, const HALVED: bool> Tile<'_, V, HALVED> {
    #[inline(always)]
    fn add<I: Isa, const R: usize>(self, isa: I, out: &mut [&mut [f32]]) {
        let (ops, width) = (isa.f32(), PanelShape::of(isa).words(HALVED));
        let inputs = self.weights.len() / width;
        let left: [_; R] = std::array::from_fn(|row| &self.left[row * self.stride..][..inputs]);
        let mut sums = [[ops.zero(); V]; R];
        for (input, words) in (0..inputs).zip(self.weights.chunks_exact(width)) {
            ops.prefetch(self.weights.as_ptr().wrapping_add(self.ahead + input * LINE));
            let weights = Self::load(isa, words);
            for row in 0..R {
                let value = ops.splat(left[row][input]);
                for vector in 0..V {
                    sums[row][vector] = ops.mul_add(value, weights[vector], sums[row][vector]);
                }
            }
        }
        for (out, sums) in out.iter_mut().zip(sums) {
            for (start, sum) in (self.first_output..out.len()).step_by(ops.len()).zip(sums) {
                Lanes { isa, start, count: ops.len().min(out.len() - start) }.add_to(sum, out);
            }
        }
    }

    #[inline(always)]
    fn load<I: Isa>(isa: I, words: &[f32]) -> [I::F32; V] {
        let (ops, integers) = (isa.f32(), isa.i32());
        let mut weights = [ops.zero(); V];
        for (vector, words) in words.chunks_exact(ops.len()).enumerate() {
            weights[vector] = ops.load(words);
            if HALVED {
                let both: I::I32 = weights[vector].reinterpret_cast();
                weights[vector] = integers.shift_left::<16>(both).reinterpret_cast();
                weights[vector + V / 2] =
                    integers.and(both, integers.splat(UPPER.cast_signed())).reinterpret_cast();
            }
        }
        weights
    }
}
