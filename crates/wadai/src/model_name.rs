//! The models on offer, and what each needs.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wadai_models::Architecture;

use crate::{Error, Result};

/// A model that can be trained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum ModelName {
    /// Copies from the context and the facts, and from words related to their topics.
    TopicDrifter,
    /// A seq2seq rewarded for the words that a PMI lexicon predicts.
    PmiReward,
    /// A Topic Drifter that drifts to the words that a PMI lexicon predicts, and only to new ones.
    #[default]
    PmiDrifter,
    /// A baseline that attends to the context.
    S2s,
    /// A baseline that also starts from a memory network's summary of the facts.
    KgS2s,
    /// A baseline that copies from the context: a pointer-generator.
    Pgn,
    /// A baseline that copies from the context and the facts.
    KgPgn,
    /// A pretrained language model, drawn towards the words that `pmi-drifter` is offered. Nothing is trained.
    Pretrained,
    /// A seq2seq from the reply to the utterance. It does not reply, but reranks others' replies by MMI.
    Reverse,
}

impl ModelName {
    /// Every model, the plainest first.
    pub const ALL: [Self; 9] = [
        Self::S2s,
        Self::KgS2s,
        Self::Pgn,
        Self::KgPgn,
        Self::TopicDrifter,
        Self::PmiReward,
        Self::PmiDrifter,
        Self::Pretrained,
        Self::Reverse,
    ];

    /// Its name in commands and files.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::TopicDrifter => "topic-drifter",
            Self::PmiReward => "pmi-reward",
            Self::PmiDrifter => "pmi-drifter",
            Self::S2s => "s2s",
            Self::KgS2s => "kg-s2s",
            Self::Pgn => "pgn",
            Self::KgPgn => "kg-pgn",
            Self::Pretrained => "pretrained",
            Self::Reverse => "reverse",
        }
    }

    /// Whether it reads facts.
    pub fn uses_facts(self) -> bool {
        self.uses_drift_words() || matches!(self, Self::KgS2s | Self::KgPgn)
    }

    /// `None` for a model with no network of its own.
    pub(crate) fn architecture(self) -> Option<Architecture> {
        Some(match self {
            Self::TopicDrifter | Self::PmiDrifter => Architecture::TopicDrifter,
            Self::PmiReward | Self::S2s | Self::Reverse => Architecture::Seq2seq,
            Self::KgS2s => Architecture::KgSeq2seq,
            Self::Pgn => Architecture::Pointer,
            Self::KgPgn => Architecture::KgPointer,
            Self::Pretrained => return None,
        })
    }

    pub(crate) fn uses_drift_words(self) -> bool {
        self == Self::TopicDrifter || self.uses_new_words()
    }

    pub(crate) fn uses_predicted_words(self) -> bool {
        self == Self::PmiReward || self.uses_new_words()
    }

    /// Whether its drift words come from the lexicon too, and are only those that no source has.
    pub(crate) fn uses_new_words(self) -> bool {
        matches!(self, Self::PmiDrifter | Self::Pretrained)
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl FromStr for ModelName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|model| model.as_str().eq_ignore_ascii_case(name.trim())).ok_or_else(
            || {
                let names = Self::ALL.map(Self::as_str).join(", ");
                Error::Setting(format!("there is no model named {name:?}: the models are {names}"))
            },
        )
    }
}

impl TryFrom<String> for ModelName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<ModelName> for String {
    fn from(model: ModelName) -> Self {
        model.as_str().into()
    }
}
