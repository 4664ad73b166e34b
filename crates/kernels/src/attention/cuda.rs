//! Attention on a GPU. As on the CPU, the backward pass computes each tanh again.

#![allow(unsafe_code)]

use candle_core::{Result, Tensor};

use super::AttentionPlan;
use crate::cuda::{Argument, Gpu, Grid, MOST_THREADS, arguments};

impl AttentionPlan {
    /// Launches a kernel whose first three parameters are the plan's tables.
    ///
    /// # Safety
    ///
    /// As for [`Gpu::launch`]. The tensors among the `rest` must have been checked against the plan.
    pub(crate) unsafe fn launch(&self, gpu: &Gpu, kernel: &str, grid: Grid, rest: &[Argument]) -> Result<()> {
        let tables = self.on_gpu.views(gpu, || self.tables())?.map(Argument::from);
        // SAFETY: the caller's promise.
        unsafe { gpu.launch(kernel, grid, &[&tables, rest].concat()) }
    }

    /// A block for each query: large ones when few would otherwise leave the GPU idle.
    pub(crate) fn by_query(&self) -> Grid {
        Grid([self.query_count(), 1], if self.query_count() <= 512 { MOST_THREADS } else { 256 })
    }

    /// Blocks for each segment, so that a thread has a few of its keys' values on average.
    fn by_segment(&self, width: usize) -> Grid {
        let values = (self.key_count() * width).div_ceil(self.keys.count().max(1));
        Grid([self.keys.count(), values.div_ceil(1024).clamp(1, 64)], 256)
    }

    /// A `Query` for each query, a `Segment` for each segment, and where each segment starts.
    fn tables(&self) -> [Vec<usize>; 3] {
        let (mut queries, mut segments) = (Vec::new(), vec![[0; 2]; self.keys.count()]);
        for group in &self.groups[..] {
            let (keys, spans) = (group.keys.len(), group.segments.len());
            queries.extend((0..group.queries.len()).map(|at| {
                [group.segments.start, spans, group.weights.start + at * keys, group.sums.start + at * spans]
            }));
            segments[group.segments.clone()].fill([group.queries.start, group.queries.len()]);
        }
        [queries.into_flattened(), segments.into_flattened(), self.keys.starts().to_vec()]
    }
}

pub(super) fn weights(gpu: &Gpu, tensors: [&Tensor; 3], plan: &AttentionPlan) -> Result<Tensor> {
    let tensors = [&tensors[0].contiguous()?, &tensors[1].contiguous()?, &tensors[2].contiguous()?];
    let ([keys, queries, score], hidden) = (gpu.views(tensors)?, tensors[2].dim(0)?);
    let weights = gpu.array(plan.weight_count())?;
    let arguments = arguments![keys, queries, score, hidden, &weights];
    // SAFETY: the tensors were checked against the plan.
    unsafe { plan.launch(gpu, "attention_weights", plan.by_query(), arguments) }?;

    let plan = plan.clone();
    weights.record(tensors, move |gpu, tensors, weights, d_weights| {
        let (d_keys, d_queries) = (gpu.array(tensors[0].shape())?, gpu.array(tensors[1].shape())?);
        let (d_energies, d_scores) = (gpu.array(weights.shape())?, gpu.array(tensors[1].shape())?);
        let ([keys, queries, score], [weights, d_weights]) =
            (gpu.views(tensors)?, gpu.views([weights, d_weights])?);
        let for_queries =
            arguments![keys, queries, score, hidden, weights, d_weights, &d_energies, &d_queries, &d_scores];
        let for_keys = arguments![keys, queries, score, hidden, &d_energies, &d_keys];
        // SAFETY: each gradient has the shape of a checked tensor.
        unsafe {
            plan.launch(gpu, "attention_queries_backward", Grid([plan.query_count(), 1], 128), for_queries)?;
            plan.launch(gpu, "attention_keys_backward", plan.by_segment(hidden), for_keys)?;
        }
        Ok([Some(d_keys), Some(d_queries), Some(gpu.column_sums(d_scores.matrix()?)?)])
    })
}

pub(super) fn sums(gpu: &Gpu, weights: &Tensor, values: &Tensor, plan: &AttentionPlan) -> Result<Tensor> {
    let (tensors, width) = ([&weights.contiguous()?, &values.contiguous()?], values.dim(1)?);
    let ([weights, values], sums) = (gpu.views(tensors)?, gpu.array((plan.span_count(), width))?);
    // SAFETY: the tensors were checked against the plan.
    unsafe { plan.launch(gpu, "weighted_sums", plan.by_query(), arguments![weights, values, width, &sums]) }?;

    let plan = plan.clone();
    sums.record(tensors, move |gpu, tensors, _, d_sums| {
        let (d_weights, d_values) = (gpu.array(tensors[0].shape())?, gpu.array(tensors[1].shape())?);
        let ([weights, values], d_sums) = (gpu.views(tensors)?, gpu.view(d_sums)?);
        let (for_weights, for_values) =
            (arguments![values, width, d_sums, &d_weights], arguments![weights, width, d_sums, &d_values]);
        // SAFETY: each gradient has the shape of a checked tensor.
        unsafe {
            plan.launch(gpu, "sums_weights_backward", plan.by_query(), for_weights)?;
            plan.launch(gpu, "sums_values_backward", plan.by_segment(width), for_values)?;
        }
        Ok([Some(d_weights), Some(d_values)])
    })
}
