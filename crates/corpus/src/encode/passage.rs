//! A turn or a sentence as ids, stored once for all the examples that use it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Encoder;
use super::packed::Packed;
use crate::WordId;

/// A word in a passage, and in the lowest bit whether it is a content word. One outside the vocabulary has an
/// id past its end, from an [`UnknownWords`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Token(u32);

impl Token {
    pub fn new(id: WordId, is_content: bool) -> Self {
        Self(id.0 << 1 | u32::from(is_content))
    }

    pub fn id(self) -> WordId {
        WordId(self.0 >> 1)
    }

    pub fn is_content(self) -> bool {
        self.0 & 1 == 1
    }
}

/// An uncut turn or sentence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Passage(pub Arc<[Token]>);

impl Passage {
    pub fn new(text: &str, encoder: &Encoder, mut unknown_id: impl FnMut(&str) -> WordId) -> Self {
        encoder.tokenizer().with_tagged_words(text, |words, flags| {
            let token = |(word, is_content): (&&str, bool)| {
                Token::new(encoder.vocabulary.id(word).unwrap_or_else(|| unknown_id(word)), is_content)
            };
            Self(words.iter().zip(flags).map(token).collect())
        })
    }
}

/// The first `limit` tokens at most.
pub(super) fn cut(tokens: &[Token], limit: usize) -> &[Token] {
    &tokens[..limit.min(tokens.len())]
}

/// Ids for the words that the vocabulary lacks. A document's follow the vocabulary's, and its dialogues'
/// follow the document's, so within one bundle equal ids mean equal words.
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

/// How some unknown words are spelt, in a fraction of the memory of an [`UnknownWords`].
pub(super) struct Spellings {
    /// Ascending.
    ids: Box<[WordId]>,
    words: Packed<u8>,
}

impl Spellings {
    pub fn new<'a>(ids: impl Iterator<Item = WordId>, spell: impl Fn(WordId) -> &'a str) -> Self {
        let mut ids: Vec<_> = ids.collect();
        ids.sort_unstable();
        ids.dedup();
        Self { ids: ids.as_slice().into(), words: Packed::new(ids.iter().map(|&id| spell(id).as_bytes())) }
    }

    pub fn word(&self, id: WordId) -> Option<&str> {
        str::from_utf8(&self.words[self.ids.binary_search(&id).ok()?]).ok()
    }
}
