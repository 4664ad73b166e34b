//! Telling which column of a table holds what.

use rustc_hash::FxHashSet;

use super::columns::{Columns, Field, plain};
use super::{Row, Walls};
use crate::ReadReport;
use crate::text::is_blank;

const PAIRS: &[Field] = &[Field::Utterance, Field::Reply, Field::Facts, Field::Conversation];
const LOG: &[Field] = &[Field::Text, Field::Speaker, Field::Conversation, Field::Facts];

const HINT: &str = "name the columns by header or number, as in `--columns utterance=1,reply=2` or \
                    `--columns conversation=1,speaker=2,text=3`";

#[derive(Default)]
pub(super) struct Layout {
    columns: Vec<(Field, usize)>,
    /// Empty if there is none.
    header: Vec<String>,
    pub title_rows: usize,
    /// How many cells a row may have.
    width: usize,
}

impl Layout {
    /// From a table's first rows that are not blank.
    pub fn find(rows: &[Row], named: &Columns, walls: Walls) -> Result<Self, String> {
        if let Some(layout) = Self::from_header(rows, named) {
            return layout.unambiguous();
        }
        let first = rows
            .iter()
            .find(|row| row.width() > 1)
            .ok_or("a table needs at least two columns, and this has one")?;
        let widest = rows.iter().map(Row::width).max().unwrap_or(0);
        let width = if walls == Walls::Quoted { usual_width(rows).0.max(2) } else { widest.max(3) };
        let columns = if *named != Columns::default() {
            numbered(first, named)?
        } else if first.cells.iter().any(|cell| is_usual_header(cell)) {
            return Err(format!(
                "the header {:?} has neither an utterance and a reply, nor a speaker and a text: {HINT}",
                first.cells
            ));
        } else {
            guess(rows, widest.min(width))?
        };
        Ok(Self { columns, width, ..Self::default() })
    }

    /// Takes the first row that has enough known headers.
    pub fn from_header(rows: &[Row], named: &Columns) -> Option<Self> {
        rows.iter().enumerate().find_map(|(title_rows, row)| {
            let headers: Vec<_> = row.cells.iter().map(|cell| plain(cell)).collect();
            let columns = [PAIRS, LOG].into_iter().find_map(|fields| assign(fields, &headers, named))?;
            // Numbers fit any row, so they do not show that this one is a header.
            let is_header = |&(field, column): &(Field, usize)| {
                named.get(field).and_then(number).is_none()
                    || title_rows == 0 && is_usual_header(row.cell(column))
            };
            let header = row.cells.iter().map(|cell| cell.trim().to_owned()).collect();
            columns.iter().any(is_header).then_some(Self {
                columns,
                header,
                title_rows,
                width: row.cells.len(),
            })
        })
    }

    fn unambiguous(self) -> Result<Self, String> {
        for &(_, column) in &self.columns {
            let name = self.name(column);
            if self.header.iter().filter(|header| plain(header) == plain(&name)).count() > 1 {
                return Err(format!("two columns have the header {name:?}: rename one"));
            }
        }
        Ok(self)
    }

    /// The place of the first row of data among those that the layout was found from.
    pub fn first_row(&self) -> usize {
        self.title_rows + usize::from(!self.header.is_empty())
    }

    /// Files joined end to end repeat their header.
    pub fn is_header(&self, row: &Row) -> bool {
        let repeats =
            |(column, name): (usize, &String)| row.cell(column).trim_start_matches('\u{feff}') == name;
        !self.header.is_empty() && self.header.iter().enumerate().all(repeats)
    }

    pub fn column(&self, field: Field) -> Option<usize> {
        self.columns.iter().find(|(other, _)| *other == field).map(|&(_, column)| column)
    }

    pub fn cell<'a>(&self, row: &'a Row, field: Field) -> &'a str {
        self.column(field).map_or("", |column| row.cell(column))
    }

    /// An id or a speaker, unless it is blank. Data frames write 12 as 12.0.
    pub fn label(&self, row: &Row, field: Field) -> Option<String> {
        let cell = self.cell(row, field);
        let label = cell.strip_suffix(".0").filter(|whole| whole.parse::<u64>().is_ok()).unwrap_or(cell);
        (!is_blank(label)).then(|| label.to_owned())
    }

    /// Counts what was passed over or assumed in finding the layout.
    pub fn report(&self, report: &mut ReadReport) {
        report.title_rows += self.title_rows;
        report.headerless_tables += usize::from(self.header.is_empty());
        let is_log = self.column(Field::Speaker).is_some();
        report.undivided_logs += usize::from(is_log && self.column(Field::Conversation).is_none());
    }

    /// Whether `row` lacks cells, and ends inside quotes or starts inside them.
    fn is_part_of_quoted_cell(&self, row: &Row) -> bool {
        let unpaired = |cell: &&String| cell.matches('"').count() % 2 == 1;
        let is_expected = |field| field != Field::Facts || !self.header.is_empty();
        self.columns.iter().any(|&(field, column)| is_expected(field) && column >= row.cells.len())
            && (row.cells.last().filter(unpaired).is_some_and(|cell| cell.starts_with('"'))
                || row.cells.first().filter(unpaired).is_some_and(|cell| cell.ends_with('"')))
    }

    /// Refuses a row whose cells have shifted, and counts the cells that are not read or may be misread.
    pub fn check(&self, row: &Row, walls: Walls, report: &mut ReadReport) -> Result<(), String> {
        row.check_width(self.width, walls)?;
        if walls == Walls::Tabs && self.is_part_of_quoted_cell(row) {
            return Err(
                "a quoted cell runs over a line break, as spreadsheets save it: pass `--format csv`".into()
            );
        }
        for (column, cell) in row.cells.iter().enumerate() {
            if self.columns.iter().all(|&(_, used)| used != column) && !is_blank(cell) {
                report.ignore_key(&self.name(column));
            } else if walls == Walls::Tabs
                && cell.starts_with('"')
                && cell.ends_with('"')
                && cell.contains("\"\"")
            {
                report.quoted_tsv_cells += 1;
            }
        }
        Ok(())
    }

    /// What the first `width` columns were taken for.
    pub fn describe(&self, width: usize) -> String {
        let columns = self.columns.iter().filter(|&&(_, column)| column < width);
        let columns = columns.map(|&(field, column)| format!("{} = {}", field.name(), self.name(column)));
        columns.collect::<Vec<_>>().join(", ")
    }

    fn name(&self, column: usize) -> String {
        self.header
            .get(column)
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or_else(|| format!("column {}", column + 1))
    }
}

