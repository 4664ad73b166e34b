//! The element-wise part of one GRU step for one sequence.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Sigmoid, Tanh};

use crate::support::simd::for_lanes;

/// A step's record, kept for the backward pass, holds this many vectors of the hidden size: the
/// reset gate, the update gate, the state's share of the new value, and the new value. Their
/// gradients, taken before the activations, have the same layout.
pub const RECORD_PARTS: usize = 4;

#[inline(always)]
fn parts<const N: usize>(values: &[f32], hidden: usize) -> [&[f32]; N] {
    std::array::from_fn(|part| &values[part * hidden..][..hidden])
}

#[inline(always)]
fn record_parts(values: &mut [f32], hidden: usize) -> [&mut [f32]; RECORD_PARTS] {
    let (first, second) = values.split_at_mut(2 * hidden);
    let ((a, b), (c, d)) = (first.split_at_mut(hidden), second.split_at_mut(hidden));
    [a, b, c, d]
}

pub struct Forward<'a> {
    /// The word's and the previous state's projections, three gates each.
    pub from_input: &'a [f32],
    pub from_state: &'a [f32],
    /// The previous state going in, the next coming out.
    pub state: &'a mut [f32],
    pub record: &'a mut [f32],
}

impl SimdOp for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, hidden) = (isa.f32(), self.state.len());
        let [input_reset, input_update, input_new] = parts(self.from_input, hidden);
        let [state_reset, state_update, state_new] = parts(self.from_state, hidden);
        let [resets, updates, shares, news] = record_parts(self.record, hidden);
        for_lanes!(isa, hidden, |lanes| {
            let reset = Sigmoid::apply(isa, ops.add(lanes.load(input_reset), lanes.load(state_reset)));
            let update = Sigmoid::apply(isa, ops.add(lanes.load(input_update), lanes.load(state_update)));
            let share = lanes.load(state_new);
            let new = Tanh::apply(isa, ops.mul_add(reset, share, lanes.load(input_new)));
            lanes.store(ops.mul_add(update, ops.sub(lanes.load(self.state), new), new), self.state);
            lanes.store(reset, resets);
            lanes.store(update, updates);
            lanes.store(share, shares);
            lanes.store(new, news);
        });
    }
}

pub struct Backward<'a> {
    pub record: &'a [f32],
    pub previous: &'a [f32],
    /// The state's gradient from the layers above.
    pub d_output: &'a [f32],
    /// The state's gradient from the next step going in; the previous state's, as far as it
    /// bypasses the recurrent weights, coming out.
    pub d_state: &'a mut [f32],
    pub d_record: &'a mut [f32],
}

impl SimdOp for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, hidden) = (isa.f32(), self.d_state.len());
        let [resets, updates, shares, news] = parts(self.record, hidden);
        let [d_resets, d_updates, d_shares, d_news] = record_parts(self.d_record, hidden);
        let one = ops.splat(1.);
        for_lanes!(isa, hidden, |lanes| {
            let (reset, update, new) = (lanes.load(resets), lanes.load(updates), lanes.load(news));
            let d_state = ops.add(lanes.load(self.d_state), lanes.load(self.d_output));
            let d_replaced = ops.mul(d_state, ops.sub(one, update));
            let d_new = ops.mul(d_replaced, ops.sub(one, ops.mul(new, new)));
            let d_share = ops.mul(d_new, reset);
            lanes.store(ops.mul(ops.mul(d_share, lanes.load(shares)), ops.sub(one, reset)), d_resets);
            lanes.store(
                ops.mul(ops.mul(d_replaced, update), ops.sub(lanes.load(self.previous), new)),
                d_updates,
            );
            lanes.store(d_share, d_shares);
            lanes.store(d_new, d_news);
            lanes.store(ops.mul(d_state, update), self.d_state);
        });
    }
}
