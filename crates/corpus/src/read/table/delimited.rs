//! CSV and TSV.

use std::path::Path;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::layout::{Layout, usual_width};
use super::{Columns, Row, SAMPLE_ROWS, Walls};
use crate::read::{Collector, MAX_RECORD_BYTES, Probe, Reader, dstc7, files};
use crate::{Encoding, Error, Result, Split};

/// The most columns that a spreadsheet has.
pub(super) const MAX_COLUMNS: usize = 16_384;

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    has_quotes: bool,
}

const fn quoted(separator: u8) -> Dialect {
    Dialect { separator, has_quotes: true }
}

const PLAIN_TABS: Dialect = Dialect { separator: b'\t', has_quotes: false };

pub(in crate::read) struct Delimited {
    extensions: &'static [&'static str],
    /// What such a file may turn out to be, the likeliest first.
    dialects: &'static [Dialect],
}

pub(in crate::read) const CSV: Delimited =
    Delimited { extensions: &["csv"], dialects: &[quoted(b','), quoted(b';'), quoted(b'\t'), quoted(b'|')] };

pub(in crate::read) const TSV: Delimited = Delimited {
    extensions: &["tsv", "tab"],
    dialects: &[PLAIN_TABS, quoted(b'\t'), quoted(b','), quoted(b';'), quoted(b'|')],
};

impl Reader for Delimited {
    /// Spreadsheets save tab-separated text as `.txt`.
    fn recognises(&self, probe: &Probe) -> bool {
        let is_tabbed = || {
            let tabbed = probe.opening().iter().filter(|line| line.trim().contains('\t')).count();
            2 * tabbed > probe.opening().len() && !dstc7::is_facts_file(probe.path)
        };
        probe.is_file_of(self.extensions)
            || !self.dialects[0].has_quotes && probe.is_file_of(&["txt"]) && is_tabbed()
    }

    fn read(&self, path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
        let mut lines = files::lines(path, files::open(path)?, collector.options.encoding);
        let (mut opening, mut bytes) = (Vec::new(), 0);
        while let Some(line) =
            (opening.len() < 4 * SAMPLE_ROWS && bytes < MAX_RECORD_BYTES).then(|| lines.next()).flatten()
        {
            let line = line?;
            bytes += line.1.len();
            opening.push(line);
        }
        let dialect = self.dialect(path, &opening, &collector.options.columns);
        let walls = if dialect.has_quotes { Walls::Quoted } else { Walls::Tabs };
        super::read(
            path,
            rows(path, opening.into_iter().map(Ok).chain(lines), dialect),
            walls,
            split,
            collector,
        )
    }
}

impl Delimited {
    /// All rows, in the first dialect that finds a header. With no such dialect there are none.
    pub(super) fn rows_with(
        &self,
        path: &Path,
        encoding: Option<Encoding>,
        is_header: impl Fn(&Row) -> bool,
    ) -> Result<Vec<Row>> {
        let lines: Vec<_> = files::lines(path, files::open(path)?, encoding).collect::<Result<_>>()?;
        let rows = |dialect| rows(path, lines.iter().cloned().map(Ok), dialect);
        let finds_header =
            |&&dialect: &&Dialect| rows(dialect).map_while(Result::ok).any(|row| is_header(&row));
        self.dialects.iter().find(finds_header).map_or(Ok(Vec::new()), |&dialect| rows(dialect).collect())
    }

    /// The first dialect that finds a header, or else the one that gives the most rows of one width.
    fn dialect(&self, path: &Path, opening: &[(usize, String)], named: &Columns) -> Dialect {
        let merit = |&dialect: &Dialect| {
            let rows = rows(path, opening.iter().cloned().map(Ok), dialect).map_while(Result::ok);
            let rows: Vec<_> = rows.filter(|row| row.width() > 0).take(SAMPLE_ROWS).collect();
            match Layout::from_header(&rows, named) {
                Some(_) => usize::MAX,
                // Text seldom holds a tab, so rows that do need not agree in width.
                None if dialect.separator == b'\t' => rows.iter().filter(|row| row.width() > 1).count(),
                None => usual_width(&rows).1,
            }
        };
        self.dialects.iter().copied().rev().max_by_key(merit).unwrap_or(PLAIN_TABS)
    }
}