/// Finds `fields` among `headers`, if all that are named are there, and enough to read.
fn assign(fields: &[Field], headers: &[String], named: &Columns) -> Option<Vec<(Field, usize)>> {
    let mut columns = Vec::new();
    for (field, name) in Field::ALL.into_iter().filter_map(|field| Some((field, named.get(field)?))) {
        let column = number(name).or_else(|| headers.iter().position(|header| *header == plain(name)));
        columns.push((field, column.filter(|&column| column < headers.len() && fields.contains(&field))?));
    }
    for &field in fields.iter().filter(|&&field| named.get(field).is_none()) {
        // In a log, a bare `id` can only be the conversation's, unless it numbers the rows: then none has a reply.
        let mut usual =
            field.headers().chain((fields == LOG && field == Field::Conversation).then_some("id"));
        let is_free = |column: &usize| columns.iter().all(|(_, used)| used != column);
        let column = usual.find_map(|name| headers.iter().position(|header| header == name).filter(is_free));
        columns.extend(column.map(|column| (field, column)));
    }
    let has = |field| columns.iter().any(|&(other, _)| other == field);
    let is_enough = has(Field::Utterance) && has(Field::Reply)
        || has(Field::Text) && (has(Field::Speaker) || has(Field::Conversation));
    is_enough.then_some(columns)
}

/// The columns of a table with no header, as the user numbered them.
fn numbered(first: &Row, named: &Columns) -> Result<Vec<(Field, usize)>, String> {
    let no_headers = vec![String::new(); first.cells.len()];
    [PAIRS, LOG].into_iter().find_map(|fields| assign(fields, &no_headers, named)).ok_or_else(|| {
        let names = Field::ALL
            .into_iter()
            .filter_map(|field| Some(format!("{}={}", field.name(), named.get(field)?)));
        format!(
            "`--columns {}` does not give an utterance and a reply, or a speaker and a text, among {:?}",
            names.collect::<Vec<_>>().join(","),
            first.cells
        )
    })
}

/// The columns of a table with no header, if its cells leave no doubt.
fn guess(rows: &[Row], width: usize) -> Result<Vec<(Field, usize)>, String> {
    let mut seen = FxHashSet::default();
    let rows: Vec<_> = rows.iter().filter(|row| row.width() > 1 && seen.insert(&row.cells)).collect();
    let distinct = |column| rows.iter().map(|row| row.cell(column)).collect::<FxHashSet<_>>().len();
    let is_short = |column| {
        rows.iter().all(|row| {
            row.cell(column).chars().count() <= 40
                && !row.cell(column).ends_with(['.', '?', '!', '。', '？', '！'])
        })
    };
    let repeats = |column| is_short(column) && distinct(column) > 1 && 2 * distinct(column) <= rows.len();
    let is_numbers = |column| {
        rows.iter().skip(1).all(|row| !row.cell(column).contains(char::is_alphabetic)) && rows.len() > 1
    };
    let fields: &[Field] = match width {
        3 if repeats(1) && is_short(0) && distinct(0) < rows.len() => {
            &[Field::Conversation, Field::Speaker, Field::Text]
        }
        2 | 3 if !is_numbers(0) && !repeats(0) => &[Field::Utterance, Field::Reply, Field::Facts],
        _ => {
            return Err(format!(
                "there is no known header, and the cells do not show what the columns are: {HINT}"
            ));
        }
    };
    Ok(fields.iter().copied().zip(0..).collect())
}

/// The commonest number of cells among rows that have several, and how many rows have it.
pub(super) fn usual_width(rows: &[Row]) -> (usize, usize) {
    let widths = || rows.iter().map(|row| row.cells.len()).filter(|&width| width > 1);
    let counted = widths().map(|width| (width, widths().filter(|&other| other == width).count()));
    counted.max_by_key(|&(width, rows)| (rows, std::cmp::Reverse(width))).unwrap_or_default()
}

/// One letter is too likely to be data.
fn is_usual_header(cell: &str) -> bool {
    let cell = plain(cell);
    cell.len() > 1 && Field::ALL.into_iter().flat_map(Field::headers).any(|header| header == cell)
}

fn number(name: &str) -> Option<usize> {
    name.trim().parse::<usize>().ok()?.checked_sub(1)
}
