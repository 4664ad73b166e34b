//! The files, read and checked against each other.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use rayon::prelude::*;
use wadai::corpus::{Encoding, read_lines};

use super::Score;

pub type Lines = Vec<String>;

/// Each file's lines. Those of a file that was not given are empty.
pub struct Texts {
    /// The hypotheses, and then the systems that they are set against.
    pub systems: Vec<Lines>,
    pub references: Vec<Lines>,
    pub sources: Lines,
    pub train_sources: Lines,
    pub train_replies: Lines,
    /// Each line's dialogue, numbered.
    pub dialogues: Option<Vec<usize>>,
}

impl Texts {
    pub fn read(options: &Score) -> Result<Self> {
        let Score {
            hypotheses, against, references, sources, dialogues, train_replies, train_sources, ..
        } = options;
        let scored =
            [hypotheses].into_iter().chain(against).chain(references).chain(sources).chain(dialogues);
        let training = train_replies.iter().chain(train_sources);
        let piped = scored.clone().chain(training.clone()).filter(|path| is_piped(path)).count();
        ensure!(piped <= 1, "only one file can be standard input, but {piped} are given as -");

        let mut scored = read_aligned(scored.collect(), options.encoding)?.into_iter();
        let mut training = read_aligned(training.collect(), options.encoding)?.into_iter();
        Ok(Self {
            systems: scored.by_ref().take(1 + against.len()).collect(),
            references: scored.by_ref().take(references.len()).collect(),
            sources: sources.as_ref().and_then(|_| scored.next()).unwrap_or_default(),
            dialogues: dialogues
                .as_ref()
                .zip(scored.next())
                .map(|(path, names)| number(path, &names))
                .transpose()?,
            train_replies: training.next().unwrap_or_default(),
            train_sources: training.next().unwrap_or_default(),
        })
    }

    /// All that is text.
    pub fn files(&mut self) -> impl Iterator<Item = &mut Lines> {
        let Self { systems, references, sources, train_sources, train_replies, .. } = self;
        systems.iter_mut().chain(references).chain([sources, train_sources, train_replies])
    }
}

fn is_piped(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call a file.
pub fn name(path: &Path) -> &Path {
    if is_piped(path) { Path::new("standard input") } else { path }
}

fn read(path: &Path, encoding: Option<Encoding>) -> Result<Lines> {
    let lines = match is_piped(path) {
        true => read_lines(name(path), io::stdin(), encoding)?,
        false => read_lines(
            path,
            File::open(path).map_err(|error| anyhow!("{}: {error}", path.display()))?,
            encoding,
        )?,
    };
    ensure!(!lines.is_empty(), "{}: there are no lines", name(path).display());
    Ok(lines)
}

/// Files that must all have as many lines as the first.
fn read_aligned(paths: Vec<&PathBuf>, encoding: Option<Encoding>) -> Result<Vec<Lines>> {
    // Collected twice, so that the first file's error is the one given, whichever thread is quicker.
    let files: Vec<_> = paths.par_iter().map(|path| read(path, encoding)).collect();
    let files: Vec<_> = files.into_iter().collect::<Result<_>>()?;
    let Some(odd) = files.iter().position(|lines| lines.len() != files[0].len()) else { return Ok(files) };
    let describe = |file: usize| {
        let blanks = files[file].iter().filter(|line| line.trim().is_empty()).count();
        let blanks = if blanks == 0 { String::new() } else { format!(" (counting {blanks} blank)") };
        format!("{} has {}{blanks}", name(paths[file]).display(), files[file].len())
    };
    bail!("the line counts differ: {}, but {}", describe(0), describe(odd))
}

fn number<'a>(path: &Path, dialogues: &'a [String]) -> Result<Vec<usize>> {
    let mut numbers = HashMap::new();
    let number = |(line, dialogue): (usize, &'a str)| {
        ensure!(!dialogue.is_empty(), "{}:{line}: the line names no dialogue", name(path).display());
        let unused = numbers.len();
        Ok(*numbers.entry(dialogue).or_insert(unused))
    };
    (1..).zip(dialogues.iter().map(|dialogue| dialogue.trim())).map(number).collect()
}
