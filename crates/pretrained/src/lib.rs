//! GPT-2 and the Llama family, behind the searches and constraints of [`wadai_decode`].
//!
//! In go a folder as transformers saves it, and text or a conversation. Out come the continuation or the reply,
//! with the tokens that transformers would choose. It runs on the CPU, and downloads nothing.
//!
//! ```
//! use wadai_decode::{Method, Prompt, Settings};
//! use wadai_pretrained::{LanguageModel, Message};
//!
//! // This model is tiny and random, so it talks nonsense.
//! let model = LanguageModel::load("tests/models/llama")?;
//! let settings = Settings { no_repeat_ngram: Some(2), ..Settings::new(Method::beam(4), 12) };
//! assert!(!model.generate("Once upon a time", &settings)?.is_empty());
//!
//! // Reply to a conversation, with a bonus for a word.
//! let tokenizer = model.tokenizer();
//! let prefix = tokenizer.chat(&[Message::User("What shall we eat?".into())])?;
//! let bonus = tokenizer.word_bonus([("pizza", 30.)])?;
//! let prompt = Prompt { prefix: &prefix, constraints: vec![&bonus], ..Prompt::default() };
//! let replies = model.search(&settings, &[prompt])?;
//! assert!(tokenizer.decode(&replies[0][0].tokens)?.to_lowercase().contains("pizza"));
//! # Ok::<(), wadai_pretrained::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | know which files to fetch | [`files`] |
//! | go from text to text | [`LanguageModel::generate`], [`LanguageModel::reply`] |
//! | search for a batch, with constraints | [`LanguageModel::search`] |
//! | show text as it comes, or cancel | [`LanguageModel::stream`] |
//! | score a continuation | [`LanguageModel::score`] |
//! | draw a reply towards whole words | [`WordBonus`] |
//! | drive the steps yourself | [`Session`], which is a [`wadai_decode::Model`] |

#![forbid(unsafe_code)]

mod bonus;
mod chat;
mod config;
mod error;
pub mod files;
mod layers;
mod load;
mod model;
mod network;
mod rotary;
mod session;
mod tokenizer;
mod weights;

pub use bonus::WordBonus;
pub use chat::Message;
pub use error::{Error, Result};
pub use model::LanguageModel;
pub use session::Session;
pub use tokenizer::Tokenizer;
