//! A file of word vectors in any format, read a row at a time.

mod backlog;
mod layout;
mod text_row;

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

pub(super) use backlog::Backlog;
use layout::Layout;

use crate::{Error, RowProblem, Settings};

const MAX_LINE_BYTES: usize = 1 << 20;
pub(crate) const MAX_ROWS: usize = 1_000_000_000;
/// A file with more broken words than this is in another encoding, and skipping them would hide that.
pub(crate) const MAX_SKIPPED: usize = 10_000;
const BUFFER_BYTES: usize = 1 << 18;

/// What to do with a row whose word is not valid UTF-8, as when word2vec cut a long word short.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BrokenWords {
    /// Stop with an error that names the line.
    #[default]
    Refuse,
    /// Leave out up to 10,000 such rows, and list them in [`FileReport::skipped_lines`].
    Skip,
}

/// What a file of vectors held.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileReport {
    /// All its rows, whether kept or not.
    pub rows: usize,
    /// The lines left out by [`BrokenWords::Skip`], counting from 1. In a binary file the header and
    /// each row count as a line.
    pub skipped_lines: Vec<usize>,
}

/// A cursor over the rows of a file. A row's numbers are parsed only on request.
pub(super) struct VectorFile<'a> {
    path: &'a Path,
    reader: BufReader<Box<dyn Read>>,
    layout: Layout,
    broken_words: BrokenWords,
    dimension: usize,
    promised_rows: Option<usize>,
    /// A file with no header has its first row read early, for the dimension.
    has_row_waiting: bool,
    line: usize,
    /// The current row: its word, then from `numbers_start` its numbers.
    row: Vec<u8>,
    numbers_start: usize,
    word: String,
    report: FileReport,
}

impl<'a> VectorFile<'a> {
    /// Opens a file, with the cursor before its first row.
    pub fn open(path: &'a Path, broken_words: BrokenWords) -> Result<Self, Error> {
        let (layout, contents) = layout::open(path)?;
        let mut file = Self {
            path,
            reader: BufReader::with_capacity(BUFFER_BYTES, contents),
            layout,
            broken_words,
            dimension: 0,
            promised_rows: None,
            has_row_waiting: false,
            line: 0,
            row: Vec::new(),
            numbers_start: 0,
            word: String::new(),
            report: FileReport::default(),
        };
        if !file.read_line()? {
            return Err(Error::Empty { path: path.into() });
        }
        (file.promised_rows, file.dimension) = shape(&file.row).map_err(|problem| file.at_line(problem))?;
        file.has_row_waiting = file.promised_rows.is_none();
        Ok(file)
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Moves to the next row, and gives its word.
    pub fn next_word(&mut self) -> Result<Option<&str>, Error> {
        while let Some(word_end) = self.read_row()? {
            self.report.rows += 1;
            match str::from_utf8(&self.row[..word_end]) {
                Ok(word) => {
                    word.clone_into(&mut self.word);
                    return Ok(Some(&self.word));
                }
                Err(_) => self.skip_broken_word()?,
            }
        }
        match self.promised_rows.filter(|&promised| promised != self.report.rows) {
            Some(promised) => {
                Err(Error::RowCount { path: self.path.into(), promised, found: self.report.rows })
            }
            None => Ok(None),
        }
    }

    /// The word of the current row.
    pub fn word(&self) -> &str {
        &self.word
    }

    /// Parses the numbers of the current row.
    pub fn fill(&self, vector: &mut [f32]) -> Result<(), Error> {
        self.layout.parse(self.numbers(), vector).map_err(|problem| self.at_line(problem))
    }

    pub fn into_report(self) -> FileReport {
        self.report
    }

    fn numbers(&self) -> &[u8] {
        &self.row[self.numbers_start..]
    }

    fn skip_broken_word(&mut self) -> Result<(), Error> {
        if self.broken_words == BrokenWords::Refuse {
            return Err(self.at_line(RowProblem::Encoding));
        }
        if self.report.skipped_lines.len() == MAX_SKIPPED {
            return Err(self.at_line(RowProblem::TooManySkipped));
        }
        self.report.skipped_lines.push(self.line);
        Ok(())
    }

    /// Reads a row, and gives the length of its word.
    fn read_row(&mut self) -> Result<Option<usize>, Error> {
        match self.layout {
            Layout::Text => self.read_text_row(),
            Layout::Binary => self.read_binary_row(),
        }
    }

    fn read_text_row(&mut self) -> Result<Option<usize>, Error> {
        if !std::mem::take(&mut self.has_row_waiting) && !self.read_line()? {
            return Ok(None);
        }
        let word = text_row::word(&self.row, self.dimension).map_err(|problem| self.at_line(problem))?;
        self.numbers_start = word.len();
        Ok(Some(word.len()))
    }

    /// word2vec ends each row with a line feed and gensim does not, so one may come before the word.
    fn read_binary_row(&mut self) -> Result<Option<usize>, Error> {
        self.read_through(b' ')?;
        self.row.drain(..self.row.iter().take_while(|&&byte| byte == b'\n').count());
        if self.row.is_empty() {
            return Ok(None);
        }
        self.numbers_start = self.row.len();
        self.row.resize(self.numbers_start + self.dimension * size_of::<f32>(), 0);
        match self.reader.read_exact(&mut self.row[self.numbers_start..]) {
            Ok(()) => Ok(Some(self.numbers_start - 1)),
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
                Err(self.at_line(RowProblem::CutShort))
            }
            Err(cause) => Err(self.io_error(cause)),
        }
    }

    /// Reads the next line that is not blank, and trims it. False at the end of the file.
    fn read_line(&mut self) -> Result<bool, Error> {
        while self.read_through(b'\n')? > 0 {
            self.row.truncate(self.row.trim_ascii_end().len());
            self.row.drain(..self.row.len() - self.row.trim_ascii_start().len());
            if !self.row.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Starts a row with the bytes up to and including `end`, and gives their number.
    fn read_through(&mut self, end: u8) -> Result<usize, Error> {
        self.line += 1;
        self.row.clear();
        match self.reader.by_ref().take(MAX_LINE_BYTES as u64).read_until(end, &mut self.row) {
            Ok(MAX_LINE_BYTES) => Err(self.at_line(RowProblem::TooLong)),
            outcome => outcome.map_err(|cause| self.io_error(cause)),
        }
    }

    fn at_line(&self, problem: RowProblem) -> Error {
        Error::Row { path: self.path.into(), line: self.line, problem }
    }

    fn io_error(&self, cause: io::Error) -> Error {
        Error::reading(self.path, cause)
    }
}

/// The rows that a file's first line promises, if it is a header, and the dimension.
fn shape(first_line: &[u8]) -> Result<(Option<usize>, usize), RowProblem> {
    if first_line.contains(&b'\r') {
        return Err(RowProblem::LineEnds);
    }
    let header = text_row::header(first_line).map(|(rows, dimension)| (Some(rows), dimension));
    match header.unwrap_or_else(|| (None, text_row::count_numbers(first_line))) {
        (None, 0) => Err(RowProblem::NoNumbers),
        (Some(rows), _) if rows > MAX_ROWS => Err(RowProblem::TooManyRows),
        shape @ (_, 1..=Settings::MAX_DIMENSION) => Ok(shape),
        _ => Err(RowProblem::Dimension),
    }
}
