//! Making the examples of some dialogues that have one document.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::example::Layout;
use super::packed::Packed;
use super::passage::{Passage, Spellings, Token, UnknownWords, cut};
use super::{Encoder, Example, ExampleReport, Facts};
use crate::{Dialogue, Document, Settings, WordId};

/// What some examples point into: each of their distinct turns, and only those sentences of their document
/// that were chosen.
pub(super) struct Bundle {
    pub passages: Packed<Token>,
    /// Of the unknown words of `passages`.
    pub spellings: Spellings,
    pub vocabulary_len: usize,
    /// Unknown words have ids below this if the document has them, and otherwise from here on.
    pub first_turn_word: usize,
    pub settings: Settings,
}

/// Which examples a dialogue gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// One for each reply to learn that has a context.
    Learning,
    /// One, for the turn after the last.
    Prompting,
}

pub(super) struct Bundler<'a> {
    encoder: &'a Encoder,
    document: &'a Document,
    facts: &'a Facts,
    passages: Vec<Passage>,
    /// Places among `passages`, by a turn's text and by a sentence's place in the document.
    turns: FxHashMap<&'a str, u32>,
    sentences: FxHashMap<u32, u32>,
    unknown: UnknownWords,
    layouts: Vec<Layout>,
    report: ExampleReport,
}

impl<'a> Bundler<'a> {
    pub fn new(document: &'a Document, facts: &'a Facts, encoder: &'a Encoder) -> Self {
        Self {
            encoder,
            document,
            facts,
            passages: Vec::new(),
            turns: FxHashMap::default(),
            sentences: FxHashMap::default(),
            unknown: UnknownWords::starting_at(facts.first_free_id()),
            layouts: Vec::new(),
            report: ExampleReport::default(),
        }
    }

    /// Adds the examples of the dialogue at `index` whose speaker has this document.
    pub fn add(&mut self, index: usize, dialogue: &'a Dialogue, purpose: Purpose) {
        let mut replies = match purpose {
            Purpose::Learning => dialogue.replies().collect(),
            Purpose::Prompting => vec![dialogue.turns.len()],
        };
        // A dialogue with personas comes to several bundles, and is counted in one.
        let is_counted = dialogue.facts_for(replies.first().copied().unwrap_or(0)) == self.document;
        replies.retain(|&turn| dialogue.facts_for(turn) == self.document);
        if replies.is_empty() && !is_counted {
            return;
        }
        let turns: Vec<u32> = dialogue.turns.iter().map(|turn| self.add_turn(turn)).collect();
        if is_counted {
            self.report.add_dialogue(turns.iter().map(|&turn| &self.passages[turn as usize]), self.encoder);
        }
        let (mut said, mut replies) = (Vec::new(), replies.into_iter().peekable());
        for (turn, reply) in turns.into_iter().map(Some).chain([None]).enumerate() {
            let is_wanted = replies.next_if_eq(&turn).is_some();
            if reply.is_some_and(|reply| self.passages[reply as usize].0.is_empty()) {
                continue;
            }
            if is_wanted && (purpose == Purpose::Prompting || !said.is_empty()) {
                self.add_example((index, turn), &said, reply);
            }
            said.extend(reply);
        }
    }

    pub fn finish(self) -> (Vec<Example>, ExampleReport) {
        let Self { encoder, facts, passages, unknown, layouts, mut report, .. } = self;
        let vocabulary_len = encoder.vocabulary.len();
        let ids = passages.iter().flat_map(|passage| passage.0.iter().map(|token| token.id()));
        let spell = |id: WordId| facts.unknown_word(id).or_else(|| unknown.word(id)).unwrap_or_default();
        let bundle = Arc::new(Bundle {
            spellings: Spellings::new(ids.filter(|id| id.index() >= vocabulary_len), spell),
            passages: Packed::new(passages.iter().map(|passage| &*passage.0)),
            vocabulary_len,
            first_turn_word: facts.first_free_id(),
            settings: encoder.settings.clone(),
        });
        let examples: Vec<_> = layouts.into_iter().map(|layout| Example::new(&bundle, layout)).collect();
        examples.iter().for_each(|example| report.add_example(example, encoder));
        (examples, report)
    }

    fn add_turn(&mut self, text: &'a str) -> u32 {
        *self.turns.entry(text).or_insert_with(|| {
            let unknown_id =
                |word: &str| self.facts.unknown_id(word).unwrap_or_else(|| self.unknown.intern(word));
            push(&mut self.passages, Passage::new(text, self.encoder, unknown_id))
        })
    }

    fn add_sentence(&mut self, place: u32) -> u32 {
        let add = || push(&mut self.passages, self.facts.sentence(place).clone());
        *self.sentences.entry(place).or_insert_with(add)
    }

    /// `said` is the turns before the reply, without the blank ones.
    fn add_example(&mut self, origin: (usize, usize), said: &[u32], reply: Option<u32>) {
        let Encoder { settings, idf, .. } = self.encoder;
        let (older, context) = said.split_at(said.len().saturating_sub(settings.context_turns));
        self.report.cut_contexts += usize::from(!older.is_empty());
        let tokens =
            context.iter().flat_map(|&turn| cut(&self.passages[turn as usize].0, settings.turn_tokens));
        let mut facts = self.facts.select(tokens.map(|token| token.id()), settings.facts, idf);
        facts.iter_mut().for_each(|place| *place = self.add_sentence(*place));
        self.layouts.push(Layout::new(origin, context, &facts, reply));
    }
}

/// Appends `passage`, and gives its place.
fn push(passages: &mut Vec<Passage>, passage: Passage) -> u32 {
    passages.push(passage);
    passages.len() as u32 - 1
}
