//! Eq. (15): the vocabulary's distribution mixed with copies of the sources.

use candle_core::Tensor;
use wadai_corpus::WordId;
use wadai_kernels::{Backend, Copying};

use crate::Result;
use crate::batch::Sources;

pub(crate) struct Mixture {
    /// `log (l_v, l_c, l_f)`, `[step, 3]`.
    pub log_gates: Tensor,
    /// `log l_v`, `[step]`.
    pub log_vocabulary_gate: Tensor,
    /// In the order of [`Sources::texts`].
    pub copies: [Copying; 4],
}

/// What copying gives each step's target.
pub(crate) struct Copied {
    /// `[step]`
    pub probabilities: Tensor,
    /// Whether any source holds the target.
    pub in_sources: Vec<bool>,
}

impl Mixture {
    /// `log l_v` and `log (l_c + l_f)`, `[step, 2]`.
    pub fn switch_log_probs(&self) -> Result<Tensor> {
        let copying = self.log_gates.narrow(1, 1, 2)?.log_sum_exp(1)?;
        Ok(Tensor::stack(&[&self.log_vocabulary_gate, &copying], 1)?)
    }

    /// Eq. (7), (10), (12), (14) for one word a step, with a gradient: the sum over the positions
    /// that hold it.
    pub fn copied(&self, backend: &Backend, sources: &Sources, targets: &[WordId]) -> Result<Copied> {
        let mut probabilities = self.log_vocabulary_gate.zeros_like()?;
        let mut in_sources = vec![false; targets.len()];
        for (copying, text) in self.copies.iter().zip(sources.texts()) {
            let mut hits = Vec::new();
            for span in copying.plan.spans() {
                let positions = span.weights.zip(&text.words[span.keys]);
                let holding = positions.filter(|&(_, &word)| word == targets[span.query]);
                hits.extend(holding.map(|(weight, _)| Hit { step: span.query, span: span.sum, weight }));
            }
            hits.iter().for_each(|hit| in_sources[hit.step] = true);
            let weights = backend.select(&copying.weights, hits.iter().map(|hit| hit.weight))?;
            let masses = (weights * backend.select(&copying.shares, hits.iter().map(|hit| hit.span))?)?;
            let by_step = backend.sum_into(&masses, hits.iter().map(|hit| hit.step), targets.len())?;
            probabilities = (probabilities + by_step)?;
        }
        Ok(Copied { probabilities, in_sources })
    }
}

/// A position that holds a step's target.
struct Hit {
    step: usize,
    span: usize,
    weight: usize,
}
