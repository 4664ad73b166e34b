//! A turn or a sentence as ids, stored once for all the examples that use it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Encoder;
use crate::WordId;

/// A word in a passage. One outside the vocabulary has an id past its end, from an [`UnknownWords`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Token {
    pub id: WordId,
    pub is_content: bool,
}

/// An uncut turn or sentence.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Passage(pub Box<[Token]>);

impl Passage {
    pub fn new(text: &str, encoder: &Encoder, mut unknown_id: impl FnMut(&str) -> WordId) -> Self {
        encoder.tokenizer().with_tagged_words(text, |words, flags| {
            let token = |(word, is_content): (&&str, bool)| Token {
                id: encoder.vocabulary.id(word).unwrap_or_else(|| unknown_id(word)),
                is_content,
            };
            Self(words.iter().zip(flags).map(token).collect())
        })
    }

    /// The first `limit` tokens at most.
    pub fn cut(&self, limit: usize) -> &[Token] {
        &self.0[..limit.min(self.0.len())]
    }

    pub fn exceeds(&self, limit: usize) -> bool {
        self.0.len() > limit
    }
}

/// Ids for the words that the vocabulary lacks. A document's follow the vocabulary's, and a dialogue's
/// follow its document's, so within one dialogue equal ids mean equal words.
#[derive(Debug)]
pub(super) struct UnknownWords {
    first: usize,
    words: Vec<Arc<str>>,
    ids: FxHashMap<Arc<str>, WordId>,
}

impl UnknownWords {
    pub fn starting_at(first: usize) -> Self {
        Self { first, words: Vec::new(), ids: FxHashMap::default() }
    }

    /// The first id that is still free.
    pub fn end(&self) -> usize {
        self.first + self.words.len()
    }

    pub fn id(&self, word: &str) -> Option<WordId> {
        self.ids.get(word).copied()
    }

    pub fn intern(&mut self, word: &str) -> WordId {
        self.id(word).unwrap_or_else(|| {
            let (id, word) = (WordId(self.end() as u32), Arc::from(word));
            self.words.push(Arc::clone(&word));
            self.ids.insert(word, id);
            id
        })
    }

    pub fn word(&self, id: WordId) -> Option<&str> {
        self.words.get(id.index().checked_sub(self.first)?).map(|word| &**word)
    }
}
