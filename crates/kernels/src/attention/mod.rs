//! Additive attention over sources of different lengths.

#[cfg(feature = "cuda")]
mod cuda;
mod plain;
mod plan;
mod sums;
mod weights;

pub use plan::{AttentionPlan, Span};

use candle_core::{Result, Tensor, bail};

use crate::{Backend, Form};

impl Backend {
    /// `softmax(score · tanh(key + query))` over each of the plan's spans, laid end to end:
    /// `[key, hidden]`, `[query, hidden]`, `[hidden]` -> `[weight]`.
    pub fn attention_weights(
        &self,
        keys: &Tensor,
        queries: &Tensor,
        score: &Tensor,
        plan: &AttentionPlan,
    ) -> Result<Tensor> {
        let hidden = score.dims1()?;
        if keys.dims() != [plan.key_count(), hidden] || queries.dims() != [plan.query_count(), hidden] {
            bail!("attention: keys {keys:?} and queries {queries:?} do not fit the plan");
        }
        match &self.form {
            Form::Fused(_) => weights::fused(keys, queries, score, plan),
            #[cfg(feature = "cuda")]
            Form::Cuda(gpu) => cuda::weights(gpu, [keys, queries, score], plan),
            Form::Plain => plain::weights(keys, queries, score, plan),
        }
    }

    /// Each span's sum of `values` under its `weights`, zero for an empty span:
    /// `[weight]`, `[key, width]` -> `[span, width]`.
    pub fn weighted_sums(&self, weights: &Tensor, values: &Tensor, plan: &AttentionPlan) -> Result<Tensor> {
        if weights.dims1()? != plan.weight_count() || values.dims2()?.0 != plan.key_count() {
            bail!("attention: weights {weights:?} and values {values:?} do not fit the plan");
        }
        match &self.form {
            Form::Fused(_) => sums::fused(weights, values, plan),
            #[cfg(feature = "cuda")]
            Form::Cuda(gpu) => cuda::sums(gpu, weights, values, plan),
            Form::Plain => plain::sums(weights, values, plan),
        }
    }
}
