//! What a run remembers of its data, so that it is not scored on what it learnt.

use rayon::prelude::*;
use wadai_corpus::{Corpus, Dialogue, Split};

use crate::Run;

/// Empty, in an exported run.
#[derive(Default)]
pub(crate) struct Seen {
    /// Of the training and validation dialogues, with their facts, in order.
    pub checksum: String,
    /// Of each training dialogue, and of each of its replies with the turn before. Ascending.
    pub fingerprints: Vec<u64>,
}

impl Seen {
    pub fn new(corpus: &Corpus) -> Self {
        let dialogues = corpus.split(Split::Train).par_iter();
        let mut fingerprints: Vec<_> =
            dialogues.flat_map_iter(|dialogue| pairs(dialogue).chain([fingerprint(dialogue)])).collect();
        fingerprints.par_sort_unstable();
        fingerprints.dedup();
        Self { checksum: checksum(corpus), fingerprints }
    }

    /// The same, also knowing the dialogues that the weights learnt `before`.
    pub fn and(mut self, before: &Self) -> Self {
        self.fingerprints.extend(&before.fingerprints);
        self.fingerprints.par_sort_unstable();
        self.fingerprints.dedup();
        self
    }
}

impl Run {
    /// Whether `corpus` has the very training and validation splits that this run had, wherever it lies.
    pub fn came_from(&self, corpus: &Corpus) -> bool {
        self.seen.checksum == checksum(corpus)
    }

    /// How `corpus` differs from the data of this run, if it does.
    pub(crate) fn change_in(&self, corpus: &Corpus) -> Option<String> {
        if !self.came_from(corpus) {
            return Some(format!(
                "the dialogues of {} are not those that it was trained on",
                corpus.path().display()
            ));
        }
        let has_other_facts =
            corpus.dialogues().iter().any(|dialogue| dialogue.background != self.background);
        has_other_facts.then(|| "the text of `data.facts` has changed".into())
    }

    /// Whether `dialogue` was in its training split, under any id, or at least half of its replies were, each
    /// after the same turn. An [exported](Self::export) run knows of none.
    pub fn trained_on(&self, dialogue: &Dialogue) -> bool {
        let is_seen = |fingerprint: &u64| self.seen.fingerprints.binary_search(fingerprint).is_ok();
        is_seen(&fingerprint(dialogue))
            || 2 * pairs(dialogue).filter(is_seen).count() >= dialogue.replies().count().max(1)
    }
}

fn checksum(corpus: &Corpus) -> String {
    [Split::Train, Split::Valid].map(|split| format!("{:032x}", corpus.checksum(split))).concat()
}

fn fingerprint(dialogue: &Dialogue) -> u64 {
    dialogue.fingerprint() as u64
}

fn pairs(dialogue: &Dialogue) -> impl Iterator<Item = u64> {
    dialogue.replies().map(|turn| fingerprint(&Dialogue::new(&dialogue.turns[turn - 1..=turn])))
}
