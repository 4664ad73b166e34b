//! A conversation and the document that it is about.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use crate::text::{is_blank, normalize};

/// A conversation, as it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dialogue {
    /// Its name in the data, if it has one. Nothing depends on it.
    pub id: Option<String>,
    /// What was said, oldest first. Each turn answers the one before.
    pub turns: Vec<String>,
    /// What the speakers know.
    pub facts: Document,
}

impl Dialogue {
    /// A dialogue with no id and no facts.
    pub fn new(turns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { turns: turns.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The same dialogue with these facts, each a sentence or a longer text.
    #[must_use]
    pub fn with_facts(self, passages: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { facts: Document::new(passages), ..self }
    }

    /// A hash of what was said, the same on every machine. The id, the facts, letter case, Unicode form,
    /// white space and the places where turns end make no difference to it.
    pub fn fingerprint(&self) -> u128 {
        let mut text = String::new();
        for turn in &self.turns {
            text.extend(normalize(turn).split_whitespace());
        }
        xxh3_128(text.as_bytes())
    }
}

/// The facts of a dialogue. Clones share one copy of the text.
#[derive(Clone, Debug, Default)]
pub struct Document {
    passages: Arc<[String]>,
    /// Stands in for the text in comparisons, which would otherwise read it once per dialogue.
    fingerprint: u128,
}

impl Document {
    /// A document of these passages, each a sentence or a longer text. Blank ones are left out.
    pub fn new(passages: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let passages: Arc<[String]> =
            passages.into_iter().map(Into::into).filter(|passage| !is_blank(passage)).collect();
        let fingerprint = passages.iter().fold(0, |so_far: u128, passage| {
            xxh3_128([so_far, xxh3_128(passage.as_bytes())].map(u128::to_le_bytes).as_flattened())
        });
        Self { passages, fingerprint }
    }

    /// The passages as they were written.
    pub fn passages(&self) -> &[String] {
        &self.passages
    }

    /// Whether there are no facts.
    pub fn is_empty(&self) -> bool {
        self.passages.is_empty()
    }
}

impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for Document {}

impl Hash for Document {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}
