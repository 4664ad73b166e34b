//! A table, apart from the form that it is written in.

use unicode_width::UnicodeWidthStr;
use wadai::compare::Verdict;
use wadai::metrics::{Difference, Estimate};

use crate::notes::printable;

/// How many columns of intervals are read with ease where a table cannot scroll.
const NARROW_COLUMNS: usize = 4;

/// Its text is all on one line, and is escaped by the form that writes it.
#[derive(Clone)]
pub struct Table {
    pub title: String,
    pub note: String,
    pub headings: Vec<String>,
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub struct Line {
    /// The first names the line.
    pub cells: Vec<Cell>,
    /// Yardsticks come last, and stand apart.
    pub is_yardstick: bool,
}

#[derive(Clone, Default, PartialEq)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    /// A value, then its interval and p-value if it has them.
    Figures(Vec<String>),
    Verdict(Verdict),
}

/// `text` with spaces for its line breaks, and its other control characters spelt out.
pub fn one_line(text: &str) -> String {
    printable(text.replace(['\n', '\r', '\t', '\u{2028}', '\u{2029}'], " "))
}

impl Cell {
    pub fn text(text: &str) -> Self {
        Self::Text(one_line(text))
    }

    pub fn figure(value: impl ToString) -> Self {
        Self::Figures(vec![value.to_string()])
    }

    pub fn estimate(estimate: Estimate, decimals: usize) -> Self {
        Self::figures(estimate, None, |value| format!("{value:.decimals$}"))
    }

    pub fn difference(Difference { estimate, p }: Difference, decimals: usize) -> Self {
        Self::figures(estimate, p, |value| format!("{value:+.decimals$}"))
    }

    fn figures(Estimate { value, interval }: Estimate, p: Option<f64>, show: impl Fn(f64) -> String) -> Self {
        let interval = interval.map(|[low, high]| format!("[{}, {}]", show(low), show(high)));
        let p = p.map(|p| if p < 0.001 { "p<0.001".into() } else { format!("p={p:.3}") });
        Self::Figures([Some(show(value)), interval, p].into_iter().flatten().collect())
    }

    /// What it says, in pieces that may be stacked.
    pub fn pieces(&self) -> Vec<&str> {
        match self {
            Self::Empty => Vec::new(),
            Self::Text(text) => vec![text],
            Self::Figures(figures) => figures.iter().map(String::as_str).collect(),
            Self::Verdict(Verdict::Held) => vec!["held"],
            Self::Verdict(Verdict::Unsettled) => vec!["unsettled"],
            Self::Verdict(Verdict::Reversed) => vec!["reversed"],
        }
    }

    /// What it says, on one line.
    pub fn inline(&self) -> String {
        self.pieces().join(" ")
    }
}

impl Line {
    pub fn new(name: &str, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self { cells: [Cell::text(name)].into_iter().chain(cells).collect(), is_yardstick: false }
    }
}

impl Table {
    /// Lines and columns that have no value are left out.
    pub fn new<'a>(
        title: &str,
        note: &str,
        headings: impl IntoIterator<Item = &'a str>,
        lines: impl IntoIterator<Item = Line>,
    ) -> Self {
        let has_value = |line: &Line| line.cells[1..].iter().any(|cell| *cell != Cell::Empty);
        let mut lines = Vec::from_iter(lines.into_iter().filter(has_value));
        lines.sort_by_key(|line| line.is_yardstick);
        let headings = headings.into_iter().map(one_line).collect();
        let table = Self { title: one_line(title), note: one_line(note), headings, lines };
        let is_filled = |&column: &usize| table.column(column).any(|cell| *cell != Cell::Empty);
        table.select((0..table.headings.len()).filter(is_filled))
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = &Cell> {
        self.lines.iter().map(move |line| &line.cells[column])
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.column(column).any(|cell| matches!(cell, Cell::Figures(_)))
    }

    /// Whether a column holds sentences, which are better wrapped.
    pub fn is_prose(&self, column: usize) -> bool {
        self.column(column).any(|cell| matches!(cell, Cell::Text(text) if text.width() > 36))
    }

    /// The systems, then the yardsticks.
    pub fn groups(&self) -> impl Iterator<Item = &[Line]> {
        self.lines.chunk_by(|above, below| above.is_yardstick == below.is_yardstick)
    }

    pub fn select(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        let columns = Vec::from_iter(columns);
        let select = |line: &Line| Line {
            cells: columns.iter().map(|&column| line.cells[column].clone()).collect(),
            ..*line
        };
        Self {
            title: self.title.clone(),
            note: self.note.clone(),
            headings: columns.iter().map(|&column| self.headings[column].clone()).collect(),
            lines: self.lines.iter().map(select).collect(),
        }
    }

    /// The values alone.
    pub fn without_intervals(&self) -> Self {
        let mut table = self.clone();
        for cell in table.lines.iter_mut().flat_map(|line| &mut line.cells) {
            if let Cell::Figures(figures) = cell {
                figures.truncate(1);
            }
        }
        table
    }

    /// Itself, or if it has too many intervals for a page, its columns shared evenly among several tables.
    pub fn narrowed(&self) -> Vec<Self> {
        let has_intervals = |&column: &usize| self.column(column).any(|cell| cell.pieces().len() > 1);
        // One column too many is better than a table cut in two.
        if (0..self.headings.len()).filter(has_intervals).count() <= NARROW_COLUMNS + 1 {
            return vec![self.clone()];
        }
        let values = self.headings.len() - 1;
        let parts = values.div_ceil(NARROW_COLUMNS);
        let start = |part: usize| 1 + (part * values).div_ceil(parts);
        let part = |part| {
            let Self { title, note, headings, lines } =
                self.select([0].into_iter().chain(start(part)..start(part + 1)));
            Self::new(&title, &note, headings.iter().map(String::as_str), lines)
        };
        (0..parts).map(part).collect()
    }

    /// The headings and then each line, as `write` gives their cells, padded so that the columns line up.
    pub fn aligned(&self, write: impl Fn(&Cell) -> String) -> Vec<Vec<String>> {
        let headings = self.headings.iter().map(|heading| write(&Cell::Text(heading.clone()))).collect();
        let lines = self.lines.iter().map(|line| line.cells.iter().map(&write).collect());
        let mut grid: Vec<Vec<String>> = [headings].into_iter().chain(lines).collect();
        for column in 0..self.headings.len() {
            let width = grid.iter().map(|cells| cells[column].width()).max().unwrap_or(0);
            let is_numeric = self.is_numeric(column);
            for cell in grid.iter_mut().map(|cells| &mut cells[column]) {
                let padding = " ".repeat(width - cell.width());
                cell.insert_str(if is_numeric { 0 } else { cell.len() }, &padding);
            }
        }
        grid
    }
}
