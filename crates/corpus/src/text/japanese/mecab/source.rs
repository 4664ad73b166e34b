//! A folder of MeCab source files to a compiled dictionary.

use std::fs;
use std::path::{Path, PathBuf};

use encoding_rs::{EUC_JP, UTF_8};
use rustc_hash::FxHashSet;
use vibrato::SystemDictionaryBuilder;

use super::tag::Row;
use crate::{Error, Result};

/// vibrato's limits on `char.def`, past which it panics.
const MOST_CATEGORIES: usize = 18;
const LONGEST_CATEGORY_LENGTH: u8 = 15;

pub(super) fn compile(folder: &Path) -> Result<vibrato::Dictionary> {
    let mut words = Lexicon::default();
    for path in word_files(folder)? {
        words.read(&path)?;
    }
    if !words.has_common_noun {
        return Err(Error::layout(folder, "no word is a 名詞,一般: the parts of speech must be IPADIC's"));
    }
    let mut unknown = Lexicon::default();
    unknown.read(&folder.join("unk.def"))?;
    let categories = read_categories(&folder.join("char.def"), &unknown)?;
    let matrix = read_text(&folder.join("matrix.def"))?;
    let words = words.finish();
    let [words, matrix, categories, unknown] =
        [&words, &matrix, &categories, &unknown.rows].map(|text| text.as_bytes());
    SystemDictionaryBuilder::from_readers(words, matrix, categories, unknown)
        .map_err(|cause| Error::layout(folder, format!("not a valid MeCab dictionary: {cause}")))
}

/// Sorted, since the order of rows breaks ties between paths.
fn word_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(Error::io(folder))?;
    let paths = entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>();
    let mut paths = paths.map_err(Error::io(folder))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")));
    paths.sort();
    if paths.is_empty() {
        let cause = "no .csv files: a dictionary is a folder of MeCab source files (*.csv, matrix.def, \
                     char.def and unk.def), such as mecab-ipadic's, not a compiled sys.dic";
        return Err(Error::layout(folder, cause));
    }
    Ok(paths)
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::io(path))?;
    let decoded = [UTF_8, EUC_JP].into_iter().map(|encoding| encoding.decode(&bytes)).find(|(.., bad)| !bad);
    match decoded {
        None => Err(Error::layout(path, "the text is neither UTF-8 nor EUC-JP")),
        Some((text, ..)) if text.trim().is_empty() => Err(Error::layout(path, "the file is empty")),
        Some((text, ..)) => Ok(text.replace("\r\n", "\n")),
    }
}

/// Rows as vibrato reads them, with a tag in place of their features.
#[derive(Default)]
struct Lexicon {
    rows: String,
    /// Words and their rows that wait until all the `parts` are known.
    undecided: Vec<(String, String)>,
    parts: FxHashSet<String>,
    has_common_noun: bool,
}

impl Lexicon {
    fn read(&mut self, path: &Path) -> Result<()> {
        let text = read_text(path)?;
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
        let mut record = csv::StringRecord::new();
        while reader.read_record(&mut record).map_err(|cause| Error::layout(path, cause))? {
            if record.iter().any(|field| !field.trim().is_empty()) && self.add(&record).is_none() {
                let line = record.position().map_or(0, |position| position.line() as usize);
                let cause = "expected a word, two context ids, a cost and a part of speech";
                return Err(Error::line(path, line, cause));
            }
        }
        Ok(())
    }

    fn add(&mut self, record: &csv::StringRecord) -> Option<()> {
        let field = |place| record.get(place).filter(|field| !field.is_empty());
        let (left, right): (u16, u16) = (field(1)?.parse().ok()?, field(2)?.parse().ok()?);
        let cost: i16 = field(3)?.parse().ok()?;
        let [kind, detail, lemma] = [5, 6, 10].map(|place| field(place).unwrap_or("*"));
        let row = Row { surface: field(0)?, part_of_speech: [field(4)?, kind, detail], lemma };
        self.has_common_noun |= matches!(row.part_of_speech, ["名詞", "一般", _]);
        if row.is_part() {
            self.parts.insert(row.surface.to_owned());
        }
        let line =
            format!("\"{}\",{left},{right},{cost},{}\n", row.surface.replace('"', "\"\""), row.tag().code());
        if row.may_be_suffixed() {
            self.undecided.push((row.surface.to_owned(), line));
        } else if !row.is_phrase() {
            self.rows.push_str(&line);
        }
        Some(())
    }

    /// All the rows but those of nouns whose stem and suffix have rows of their own.
    fn finish(mut self) -> String {
        for (surface, line) in &self.undecided {
            let (stem, suffix) = surface.split_at(surface.floor_char_boundary(surface.len() - 1));
            if !(self.parts.contains(stem) && self.parts.contains(suffix)) {
                self.rows.push_str(line);
            }
        }
        self.rows
    }

    fn has(&self, surface: &str) -> bool {
        self.rows.contains(&format!("\"{surface}\","))
    }
}

/// Refuses the faults that vibrato would panic on, some of them only once it met the character.
fn read_categories(path: &Path, unknown: &Lexicon) -> Result<String> {
    let text = read_text(path)?;
    let lines = text.lines().zip(1..).map(|(line, number)| {
        (line.split_whitespace().take_while(|field| !field.starts_with('#')).collect::<Vec<_>>(), number)
    });
    let (ranges, definitions): (Vec<_>, Vec<_>) =
        lines.filter(|(fields, _)| !fields.is_empty()).partition(|(fields, _)| fields[0].starts_with("0x"));
    for (place, (fields, line)) in definitions.iter().enumerate() {
        let length = fields.get(3).and_then(|length| length.parse::<u8>().ok());
        let cause = if place >= MOST_CATEGORIES {
            format!("there are more than {MOST_CATEGORIES} categories")
        } else if length.is_none_or(|length| length > LONGEST_CATEGORY_LENGTH) {
            format!("expected a category, two flags and a length of at most {LONGEST_CATEGORY_LENGTH}")
        } else if !unknown.has(fields[0]) {
            format!("unk.def has no row for the category {}", fields[0])
        } else {
            continue;
        };
        return Err(Error::line(path, *line, cause));
    }
    let is_defined = |name: &&str| definitions.iter().any(|(fields, _)| fields[0] == *name);
    match ranges.iter().find(|(fields, _)| fields.len() < 2 || !fields[1..].iter().all(is_defined)) {
        Some((_, line)) => Err(Error::line(path, *line, "expected a range and categories that are defined")),
        None => Ok(text),
    }
}
