//! Counting the training words, and choosing the vocabulary from them.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Idf, VocabularyReport, facts};
use crate::{Dialogue, Document, Error, Result, Settings, Tokenizer, Vocabulary, WordId};

#[derive(Default)]
struct Counts {
    occurrences: u64,
    passages: u64,
    dialogues: usize,
    /// Dialogues whose background holds it. They may be among `dialogues` too.
    backgrounds: usize,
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

/// Dialogues that have the same documents.
struct Group<'a> {
    /// Each with whether this is the group that counts its frequencies.
    documents: Vec<(&'a Document, bool)>,
    dialogues: Vec<&'a Dialogue>,
}

/// Groups the distinct dialogues, in order of first use.
fn groups(dialogues: &[Dialogue]) -> Vec<Group<'_>> {
    let fingerprints: Vec<u128> = dialogues.par_iter().map(Dialogue::fingerprint).collect();
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    let (mut seen, mut counted) = (FxHashSet::default(), FxHashSet::default());
    for (dialogue, _) in
        dialogues.iter().zip(fingerprints).filter(|&(_, fingerprint)| seen.insert(fingerprint))
    {
        let documents: Vec<_> = dialogue.documents().filter(|document| !document.is_empty()).collect();
        let place = *places.entry(documents).or_insert_with_key(|documents| {
            let documents = documents.iter().map(|&document| (document, counted.insert(document))).collect();
            groups.push(Group { documents, dialogues: Vec::new() });
            groups.len() - 1
        });
        groups[place].dialogues.push(dialogue);
    }
    groups
}

pub(super) fn count(dialogues: &[Dialogue], tokenizer: &Tokenizer) -> Tally {
    let groups = groups(dialogues);
    // Dialogues with no facts need not be counted together, and may well be the whole corpus.
    let jobs: Vec<_> = groups
        .iter()
        .flat_map(|Group { documents, dialogues }| {
            let size = if documents.is_empty() { 1 } else { dialogues.len() };
            dialogues.chunks(size).map(move |users| (documents, users))
        })
        .collect();
    let mut tally = jobs
        .par_chunks(jobs.len().div_ceil(4 * rayon::current_num_threads()).max(1))
        .map(|jobs| {
            let mut tally = Tally::default();
            jobs.iter().for_each(|(documents, users)| tally.add(documents, users, tokenizer));
            tally
        })
        .reduce_with(Tally::merge)
        .unwrap_or_default();
    let mut backgrounds = FxHashMap::<_, usize>::default();
    for dialogue in groups.iter().flat_map(|group| &group.dialogues) {
        *backgrounds.entry(&dialogue.background).or_default() += 1;
    }
    for (background, users) in backgrounds {
        let mut more = Tally::default();
        more.add(&[(background, true)], &[], tokenizer);
        more.words.values_mut().for_each(|counts| counts.backgrounds = users);
        tally = tally.merge(more);
    }
    tally
}

impl Tally {
    /// Counts some documents and the dialogues that have them.
    fn add(&mut self, documents: &[(&Document, bool)], users: &[&Dialogue], tokenizer: &Tokenizer) {
        self.documents += 1;
        let this_document = self.documents;
        for &(document, is_new) in documents {
            facts::each_sentence(document, tokenizer, |sentence| {
                self.add_passage(sentence, is_new, tokenizer, |counts| {
                    if counts.last_document != this_document {
                        counts.last_document = this_document;
                        counts.dialogues += users.len();
                    }
                });
            });
        }
        for dialogue in users {
            self.dialogues += 1;
            let this_dialogue = self.dialogues;
            for turn in &dialogue.turns {
                self.add_passage(turn, true, tokenizer, |counts| {
                    if counts.last_document != this_document && counts.last_dialogue != this_dialogue {
                        counts.last_dialogue = this_dialogue;
                        counts.dialogues += 1;
                    }
                });
            }
        }
    }

    /// A passage that is not new adds to no frequency.
    fn add_passage(
        &mut self,
        text: &str,
        is_new: bool,
        tokenizer: &Tokenizer,
        count_dialogues: impl Fn(&mut Counts),
    ) {
        tokenizer.with_words(text, |words| {
            self.passages += u64::from(is_new && !words.is_empty());
            for &word in words {
                let counts = match self.words.get_mut(word) {
                    Some(counts) => counts,
                    None => self.words.entry(word.into()).or_default(),
                };
                if is_new {
                    counts.occurrences += 1;
                    counts.passages += u64::from(counts.last_passage != self.passages);
                    counts.last_passage = self.passages;
                }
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
            counts.backgrounds += more.backgrounds;
        }
        self
    }

    /// Keeps the most frequent of the words that enough dialogues hold. Ties go in order of spelling.
    pub fn choose(self, settings: &Settings) -> Result<(Vocabulary, Idf, VocabularyReport)> {
        let (words, min_dialogues) = (self.words.len(), settings.min_dialogues);
        let mut kept: Vec<_> = self
            .words
            .iter()
            .filter(|(_, counts)| counts.dialogues.max(counts.backgrounds) >= min_dialogues)
            .collect();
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
