//! Choosing the sentences of a document that best match a context.

use std::cmp::Reverse;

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
    pub sentences: Vec<Passage>,
    /// Sentences left out for repeating an earlier one, which would only take a second place among the K.
    pub repeats: usize,
    pub unknown: UnknownWords,
    /// The inverted index: every distinct pair of a word and a sentence that holds it, sorted.
    postings: Vec<(WordId, u32)>,
}

impl Facts {
    pub fn new(document: &Document, encoder: &Encoder) -> Self {
        let mut unknown = UnknownWords::starting_at(encoder.vocabulary.len());
        let mut sentences: Vec<_> = sentences(document, encoder.tokenizer())
            .map(|sentence| Passage::new(sentence, encoder, |word| unknown.intern(word)))
            .filter(|sentence| !sentence.0.is_empty())
            .collect();
        let repeats = drop_repeats(&mut sentences);
        let mut postings: Vec<_> = (sentences.iter().zip(0..))
            .flat_map(|(sentence, place)| sentence.0.iter().map(move |token| (token.id, place)))
            .collect();
        postings.sort_unstable();
        postings.dedup();
        Self { sentences, repeats, unknown, postings }
    }

    /// The places of the `count` best sentences, best first. A sentence scores the IDF of each distinct word
    /// that it shares with the context, and ties keep the document's order.
    pub fn select(&self, context: impl Iterator<Item = WordId>, count: usize, idf: &Idf) -> Box<[u32]> {
        if count == 0 || self.sentences.is_empty() {
            return Box::default();
        }
        let mut words: Vec<WordId> = context.collect();
        words.sort_unstable();
        words.dedup();

        let mut ranking: Vec<(Reverse<u64>, u32)> =
            (0..self.sentences.len() as u32).map(|place| (Reverse(0), place)).collect();
        for word in words {
            let holders = self.sentences_with(word);
            if !holders.is_empty() {
                let weight = (idf.of(word) * SCORE_UNITS) as u64;
                holders.iter().for_each(|&(_, place)| ranking[place as usize].0.0 += weight);
            }
        }
        if count < ranking.len() {
            ranking.select_nth_unstable(count);
            ranking.truncate(count);
        }
        ranking.sort_unstable();
        ranking.iter().map(|&(_, place)| place).collect()
    }

    fn sentences_with(&self, word: WordId) -> &[(WordId, u32)] {
        let from_word = &self.postings[self.postings.partition_point(|&(other, _)| other < word)..];
        &from_word[..from_word.iter().take_while(|&&(other, _)| other == word).count()]
    }
}

/// Keeps the first of equal sentences, and gives the number dropped.
fn drop_repeats(sentences: &mut Vec<Passage>) -> usize {
    let mut seen = FxHashSet::default();
    let is_first: Vec<bool> = sentences.iter().map(|sentence| seen.insert(sentence)).collect();
    let mut keep = is_first.iter();
    sentences.retain(|_| keep.next() == Some(&true));
    is_first.len() - sentences.len()
}
