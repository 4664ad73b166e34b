//! What can go wrong.

use std::io;
use std::path::{Path, PathBuf};

use crate::Settings;
use crate::vectors::{MAX_ROWS, MAX_SKIPPED};

/// Why word vectors could not be made or searched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("the setting `{name}` is {value}, but must be {expected}")]
    Setting {
        /// The field of [`Settings`].
        name: &'static str,
        /// What it was.
        value: String,
        /// What it may be.
        expected: String,
    },
    /// Texts give no vocabulary.
    #[error(transparent)]
    Text(#[from] wadai_corpus::Error),
    /// The corpus has more tokens than can be indexed.
    #[error("word vectors are computed from at most {} tokens: use a sample of the corpus", u32::MAX)]
    CorpusTooLarge,
    /// A matrix is too narrow or too wide.
    #[error("the vectors have dimension {0}, but it must be from 1 to {max}", max = Settings::MAX_DIMENSION)]
    Dimension(usize),
    /// Vectors were made for another vocabulary than the one given with them.
    #[error("the vectors have {rows} rows, but the vocabulary has {ids} ids")]
    OtherVocabulary {
        /// The vectors' rows.
        rows: usize,
        /// The vocabulary's ids, special tokens included.
        ids: usize,
    },
    /// A row of a matrix holds NaN or an infinity.
    #[error("the vector of word {0} is not finite")]
    NotFinite(usize),
    /// A vector file could not be read.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A gzipped vector file ends early.
    #[error("{}: the compressed file is cut short", path.display())]
    CutShort {
        /// The file.
        path: PathBuf,
    },
    /// A path that has to be read twice is a folder or a pipe.
    #[error("{}: expected a file of word vectors, not a folder or a pipe", path.display())]
    NotAFile {
        /// The path.
        path: PathBuf,
    },
    /// A file is a model or an archive, not a list of vectors.
    #[error("{}: the file is {advice}", path.display())]
    OtherFormat {
        /// The file.
        path: PathBuf,
        /// What it is, and how to get vectors from it.
        advice: &'static str,
    },
    /// A vector file is empty or blank.
    #[error("{}: the file is empty", path.display())]
    Empty {
        /// The file.
        path: PathBuf,
    },
    /// A line of a vector file is malformed.
    #[error("{}:{line}: {problem}", path.display())]
    Row {
        /// The file.
        path: PathBuf,
        /// The line, counting from 1. In a binary file the header and each row count as a line.
        line: usize,
        /// What is wrong with it.
        problem: RowProblem,
    },
    /// A vector file does not hold as many rows as its header says.
    #[error("{}: the header promises {promised} rows, but the file has {found}", path.display())]
    RowCount {
        /// The file.
        path: PathBuf,
        /// The header's count.
        promised: usize,
        /// The rows after the header.
        found: usize,
    },
    /// A vector file has a vector for no word of the vocabulary.
    #[error("{}: none of its {rows} rows gives a vector to a word of the vocabulary", path.display())]
    NoSharedWord {
        /// The file.
        path: PathBuf,
        /// How many rows it has.
        rows: usize,
    },
    /// A vector file has no vector for the word asked about.
    #[error("{}: there is no vector for `{word}`", path.display())]
    WordAbsent {
        /// The file.
        path: PathBuf,
        /// The word.
        word: String,
    },
}

impl Error {
    pub(crate) fn reading(path: &Path, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutShort { path: path.into() },
            _ => Self::Io { path: path.into(), cause },
        }
    }
}

/// What is wrong with a line of a vector file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RowProblem {
    /// The word is not UTF-8.
    #[error("the word is not valid UTF-8")]
    Encoding,
    /// There are too many words that are not UTF-8 to go on skipping them.
    #[error("over {MAX_SKIPPED} words are not valid UTF-8: convert the file to UTF-8")]
    TooManySkipped,
    /// A binary file ends inside a row.
    #[error("the file ends inside this row of binary vectors: it is cut short, or its header is wrong")]
    CutShort,
    /// The header's count of rows is absurd.
    #[error("the header promises over {MAX_ROWS} rows, which is more than can be read")]
    TooManyRows,
    /// The line is far longer than any row of vectors.
    #[error("the line is over a megabyte long, so this is not a file of word vectors")]
    TooLong,
    /// The first line is really several.
    #[error("lines end in a lone carriage return: save the file with LF or CRLF line ends")]
    LineEnds,
    /// The first row does not end in numbers.
    #[error("expected a word and then numbers such as -0.25, separated by spaces")]
    NoNumbers,
    /// The header or the first row gives a dimension out of range.
    #[error("the dimension must be from 1 to {max}", max = Settings::MAX_DIMENSION)]
    Dimension,
    /// The row is longer or shorter than the header or the first row.
    #[error("expected {expected} numbers after the word, as the file began, but found {found}")]
    Length {
        /// The file's dimension.
        expected: usize,
        /// This row's.
        found: usize,
    },
    /// A value is not a finite number.
    #[error("`{0}` is not a finite number")]
    Number(String),
}

/// Why bytes could not be read as stored word vectors or neighbours.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the table of {contents} {problem}")]
pub struct TableError {
    /// What the bytes should have held: `word vectors` or `neighbours`.
    pub contents: &'static str,
    /// What is wrong with them.
    pub problem: TableProblem,
}

/// What is wrong with the bytes of a stored table.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TableProblem {
    /// They are not a whole safetensors file, or the tensor is missing.
    #[error("is damaged: {0}")]
    Safetensors(String),
    /// They are a safetensors file of something else.
    #[error("is not in this file, which holds something else")]
    OtherContents,
    /// They are in another version of the format.
    #[error("has format version {found}, but this program reads version {supported}")]
    Version {
        /// The file's version.
        found: String,
        /// The version that can be read.
        supported: &'static str,
    },
    /// Their tensor does not describe such a table.
    #[error("is damaged: {0}")]
    Damaged(String),
}
