//! Everything that decides what a run learns.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use toml::{Table, Value};
use wadai_models::{Architecture, Config, Reward, Seed, TrainSettings};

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

/// How the PMI lexicon predicts a reply's words, Eq. (P2).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LexiconSettings {
    /// k, the most words predicted for a reply.
    pub predicted_words: usize,
    /// Two words must be in this many training pairs to count as related.
    pub min_count: u32,
}

impl Default for LexiconSettings {
    fn default() -> Self {
        Self { predicted_words: 32, min_count: 5 }
    }
}

/// The settings of every stage. Start from [`Settings::new`], since some defaults depend on the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The model.
    pub model: ModelName,
    /// Decides the word vectors, the first weights, the order of the examples and all noise.
    pub seed: Seed,
    /// The width d of one direction of the encoder.
    pub hidden: usize,
    /// A GloVe text file. Without one, word vectors are computed from the training split.
    pub vectors: Option<PathBuf>,
    /// The sizes of examples and of the vocabulary.
    pub corpus: wadai_corpus::Settings,
    /// Word vectors, topic words and drift words.
    pub topics: wadai_topic_drift::Settings,
    /// Predicted words.
    pub lexicon: LexiconSettings,
    /// The objective and the optimiser.
    pub training: TrainSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(ModelName::default())
    }
}

impl Settings {
    /// The defaults for `model`.
    pub fn new(model: ModelName) -> Self {
        let mut settings = Self {
            model,
            seed: Seed::default(),
            hidden: 128,
            vectors: None,
            corpus: Default::default(),
            topics: Default::default(),
            lexicon: Default::default(),
            training: Default::default(),
        };
        if model == ModelName::PmiReward {
            (settings.corpus.context_turns, settings.corpus.facts) = (1, 0);
            settings.training.objective.reward = Some(Reward::default());
        }
        settings
    }

    /// Reads a TOML file, whose keys replace the model's defaults. `model` outranks the file's. A
    /// relative path in it starts from the file's folder.
    pub fn read(path: impl AsRef<Path>, model: Option<ModelName>) -> Result<Self> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(Error::file(path))?;
        // Reading it whole first gives errors that show the line.
        let given: Self = toml::from_str(&text).map_err(Error::file(path))?;
        let model = model.unwrap_or(given.model);
        let mut table = Table::try_from(Self::new(model)).map_err(Error::file(path))?;
        overlay(&mut table, text.parse().map_err(Error::file(path))?);
        let vectors = given.vectors.map(|vectors| path.with_file_name("").join(vectors));
        let settings = Self { model, vectors, ..table.try_into().map_err(Error::file(path))? };
        settings.validate().map_err(Error::file(path))?;
        Ok(settings)
    }

    /// Names the first impossible value, if there is one.
    pub fn validate(&self) -> Result<()> {
        self.corpus.validate()?;
        self.topics.validate()?;
        self.training.validate()?;
        self.network(self.corpus.vocabulary_size, self.topics.dimension).validate()?;
        let problem = if !(1..=1000).contains(&self.lexicon.predicted_words) {
            "`predicted_words` must be from 1 to 1,000".into()
        } else if self.lexicon.min_count == 0 {
            "`min_count` must be at least 1".into()
        } else if self.training.objective.reward.is_some() && !self.model.uses_predicted_words() {
            format!("{} has no reward, so `alpha` and `tau` do not apply; they are pmi-reward's", self.model)
        } else {
            return Ok(());
        };
        Err(Error::Setting(problem))
    }

    pub(crate) fn network(&self, vocabulary: usize, embedding: usize) -> Config {
        let architecture = match self.model {
            ModelName::TopicDrifter => Architecture::TopicDrifter,
            ModelName::PmiReward => Architecture::Seq2seq,
        };
        Config { architecture, vocabulary, embedding, hidden: self.hidden }
    }
}

fn overlay(base: &mut Table, given: Table) {
    for (key, value) in given {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(given)) => overlay(base, given),
            (_, value) => _ = base.insert(key, value),
        }
    }
}
