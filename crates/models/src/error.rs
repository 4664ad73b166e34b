//! What can go wrong.

use wadai_decode::SearchError;

/// Why a model could not be built, trained or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has an impossible value.
    #[error("`{name}` must be {expected}")]
    Setting {
        /// The setting's field.
        name: &'static str,
        /// The values allowed.
        expected: &'static str,
    },
    /// A tensor is absent, unexpected or of the wrong shape.
    #[error("the weight `{name}` {problem}")]
    Weight {
        /// The tensor's name.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// There is nothing to train on or to score.
    #[error("there are no examples")]
    NoSamples,
    /// A sample to be trained on or scored has no reply, not even the end token.
    #[error("an example has no reply")]
    NoReply,
    /// Training diverged. The weights are those from before the step.
    #[error("the loss or its gradient is not finite at step {step}; try a lower learning rate")]
    NotFinite {
        /// The step, counted from one.
        step: usize,
    },
    /// The leader of a group sent a position that this member cannot take up.
    #[error("rank 0's position in training cannot be read: {0}")]
    Position(#[from] serde_json::Error),
    /// A search failed.
    #[error(transparent)]
    Search(#[from] Box<SearchError<Error>>),
    /// A tensor operation failed.
    #[error(transparent)]
    Tensor(#[from] candle_core::Error),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(holds: bool, name: &'static str, expected: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Setting { name, expected }) }
}
