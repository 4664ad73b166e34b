//! Choosing the sentences of a document that best match a context.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::index::{Index, Ranking};
use super::passage::{Passage, UnknownWords};
use super::{Encoder, ExampleReport, Idf};
use crate::{Document, Tokenizer, WordId};

/// Scores are whole numbers of this fraction of a nat, so that a tie does not hang on the order of a sum.
const SCORE_UNITS: f32 = (1_u64 << 32) as f32;

pub(super) fn each_sentence(document: &Document, tokenizer: &Tokenizer, visit: impl FnMut(&str)) {
    document.passages().iter().flat_map(|passage| tokenizer.sentences(passage)).for_each(visit);
}

/// A document, analysed once for all the dialogues that share it.
#[derive(Debug)]
pub(super) struct Facts {
    /// Its own sentences. Those of the background take the places after them.
    sentences: Vec<Passage>,
    background: Option<Arc<Facts>>,
    unknown: UnknownWords,
    index: Index,
    /// The counts of its own sentences.
    pub report: ExampleReport,
}

impl Facts {
    pub fn new(document: &Document, background: Option<&Arc<Self>>, encoder: &Encoder) -> Self {
        let first_id = background.map_or(encoder.vocabulary.len(), |facts| facts.first_free_id());
        let mut unknown = UnknownWords::starting_at(first_id);
        let mut unknown_id = |word: &str| {
            background.and_then(|facts| facts.unknown_id(word)).unwrap_or_else(|| unknown.intern(word))
        };
        let mut sentences = Vec::new();
        if encoder.settings.facts > 0 {
            each_sentence(document, encoder.tokenizer(), |sentence| {
                sentences.push(Passage::new(sentence, encoder, &mut unknown_id));
            });
        }
        sentences.retain(|sentence| !sentence.0.is_empty());
        let repeats = drop_repeats(&mut sentences, background.map(Arc::as_ref));
        let report = ExampleReport::of_document(&sentences, repeats, encoder);
        Self { index: Index::new(&sentences), sentences, background: background.cloned(), unknown, report }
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
    pub fn select(&self, context: impl Iterator<Item = WordId>, count: usize, idf: &Idf) -> Vec<u32> {
        let mut ranking = Ranking::new(count);
        if self.layers().any(|facts| !facts.sentences.is_empty()) {
            let mut words: Vec<WordId> = context.collect();
            words.sort_unstable();
            words.dedup();
            let mut first = 0;
            for facts in self.layers() {
                facts.index.rank(&words, |word| (idf.of(word) * SCORE_UNITS) as u64, first, &mut ranking);
                first += facts.sentences.len() as u32;
            }
        }
        ranking.places()
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.background.as_deref())
    }

    /// Looks only at the sentences that have its rarest word.
    fn holds(&self, sentence: &Passage) -> bool {
        let holders = sentence.0.iter().map(|token| self.index.holders(token.id()));
        let candidates = holders.min_by_key(|holders| holders.len()).unwrap_or_default();
        candidates.iter().any(|&place| self.sentence(place) == sentence)
    }
}

/// Keeps the first of equal sentences, unless the background has it, and gives the number dropped. A repeat
/// would only take a second place among the K.
fn drop_repeats(sentences: &mut Vec<Passage>, background: Option<&Facts>) -> usize {
    let (before, mut seen) = (sentences.len(), FxHashSet::default());
    sentences.retain(|sentence| {
        seen.insert(sentence.clone()) && !background.is_some_and(|facts| facts.holds(sentence))
    });
    before - sentences.len()
}
