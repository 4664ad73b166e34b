//! One rater's sheet, as it came back.

use std::collections::HashSet;
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;

use anyhow::Result;
use wadai::corpus::{Encoding, Row, Table};

use super::key::{Id, Key};
use super::{SCALE, heading};

/// What people and data frames write for no rating.
const UNRATED: [&str; 7] = ["", "-", "?", "na", "n/a", "#n/a", "nan"];

/// Each rating that was given, by the places of its item and its criterion in the key.
pub type Scores = BTreeMap<(usize, usize), u8>;

pub struct Filled(Vec<Table>);

impl Filled {
    pub fn open(path: &Path, encoding: Option<Encoding>) -> Result<Self> {
        Ok(Self(Table::read(path, encoding, &[heading::ID, heading::REPLY])?))
    }

    /// The name of the key that most of its ids have, so that a slip in one is blamed on that row.
    pub fn key_name(&self) -> Result<Option<String>> {
        let mut counts = BTreeMap::<String, usize>::new();
        for table in &self.0 {
            let column = table.column(heading::ID)?;
            for cell in table.rows().map(|row| row.folded(column)) {
                if let Some(id) = Id::parse(&cell) {
                    *counts.entry(id.key.into()).or_default() += 1;
                }
            }
        }
        Ok(counts.into_iter().max_by_key(|&(_, count)| count).map(|(name, _)| name))
    }

    pub fn scores(&self, key: &Key, name: &str) -> Result<Scores> {
        let replies = key.items.iter().map(|item| item.reply.as_str()).collect();
        let mut reader = Reader { key, name, replies, given: BTreeMap::new() };
        for table in &self.0 {
            let columns = Columns {
                id: table.column(heading::ID)?,
                reply: table.column(heading::REPLY)?,
                criteria: key.criteria.iter().map(|name| table.column(name)).collect::<Result<_, _>>()?,
            };
            let is_title =
                |row: &Row| table.is_above_header(row) && Id::parse(&row.folded(columns.id)).is_none();
            for row in table.rows().filter(|row| !is_title(row)) {
                reader.add(row, &columns).map_err(|cause| table.error(row, cause))?;
            }
        }
        Ok(reader.given.into_iter().map(|(place, (score, _))| (place, score)).collect())
    }
}

struct Columns {
    id: usize,
    reply: usize,
    criteria: Vec<usize>,
}

struct Reader<'a> {
    key: &'a Key,
    name: &'a str,
    replies: HashSet<&'a str>,
    /// As [`Scores`], each with its line.
    given: BTreeMap<(usize, usize), (u8, usize)>,
}

impl Reader<'_> {
    fn add(&mut self, row: &Row, columns: &Columns) -> Result<(), String> {
        let id = row.cell(columns.id);
        for (criterion, &column) in columns.criteria.iter().enumerate() {
            let (cell, name) = (row.folded(column), &self.key.criteria[criterion]);
            if UNRATED.contains(&cell.as_str()) {
                continue;
            }
            let item = self.item(row, columns)?;
            let score = score(&cell).ok_or_else(|| {
                let (cell, (worst, best)) = (row.cell(column), SCALE.into_inner());
                format!(
                    "{id}: {name} is {cell:?}, but must be a whole number from {worst} to {best}, or blank"
                )
            })?;
            match self.given.entry((item, criterion)) {
                Entry::Vacant(entry) => _ = entry.insert((score, row.line())),
                Entry::Occupied(entry) if entry.get().0 == score => {}
                Entry::Occupied(entry) => {
                    let (first, line) = entry.get();
                    return Err(format!(
                        "{id} is rated twice: {name} is {score} here and {first} on line {line}; a file holds \
                         one rater's ratings"
                    ));
                }
            }
        }
        Ok(())
    }

    /// The place in the key of a row that has a rating.
    fn item(&self, row: &Row, columns: &Columns) -> Result<usize, String> {
        let (id, reply) = (row.folded(columns.id), row.cell(columns.reply));
        if id.is_empty() {
            return Err("this row has a rating but no id".into());
        }
        let number = Id::parse(&id).filter(|id| id.key == self.name).map(|id| id.number);
        let place = number.filter(|number| (1..=self.key.items.len()).contains(number)).ok_or_else(|| {
            let [first, last] = [1, self.key.items.len()].map(|number| Id { key: self.name, number });
            format!(
                "{:?} is not an id of this sheet, whose ids run from {first} to {last}",
                row.cell(columns.id)
            )
        })? - 1;
        // Saving can garble a reply, so only one that is exactly another row's shows a mistake.
        if !reply.is_empty() && reply != self.key.items[place].reply && self.replies.contains(reply) {
            return Err(format!("{id} stands beside another row's reply: were only some columns sorted?"));
        }
        Ok(place)
    }
}

/// Takes `4`, and `4.0` or `4,00` as programs write it.
fn score(cell: &str) -> Option<u8> {
    let number: f64 = cell.replace(',', ".").parse().ok()?;
    SCALE.into_iter().find(|&score| f64::from(score) == number)
}
