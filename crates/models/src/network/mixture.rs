//! Eq. (15): the vocabulary's distribution mixed with copies of the sources.

use candle_core::Tensor;
use wadai_corpus::WordId;
use wadai_kernels::AttentionPlan;

use super::layers::Attended;
use super::{indices, select};
use crate::Result;
use crate::batch::Sources;

pub(crate) struct Mixture {
    /// `log (l_v, l_c, l_f)`, `[step, 3]`.
    pub(super) log_gates: Tensor,
    /// In the order of [`Sources::texts`].
    pub(super) copies: [Copying; 4],
}

/// One source's part of P: a position has its attention weight times its span's share.
pub(super) struct Copying {
    plan: AttentionPlan,
    /// `[weight]`
    weights: Tensor,
    /// `[span]`
    shares: Tensor,
}

impl Copying {
    pub(super) fn new((Attended { plan, weights, .. }, shares): (Attended, Tensor)) -> Self {
        Self { plan, weights, shares }
    }
}

/// What copying gives each step's target.
pub(crate) struct Copied {
    /// `[step]`
    pub probabilities: Tensor,
    /// Whether any source holds the target.
    pub in_sources: Vec<bool>,
}

impl Mixture {
    /// `log l_v`, `[step]`.
    pub fn log_vocabulary_gate(&self) -> Result<Tensor> {
        Ok(self.log_gates.get_on_dim(1, 0)?)
    }

    /// `log l_v` and `log (l_c + l_f)`, `[step, 2]`.
    pub fn switch_log_probs(&self) -> Result<Tensor> {
        let copying = self.log_gates.narrow(1, 1, 2)?.log_sum_exp(1)?;
        Ok(Tensor::stack(&[self.log_vocabulary_gate()?, copying], 1)?)
    }

    /// Eq. (7), (10), (12), (14) for one word a step, with a gradient: the sum over the positions
    /// that hold it.
    pub fn copied(&self, sources: &Sources, targets: &[WordId]) -> Result<Copied> {
        let mut probabilities = self.log_vocabulary_gate()?.zeros_like()?;
        let mut in_sources = vec![false; targets.len()];
        for (copying, text) in self.copies.iter().zip(sources.texts()) {
            let mut hits = Vec::new();
            for span in copying.plan.spans() {
                let positions = span.weights.zip(&text.words[span.keys]);
                let holding = positions.filter(|&(_, &word)| word == targets[span.query]);
                hits.extend(holding.map(|(weight, _)| Hit { step: span.query, span: span.sum, weight }));
            }
            hits.iter().for_each(|hit| in_sources[hit.step] = true);
            let weights = select(&copying.weights, hits.iter().map(|hit| hit.weight))?;
            let masses = (weights * select(&copying.shares, hits.iter().map(|hit| hit.span))?)?;
            probabilities =
                probabilities.index_add(&indices(hits.iter().map(|hit| hit.step), &masses)?, &masses, 0)?;
        }
        Ok(Copied { probabilities, in_sources })
    }

    /// Calls `visit(step, source, position, probability)` for every position that a step can copy.
    pub fn for_each_position(&self, mut visit: impl FnMut(usize, usize, usize, f32)) -> Result<()> {
        for (source, copying) in self.copies.iter().enumerate() {
            let (weights, shares) = (copying.weights.to_vec1::<f32>()?, copying.shares.to_vec1::<f32>()?);
            for span in copying.plan.spans() {
                for (position, weight) in span.keys.zip(&weights[span.weights]) {
                    visit(span.query, source, position, weight * shares[span.sum]);
                }
            }
        }
        Ok(())
    }
}

/// A position that holds a step's target.
struct Hit {
    step: usize,
    span: usize,
    weight: usize,
}
