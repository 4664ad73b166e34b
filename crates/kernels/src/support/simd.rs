//! Loops over slices in vectors of whatever width the processor has.
//!
//! Code that takes an [`Isa`] must be inlined into [`SimdOp::dispatch`] to be compiled for that
//! instruction set, hence the many `#[inline(always)]`.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

/// One vector's worth of positions in a loop over slices: all lanes, or the fewer left at the end.
#[derive(Clone, Copy)]
pub struct Lanes<I> {
    pub isa: I,
    pub start: usize,
    pub count: usize,
}

impl<I: Isa> Lanes<I> {
    /// The same lanes of a part that starts `by` values later.
    #[inline(always)]
    pub fn shifted(self, by: usize) -> Self {
        Self { start: self.start + by, ..self }
    }

    /// Lanes past the end read as zero.
    #[inline(always)]
    pub fn load(self, values: &[f32]) -> I::F32 {
        let (ops, values) = (self.isa.f32(), &values[self.start..self.start + self.count]);
        if self.count == ops.len() { ops.load(values) } else { ops.load_pad(values).0 }
    }

    /// Lanes past the end read as `padding`.
    #[inline(always)]
    pub fn load_or(self, values: &[f32], padding: f32) -> I::F32 {
        let ops = self.isa.f32();
        ops.select(self.load(values), ops.splat(padding), ops.first_n_mask(self.count))
    }

    #[inline(always)]
    pub fn store(self, vector: I::F32, values: &mut [f32]) {
        let (ops, values) = (self.isa.f32(), &mut values[self.start..self.start + self.count]);
        if self.count == ops.len() {
            ops.store(vector, values);
        } else {
            values.copy_from_slice(&vector.to_array().as_ref()[..self.count]);
        }
    }

    #[inline(always)]
    pub fn add_to(self, vector: I::F32, values: &mut [f32]) {
        self.store(self.isa.f32().add(self.load(values), vector), values);
    }
}

/// Runs the body for each [`Lanes`] of `0..len`. It is written out twice so that the main loop is
/// compiled without the masks that the last vector needs.
macro_rules! for_lanes {
    ($isa:expr, $len:expr, |$lanes:ident| $body:expr) => {{
        let (len, width) = ($len, rten_simd::ops::BitOps::len($isa.f32()));
        for vector in 0..len / width {
            let $lanes = $crate::support::simd::Lanes { isa: $isa, start: vector * width, count: width };
            $body;
        }
        if len % width > 0 {
            let $lanes =
                $crate::support::simd::Lanes { isa: $isa, start: len - len % width, count: len % width };
            $body;
        }
    }};
}
pub(crate) use for_lanes;

#[inline(always)]
pub fn dot<I: Isa>(isa: I, left: &[f32], right: &[f32]) -> f32 {
    let ops = isa.f32();
    let mut sum = ops.zero();
    for_lanes!(isa, left.len(), |lanes| sum = ops.mul_add(lanes.load(left), lanes.load(right), sum));
    ops.sum(sum)
}

/// `sum += scale * values`
#[inline(always)]
pub fn add_scaled<I: Isa>(isa: I, sum: &mut [f32], scale: f32, values: &[f32]) {
    let (ops, scale) = (isa.f32(), isa.f32().splat(scale));
    for_lanes!(isa, sum.len(), |lanes| lanes
        .store(ops.mul_add(scale, lanes.load(values), lanes.load(sum)), sum));
}

/// `sum += values`
pub fn add(sum: &mut [f32], values: &[f32]) {
    struct Add<'a>(&'a mut [f32], &'a [f32]);

    impl SimdOp for Add<'_> {
        type Output = ();

        #[inline(always)]
        fn eval<I: Isa>(self, isa: I) {
            add_scaled(isa, self.0, 1., self.1);
        }
    }

    Add(sum, values).dispatch();
}

/// The sum of `parts`, each `len` long, added in the order given.
pub fn sum_of<'a>(parts: impl IntoIterator<Item = &'a [f32]>, len: usize) -> Vec<f32> {
    let mut sum = vec![0.; len];
    parts.into_iter().for_each(|part| add(&mut sum, part));
    sum
}
