//! The models on offer, and what each needs.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A model that can be trained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum ModelName {
    /// Copies from the context and the facts, and from words related to their topics.
    #[default]
    TopicDrifter,
    /// A seq2seq rewarded for the words that a PMI lexicon predicts.
    PmiReward,
}

impl ModelName {
    /// Every model.
    pub const ALL: [Self; 2] = [Self::TopicDrifter, Self::PmiReward];

    /// Its name in commands and files.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::TopicDrifter => "topic-drifter",
            Self::PmiReward => "pmi-reward",
        }
    }

    /// Whether it reads facts.
    pub fn uses_facts(self) -> bool {
        self == Self::TopicDrifter
    }

    pub(crate) fn uses_drift_words(self) -> bool {
        self == Self::TopicDrifter
    }

    pub(crate) fn uses_predicted_words(self) -> bool {
        self == Self::PmiReward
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
