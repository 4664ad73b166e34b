//! All the dialogues of a file or folder, in their splits.

use std::path::{Path, PathBuf};

use crate::{Dialogue, Error, ReadReport, Result, Split, read, split};

/// Dialogues of at least two turns, in splits that share none.
#[derive(Clone, Debug)]
pub struct Corpus {
    /// Train, then valid, then test.
    dialogues: Vec<Dialogue>,
    path: PathBuf,
    format: &'static str,
    report: ReadReport,
}

impl Corpus {
    /// Reads a JSON Lines file, a folder of `train`, `valid` and `test` files, or a CMU_DoG folder.
    ///
    /// Data with no dialogue of two turns is an error that says what was dropped.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (format, collected) = read::read(path)?;
        let (dialogues, mut report) = collected.finish(path)?;
        let (dialogues, splits) = split::separate(dialogues);
        if splits.train == 0 && splits.dropped_from_train > 0 {
            return Err(Error::AllHeldOut { path: path.to_owned(), dropped: splits.dropped_from_train });
        }
        report.splits = splits;
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Ok(Self { dialogues, path, format, report })
    }

    /// The dialogues of one split, in the order they were read.
    pub fn split(&self, split: Split) -> &[Dialogue] {
        let (train, held_out) = self.dialogues.split_at(self.report.splits.train);
        let (valid, test) = held_out.split_at(self.report.splits.valid);
        match split {
            Split::Train => train,
            Split::Valid => valid,
            Split::Test => test,
        }
    }

    /// Every dialogue: train, then valid, then test.
    pub fn dialogues(&self) -> &[Dialogue] {
        &self.dialogues
    }

    /// How many replies there are in all: one for every turn but a dialogue's first.
    pub fn pairs(&self) -> usize {
        self.dialogues.iter().map(|dialogue| dialogue.turns.len() - 1).sum()
    }

    /// Where it was read from: an absolute path, unless that was a pipe.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name of the format that was read: `jsonl` or `cmu-dog`.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// What was read, merged and dropped.
    pub fn report(&self) -> &ReadReport {
        &self.report
    }
}
