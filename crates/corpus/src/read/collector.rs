//! What every format shares: tidying turns, sharing documents, and counting what that changes.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::text::{is_blank, normalize};
use crate::{Dialogue, Document, Error, Result, Split, SplitReport};

/// What reading found, and all that it merged, dropped or passed over.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReadReport {
    /// Dialogues in the files, before any was dropped.
    pub dialogues_read: usize,
    /// Turns in the files, before any was dropped or merged.
    pub turns_read: usize,
    /// Turns dropped for being blank.
    pub blank_turns: usize,
    /// Turns joined to the one before, because the same speaker said both.
    pub merged_turns: usize,
    /// Dialogues dropped for having fewer than two turns, and so no reply.
    pub short_dialogues: usize,
    /// Distinct documents of facts.
    pub documents: usize,
    /// Blank lines between records.
    pub blank_lines: usize,
    /// Keys that mean nothing in the format, with how often each was seen. A misspelt `facts` shows here.
    pub ignored_keys: BTreeMap<String, usize>,
    /// Files and folders that were not read, because their names are not the format's.
    pub ignored_files: Vec<String>,
    /// The splits, and the dialogues dropped to keep them apart.
    pub splits: SplitReport,
}

/// A dialogue as its file has it.
#[derive(Default)]
pub(crate) struct Record {
    pub id: Option<String>,
    pub turns: Vec<Turn>,
    pub facts: Document,
    pub ignored_keys: Vec<String>,
}

pub(crate) struct Turn {
    pub speaker: Option<String>,
    pub text: String,
}

impl Record {
    /// Drops blank turns, then joins each speaker's consecutive turns. "Ann" and "ann" are one speaker.
    pub fn into_dialogue(self, report: &mut ReadReport) -> Dialogue {
        report.dialogues_read += 1;
        report.turns_read += self.turns.len();
        for key in self.ignored_keys {
            *report.ignored_keys.entry(key).or_default() += 1;
        }
        let mut turns: Vec<String> = Vec::with_capacity(self.turns.len());
        let mut last_speaker = None;
        for Turn { speaker, text } in self.turns {
            if is_blank(&text) {
                report.blank_turns += 1;
                continue;
            }
            let speaker = speaker.as_deref().map(normalize);
            match turns.last_mut() {
                Some(last) if speaker.is_some() && speaker == last_speaker => {
                    report.merged_turns += 1;
                    last.extend([" ", text.trim()]);
                }
                _ => turns.push(text.trim().to_owned()),
            }
            last_speaker = speaker;
        }
        Dialogue { id: self.id, turns, facts: self.facts }
    }
}

/// Dialogues, each with the split that the data gives it, if any.
type Placed = Vec<(Option<Split>, Dialogue)>;

/// Where a reader puts what it finds.
#[derive(Default)]
pub(crate) struct Collector {
    dialogues: Placed,
    documents: FxHashSet<Document>,
    report: ReadReport,
}

impl Collector {
    pub fn add(&mut self, split: Option<Split>, record: Record) {
        let mut dialogue = record.into_dialogue(&mut self.report);
        if dialogue.turns.len() < 2 {
            self.report.short_dialogues += 1;
            return;
        }
        match self.documents.get(&dialogue.facts) {
            Some(shared) => dialogue.facts = shared.clone(),
            None => _ = self.documents.insert(dialogue.facts.clone()),
        }
        self.dialogues.push((split, dialogue));
    }

    pub fn ignore_blank_line(&mut self) {
        self.report.blank_lines += 1;
    }

    pub fn ignore_file(&mut self, path: &Path) {
        self.report.ignored_files.push(path.display().to_string());
    }

    /// What was read from `path`, or why that is nothing.
    pub fn finish(self, path: &Path) -> Result<(Placed, ReadReport)> {
        let ReadReport { dialogues_read, blank_turns, merged_turns, .. } = self.report;
        let path = path.to_owned();
        if dialogues_read == 0 {
            return Err(Error::Empty { path });
        }
        if self.dialogues.is_empty() {
            return Err(Error::NoReplies { path, dropped: dialogues_read, blank_turns, merged_turns });
        }
        let documents = self.documents.iter().filter(|document| !document.is_empty()).count();
        Ok((self.dialogues, ReadReport { documents, ..self.report }))
    }
}
