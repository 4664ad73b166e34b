//! How much of a dialogue an example keeps, and how large the vocabulary is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, Language, Result, WordId};

/// The language, and the sizes of examples and of the vocabulary. The default sizes are
/// the Topic Drifter paper's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whose rules turn text into words.
    pub language: Language,
    /// Whether the text is already tokenised, so that only white space separates its words.
    pub tokenized: bool,
    /// A folder of MeCab source files, such as IPADIC's, for Japanese words and parts of speech.
    pub dictionary: Option<PathBuf>,
    /// How many of the latest turns make a context.
    pub context_turns: usize,
    /// How many tokens a turn keeps, from its start.
    pub turn_tokens: usize,
    /// How many sentences of the document an example gets (K). With 0 it gets none.
    pub facts: usize,
    /// How many tokens a fact keeps, from its start.
    pub fact_tokens: usize,
    /// The most ids a vocabulary may have, special tokens included.
    pub vocabulary_size: usize,
    /// How many distinct training dialogues must hold a word, in their turns or their facts, for it to
    /// enter the vocabulary.
    pub min_dialogues: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            language: Language::Auto,
            tokenized: false,
            dictionary: None,
            context_turns: 6,
            turn_tokens: 32,
            facts: 4,
            fact_tokens: 50,
            vocabulary_size: 30_000,
            min_dialogues: 2,
        }
    }
}

impl Settings {
    /// Names the first impossible value, if there is one.
    pub fn validate(&self) -> Result<()> {
        let floors = [
            ("context_turns", self.context_turns, 1),
            ("turn_tokens", self.turn_tokens, 1),
            ("fact_tokens", self.fact_tokens, 1),
            ("vocabulary_size", self.vocabulary_size, WordId::SPECIAL_COUNT + 1),
            ("min_dialogues", self.min_dialogues, 1),
        ];
        match floors.into_iter().find(|(_, value, least)| value < least) {
            Some((name, value, least)) => Err(Error::Setting { name, value, least }),
            None => Ok(()),
        }
    }
}
