//! Eq. (15): the vocabulary's distribution mixed with copies of the sources.

use candle_core::{DType, Tensor};
use wadai_corpus::WordId;
use wadai_kernels::{Backend, Copying, Segments};

use super::layers::{Attended, Bias, Builder, Linear};
use super::{MASKED, columns};
use crate::Result;
use crate::batch::{Sources, Text};

/// W_l, which weighs the vocabulary against the first of [`Sources::texts`].
pub(super) struct Gates {
    backend: Backend,
    layer: Linear,
}

/// `log (l_v, l_c, l_f)`, `[step, gate]`.
pub(super) struct LogGates {
    backend: Backend,
    values: Tensor,
}

impl Gates {
    pub fn new(builder: &mut Builder, inputs: usize, gates: usize) -> Result<Self> {
        let layer = builder.linear("mixture", inputs, gates, Bias::Without)?;
        Ok(Self { backend: builder.backend.clone(), layer })
    }

    /// `inputs` are `[step, width]` each, and `prior`, `[step, gate]`, is added to the logits. The gate of a
    /// source with no words is masked out, so that P sums to one.
    pub fn open(
        &self,
        inputs: &[Tensor],
        prior: Option<Tensor>,
        sources: &Sources,
        steps: &Segments,
    ) -> Result<LogGates> {
        let logits = self.layer.apply(&Tensor::cat(inputs, 1)?)?;
        let logits = prior.map_or(Ok(logits.clone()), |prior| logits + prior)?;
        let (words, copied) = (sources.words_by_example(), logits.dim(1)? - 1);
        let mask = steps.owners().flat_map(|example| {
            let of_source = move |words: &Segments| if words.rows(example).is_empty() { MASKED } else { 0. };
            [0.].into_iter().chain(words[..copied].iter().map(of_source))
        });
        let mask = Tensor::from_vec(mask.collect(), logits.shape(), logits.device())?;
        Ok(LogGates { values: self.backend.log_gates(&(logits + mask)?)?, backend: self.backend.clone() })
    }
}

impl LogGates {
    /// The given `gates`, end to end: `[gate × step]`.
    pub fn of(&self, gates: &[usize]) -> Result<Tensor> {
        columns(&self.backend, &self.values, gates)
    }
}

pub(crate) struct Mixture {
    log_gates: Tensor,
    /// `log l_v`, `[step]`.
    pub log_vocabulary_gate: Tensor,
    /// For the first of [`Sources::texts`], in order.
    pub copies: Vec<Copying>,
}

/// What copying gives some words.
pub(crate) struct Copied {
    /// `[slot]`
    pub probabilities: Tensor,
    /// For each slot, the last of [`Sources::texts`] that holds its word.
    pub last_source: Vec<Option<usize>>,
}

impl Mixture {
    /// Each of `copies` is a source's attention, with the share of P that each of its spans has.
    pub(super) fn new(gates: LogGates, copies: impl IntoIterator<Item = (Attended, Tensor)>) -> Result<Self> {
        let copying = |(Attended { plan, weights, .. }, shares)| Copying { plan, weights, shares };
        let copies = copies.into_iter().map(copying).collect();
        Ok(Self { log_vocabulary_gate: gates.of(&[0])?, log_gates: gates.values, copies })
    }

    /// `log l_v` and `log (l_c + l_f)`, `[step, 2]`.
    pub fn switch_log_probs(&self) -> Result<Tensor> {
        let copying = self.log_gates.narrow(1, 1, self.log_gates.dim(1)? - 1)?.log_sum_exp(1)?;
        Ok(Tensor::stack(&[&self.log_vocabulary_gate, &copying], 1)?)
    }

    /// Eq. (7), (10), (12), (14) for a few words, with a gradient. `slot_of` says which of the `slots`, if any, a
    /// word's probability at a step is added to.
    pub fn copied(
        &self,
        backend: &Backend,
        sources: &Sources,
        slots: usize,
        slot_of: impl Fn(usize, WordId) -> Option<usize>,
    ) -> Result<Copied> {
        let mut probabilities = Tensor::zeros(slots, DType::F32, self.log_gates.device())?;
        let mut last_source = vec![None; slots];
        for (source, (copying, text)) in self.copies.iter().zip(sources.texts()).enumerate() {
            let hits = hits(copying, text, &slot_of);
            hits.iter().for_each(|hit| last_source[hit.slot] = Some(source));
            let weights = backend.select(&copying.weights, hits.iter().map(|hit| hit.weight))?;
            let masses = (weights * backend.select(&copying.shares, hits.iter().map(|hit| hit.span))?)?;
            probabilities =
                (probabilities + backend.sum_into(&masses, hits.iter().map(|hit| hit.slot), slots)?)?;
        }
        Ok(Copied { probabilities, last_source })
    }
}

/// A position that holds a word that is wanted at some step.
pub(crate) struct Hit {
    pub slot: usize,
    pub span: usize,
    pub weight: usize,
    /// Among the words of its source's [`Text`].
    pub position: usize,
}

pub(crate) fn hits(
    copying: &Copying,
    text: &Text,
    slot_of: impl Fn(usize, WordId) -> Option<usize>,
) -> Vec<Hit> {
    let mut hits = Vec::new();
    for span in copying.plan.spans() {
        hits.extend(span.weights.zip(span.keys).filter_map(|(weight, position)| {
            Some(Hit { slot: slot_of(span.query, text.words[position])?, span: span.sum, weight, position })
        }));
    }
    hits
}
