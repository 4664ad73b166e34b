//! Text to words and back. All that depends on the language is behind [`Tokenizer`].

mod english;
mod error;
mod japanese;
mod language;
mod normalize;
mod spaced;

use std::sync::Arc;
use std::{fmt, io};

pub use error::TokenizerError;
use japanese::Dictionary;
pub use language::Language;
pub(crate) use normalize::{is_blank, normalize};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Dialogue, Result, Settings};

/// The rules of one language: its words, its sentences and its content words.
///
/// It is cheap to clone, can be shared between threads, and displays as a short description.
///
/// ```
/// use wadai_corpus::Tokenizer;
///
/// let english = Tokenizer::english();
/// let words = english.tokenize("I don’t like Nolan's films!");
/// assert_eq!(words, ["i", "don't", "like", "nolan", "'s", "films", "!"]);
/// assert_eq!(english.content_words(&words), [false, false, true, true, false, true, false]);
/// assert_eq!(english.detokenize(&words), "i don't like nolan's films!");
///
/// let japanese = Tokenizer::japanese();
/// let words = japanese.tokenize("映画を見ました！");
/// assert_eq!(words, ["映画", "を", "見", "まし", "た", "!"]);
/// assert_eq!(japanese.content_words(&words), [true, false, true, false, false, false]);
/// assert_eq!(japanese.detokenize(&words), "映画を見ました！");
/// ```
#[derive(Clone)]
pub struct Tokenizer {
    rules: Rules,
    tokenized: bool,
}

#[derive(Clone)]
enum Rules {
    English,
    Japanese(Option<Arc<Dictionary>>),
}

impl Tokenizer {
    /// English, by rule and word list.
    pub fn english() -> Self {
        Self { rules: Rules::English, tokenized: false }
    }

    /// Japanese, by rule and word list.
    pub fn japanese() -> Self {
        Self { rules: Rules::Japanese(None), tokenized: false }
    }

    /// The tokenizer that `settings` ask for, with [`Language::Auto`] decided by the turns of `train`.
    ///
    /// Fails if the dictionary cannot be compiled, or is given for English.
    pub fn new(train: &[Dialogue], settings: &Settings) -> Result<Self> {
        let rules = match (settings.language.resolve(train), &settings.dictionary) {
            (Language::Japanese, Some(folder)) => Rules::Japanese(Some(Dictionary::compile(folder)?.into())),
            (Language::Japanese, None) => Rules::Japanese(None),
            (_, Some(_)) => return Err(TokenizerError::EnglishDictionary.into()),
            (_, None) => Rules::English,
        };
        Ok(Self { rules, tokenized: settings.tokenized })
    }

    /// English or Japanese, never [`Language::Auto`].
    pub fn language(&self) -> Language {
        match self.rules {
            Rules::English => Language::English,
            Rules::Japanese(_) => Language::Japanese,
        }
    }

    /// The words and punctuation of `text`, in NFKC and lower case. None is empty or holds white space.
    pub fn tokenize(&self, text: &str) -> Vec<String> {
        self.with_words(text, |words| words.iter().map(|&word| word.to_owned()).collect())
    }

    /// Joins words into text, spaced as a person would write it, or all spaced if the input is tokenised.
    pub fn detokenize(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let words: Vec<_> = words.into_iter().collect();
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        match self.rules {
            _ if self.tokenized => words.join(" "),
            Rules::English => english::join(&words),
            Rules::Japanese(_) => japanese::join(&words),
        }
    }

