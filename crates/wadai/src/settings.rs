//! Everything that decides what a run learns.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::{Table, Value};
use wadai_models::{Architecture, Config, Reward, Seed, TrainSettings};
use wadai_topic_drift::BrokenWords;

use crate::{Error, ModelName, Result};

const MAX_FILE_BYTES: usize = 1 << 20;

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
    /// A file of word vectors. Without one, they are computed from the training split.
    pub vectors: Option<PathBuf>,
    /// Passes over its words that are not valid UTF-8, as some word2vec files have.
    pub skip_broken_words: bool,
    /// How the data is read, by [`Corpus::read_with`](wadai_corpus::Corpus::read_with). A run keeps this in
    /// order to read it the same way again.
    pub data: wadai_corpus::ReadOptions,
    /// The language, and the sizes of examples and of the vocabulary.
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
            skip_broken_words: false,
            data: Default::default(),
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
        let file = File::open(path).map_err(Error::file(path))?;
        let text = io::read_to_string(file.take(MAX_FILE_BYTES as u64 + 1)).map_err(Error::file(path))?;
        if text.len() > MAX_FILE_BYTES {
            return Err(Error::file(path)("a file of settings may be 1 MiB at most"));
        }
        // Reading it whole first gives errors that show the line.
        let given: Self = toml::from_str(&text).map_err(Error::file(path))?;
        let model = model.unwrap_or(given.model);
        let mut table = Table::try_from(Self::new(model)).map_err(Error::file(path))?;
        overlay(&mut table, text.parse().map_err(Error::file(path))?);
        let mut settings = Self { model, ..table.try_into().map_err(Error::file(path))? };
        settings.paths().for_each(|named| *named = path.with_file_name("").join(&named));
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
        } else if !self.model.uses_facts() && (self.corpus.facts > 0 || !self.data.facts.is_empty()) {
            format!("{} reads no facts", self.model)
        } else {
            return Ok(());
        };
        Err(Error::Setting(problem))
    }

    /// What is done with the broken words of a file of vectors, given `skip_broken_words`.
    pub fn broken_words(skip: bool) -> BrokenWords {
        if skip { BrokenWords::Skip } else { BrokenWords::Refuse }
    }

    /// The same settings for any working folder, as a run stores them.
    pub(crate) fn with_absolute_paths(&self) -> Result<Self> {
        let mut settings = self.clone();
        for path in settings.paths() {
            *path = std::path::absolute(&path).map_err(Error::file(path))?;
        }
        Ok(settings)
    }

    fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.vectors.iter_mut().chain(&mut self.corpus.dictionary).chain(&mut self.data.facts)
    }

    /// A phrase for each key that differs. Files may have moved, since a run holds what it took from them.
    pub(crate) fn changes_from(&self, before: &Self) -> Vec<String> {
        let [before, now] = [before, self].map(|settings| {
            let mut settings = settings.clone();
            settings.paths().for_each(|path| *path = path.file_name().unwrap_or_default().into());
            serde_json::to_value(settings).unwrap_or_default()
        });
        differences("", &before, &now)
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

fn differences(key: &str, before: &serde_json::Value, now: &serde_json::Value) -> Vec<String> {
    match before.as_object().filter(|_| now.is_object()) {
        Some(table) => table
            .iter()
            .flat_map(|(name, before)| differences(&format!("{key}.{name}"), before, &now[name]))
            .collect(),
        None if before == now => Vec::new(),
        None => {
            let [before, now] =
                [before, now].map(|value| if value.is_null() { "unset".into() } else { value.to_string() });
            vec![format!("`{}` was {before} and is now {now}", key.trim_start_matches('.'))]
        }
    }
}
