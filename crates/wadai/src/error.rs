//! What can go wrong between a corpus and a reply.

use std::path::{Path, PathBuf};

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a run could not be trained, stored or used. Each message is complete, cause included.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or does not hold what it should.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        cause: String,
    },
    /// A name on the [hub](crate::hub) could not be fetched.
    #[error("{name}: {problem}")]
    Hub {
        /// The name, with its `hf:`.
        name: String,
        /// What is wrong.
        problem: crate::hub::Problem,
    },
    /// The folder has no run in it.
    #[error("{}: there is no run here; `wadai train DATA --out RUN` makes one", .0.display())]
    NoRun(PathBuf),
    /// Saving here could replace something, and that was not asked for.
    #[error("{}: this folder is not empty; choose another, or pass --resume to go on with a run in it, or --overwrite to replace it", .0.display())]
    Occupied(PathBuf),
    /// Another process has claimed the folder.
    #[error("{}: another training is writing to this folder", .0.display())]
    Busy(PathBuf),
    /// Resuming would not continue the same run.
    #[error("{}: the run cannot be resumed, because {}", path.display(), changes.join(", and "))]
    Changed {
        /// The run.
        path: PathBuf,
        /// Each setting that differs, or the data.
        changes: Vec<String>,
    },
    /// Training cannot start from this run.
    #[error("{}: training cannot start from this run, because {}", path.display(), conflicts.join(", and "))]
    Unsuited {
        /// The run.
        path: PathBuf,
        /// Each setting that its words or weights rule out.
        conflicts: Vec<String>,
    },
    /// A setting is impossible, or does not apply to the model.
    #[error("{0}")]
    Setting(String),
    /// The corpus has only held-out splits.
    #[error("the data has no training split")]
    NoTrainingSplit,
    /// The reward would be given for nothing.
    #[error(
        "no two words are in {min_count} training pairs, so there is nothing to reward; add dialogues or lower `min_count`"
    )]
    EmptyLexicon {
        /// The setting.
        min_count: u32,
    },
    /// A comparison was asked to stop, and has saved what it had done.
    #[error("stopped and saved; the same command goes on from there")]
    Stopped,
    /// The dialogues to score have no replies.
    #[error("there are no replies to score")]
    NothingToScore,
    /// Reading or encoding dialogues failed.
    #[error(transparent)]
    Corpus(#[from] wadai_corpus::Error),
    /// Making or reading word vectors failed.
    #[error(transparent)]
    Vectors(#[from] wadai_topic_drift::Error),
    /// Building, training or running the model failed.
    #[error(transparent)]
    Model(#[from] wadai_models::Error),
    /// A decoding setting is impossible.
    #[error(transparent)]
    Decoding(#[from] wadai_decode::SettingsError),
    /// Scoring failed.
    #[error(transparent)]
    Metrics(#[from] wadai_metrics::Error),
}

impl Error {
    /// Blames `path` for whatever cause it is given.
    pub(crate) fn file<E: ToString>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
