//! Attention in stock operations, with a row for every pair of query and key.

use candle_core::{Result, Tensor};
use candle_nn::ops::softmax;

use super::{AttentionPlan, Span};
use crate::support::graph::{indices, zeros_from};

/// An index with an entry for each weight.
fn per_weight(plan: &AttentionPlan, like: &Tensor, entry: impl Fn(&Span, usize) -> usize) -> Result<Tensor> {
    let entry = &entry;
    indices(plan.spans().flat_map(|span| (0..span.keys.len()).map(move |at| entry(&span, at))), like.device())
}

pub(super) fn weights(
    keys: &Tensor,
    queries: &Tensor,
    score: &Tensor,
    plan: &AttentionPlan,
) -> Result<Tensor> {
    if plan.weight_count() == 0 {
        return zeros_from(&[keys, queries, score], 0);
    }
    let keys = keys.index_select(&per_weight(plan, keys, |span, at| span.keys.start + at)?, 0)?;
    let queries = queries.index_select(&per_weight(plan, queries, |span, _| span.query)?, 0)?;
    let scores = (keys + queries)?.tanh()?.matmul(&score.unsqueeze(1)?)?.squeeze(1)?;

    let (spans, longest) = (plan.span_count(), plan.keys.iter().map(|keys| keys.len()).fold(1, usize::max));
    let places = per_weight(plan, &scores, |span, at| span.sum * longest + at)?;
    let mut padding = vec![-1e30f32; spans * longest];
    plan.spans().for_each(|span| padding[span.sum * longest..][..span.keys.len()].fill(0.));
    let padded = Tensor::new(padding, scores.device())?.index_add(&places, &scores, 0)?;
    softmax(&padded.reshape((spans, longest))?, 1)?.flatten_all()?.index_select(&places, 0)
}

pub(super) fn sums(weights: &Tensor, values: &Tensor, plan: &AttentionPlan) -> Result<Tensor> {
    let shape = (plan.span_count(), values.dim(1)?);
    if weights.elem_count() == 0 {
        return zeros_from(&[weights, values], shape);
    }
    let terms = values.index_select(&per_weight(plan, values, |span, at| span.keys.start + at)?, 0)?;
    let zeros = Tensor::zeros(shape, values.dtype(), values.device())?;
    zeros.index_add(
        &per_weight(plan, values, |span, _| span.sum)?,
        &terms.broadcast_mul(&weights.unsqueeze(1)?)?,
        0,
    )
}
