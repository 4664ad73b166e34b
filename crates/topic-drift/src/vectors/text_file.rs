//! Reading a text file of vectors, a line at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use wadai_corpus::Vocabulary;

use super::collector::Collector;
use super::{WordVectors, text_row};
use crate::{Error, RowProblem, Settings};

const MAX_LINE_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 1 << 18;

impl WordVectors {
    /// Reads the vocabulary's rows from a text file in GloVe's format: a word and its numbers on each line.
    ///
    /// - A first line of two whole numbers is a header, the rows and the dimension, as word2vec and
    ///   fastText write. Otherwise the first row gives the dimension.
    /// - A word may hold spaces, as `. . .` does, unless what follows the last one is a number.
    /// - Words are matched after lowercasing. An exact match wins, and then the earliest row.
    /// - Every row's length is checked, but only the rows kept have their numbers parsed.
    /// - The file is UTF-8, or UTF-16 with a byte-order mark. A word that is not valid UTF-8 is an error:
    ///   [`read_glove_lossy`](Self::read_glove_lossy) skips it instead.
    ///
    /// A file that shares no word with the vocabulary is an error.
    pub fn read_glove(path: impl AsRef<Path>, vocabulary: &Vocabulary) -> Result<Self, Error> {
        read(path.as_ref(), vocabulary, |_| Err(RowProblem::Encoding))
    }

    /// As [`read_glove`](Self::read_glove), but skips the rows whose word is not valid UTF-8, and returns
    /// their line numbers too.
    pub fn read_glove_lossy(
        path: impl AsRef<Path>,
        vocabulary: &Vocabulary,
    ) -> Result<(Self, Vec<usize>), Error> {
        let mut skipped_lines = Vec::new();
        let vectors = read(path.as_ref(), vocabulary, |line| {
            skipped_lines.push(line);
            Ok(())
        })?;
        Ok((vectors, skipped_lines))
    }
}

fn read(
    path: &Path,
    vocabulary: &Vocabulary,
    mut on_broken_word: impl FnMut(usize) -> Result<(), RowProblem>,
) -> Result<WordVectors, Error> {
    let (mut collector, mut promised_rows, mut rows) = (None, None, 0);
    for_each_line(path, |number, line| {
        let collector = match &mut collector {
            Some(collector) => collector,
            None => {
                let header = text_row::header(line);
                let collector = collector.insert(Collector::new(vocabulary, dimension(line, header)?));
                if let Some((rows, _)) = header {
                    promised_rows = Some(rows);
                    return Ok(());
                }
                collector
            }
        };
        rows += 1;
        let (word, numbers) = text_row::split(line, collector.dimension())?;
        match str::from_utf8(word) {
            Ok(word) => keep_if_wanted(collector, word, numbers),
            Err(_) => on_broken_word(number),
        }
    })?;
    if let Some(promised) = promised_rows.filter(|&promised| promised != rows) {
        return Err(Error::RowCount { path: path.into(), promised, found: rows });
    }
    collector.and_then(Collector::finish).ok_or_else(|| Error::NoSharedWord { path: path.into(), rows })
}

fn dimension(first_line: &[u8], header: Option<(usize, usize)>) -> Result<usize, RowProblem> {
    if first_line.contains(&b'\r') {
        return Err(RowProblem::LineEnds);
    }
    match header.map_or_else(|| text_row::count_numbers(first_line), |(_, dimension)| dimension) {
        0 if header.is_none() => Err(RowProblem::NoNumbers),
        dimension @ 1..=Settings::MAX_DIMENSION => Ok(dimension),
        dimension => Err(RowProblem::Dimension(dimension)),
    }
}

fn keep_if_wanted(collector: &mut Collector, word: &str, numbers: &[u8]) -> Result<(), RowProblem> {
    if let Some(row) = collector.row_for(word) {
        for (target, value) in row.into_iter().zip(text_row::values(numbers)) {
            *target = value?;
        }
    }
    Ok(())
}

/// Visits each line that is not blank, trimmed and with its number, and adds the place to any problem.
fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(usize, &[u8]) -> Result<(), RowProblem>,
) -> Result<(), Error> {
    let io_error = |cause| Error::Io { path: path.into(), cause };
    let file = File::open(path).map_err(io_error)?;
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, decoded);
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        let limited = &mut reader.by_ref().take(MAX_LINE_BYTES as u64);
        let outcome = match limited.read_until(b'\n', &mut line).map_err(io_error)? {
            0 => break,
            MAX_LINE_BYTES => Err(RowProblem::TooLong),
            _ if line.trim_ascii().is_empty() => continue,
            _ => visit(number, line.trim_ascii()),
        };
        outcome.map_err(|problem| Error::Row { path: path.into(), line: number, problem })?;
    }
    Ok(())
}
