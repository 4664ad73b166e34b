//! Counting the training words, and choosing the vocabulary from them.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Idf, VocabularyReport, distinct_documents, facts};
use crate::{Dialogue, Document, Error, Result, Settings, Tokenizer, Vocabulary, WordId};

#[derive(Default)]
struct Counts {
    occurrences: u64,
    passages: u64,
    dialogues: usize,
    /// Where the word was last counted, so that it counts once in each place with no set to build.
    last_passage: u64,
    last_document: u64,
    last_dialogue: usize,
}

/// The counts of every word. A repeated dialogue and a shared document are each counted once, but a
/// document's words are in every dialogue that has it.
#[derive(Default)]
pub(super) struct Tally {
    words: FxHashMap<Box<str>, Counts>,
    passages: u64,
    documents: u64,
    dialogues: usize,
}

pub(super) fn count(dialogues: &[Dialogue], tokenizer: &Tokenizer) -> Tally {
    let fingerprints: Vec<u128> = dialogues.par_iter().map(Dialogue::fingerprint).collect();
    let mut seen = FxHashSet::default();
    let distinct: Vec<&Dialogue> = (dialogues.iter().zip(fingerprints))
        .filter_map(|(dialogue, fingerprint)| seen.insert((fingerprint, &dialogue.facts)).then_some(dialogue))
        .collect();
    let (documents, document_of) = distinct_documents(distinct.iter().copied());
    let mut groups: Vec<_> = documents.into_iter().map(|document| (document, Vec::new())).collect();
    for (dialogue, document) in distinct.into_iter().zip(document_of) {
        groups[document].1.push(dialogue);
    }
    // Dialogues with no facts need not be counted together, and may well be the whole corpus.
    let jobs: Vec<_> = groups
        .iter()
        .flat_map(|(document, users)| {
            users
                .chunks(if document.is_empty() { 1 } else { users.len() })
                .map(move |users| (*document, users))
        })
        .collect();
    jobs.par_chunks(jobs.len().div_ceil(4 * rayon::current_num_threads()).max(1))
        .map(|jobs| {
            let mut tally = Tally::default();
            jobs.iter().for_each(|(document, users)| tally.add(document, users, tokenizer));
            tally
        })
        .reduce_with(Tally::merge)
        .unwrap_or_default()
}

impl Tally {
    /// Counts a document and all the dialogues that have it.
    fn add(&mut self, document: &Document, users: &[&Dialogue], tokenizer: &Tokenizer) {
        self.documents += 1;
        let this_document = self.documents;
        for sentence in facts::sentences(document, tokenizer) {
            self.add_passage(sentence, tokenizer, |counts| {
                if counts.last_document != this_document {
                    counts.last_document = this_document;
                    counts.dialogues += users.len();
                }
            });
        }
        for dialogue in users {
            self.dialogues += 1;
            let this_dialogue = self.dialogues;
            for turn in &dialogue.turns {
                self.add_passage(turn, tokenizer, |counts| {
                    if counts.last_document != this_document && counts.last_dialogue != this_dialogue {
                        counts.last_dialogue = this_dialogue;
                        counts.dialogues += 1;
                    }
                });
            }
        }
    }

    fn add_passage(&mut self, text: &str, tokenizer: &Tokenizer, count_dialogues: impl Fn(&mut Counts)) {
        tokenizer.with_words(text, |words| {
            self.passages += u64::from(!words.is_empty());
            for &word in words {
                let counts = match self.words.get_mut(word) {
                    Some(counts) => counts,
                    None => self.words.entry(word.into()).or_default(),
                };
                counts.occurrences += 1;
                counts.passages += u64::from(counts.last_passage != self.passages);
                counts.last_passage = self.passages;
                count_dialogues(counts);
            }
        });
    }

    fn merge(mut self, other: Self) -> Self {
        self.passages += other.passages;
        self.dialogues += other.dialogues;
        for (word, more) in other.words {
            let counts = self.words.entry(word).or_default();
            counts.occurrences += more.occurrences;
            counts.passages += more.passages;
            counts.dialogues += more.dialogues;
        }
        self
    }

    /// Keeps the most frequent of the words that enough dialogues hold. Ties go in order of spelling.
    pub fn choose(self, settings: &Settings) -> Result<(Vocabulary, Idf, VocabularyReport)> {
        let (words, min_dialogues) = (self.words.len(), settings.min_dialogues);
        let mut kept: Vec<_> =
            self.words.iter().filter(|(_, counts)| counts.dialogues >= min_dialogues).collect();
        let common = kept.len();
        if common == 0 {
            return Err(Error::EmptyVocabulary { words, dialogues: self.dialogues, min_dialogues });
        }
        kept.sort_unstable_by_key(|&(word, counts)| (Reverse(counts.occurrences), word));
        kept.truncate(settings.vocabulary_size - WordId::SPECIAL_COUNT);

        let vocabulary = Vocabulary::from_words(kept.iter().map(|(word, _)| &***word))?;
        let passages_with = kept.iter().map(|(_, counts)| counts.passages).collect();
        let report = VocabularyReport {
            distinct_words: words,
            rare_words: words - common,
            excess_words: common - kept.len(),
        };
        Ok((vocabulary, Idf { passages: self.passages, passages_with }, report))
    }
}