    /// The sentences of `text`, as they were written.
    pub fn sentences<'a>(&self, text: &'a str) -> Vec<&'a str> {
        match self.rules {
            Rules::English => english::sentences(text),
            Rules::Japanese(_) => japanese::sentences(text),
        }
    }

    /// For each word of a tokenised text, whether it is a noun, a name, an adjective or a main verb there.
    pub fn content_words(&self, words: &[impl AsRef<str>]) -> Vec<bool> {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        match self.rules {
            Rules::English => english::content_words(&words),
            Rules::Japanese(_) => japanese::content_words(&words, self.dictionary()),
        }
    }

    /// Each word of `text`, and whether it is a content word, as an [`Encoder`](crate::Encoder) sees them.
    pub fn tag(&self, text: &str) -> Vec<(String, bool)> {
        self.with_tagged_words(text, |words, flags| {
            words.iter().map(|&word| word.to_owned()).zip(flags).collect()
        })
    }

    /// Lends the words of `text` to `use_words`, which saves allocating each one.
    pub(crate) fn with_words<T>(&self, text: &str, use_words: impl FnOnce(&[&str]) -> T) -> T {
        match self.rules {
            _ if self.tokenized => use_words(&spaced::words(&spaced::normalize_words(text))),
            Rules::English => use_words(&english::words(&normalize(text))),
            Rules::Japanese(_) => use_words(&japanese::words(&normalize(text), self.dictionary()).0),
        }
    }

    /// The same with the content words, which in Japanese are found by the analysis that finds the words.
    pub(crate) fn with_tagged_words<T>(
        &self,
        text: &str,
        use_words: impl FnOnce(&[&str], Vec<bool>) -> T,
    ) -> T {
        if self.tokenized || self.language() == Language::English {
            return self.with_words(text, |words| use_words(words, self.content_words(words)));
        }
        let text = normalize(text);
        let (words, flags) = japanese::words(&text, self.dictionary());
        use_words(&words, flags)
    }

    pub(crate) fn dictionary_bytes(&self) -> Option<Vec<u8>> {
        self.dictionary().map(Dictionary::to_bytes)
    }

    fn dictionary(&self) -> Option<&Dictionary> {
        match &self.rules {
            Rules::English => None,
            Rules::Japanese(dictionary) => dictionary.as_deref(),
        }
    }

    fn stored(&self) -> StoredTokenizer {
        let dictionary = self.dictionary().map(checksum);
        StoredTokenizer { language: self.language(), tokenized: self.tokenized, dictionary }
    }
}

impl fmt::Display for Tokenizer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules = match self.rules {
            Rules::English => "English, by rule",
            Rules::Japanese(None) => "Japanese, by rule (no dictionary)",
            Rules::Japanese(Some(_)) => "Japanese, with a MeCab dictionary",
        };
        write!(formatter, "{rules}{}", if self.tokenized { ", already tokenised" } else { "" })
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stored().fmt(formatter)
    }
}

impl PartialEq for Tokenizer {
    fn eq(&self, other: &Self) -> bool {
        self.stored() == other.stored()
    }
}

impl Serialize for Tokenizer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored().serialize(serializer)
    }
}

/// A tokenizer as a file has it. The dictionary is stored apart, and named here by its checksum.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredTokenizer {
    language: Language,
    tokenized: bool,
    // With this, a missing key is an error and not `None`.
    #[serde(deserialize_with = "Option::deserialize")]
    dictionary: Option<String>,
}

impl StoredTokenizer {
    pub fn restore(
        self,
        dictionary_bytes: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> Result<Tokenizer, TokenizerError> {
        let rules = match (self.language, self.dictionary) {
            (Language::Japanese, Some(expected)) => {
                let bytes = dictionary_bytes().map_err(TokenizerError::MissingDictionary)?;
                let dictionary = Dictionary::from_bytes(&bytes)?;
                if checksum(&dictionary) != expected {
                    return Err(TokenizerError::OtherDictionary);
                }
                Rules::Japanese(Some(dictionary.into()))
            }
            (Language::Japanese, None) => Rules::Japanese(None),
            (_, Some(_)) => return Err(TokenizerError::EnglishDictionary),
            (_, None) => Rules::English,
        };
        Ok(Tokenizer { rules, tokenized: self.tokenized })
    }
}

/// As text, since not every reader of JSON keeps 64 bits of a number.
fn checksum(dictionary: &Dictionary) -> String {
    format!("{:016x}", dictionary.checksum())
}
