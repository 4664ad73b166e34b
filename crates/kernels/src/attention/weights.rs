//! Fused attention weights. The backward pass computes each tanh again instead of storing it.

use candle_core::{Result, Tensor};
use rayon::prelude::*;
use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Softmax, Tanh};

use super::AttentionPlan;
use super::plan::Group;
use crate::support::graph::{read, record};
use crate::support::rows::{row, row_mut, span, split};
use crate::support::simd::{dot, for_lanes, sum_of};

pub(super) fn fused(keys: &Tensor, queries: &Tensor, score: &Tensor, plan: &AttentionPlan) -> Result<Tensor> {
    let count = plan.weight_count();
    let mut weights = vec![0.; count];
    read([keys, queries, score], |tensors| {
        let parts = split(&mut weights, plan.groups.iter().map(|group| group.weights.clone()), 1);
        (&plan.groups[..], parts).into_par_iter().for_each(|(group, weights)| {
            Forward { inputs: Inputs::new(plan, group, tensors), weights }.dispatch();
        });
        Ok(())
    })?;

    let plan = plan.clone();
    record([keys, queries, score], weights, count, move |tensors, weights, d_weights| {
        let [mut d_keys, mut d_queries] = [vec![0.; tensors[0].len()], vec![0.; tensors[1].len()]];
        let (groups, hidden) = (&plan.groups[..], tensors[2].len());
        let key_parts = split(&mut d_keys, groups.iter().map(|group| group.keys.clone()), hidden);
        let query_parts = split(&mut d_queries, groups.iter().map(|group| group.queries.clone()), hidden);
        let d_scores: Vec<_> = (groups, key_parts, query_parts)
            .into_par_iter()
            .map(|(group, d_keys, d_queries)| {
                let (weights, d_weights) =
                    (&weights[group.weights.clone()], &d_weights[group.weights.clone()]);
                Backward { inputs: Inputs::new(&plan, group, tensors), weights, d_weights, d_keys, d_queries }
                    .dispatch()
            })
            .collect();
        Ok([Some(d_keys), Some(d_queries), Some(sum_of(d_scores.iter().map(Vec::as_slice), hidden))])
    })
}

/// One group's share of the inputs.
struct Inputs<'a> {
    plan: &'a AttentionPlan,
    group: &'a Group,
    keys: &'a [f32],
    queries: &'a [f32],
    score: &'a [f32],
}

impl<'a> Inputs<'a> {
    fn new(plan: &'a AttentionPlan, group: &'a Group, [keys, queries, score]: [&'a [f32]; 3]) -> Self {
        let (keys, queries) =
            (&keys[span(&group.keys, score.len())], &queries[span(&group.queries, score.len())]);
        Self { plan, group, keys, queries, score }
    }
}

struct Forward<'a> {
    inputs: Inputs<'a>,
    weights: &'a mut [f32],
}

impl SimdOp for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Inputs { plan, group, keys, queries, score } = self.inputs;
        let (ops, hidden) = (isa.f32(), score.len());
        for span in plan.spans_within(group).filter(|span| !span.keys.is_empty()) {
            let (query, weights) = (row(queries, span.query, hidden), &mut self.weights[span.weights]);
            for (key, weight) in span.keys.zip(weights.iter_mut()) {
                let (key, mut sum) = (row(keys, key, hidden), ops.zero());
                for_lanes!(isa, hidden, |lanes| {
                    let activation = Tanh::apply(isa, ops.add(lanes.load(key), lanes.load(query)));
                    sum = ops.mul_add(activation, lanes.load(score), sum);
                });
                *weight = ops.sum(sum);
            }
            Softmax::new_mut(weights).eval(isa);
        }
    }
}

struct Backward<'a> {
    inputs: Inputs<'a>,
    weights: &'a [f32],
    d_weights: &'a [f32],
    d_keys: &'a mut [f32],
    d_queries: &'a mut [f32],
}

impl SimdOp for Backward<'_> {
    /// The group's share of the score vector's gradient.
    type Output = Vec<f32>;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Vec<f32> {
        let Inputs { plan, group, keys, queries, score } = self.inputs;
        let (ops, hidden) = (isa.f32(), score.len());
        let mut d_score = vec![0.; hidden];
        for span in plan.spans_within(group) {
            let (weights, d_weights) = (&self.weights[span.weights.clone()], &self.d_weights[span.weights]);
            let (query, d_query) =
                (row(queries, span.query, hidden), row_mut(self.d_queries, span.query, hidden));
            let mean = dot(isa, weights, d_weights);
            for ((key, weight), d_weight) in span.keys.zip(weights).zip(d_weights) {
                let d_energy = ops.splat(weight * (d_weight - mean));
                let (key, d_key) = (row(keys, key, hidden), row_mut(self.d_keys, key, hidden));
                for_lanes!(isa, hidden, |lanes| {
                    let activation = Tanh::apply(isa, ops.add(lanes.load(key), lanes.load(query)));
                    let slope = ops.mul_sub_from(activation, activation, ops.one());
                    let d_sum = ops.mul(ops.mul(d_energy, lanes.load(score)), slope);
                    lanes.add_to(ops.mul(d_energy, activation), &mut d_score);
                    lanes.add_to(d_sum, d_key);
                    lanes.add_to(d_sum, d_query);
                });
            }
        }
        d_score
    }
}
