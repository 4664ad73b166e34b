//! Choosing the sentences of a document that best match a context.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::passage::{Passage, UnknownWords};
use super::{Encoder, Idf};
use crate::{Document, Tokenizer, WordId};

/// Scores are whole numbers of this fraction of a nat, so that a tie does not hang on the order of a sum.
const SCORE_UNITS: f32 = (1_u64 << 32) as f32;

pub(super) fn sentences<'a>(
    document: &'a Document,
    tokenizer: &'a Tokenizer,
) -> impl Iterator<Item = &'a str> {
    document.passages().iter().flat_map(|passage| tokenizer.sentences(passage))
}

/// A document, analysed once for all the dialogues that share it.
#[derive(Debug)]
pub(super) struct Facts {
    /// Its own sentences. Those of the background take the places after them.
    pub sentences: Vec<Passage>,
    background: Option<Arc<Facts>>,
    /// Sentences left out for repeating an earlier one, which would only take a second place among the K.
    pub repeats: usize,
    unknown: UnknownWords,
    /// The inverted index: every distinct pair of a word and a sentence that holds it, sorted.
    postings: Vec<(WordId, u32)>,
}

impl Facts {
    pub fn new(document: &Document, background: Option<&Arc<Self>>, encoder: &Encoder) -> Self {
        let first_id = background.map_or(encoder.vocabulary.len(), |facts| facts.first_free_id());
        let mut unknown = UnknownWords::starting_at(first_id);
        let mut unknown_id = |word: &str| {
            background.and_then(|facts| facts.unknown_id(word)).unwrap_or_else(|| unknown.intern(word))
        };
        let mut sentences: Vec<_> = sentences(document, encoder.tokenizer())
            .map(|sentence| Passage::new(sentence, encoder, &mut unknown_id))
            .filter(|sentence| !sentence.0.is_empty())
            .collect();
        let repeats = drop_repeats(&mut sentences, background.map(Arc::as_ref));
        let mut postings: Vec<_> = (sentences.iter().zip(0..))
            .flat_map(|(sentence, place)| sentence.0.iter().map(move |token| (token.id, place)))
            .collect();
        postings.sort_unstable();
        postings.dedup();
        Self { sentences, background: background.cloned(), repeats, unknown, postings }
    }

    pub fn sentence(&self, place: u32) -> &Passage {
        match (&self.background, place.checked_sub(self.sentences.len() as u32)) {
            (Some(background), Some(place)) => background.sentence(place),
            _ => &self.sentences[place as usize],
        }
    }

    pub fn first_free_id(&self) -> usize {
        self.unknown.end()
    }

    pub fn unknown_id(&self, word: &str) -> Option<WordId> {
        self.layers().find_map(|facts| facts.unknown.id(word))
    }

    pub fn unknown_word(&self, id: WordId) -> Option<&str> {
        self.layers().find_map(|facts| facts.unknown.word(id))
    }

    /// The places of the `count` best sentences, best first. A sentence scores the IDF of each distinct word
    /// that it shares with the context, and ties keep the document's order.
    pub fn select(&self, context: impl Iterator<Item = WordId>, count: usize, idf: &Idf) -> Box<[u32]> {
        let total: usize = self.layers().map(|facts| facts.sentences.len()).sum();
        if count == 0 || total == 0 {
            return Box::default();
        }
        let mut words: Vec<WordId> = context.collect();
        words.sort_unstable();
        words.dedup();

        let mut ranking: Vec<(Reverse<u64>, u32)> =
            (0..total as u32).map(|place| (Reverse(0), place)).collect();
        let mut first = 0;
        for facts in self.layers() {
            for &word in &words {
                let holders = facts.sentences_with(word);
                if !holders.is_empty() {
                    let weight = (idf.of(word) * SCORE_UNITS) as u64;
                    holders.iter().for_each(|&(_, place)| ranking[first + place as usize].0.0 += weight);
                }
            }
            first += facts.sentences.len();
        }
        if count < ranking.len() {
            ranking.select_nth_unstable(count);
            ranking.truncate(count);
        }
        ranking.sort_unstable();
        ranking.iter().map(|&(_, place)| place).collect()
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.background.as_deref())
    }

    /// Looks only at the sentences that have its rarest word.
    fn holds(&self, sentence: &Passage) -> bool {
        let holders = sentence.0.iter().map(|token| self.sentences_with(token.id));
        let candidates = holders.min_by_key(|holders| holders.len()).unwrap_or_default();
        candidates.iter().any(|&(_, place)| self.sentence(place) == sentence)
    }

    fn sentences_with(&self, word: WordId) -> &[(WordId, u32)] {
        let from_word = &self.postings[self.postings.partition_point(|&(other, _)| other < word)..];
        &from_word[..from_word.partition_point(|&(other, _)| other == word)]
    }
}

/// Keeps the first of equal sentences, unless the background has it, and gives the number dropped.
fn drop_repeats(sentences: &mut Vec<Passage>, background: Option<&Facts>) -> usize {
    let mut seen = FxHashSet::default();
    let is_first: Vec<bool> = sentences
        .iter()
        .map(|sentence| seen.insert(sentence) && !background.is_some_and(|facts| facts.holds(sentence)))
        .collect();
    let mut keep = is_first.iter();
    sentences.retain(|_| keep.next() == Some(&true));
    is_first.len() - sentences.len()
}
