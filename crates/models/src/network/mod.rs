//! The attentional encoder-decoder that every architecture shares.
//!
//! Axes: an *example* is one of the batch, a *token* one word of a source, and a *step* one decoder
//! state. Steps come sorted by example: all of a reply's in training, one per hypothesis in decoding.

mod drifter;
mod embedding;
mod layers;
mod mixture;

pub(crate) use embedding::Embeddings;
pub(crate) use mixture::Mixture;

use std::ops::Range;

use candle_core::Tensor;
use wadai_corpus::WordId;
use wadai_kernels::{AttentionPlan, Backend, Segments};

use crate::batch::{Sources, Text};
use crate::parameters::WeightSource;
use crate::{Architecture, Config, Result};
use drifter::{Drifter, DrifterMemory};
use layers::{Attended, Attention, Builder, Gru, Keyed, bound};

/// The name of the embedding table, `[vocabulary, embedding]`.
pub(crate) const EMBEDDING: &str = "embedding.weight";
/// The name of W_v, `[vocabulary, features]`.
pub(crate) const OUTPUT: &str = "output.weight";

pub(crate) struct Network {
    pub backend: Backend,
    pub output: Tensor,
    embedding: Tensor,
    encoder: Gru,
    decoder: Gru,
    context_attention: Attention,
    drifter: Option<Drifter>,
}

/// A batch's sources, encoded.
pub(crate) struct Memory {
    /// s_0, `[example, 2 × hidden]`.
    pub first_state: Tensor,
    context: Keyed,
    drifter: Option<DrifterMemory>,
}

/// What the decoder's states make of the memory.
pub(crate) struct Reading {
    /// The parts of the vocabulary softmax's input, `[step, 2 × hidden]` each: s, c and, with facts, f.
    pub features: Vec<Tensor>,
    /// `None` for a network that does not copy.
    pub mixture: Option<Mixture>,
}

impl Network {
    pub fn new(config: &Config, backend: &Backend, source: &mut dyn WeightSource) -> Result<Self> {
        let Config { architecture, vocabulary, embedding, hidden } = *config;
        let mut builder = Builder { backend, source };
        let (drifter, features) = match architecture {
            Architecture::Seq2seq => (None, 4 * hidden),
            Architecture::TopicDrifter => (Some(Drifter::new(&mut builder, config)?), 6 * hidden),
        };
        let unit_variance = 3f32.sqrt();
        Ok(Self {
            backend: backend.clone(),
            embedding: builder.source.weight(EMBEDDING, &[vocabulary, embedding], unit_variance)?,
            encoder: builder.gru("encoder", embedding, hidden, 2)?,
            decoder: builder.gru("decoder", embedding, 2 * hidden, 1)?,
            context_attention: builder.attention("context_attention", 2 * hidden, hidden)?,
            output: builder.source.weight(OUTPUT, &[vocabulary, features], bound(features))?,
            drifter,
        })
    }

    pub fn copies(&self) -> bool {
        self.drifter.is_some()
    }

    /// One gather for the `sources` and for the words that the decoder will read.
    pub fn embed(&self, sources: &Sources, previous_words: &[WordId]) -> Result<Embeddings> {
        let texts = sources.texts();
        let read = if self.copies() { &texts[..] } else { &texts[..1] };
        let words = read.iter().flat_map(|text| &text.words).chain(previous_words).copied();
        Embeddings::new(&self.backend, &self.embedding, words)
    }

    /// Eq. (1), (2): one bidirectional GRU reads the context and each fact.
    pub fn encode(&self, sources: &Sources, embeddings: &Embeddings) -> Result<Memory> {
        let facts = if self.drifter.is_some() { &sources.facts.words[..] } else { &[] };
        let words = embeddings.distinct([&sources.context.words, facts])?;
        let projected = self.encoder.project(&words.embedded)?;
        let read = |text: &Text, rows: &[u32]| self.encoder.run(&projected, rows, &text.sequences, None);

        let context = read(&sources.context, &words.rows[0])?;
        let first_state = last_states(&self.backend, &context, &sources.context.sequences)?;
        let drifter = self.drifter.as_ref().map(|drifter| {
            drifter.encode(sources, embeddings, read(&sources.facts, &words.rows[1])?, &first_state)
        });
        Ok(Memory {
            drifter: drifter.transpose()?,
            context: self.context_attention.key(context)?,
            first_state,
        })
    }

    /// Eq. (4): the state after each of `previous_words`, `[step, 2 × hidden]`. Each of the
    /// `sequences` starts from its row of `states`.
    pub fn decode(
        &self,
        embeddings: &Embeddings,
        previous_words: &[WordId],
        sequences: &Segments,
        states: &Tensor,
    ) -> Result<Tensor> {
        let words = embeddings.distinct([previous_words])?;
        self.decoder.run(&self.decoder.project(&words.embedded)?, &words.rows[0], sequences, Some(states))
    }

    /// Eq. (6)-(15), short of the vocabulary softmax. `steps` gives each example's rows of `states`.
    pub fn read(
        &self,
        sources: &Sources,
        memory: &Memory,
        states: &Tensor,
        steps: &Segments,
    ) -> Result<Reading> {
        // Eq. (6)
        let context =
            self.context_attention.attend(&memory.context, states, own_sequence(&sources.context, steps)?)?;
        match self.drifter.as_ref().zip(memory.drifter.as_ref()) {
            Some((drifter, memory)) => drifter.read(sources, memory, states, steps, context),
            None => Ok(Reading::new(states, &context, None)),
        }
    }
}

impl Reading {
    fn new(states: &Tensor, context: &Attended, facts: Option<Tensor>) -> Self {
        let features = [states.clone(), context.sums.clone()].into_iter().chain(facts).collect();
        Self { features, mixture: None }
    }
}

impl Memory {
    /// `log(1 - p_td)` and `log p_td`, `[example, 2]`, for a network that drifts.
    pub fn drift_log_probs(&self) -> Option<&Tensor> {
        self.drifter.as_ref().map(|memory| &memory.drift_log_probs)
    }
}

/// Each direction's last state, joined: `[token, 2 × hidden]` -> `[sequence, 2 × hidden]`.
fn last_states(backend: &Backend, states: &Tensor, sequences: &Segments) -> Result<Tensor> {
    let (tokens, width) = states.dims2()?;
    let halves = sequences.iter().flat_map(|rows| [2 * (rows.end - 1), 2 * rows.start + 1]);
    let halves = backend.select(&states.reshape((2 * tokens, width / 2))?, halves)?;
    Ok(halves.reshape((sequences.count(), width))?)
}

/// Each example's steps attend to its one sequence of `text`.
fn own_sequence(text: &Text, steps: &Segments) -> Result<AttentionPlan> {
    plan(&text.sequences, steps, |example| example..example + 1)
}

/// Each example's steps attend to the segments of `keys` that `segments_of` gives it.
fn plan(
    keys: &Segments,
    steps: &Segments,
    segments_of: impl Fn(usize) -> Range<usize>,
) -> Result<AttentionPlan> {
    let groups = steps.iter().enumerate().map(|(example, steps)| (steps.len(), segments_of(example)));
    Ok(AttentionPlan::new(keys.clone(), groups)?)
}
