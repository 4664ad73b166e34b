//! Dialogue files in, examples of word ids out.
//!
//! 1. [`Corpus::read`] turns a file or folder into [`Dialogue`]s, in splits that share none. It
//!    tells the [`Format`] by itself, and [`ReadOptions`] say what a file cannot.
//! 2. [`Encoder::fit`] learns a [`Vocabulary`] and each word's IDF from the training split.
//! 3. [`Encoder::examples`] makes an [`Example`] of every reply: its context, the facts that best match
//!    that context, and ids for the unknown words that a model may copy.
//!
//! Each step counts what it cut, merged or dropped: see [`ReadReport`], [`VocabularyReport`] and
//! [`ExampleReport`]. [`Table`] lends the reading of CSV, TSV and workbooks to data of other kinds.
//!
//! ```
//! use wadai_corpus::{Dialogue, Encoder, Settings, WordId};
//!
//! let train = [
//!     Dialogue::new(["Who directed it?", "Nolan did."]),
//!     Dialogue::new(["Who directed that?", "Bigelow did."]),
//! ];
//! let encoder = Encoder::fit(&train, &Settings { facts: 1, ..Settings::default() })?;
//! let vocabulary = encoder.vocabulary();
//!
//! let jaws = Dialogue::new(["Who directed Jaws?", "Spielberg did."])
//!     .with_facts(["A shark terrifies a town. Spielberg directed Jaws."]);
//! let (examples, _report) = encoder.examples(&[jaws]);
//! let example = &examples[0];
//! assert_eq!(encoder.decode(&example.facts()[0], example), "spielberg directed jaws.");
//!
//! // "spielberg" is no vocabulary word, but the fact holds it, so the reply can copy it.
//! let reply = example.reply();
//! assert!(reply[0].index() >= vocabulary.len());
//! assert_eq!(example.word(reply[0], vocabulary), Some("spielberg"));
//! assert_eq!(reply.last(), Some(&WordId::EOS));
//! # Ok::<(), wadai_corpus::Error>(())
//! ```

#![forbid(unsafe_code)]

mod corpus;
mod dialogue;
mod document;
mod encode;
mod error;
mod read;
mod settings;
mod split;
mod text;
mod utterance;
mod vocabulary;
mod word_id;

pub use corpus::Corpus;
pub use dialogue::Dialogue;
pub use document::Document;
pub use encode::{Encoder, Example, ExampleReport, VocabularyReport};
pub use error::{Error, Result};
pub use read::{
    Columns, Count, Encoding, Format, MAX_RECORD_BYTES, ReadOptions, ReadReport, Row, Table, read_lines,
    read_prompts,
};
pub use settings::Settings;
pub use split::{Split, SplitBy, SplitMethod, SplitReport};
pub use text::{Language, Tokenizer, TokenizerError};
pub use utterance::Utterance;
pub use vocabulary::{Vocabulary, VocabularyError};
pub use word_id::WordId;
