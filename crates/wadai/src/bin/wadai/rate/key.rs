//! Whose reply each row of a sheet is.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use wadai::compare::Example;
use wadai::models::Seed;
use xxhash_rust::xxh3::xxh3_64;

use super::in_file;

/// With no vowel or digit, a spreadsheet takes no name for a date or a number.
const LETTERS: &[u8] = b"bcdfghjkmnpqrstvwxz";
const NAME_LENGTH: usize = 6;

/// All that reading a sheet needs, so that it outlasts a change to the comparison.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Key {
    pub criteria: Vec<String>,
    pub systems: Vec<String>,
    /// The sheet's rows, in order.
    pub items: Vec<Item>,
}

/// A reply to one example, and every system that gave it.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Its place in `all-replies.jsonl`, from 0.
    pub example: usize,
    pub dialogue: usize,
    pub reply: String,
    pub systems: Vec<String>,
}

/// A row's id: the name of its key and its number from 1, as in `kqzvmb-017`.
pub struct Id<'a> {
    pub key: &'a str,
    pub number: usize,
}

impl<'a> Id<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (key, number) = text.split_once('-')?;
        let is_name = key.len() == NAME_LENGTH && key.bytes().all(|letter| LETTERS.contains(&letter));
        Some(Self { key, number: number.parse().ok().filter(|_| is_name)? })
    }
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{:03}", self.key, self.number)
    }
}

/// The places of up to `count` examples, shuffled. No dialogue gives a second before each has given one, since
/// a later example's turns show the real reply to an earlier one.
pub fn draw(examples: &[Example], count: usize, seed: Seed) -> Vec<usize> {
    let mut places = Vec::from_iter(0..examples.len());
    places.sort_by_key(|&place| seed.at(place).0);
    let mut drawn = BTreeMap::new();
    let mut round =
        |place: usize| *drawn.entry(examples[place].dialogue).and_modify(|n| *n += 1).or_insert(0);
    let mut rounds = Vec::from_iter(places.into_iter().map(|place| (round(place), place)));
    rounds.sort_by_key(|&(round, place)| (round, seed.at(examples[place].dialogue).at(round).0));
    rounds.into_iter().take(count).map(|(_, place)| place).collect()
}

/// The distinct replies to one example, in an order that owes nothing to their systems.
pub fn items(place: usize, example: &Example, systems: &[String], seed: Seed) -> Vec<Item> {
    let mut replies = BTreeMap::<&str, Vec<String>>::new();
    for (system, reply) in example.replies.iter().filter(|(system, _)| systems.contains(system)) {
        replies.entry(reply.trim()).or_default().push(system.clone());
    }
    let mut replies = Vec::from_iter(replies.into_iter().enumerate());
    replies.sort_by_key(|&(rank, _)| seed.at(place).at(rank).0);
    let item = |(_, (reply, systems)): (_, (&str, _))| Item {
        example: place,
        dialogue: example.dialogue,
        reply: reply.into(),
        systems,
    };
    replies.into_iter().map(item).collect()
}

impl Key {
    pub fn path(folder: &Path, name: &str) -> PathBuf {
        folder.join("rating-keys").join(format!("{name}.json"))
    }

    /// It follows from the contents, so a different sheet has other ids and another file for its key.
    pub fn name(&self) -> Result<String> {
        let hash = Seed(xxh3_64(&serde_json::to_vec(self)?));
        let letter = |place| char::from(LETTERS[(hash.at(place).0 % LETTERS.len() as u64) as usize]);
        Ok((0..NAME_LENGTH).map(letter).collect())
    }

    /// `None` if there is no such file.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        match fs::read(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            bytes => serde_json::from_slice(&bytes.map_err(in_file(path))?).map_err(in_file(path)),
        }
    }

    /// A key that is already there is left as it is.
    pub fn save(&self, path: &Path) -> Result<()> {
        if let Some(saved) = Self::load(path)? {
            ensure!(saved == *self, "{}: another sheet has this key; give another --seed", path.display());
            return Ok(());
        }
        let keys = path.parent().unwrap_or(path);
        fs::create_dir_all(keys).map_err(in_file(keys))?;
        let mut file = NamedTempFile::new_in(keys).map_err(in_file(keys))?;
        file.write_all(&serde_json::to_vec_pretty(self)?).map_err(in_file(path))?;
        file.as_file().sync_all().map_err(in_file(path))?;
        file.persist_noclobber(path).map(drop).map_err(in_file(path))
    }

    /// The systems whose replies in `examples` are no longer those on the sheet.
    pub fn outdated(&self, examples: &[Example]) -> Vec<&str> {
        let has_changed = |system: &&String| {
            self.items.iter().filter(|item| item.systems.contains(system)).any(|item| {
                let now = examples.get(item.example).and_then(|example| example.replies.get(*system));
                now.is_none_or(|reply| reply.trim() != item.reply)
            })
        };
        self.systems.iter().filter(has_changed).map(String::as_str).collect()
    }
}
