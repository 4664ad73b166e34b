//! The element-wise part of one GRU step for one sequence.
//!
//! A projection, of the word or of the previous state, has a part for each gate: reset, update, new.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Sigmoid, Tanh};

use crate::support::simd::{Lanes, for_lanes};

struct Gates<I: Isa> {
    reset: I::F32,
    update: I::F32,
    /// The state's part of the new value, before the reset.
    share: I::F32,
    new: I::F32,
}

impl<I: Isa> Gates<I> {
    #[inline(always)]
    fn new(lanes: Lanes<I>, hidden: usize, from_input: &[f32], from_state: &[f32]) -> Self {
        let (isa, ops) = (lanes.isa, lanes.isa.f32());
        let (resets, updates, news) = (lanes, lanes.shifted(hidden), lanes.shifted(2 * hidden));
        let reset = Sigmoid::apply(isa, ops.add(resets.load(from_input), resets.load(from_state)));
        let update = Sigmoid::apply(isa, ops.add(updates.load(from_input), updates.load(from_state)));
        let share = news.load(from_state);
        Self { reset, update, share, new: Tanh::apply(isa, ops.mul_add(reset, share, news.load(from_input))) }
    }
}

pub struct Forward<'a> {
    pub from_input: &'a [f32],
    pub from_state: &'a [f32],
    /// The previous state going in, the next coming out.
    pub state: &'a mut [f32],
}

impl SimdOp for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, hidden) = (isa.f32(), self.state.len());
        for_lanes!(isa, hidden, |lanes| {
            let Gates { update, new, .. } = Gates::new(lanes, hidden, self.from_input, self.from_state);
            lanes.store(ops.mul_add(update, ops.sub(lanes.load(self.state), new), new), self.state);
        });
    }
}

pub struct Backward<'a> {
    pub from_input: &'a [f32],
    /// The projection going in, its gradient coming out.
    pub from_state: &'a mut [f32],
    pub previous: &'a [f32],
    /// The state's gradient from the layers above.
    pub d_output: &'a [f32],
    /// The state's gradient from the next step going in; the previous state's, as far as it
    /// bypasses the recurrent weights, coming out.
    pub d_state: &'a mut [f32],
    pub d_from_input: &'a mut [f32],
}

impl SimdOp for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, hidden) = (isa.f32(), self.d_state.len());
        let one = ops.splat(1.);
        for_lanes!(isa, hidden, |lanes| {
            let Gates { reset, update, share, new } =
                Gates::new(lanes, hidden, self.from_input, self.from_state);
            let d_state = ops.add(lanes.load(self.d_state), lanes.load(self.d_output));
            let d_replaced = ops.mul(d_state, ops.sub(one, update));
            let d_new = ops.mul(d_replaced, ops.sub(one, ops.mul(new, new)));
            let d_share = ops.mul(d_new, reset);
            let d_reset = ops.mul(ops.mul(d_share, share), ops.sub(one, reset));
            let d_update = ops.mul(ops.mul(d_replaced, update), ops.sub(lanes.load(self.previous), new));
            for (projection, d_last) in [(&mut *self.from_state, d_share), (&mut *self.d_from_input, d_new)] {
                lanes.store(d_reset, projection);
                lanes.shifted(hidden).store(d_update, projection);
                lanes.shifted(2 * hidden).store(d_last, projection);
            }
            lanes.store(ops.mul(d_state, update), self.d_state);
        });
    }
}
