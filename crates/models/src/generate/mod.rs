//! Replying: the model behind `wadai-decode`'s trait.

mod copyable;
mod next_word;

use candle_core::Tensor;
use rayon::prelude::*;
use wadai_corpus::WordId;
use wadai_decode::{Candidate, Hypothesis, Logits, Row, Settings, SpecialTokens, TokenId};
use wadai_kernels::{BlockedLogits, Projection, Segments};

use crate::batch::Sources;
use crate::error::require;
use crate::model::on_the_pool;
use crate::network::{Embeddings, Memory, Network, Reading, select};
use crate::{Error, Model, Result, Sample, Seed};
use copyable::Copyable;
use next_word::NextWord;

/// More than any example holds. An id past this would make each dense row huge.
const MAX_UNKNOWN_WORDS: usize = 1 << 20;
const NEVER_SAID: [WordId; 4] = [WordId::PAD, WordId::UNK, WordId::SOS, WordId::SEP];

/// A generated reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The words, without `<eos>`. An id past the vocabulary was copied from the sample's sources.
    pub words: Vec<WordId>,
    /// `log P(reply)`.
    pub log_prob: f32,
    /// Whether the model ended it, rather than the limit on length.
    pub ended: bool,
}

impl From<Hypothesis> for Reply {
    fn from(Hypothesis { tokens, log_prob, ended, .. }: Hypothesis) -> Self {
        Self { words: tokens.into_iter().map(|token| WordId(token.0)).collect(), log_prob, ended }
    }
}

impl Model {
    /// Each sample's replies, best first, decoded as one batch. A sampled reply depends on `seed` and
    /// on its sample's context and facts, not on the sample's place or neighbours.
    pub fn reply(&self, samples: &[Sample], settings: &Settings, seed: Seed) -> Result<Vec<Vec<Reply>>> {
        if samples.is_empty() {
            return Ok(Vec::new());
        }
        let seed_of = |sample: &Sample| {
            let words = sample.facts.iter().flatten().chain(&sample.context);
            words.fold(seed.of("replies"), |seed, word| seed.at(word.index())).0
        };
        let seeds: Vec<_> = samples.iter().map(seed_of).collect();
        let special = SpecialTokens { end: token(WordId::EOS), banned: &NEVER_SAID.map(token) };
        let hypotheses = on_the_pool(|| -> Result<_> {
            Ok(wadai_decode::search(&mut self.session(samples)?, settings, special, &seeds)
                .map_err(Box::new)?)
        })?;
        Ok(hypotheses.into_iter().map(|best| best.into_iter().map(Reply::from).collect()).collect())
    }

    /// Encodes `samples` for a search of one's own. Token ids are word ids.
    pub fn session(&self, samples: &[Sample]) -> Result<Session> {
        let (network, sources) = (self.network(|_| false)?, Sources::new(samples)?);
        let embeddings = network.embed(&sources, &[])?;
        let memory = network.encode(&sources, &embeddings)?;
        // W_v c = (W_v H^c) alpha^c. One prompt's context, if it has at most half as many tokens as c has
        // values, repays that product within a dozen steps.
        let context_folded = samples.len() == 1 && sources.context.words.len() <= self.config().hidden;
        let mut projection = self.projection()?.clone();
        if context_folded {
            projection = projection.with_basis(Reading::CONTEXT, memory.context())?;
        }
        Ok(Session {
            projection,
            context_folded,
            vocabulary: self.config().vocabulary,
            copyable: if network.copies() { Copyable::new(&sources) } else { Copyable::nothing(&sources) },
            states: memory.first_state.clone(),
            network,
            sources,
            embeddings,
            memory,
        })
    }
}

fn token(word: WordId) -> TokenId {
    TokenId(word.0)
}

/// A batch of prompts being replied to.
pub struct Session {
    network: Network,
    projection: Projection,
    /// Whether the projection takes the context's attention weights in place of their summary c.
    context_folded: bool,
    vocabulary: usize,
    sources: Sources,
    embeddings: Embeddings,
    memory: Memory,
    copyable: Copyable,
    /// The decoder's state for each row of the last step.
    states: Tensor,
}

/// One step's distributions, in their parts.
struct Step {
    logits: BlockedLogits,
    /// `log l_v` for each row.
    log_gates: Vec<f32>,
    /// For each row, the probability of copying each of its prompt's copyable words.
    copied: Vec<Vec<f32>>,
}

impl Session {
    fn advance(&mut self, rows: &[Row]) -> Result<Step> {
        let prompts = self.sources.examples();
        let in_order = rows.is_sorted_by_key(|row| row.prompt) && rows.iter().all(|row| row.prompt < prompts);
        require(in_order, "rows", "sorted by prompt, among the session's prompts")?;

        let previous: Vec<_> =
            rows.iter().map(|row| row.tokens.last().map_or(WordId::SOS, |t| WordId(t.0))).collect();
        let parents = select(&self.states, rows.iter().map(|row| row.parent))?;
        let one_word_each = Segments::from_lengths(rows.iter().map(|_| 1));
        self.states = self.network.decode(&self.embeddings, &previous, &one_word_each, &parents)?;

        let mut counts = vec![0; prompts];
        rows.iter().for_each(|row| counts[row.prompt] += 1);
        let reading =
            self.network.read(&self.sources, &self.memory, &self.states, &Segments::from_lengths(counts))?;

        let mut copied: Vec<_> =
            rows.iter().map(|row| vec![0.; self.copyable.words(row.prompt).len()]).collect();
        let mut log_gates = vec![0.; rows.len()];
        if let Some(mixture) = &reading.mixture {
            log_gates = mixture.log_vocabulary_gate()?.to_vec1()?;
            mixture.for_each_position(|row, source, position, probability| {
                copied[row][self.copyable.slot(source, position)] += probability;
            })?;
        }
        let mut features = reading.features;
        if self.context_folded {
            features[Reading::CONTEXT] = reading.context_weights.reshape((rows.len(), ()))?;
        }
        Ok(Step { logits: self.projection.logits(&features)?, log_gates, copied })
    }

    fn next_word<'a>(&'a self, step: &'a Step, index: usize, row: &Row) -> NextWord<'a> {
        NextWord {
            logits: &step.logits,
            row: index,
            vocabulary: self.vocabulary,
            offset: step.log_gates[index] - step.logits.log_normaliser(index),
            copyable: self.copyable.words(row.prompt),
            copied: &step.copied[index],
        }
    }
}

impl wadai_decode::Model for Session {
    type Error = Error;

    /// `log P` over the vocabulary and then the batch's unknown words.
    fn logits(&mut self, rows: &[Row]) -> Result<Logits> {
        let width = self.copyable.ids_needed().max(self.vocabulary);
        require(
            width - self.vocabulary <= MAX_UNKNOWN_WORDS,
            "samples",
            "numbered from the end of the vocabulary",
        )?;
        let step = self.advance(rows)?;
        let mut values = vec![f32::NEG_INFINITY; rows.len() * width];
        values.par_chunks_mut(width).zip(rows).enumerate().for_each(|(index, (values, row))| {
            self.next_word(&step, index, row).fill(values);
        });
        Ok(Logits::new(values, width))
    }

    fn best(&mut self, rows: &[Row], k: usize) -> Result<Vec<Vec<Candidate>>> {
        let step = self.advance(rows)?;
        Ok(rows
            .par_iter()
            .enumerate()
            .map(|(index, row)| self.next_word(&step, index, row).best(row, k))
            .collect())
    }
}
