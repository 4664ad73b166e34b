//! The layers that every architecture is composed of. Fresh weights are distributed as PyTorch's are.

use candle_core::{DType, Tensor};
use wadai_kernels::{AttentionPlan, Backend, Segments};

use crate::parameters::WeightSource;
use crate::{Evidence, Result};

const EVIDENCE: usize = size_of::<Evidence>() / size_of::<f32>();

/// Makes layers from a source of weights.
pub(super) struct Builder<'a> {
    pub backend: &'a Backend,
    pub source: &'a mut dyn WeightSource,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bias {
    With,
    Without,
}

impl Builder<'_> {
    pub fn linear(&mut self, name: &str, inputs: usize, outputs: usize, bias: Bias) -> Result<Linear> {
        self.linear_within(name, [outputs, inputs], bias, bound(inputs))
    }

    pub fn gru(&mut self, name: &str, inputs: usize, hidden: usize, directions: usize) -> Result<Gru> {
        let (gates, bound) = (3 * hidden, bound(hidden));
        Ok(Gru {
            input: self.linear_within(
                &format!("{name}.input"),
                [directions * gates, inputs],
                Bias::With,
                bound,
            )?,
            recurrent: self.source.weight(
                &format!("{name}.recurrent"),
                &[directions, hidden + 1, gates],
                bound,
            )?,
            width: directions * hidden,
        })
    }

    /// Attention by the decoder's state, which is `2 × hidden` wide, to values `width` wide.
    pub fn attention(&mut self, name: &str, width: usize, hidden: usize) -> Result<Attention> {
        Ok(Attention {
            key: self.linear(&format!("{name}.key"), width, hidden, Bias::With)?,
            query: self.linear(&format!("{name}.query"), 2 * hidden, hidden, Bias::Without)?,
            score: self.source.weight(&format!("{name}.score"), &[hidden], bound(hidden))?,
            evidence: None,
        })
    }

    /// The same, with keys that also hold each value's [`Evidence`].
    pub fn weighing_attention(&mut self, name: &str, width: usize, hidden: usize) -> Result<Attention> {
        let evidence = self.linear(&format!("{name}.evidence"), EVIDENCE, hidden, Bias::Without)?;
        Ok(Attention { evidence: Some(evidence), ..self.attention(name, width, hidden)? })
    }

    fn linear_within(&mut self, name: &str, shape: [usize; 2], bias: Bias, bound: f32) -> Result<Linear> {
        let weight = self.source.weight(&format!("{name}.weight"), &shape, bound)?;
        let bias =
            (bias == Bias::With).then(|| self.source.weight(&format!("{name}.bias"), &shape[..1], bound));
        Ok(Linear { backend: self.backend.clone(), weight, bias: bias.transpose()? })
    }
}

/// The bound of fresh weights that each sum `inputs` values.
pub(crate) fn bound(inputs: usize) -> f32 {
    (inputs as f32).sqrt().recip()
}

pub(super) struct Linear {
    backend: Backend,
    weight: Tensor,
    bias: Option<Tensor>,
}

impl Linear {
    /// `[row, in]` -> `[row, out]`
    pub fn apply(&self, input: &Tensor) -> Result<Tensor> {
        Ok(self.backend.linear(input, &self.weight, self.bias.as_ref())?)
    }
}

pub(super) struct Gru {
    input: Linear,
    recurrent: Tensor,
    width: usize,
}

impl Gru {
    /// What each word brings to the gates: `[word, embedding]` -> `[word, 3 × width]`.
    pub fn project(&self, embedded: &Tensor) -> Result<Tensor> {
        self.input.apply(embedded)
    }

    /// `[token, width]`, for tokens given as `rows` of `projected`. Each sequence starts from its row
    /// of `initial`, or from zero.
    pub fn run(
        &self,
        projected: &Tensor,
        rows: &[u32],
        sequences: &Segments,
        initial: Option<&Tensor>,
    ) -> Result<Tensor> {
        let zeros = || Tensor::zeros((sequences.count(), self.width), DType::F32, projected.device());
        let initial = initial.cloned().map_or_else(zeros, Ok)?;
        Ok(self.input.backend.gru(projected, rows, sequences, &self.recurrent, &initial)?)
    }
}

/// Additive attention, Eq. (5).
pub(super) struct Attention {
    key: Linear,
    query: Linear,
    score: Tensor,
    evidence: Option<Linear>,
}

/// Values u_m with their keys W_u u_m + b, which serve every step.
pub(super) struct Keyed {
    pub values: Tensor,
    keys: Tensor,
}

pub(super) struct Attended {
    pub plan: AttentionPlan,
    /// alpha, `[weight]`.
    pub weights: Tensor,
    /// The summaries, `[span, width]`.
    pub sums: Tensor,
}

impl Attention {
    /// `values` is `[position, width]`.
    pub fn key(&self, values: Tensor) -> Result<Keyed> {
        Ok(Keyed { keys: self.key.apply(&values)?, values })
    }

    /// The same for values that come with `evidence`, which only a weighing attention heeds.
    pub fn key_with(&self, values: Tensor, evidence: &[Evidence]) -> Result<Keyed> {
        let Keyed { values, keys } = self.key(values)?;
        let Some(layer) = &self.evidence else { return Ok(Keyed { values, keys }) };
        let evidence =
            Tensor::from_slice(evidence.as_flattened(), (evidence.len(), EVIDENCE), keys.device())?;
        let weighed = layer.apply(&evidence)?;
        // candle's sum of two empty tensors forgets the second, which would leave the layer without a gradient.
        let keys = if keys.elem_count() == 0 { Tensor::cat(&[keys, weighed], 0) } else { keys + weighed };
        Ok(Keyed { values, keys: keys? })
    }

    /// alpha, `[weight]`, for `states`, `[step, 2 × hidden]`.
    pub fn weights(&self, source: &Keyed, states: &Tensor, plan: &AttentionPlan) -> Result<Tensor> {
        Ok(self.key.backend.attention_weights(&source.keys, &self.query.apply(states)?, &self.score, plan)?)
    }

    /// Those weights, and the summaries that they make.
    pub fn attend(&self, source: &Keyed, states: &Tensor, plan: AttentionPlan) -> Result<Attended> {
        let weights = self.weights(source, states, &plan)?;
        Ok(Attended { sums: self.key.backend.weighted_sums(&weights, &source.values, &plan)?, weights, plan })
    }
}
