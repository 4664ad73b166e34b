//! Text to words and back. All that depends on the language is behind [`Tokenizer`].

mod english;
mod normalize;

pub(crate) use normalize::{is_blank, normalize};
use serde::{Deserialize, Serialize};

/// The rules of one language: its words, its sentences and its content words.
///
/// ```
/// use wadai_corpus::Tokenizer;
///
/// let words = Tokenizer::English.tokenize("I don’t like Nolan's films!");
/// assert_eq!(words, ["i", "don't", "like", "nolan", "'s", "films", "!"]);
/// assert_eq!(Tokenizer::English.content_words(&words), [false, false, true, true, false, true, false]);
/// assert_eq!(Tokenizer::English.detokenize(&words), "i don't like nolan's films!");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Tokenizer {
    /// English, by rule and word list.
    #[default]
    English,
}

impl Tokenizer {
    /// The words and punctuation of `text`, in NFKC and lower case. None is empty or holds white space.
    pub fn tokenize(&self, text: &str) -> Vec<String> {
        self.with_words(text, |words| words.iter().map(|&word| word.to_owned()).collect())
    }

    /// Joins words into text, spaced as a person would write it.
    pub fn detokenize(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let words: Vec<_> = words.into_iter().collect();
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        match self {
            Self::English => english::join(&words),
        }
    }

    /// The sentences of `text`, as they were written.
    pub fn sentences<'a>(&self, text: &'a str) -> Vec<&'a str> {
        match self {
            Self::English => english::sentences(text),
        }
    }

    /// For each word of a tokenised text, whether it is a noun, a name, an adjective or a main verb there.
    pub fn content_words(&self, words: &[impl AsRef<str>]) -> Vec<bool> {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        match self {
            Self::English => english::content_words(&words),
        }
    }

    /// Lends the words of `text` to `use_words`, which saves allocating each one.
    pub(crate) fn with_words<T>(&self, text: &str, use_words: impl FnOnce(&[&str]) -> T) -> T {
        let text = normalize(text);
        match self {
            Self::English => use_words(&english::words(&text)),
        }
    }
}
