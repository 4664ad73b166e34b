//! Which network, and how large.

use serde::{Deserialize, Serialize};
use wadai_corpus::WordId;

use crate::Result;
use crate::error::require;

/// What a network attends to and copies from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Architecture {
    /// S2S: attends to the context and copies nothing. With a [`Reward`](crate::Reward) it is the
    /// PMI-reward model.
    Seq2seq,
    /// kgS2S: also starts from a memory network's summary of the facts.
    KgSeq2seq,
    /// PGN: attends to and copies from the context.
    Pointer,
    /// kgPGN: attends to and copies from the context, and the facts as one run of words.
    KgPointer,
    /// Attends to and copies from the context, the facts and the drift words of both.
    TopicDrifter,
    /// The Topic Drifter with a gate for each of its four sources at every step. p_td is only the prior of the two
    /// that drift, and comes from a forecast of which drift word the reply takes up. It heeds their
    /// [evidence](crate::Sample::drift_evidence).
    StepDrifter,
}

impl Architecture {
    /// Every architecture.
    pub const ALL: [Self; 6] = [
        Self::Seq2seq,
        Self::KgSeq2seq,
        Self::Pointer,
        Self::KgPointer,
        Self::TopicDrifter,
        Self::StepDrifter,
    ];

    /// How many it copies from, of the context, the facts and the drift words of each, in that order.
    pub(crate) fn copy_sources(self) -> usize {
        match self {
            Self::Seq2seq | Self::KgSeq2seq => 0,
            Self::Pointer => 1,
            Self::KgPointer => 2,
            Self::TopicDrifter | Self::StepDrifter => 4,
        }
    }

    pub(crate) fn attends_to_facts(self) -> bool {
        self.copy_sources() > 1
    }
}

/// Everything that decides the shapes of a model's weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The network.
    pub architecture: Architecture,
    /// The number of words, special tokens included.
    pub vocabulary: usize,
    /// The width of a word's embedding: 300 in the paper.
    pub embedding: usize,
    /// The width d of one direction of the encoder: 128 in the paper.
    pub hidden: usize,
    /// Narrows the output layer's input to the width of the embedding, so that its weights too can start from
    /// the word vectors. Neither paper does.
    #[serde(default)]
    pub narrow_output: bool,
}

impl Config {
    /// The network as its paper has it, at these sizes.
    pub fn new(architecture: Architecture, vocabulary: usize, embedding: usize, hidden: usize) -> Self {
        Self { architecture, vocabulary, embedding, hidden, narrow_output: false }
    }

    /// The width of each part of the output layer's input.
    pub(crate) fn output_part(&self) -> usize {
        if self.narrow_output { self.embedding } else { 2 * self.hidden }
    }

    /// Names the first size that is impossible or past its limit.
    pub fn validate(&self) -> Result<()> {
        let words = WordId::SPECIAL_COUNT..=1_000_000;
        require(words.contains(&self.vocabulary), "vocabulary", "from 5 to 1,000,000")?;
        require((1..=4096).contains(&self.embedding), "embedding", "from 1 to 4,096")?;
        require((1..=2048).contains(&self.hidden), "hidden", "from 1 to 2,048")
    }
}