/// The rows of `lines`, blank ones included. A bare carriage return ends a line too.
fn rows(
    path: &Path,
    lines: impl Iterator<Item = Result<(usize, String)>>,
    dialect: Dialect,
) -> impl Iterator<Item = Result<Row>> {
    let mut parser = Parser::new(dialect);
    let mut lines = lines.fuse();
    let (mut number, mut line, mut start) = (0, String::new(), 0);
    std::iter::from_fn(move || {
        loop {
            if start >= line.len() {
                (number, line) = match lines.next() {
                    Some(Ok(line)) => line,
                    Some(Err(error)) => return Some(Err(error)),
                    None => return parser.row.take().map(|row| Err(Error::line(path, row.line, UNCLOSED))),
                };
                line.truncate(line.trim_end_matches(['\r', '\n']).len());
                start = 0;
            }
            let piece = line[start..].split('\r').next().unwrap_or_default();
            start += piece.len() + 1;
            if let Some(row) = parser.feed(number, piece).transpose() {
                return Some(row.map_err(|(line, cause)| Error::line(path, line, cause)));
            }
        }
    })
}

const UNCLOSED: &str = "a cell of this row opens with a quote mark that is not closed where the cell ends: put the \
                        whole cell in quotes and double those inside it";

/// Parses a line at a time, which shows what a lenient parser hides: a stray quote mark that swallows rows.
struct Parser {
    reader: csv_core::Reader,
    /// The row that a line break inside quotes has left unfinished.
    row: Option<Row>,
    /// That row as it was written.
    written: String,
    /// Where in `written` the cell being parsed starts.
    cell_start: usize,
    cell: Vec<u8>,
}

impl Parser {
    fn new(Dialect { separator, has_quotes }: Dialect) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).quoting(has_quotes).build();
        Self { reader, row: None, written: String::new(), cell_start: 0, cell: Vec::new() }
    }

    /// Gives the row that `line` ends, if any. An error comes with the line that its row starts on.
    fn feed(&mut self, number: usize, line: &str) -> Result<Option<Row>, (usize, String)> {
        let mut row = match self.row.take() {
            Some(row) => row,
            None if line.trim_start_matches('\u{feff}').is_empty() => {
                return Ok(Some(Row { line: number, cells: Vec::new() }));
            }
            None => {
                self.written.clear();
                self.cell_start = 0;
                Row { line: number, cells: Vec::new() }
            }
        };
        let mut start = self.written.len();
        self.written.extend([line, "\n"]);
        if self.written.len() > MAX_RECORD_BYTES {
            return Err((
                row.line,
                format!("{}: is a quote mark not closed?", files::too_long("row", MAX_RECORD_BYTES)),
            ));
        }
        let mut buffer = [0; 1024];
        while start < self.written.len() {
            let (result, read, wrote) =
                self.reader.read_field(&self.written.as_bytes()[start..], &mut buffer);
            start += read;
            self.cell.extend(&buffer[..wrote]);
            if let ReadFieldResult::Field { record_end } = result {
                row.cells.push(self.take_cell(start).ok_or_else(|| (row.line, UNCLOSED.to_owned()))?);
                if row.cells.len() > MAX_COLUMNS {
                    return Err((
                        row.line,
                        format!("the row has more than the limit of {MAX_COLUMNS} cells"),
                    ));
                }
                if record_end {
                    return Ok(Some(row));
                }
            }
        }
        self.row = Some(row);
        Ok(None)
    }

    /// The cell that ends at `end`, unless it spans lines without having been quoted properly.
    fn take_cell(&mut self, end: usize) -> Option<String> {
        let cell = String::from_utf8_lossy(&self.cell).into_owned();
        self.cell.clear();
        let written = self.written.get(std::mem::replace(&mut self.cell_start, end)..end)?;
        let is_quoted = || written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        (!cell.contains('\n') || is_quoted()).then_some(cell)
    }
}
