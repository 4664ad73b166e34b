//! What can go wrong.

use std::path::PathBuf;

use safetensors::SafeTensorError;

use crate::Settings;

/// Why word vectors could not be made.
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
    /// The corpus has more tokens than can be indexed.
    #[error("word vectors are computed from at most {} tokens: use a sample of the corpus", u32::MAX)]
    CorpusTooLarge,
    /// A row of a matrix holds NaN or an infinity.
    #[error("the vector of word {0} is not finite")]
    NotFinite(usize),
    /// A vector file could not be read.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A line of a vector file is malformed.
    #[error("{}:{line}: {problem}", path.display())]
    Row {
        /// The file.
        path: PathBuf,
        /// The line, counting from 1.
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
}

/// What is wrong with a line of a vector file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RowProblem {
    /// The word is not UTF-8.
    #[error("the word is not valid UTF-8")]
    Encoding,
    /// The line is far longer than any row of text vectors.
    #[error("the line is over a megabyte long, so this is not a text file of word vectors")]
    TooLong,
    /// The first line is really several.
    #[error("lines end in a lone carriage return: save the file with LF or CRLF line ends")]
    LineEnds,
    /// The first row does not end in numbers.
    #[error("expected a word and then numbers such as -0.25, separated by spaces")]
    NoNumbers,
    /// The header or the first row gives a dimension out of range.
    #[error("the dimension is {0}, but must be from 1 to {max}", max = Settings::MAX_DIMENSION)]
    Dimension(usize),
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

/// Why bytes could not be read as a table of neighbours.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// They are not a whole safetensors file, or the tensor is missing.
    #[error("the table of neighbours is damaged: {0}")]
    Safetensors(SafeTensorError),
    /// They are a safetensors file of something else.
    #[error("the file is not a table of neighbours")]
    NotATable,
    /// They are in another version of the format.
    #[error("the table of neighbours has format version {found}, but this program reads version {supported}")]
    Version {
        /// The file's version.
        found: String,
        /// The version that can be read.
        supported: &'static str,
    },
    /// Their tensor does not describe a table.
    #[error("the table of neighbours is damaged: {0}")]
    Damaged(&'static str),
}
