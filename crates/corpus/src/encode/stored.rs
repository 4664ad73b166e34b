//! An encoder to and from its stored form: JSON, and beside it the dictionary if it has one.

use std::io;

use serde::Deserialize;

use super::{Encoder, Idf, Recent, VocabularyReport};
use crate::text::StoredTokenizer;
use crate::{Error, Result, Settings, Vocabulary};

impl Encoder {
    /// The compiled MeCab dictionary that it was fitted with, if any, to be stored beside its JSON.
    pub fn dictionary_bytes(&self) -> Option<Vec<u8>> {
        self.tokenizer.dictionary_bytes()
    }

    /// Restores an encoder. `dictionary` is called only if it was fitted with one, and must give what
    /// [`Encoder::dictionary_bytes`] gave. Plain deserialising refuses such an encoder.
    pub fn from_json(json: &[u8], dictionary: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<Self> {
        let stored: Stored =
            serde_json::from_slice(json).map_err(|cause| Error::StoredEncoder(cause.to_string()))?;
        stored.restore(dictionary)
    }
}

/// An encoder as a file has it, not yet known to be consistent.
#[derive(Deserialize)]
pub(super) struct Stored {
    settings: Settings,
    tokenizer: StoredTokenizer,
    vocabulary: Vocabulary,
    idf: Idf,
    report: VocabularyReport,
}

impl Stored {
    fn restore(self, dictionary: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<Encoder> {
        let Self { settings, tokenizer, vocabulary, idf, report } = self;
        settings.validate()?;
        if !idf.fits(&vocabulary) {
            return Err(Error::StoredEncoder("the IDF counts do not match the vocabulary".to_owned()));
        }
        let tokenizer = tokenizer.restore(dictionary)?;
        Ok(Encoder { settings, tokenizer, vocabulary, idf, report, recent: Recent::default() })
    }
}

impl TryFrom<Stored> for Encoder {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        stored.restore(|| Err(io::Error::other("restore it with Encoder::from_json")))
    }
}
