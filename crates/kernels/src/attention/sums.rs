//! Fused weighted sums of attended values.

use candle_core::{Result, Tensor};
use rayon::prelude::*;
use rten_simd::{Isa, SimdOp};

use super::AttentionPlan;
use super::plan::Group;
use crate::support::graph::{read, record};
use crate::support::rows::{row, row_mut, span, split};
use crate::support::simd::{add_scaled, dot};

pub(super) fn fused(weights: &Tensor, values: &Tensor, plan: &AttentionPlan) -> Result<Tensor> {
    let (count, width) = (plan.span_count(), values.dim(1)?);
    let mut sums = vec![0.; count * width];
    read([weights, values], |tensors| {
        let parts = split(&mut sums, plan.groups.iter().map(|group| group.sums.clone()), width);
        (&plan.groups[..], parts).into_par_iter().for_each(|(group, sums)| {
            Forward { inputs: Inputs::new(plan, group, tensors, width), sums }.dispatch();
        });
        Ok(())
    })?;

    let plan = plan.clone();
    record([weights, values], sums, (count, width), move |tensors, _, d_sums| {
        let [mut d_weights, mut d_values] = tensors.map(|tensor| vec![0.; tensor.len()]);
        let groups = &plan.groups[..];
        let weight_parts = split(&mut d_weights, groups.iter().map(|group| group.weights.clone()), 1);
        let value_parts = split(&mut d_values, groups.iter().map(|group| group.keys.clone()), width);
        (groups, weight_parts, value_parts).into_par_iter().for_each(|(group, d_weights, d_values)| {
            let d_sums = &d_sums[span(&group.sums, width)];
            Backward { inputs: Inputs::new(&plan, group, tensors, width), d_sums, d_weights, d_values }
                .dispatch();
        });
        Ok([Some(d_weights), Some(d_values)])
    })
}

/// One group's share of the inputs.
struct Inputs<'a> {
    plan: &'a AttentionPlan,
    group: &'a Group,
    weights: &'a [f32],
    values: &'a [f32],
    width: usize,
}

impl<'a> Inputs<'a> {
    fn new(
        plan: &'a AttentionPlan,
        group: &'a Group,
        [weights, values]: [&'a [f32]; 2],
        width: usize,
    ) -> Self {
        Self {
            plan,
            group,
            weights: &weights[group.weights.clone()],
            values: &values[span(&group.keys, width)],
            width,
        }
    }
}

struct Forward<'a> {
    inputs: Inputs<'a>,
    sums: &'a mut [f32],
}

impl SimdOp for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Inputs { plan, group, weights, values, width } = self.inputs;
        for span in plan.spans_within(group) {
            let sum = row_mut(self.sums, span.sum, width);
            for (key, &weight) in span.keys.zip(&weights[span.weights]) {
                add_scaled(isa, sum, weight, row(values, key, width));
            }
        }
    }
}

struct Backward<'a> {
    inputs: Inputs<'a>,
    d_sums: &'a [f32],
    d_weights: &'a mut [f32],
    d_values: &'a mut [f32],
}

impl SimdOp for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Inputs { plan, group, weights, values, width } = self.inputs;
        for span in plan.spans_within(group) {
            let d_sum = row(self.d_sums, span.sum, width);
            for (key, weight) in span.keys.zip(span.weights) {
                self.d_weights[weight] = dot(isa, d_sum, row(values, key, width));
                add_scaled(isa, row_mut(self.d_values, key, width), weights[weight], d_sum);
            }
        }
    }
}
