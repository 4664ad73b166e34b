//! The words that a model knows, each with its id.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::WordId;

/// How the special tokens print, in the order of their ids.
pub(crate) const SPECIAL_TOKENS: [&str; WordId::SPECIAL_COUNT] =
    ["<pad>", "<unk>", "<sos>", "<eos>", "<sep>"];

/// The special tokens, then words from the most frequent to the least.
///
/// It is saved as the list of its words, without the special tokens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Vocabulary {
    words: Vec<String>,
    ids: FxHashMap<String, WordId>,
}

/// Why a list of words is not a vocabulary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VocabularyError {
    /// A word would have two ids.
    #[error("the vocabulary lists {0:?} twice")]
    Repeated(String),
    /// A word would print as a special token.
    #[error("the vocabulary lists {0:?}, which is the name of a special token")]
    Reserved(String),
}

impl Vocabulary {
    /// Numbers `words` in the order given, after the special tokens.
    pub fn from_words(words: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, VocabularyError> {
        let words: Vec<String> = words.into_iter().map(Into::into).collect();
        let mut ids = FxHashMap::default();
        for (word, id) in words.iter().zip(WordId::SPECIAL_COUNT as u32..) {
            if SPECIAL_TOKENS.contains(&word.as_str()) {
                return Err(VocabularyError::Reserved(word.clone()));
            }
            if ids.insert(word.clone(), WordId(id)).is_some() {
                return Err(VocabularyError::Repeated(word.clone()));
            }
        }
        Ok(Self { words, ids })
    }

    /// The number of ids, special tokens included.
    #[expect(clippy::len_without_is_empty, reason = "the special tokens are always there")]
    pub fn len(&self) -> usize {
        WordId::SPECIAL_COUNT + self.words.len()
    }

    /// The id of a word. No text has the id of a special token, not even `"<unk>"`.
    pub fn id(&self, word: &str) -> Option<WordId> {
        self.ids.get(word).copied()
    }

    /// The word or special token that has this id.
    pub fn word(&self, id: WordId) -> Option<&str> {
        match id.index().checked_sub(WordId::SPECIAL_COUNT) {
            Some(position) => self.words.get(position).map(String::as_str),
            None => Some(SPECIAL_TOKENS[id.index()]),
        }
    }

    /// Every word with its id, in order, without the special tokens.
    pub fn words(&self) -> impl Iterator<Item = (WordId, &str)> {
        (WordId::SPECIAL_COUNT as u32..).map(WordId).zip(self.words.iter().map(String::as_str))
    }
}

impl TryFrom<Vec<String>> for Vocabulary {
    type Error = VocabularyError;

    fn try_from(words: Vec<String>) -> Result<Self, Self::Error> {
        Self::from_words(words)
    }
}

impl From<Vocabulary> for Vec<String> {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.words
    }
}
