//! What can go wrong in loading or running a model.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use wadai_decode::{SearchError, SettingsError};

/// This crate's result.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a model could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file that every model needs is not there.
    #[error("{} is missing; a model's folder holds config.json, tokenizer.json and model.safetensors", .0.display())]
    Missing(PathBuf),
    /// A file cannot be read, or does not hold what it should.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The architecture, or one of its options, is not implemented.
    #[error("{what} {} is not supported, only {supported}", found.replace(char::is_control, "?"))]
    Unsupported {
        /// The key in `config.json`.
        what: &'static str,
        /// Its value.
        found: String,
        /// The values that would do.
        supported: &'static str,
    },
    /// A tensor is not the size that `config.json` says.
    #[error("{}: {name} has the shape {found:?}, but config.json calls for {expected:?}", path.display())]
    Shape {
        /// The file of weights.
        path: PathBuf,
        /// The tensor.
        name: String,
        /// Its shape in the file.
        found: Vec<usize>,
        /// The shape it should have.
        expected: Vec<usize>,
    },
    /// A prompt and what may follow it do not fit the model's context.
    #[error("a prompt of {prompt} tokens and {new} more are past the model's limit of {limit}")]
    TooLong {
        /// The prompt's tokens.
        prompt: usize,
        /// The tokens to generate or score.
        new: usize,
        /// The model's context length.
        limit: usize,
    },
    /// A prompt has no token to continue from.
    #[error("a prompt needs at least one token")]
    EmptyPrompt,
    /// A token that the model has no embedding for.
    #[error("token {0} is not in the model's vocabulary")]
    UnknownToken(u32),
    /// A [`Session`](crate::Session) was given rows that do not continue those of its last step.
    #[error("the rows do not continue those of the last step")]
    Rows,
    /// A conversation was given to a model that has no chat template.
    #[error("the model has no chat template, so it takes plain text and not a conversation")]
    NoChatTemplate,
    /// The chat template is faulty, or refused the conversation.
    #[error("the chat template failed: {0}")]
    Template(String),
    /// The tokenizer could not handle a text.
    #[error("the tokenizer failed: {0}")]
    Tokenizer(String),
    /// The search's settings are invalid.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The search met a score that is not finite.
    #[error(transparent)]
    Search(Box<SearchError<Error>>),
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| match cause.kind() {
            io::ErrorKind::NotFound => Self::Missing(path.into()),
            _ => Self::file(path, cause),
        }
    }
}

impl From<SearchError<Self>> for Error {
    fn from(error: SearchError<Self>) -> Self {
        match error {
            SearchError::Model(error) => error,
            SearchError::Settings(error) => error.into(),
            error => Self::Search(Box::new(error)),
        }
    }
}
