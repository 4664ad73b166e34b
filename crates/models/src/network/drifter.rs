//! The Topic Drifter's additions to the encoder-decoder: facts, drift words and the gates between them.

use candle_core::Tensor;
use candle_nn::ops::log_softmax;
use wadai_kernels::Segments;

use super::layers::{Attended, Attention, Bias, Builder, Keyed, Linear};
use super::mixture::{Copying, Mixture};
use super::{Embeddings, Reading, own_sequence, plan, select};
use crate::batch::{Sources, Text};
use crate::{Config, Result};

/// A logit that a softmax gives no weight. Minus infinity would make the gradients NaN.
const MASKED: f32 = -1e30;

pub(super) struct Drifter {
    word_attention: Attention,
    fact_attention: Attention,
    context_drift_attention: Attention,
    fact_drift_attention: Attention,
    drift: Linear,
    mixture: Linear,
}

pub(super) struct DrifterMemory {
    facts: Keyed,
    context_drift: Keyed,
    fact_drift: Keyed,
    /// `log(1 - p_td)` and `log p_td`, `[example, 2]`.
    pub drift_log_probs: Tensor,
}

impl Drifter {
    pub fn new(builder: &mut Builder, &Config { embedding, hidden, .. }: &Config) -> Result<Self> {
        Ok(Self {
            word_attention: builder.attention("word_attention", 2 * hidden, hidden)?,
            fact_attention: builder.attention("fact_attention", 2 * hidden, hidden)?,
            context_drift_attention: builder.attention("context_drift_attention", embedding, hidden)?,
            fact_drift_attention: builder.attention("fact_drift_attention", embedding, hidden)?,
            drift: builder.linear("drift", hidden, 1, Bias::With)?,
            mixture: builder.linear("mixture", 6 * hidden + 2 * embedding, 3, Bias::Without)?,
        })
    }

    /// `facts` is H^f, `[token, 2 × hidden]`.
    pub fn encode(
        &self,
        sources: &Sources,
        embeddings: &Embeddings,
        facts: Tensor,
        first_state: &Tensor,
    ) -> Result<DrifterMemory> {
        // Eq. (3). The sigmoid is a softmax against zero, whose logarithms stay finite when it saturates.
        let logit = self.drift.apply(&first_state.narrow(1, 0, first_state.dim(1)? / 2)?)?;
        Ok(DrifterMemory {
            drift_log_probs: log_softmax(&Tensor::cat(&[&logit.zeros_like()?, &logit], 1)?, 1)?,
            facts: self.word_attention.key(facts)?,
            context_drift: self.context_drift_attention.key(embeddings.of(&sources.context_drift.words)?)?,
            fact_drift: self.fact_drift_attention.key(embeddings.of(&sources.fact_drift.words)?)?,
        })
    }

    pub fn read(
        &self,
        sources: &Sources,
        memory: &DrifterMemory,
        states: &Tensor,
        steps: &Segments,
        context: Attended,
    ) -> Result<Reading> {
        let facts_of = |example| sources.facts_of.rows(example);
        // Eq. (8): within each fact.
        let words = self.word_attention.attend(
            &memory.facts,
            states,
            plan(&sources.facts.sequences, steps, facts_of)?,
        )?;
        // Eq. (9): across the facts, of which each step has summaries of its own.
        let summaries = Segments::from_lengths(steps.owners().map(|example| facts_of(example).len()));
        let one_each = Segments::from_lengths(steps.owners().map(|_| 1));
        let across = plan(&summaries, &one_each, |step| step..step + 1)?;
        let facts =
            self.fact_attention.attend(&self.fact_attention.key(words.sums.clone())?, states, across)?;
        // Eq. (11)-(14)
        let context_drift = self.context_drift_attention.attend(
            &memory.context_drift,
            states,
            own_sequence(&sources.context_drift, steps)?,
        )?;
        let fact_drift = self.fact_drift_attention.attend(
            &memory.fact_drift,
            states,
            own_sequence(&sources.fact_drift, steps)?,
        )?;

        // Eq. (15)
        let gates = [states, &context.sums, &facts.sums, &context_drift.sums, &fact_drift.sums];
        let gates = self.mixture.apply(&Tensor::cat(&gates, 1)?)?;
        let mask = summaries.iter().flat_map(|facts| [0., 0., if facts.is_empty() { MASKED } else { 0. }]);
        let mask = Tensor::from_vec(mask.collect(), gates.shape(), gates.device())?;
        let log_gates = log_softmax(&(gates + mask)?, 1)?;

        let side = |gate: usize, drift_words: &Text| {
            divide(&log_gates.get_on_dim(1, gate)?.exp()?, &memory.drift_log_probs, drift_words, steps)
        };
        let [context_stays, context_drifts] = side(1, &sources.context_drift)?;
        let [facts_stay, facts_drift] = side(2, &sources.fact_drift)?;
        let reading = Reading::new(states, &context, Some(facts.sums));
        // Eq. (10): a fact's words share that fact's weight.
        let each_fact = (select(&facts_stay, summaries.owners())? * facts.weights)?;
        let copies = [
            (context, context_stays),
            (words, each_fact),
            (context_drift, context_drifts),
            (fact_drift, facts_drift),
        ];
        Ok(Reading { mixture: Some(Mixture { log_gates, copies: copies.map(Copying::new) }), ..reading })
    }
}

/// Divides one side's `gate`, `[step]`, between its own words and its drift words: `1 - p_td` and
/// `p_td` of it. A side with no drift words keeps it all, so that P sums to one.
fn divide(
    gate: &Tensor,
    drift_log_probs: &Tensor,
    drift_words: &Text,
    steps: &Segments,
) -> Result<[Tensor; 2]> {
    let can_drift = drift_words.sequences.iter().map(|words| if words.is_empty() { 0f32 } else { 1. });
    let drift = (drift_log_probs.get_on_dim(1, 1)?.exp()? * Tensor::from_iter(can_drift, gate.device())?)?;
    let drift = select(&drift, steps.owners())?;
    Ok([(gate * (1. - &drift)?)?, (gate * drift)?])
}
