//! A conversation and the document that it is about.

use std::iter;

use xxhash_rust::xxh3::xxh3_128;

use crate::text::normalize;
use crate::{Document, Utterance};

/// A conversation, as it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dialogue {
    /// Its name in the data, if it has one. Nothing depends on it.
    pub id: Option<String>,
    /// What was said, oldest first. Each turn answers the one before.
    pub turns: Vec<Utterance>,
    /// What the speakers know.
    pub facts: Document,
    /// Further facts, which every turn has beside its own. However many dialogues have one background, it is
    /// stored and analysed once.
    pub background: Document,
    pub(crate) speakers: Box<[Speaker]>,
    /// One for each turn, or none if the data says nothing of any.
    pub(crate) roles: Box<[Role]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Speaker {
    /// Normalised, so that "Ann" and "ann" are one speaker.
    pub name: String,
    /// What this speaker knows, in place of the dialogue's facts.
    pub persona: Option<Document>,
}

/// A turn's part in its dialogue. There is one for each of millions of turns, so it is packed: the lowest bit
/// says whether it is context only, and the rest count its speaker from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Role(u32);

impl Role {
    /// `speaker` is a place among the dialogue's speakers.
    pub fn new(speaker: Option<u32>, is_context_only: bool) -> Self {
        Self(speaker.map_or(0, |place| place + 1) << 1 | u32::from(is_context_only))
    }

    fn speaker(self) -> Option<u32> {
        (self.0 >> 1).checked_sub(1)
    }

    fn is_context_only(self) -> bool {
        self.0 & 1 == 1
    }
}

impl Dialogue {
    /// A dialogue with no id and no facts.
    pub fn new(turns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { turns: turns.into_iter().map(|turn| turn.as_ref().into()).collect(), ..Self::default() }
    }

    /// The same dialogue with these facts, each a sentence or a longer text.
    #[must_use]
    pub fn with_facts(self, passages: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { facts: Document::new(passages), ..self }
    }

    /// The same dialogue with `document` as its [background](Self::background). The text is not copied.
    #[must_use]
    pub fn with_background(self, document: &Document) -> Self {
        Self { background: document.clone(), ..self }
    }

    /// The turns that are replies to learn: all but the first, unless the format or
    /// [`ReadOptions::reply_as`](crate::ReadOptions::reply_as) makes some of them context only.
    pub fn replies(&self) -> impl Iterator<Item = usize> {
        (1..self.turns.len()).filter(|&turn| !self.roles.get(turn).is_some_and(|role| role.is_context_only()))
    }

    /// Who said a turn, in NFKC and lower case, if the data tells.
    pub fn speaker(&self, turn: usize) -> Option<&str> {
        self.speaker_of(turn).map(|speaker| speaker.name.as_str())
    }

    /// What the speaker of a turn knows, background aside: their persona, or else the dialogue's facts. The
    /// turn after the last is taken to be said by whoever spoke last but one.
    pub fn facts_for(&self, turn: usize) -> &Document {
        let turn = if turn < self.turns.len() { Some(turn) } else { turn.checked_sub(2) };
        turn.and_then(|turn| self.speaker_of(turn)?.persona.as_ref()).unwrap_or(&self.facts)
    }

    /// The dialogue's facts, then its speakers' personas.
    pub(crate) fn documents(&self) -> impl Iterator<Item = &Document> {
        iter::once(&self.facts).chain(self.speakers.iter().filter_map(|speaker| speaker.persona.as_ref()))
    }

    fn speaker_of(&self, turn: usize) -> Option<&Speaker> {
        self.speakers.get(self.roles.get(turn)?.speaker()? as usize)
    }

    /// A hash of what was said, the same on every machine. The id, the facts, letter case, Unicode form,
    /// white space and the places where turns end make no difference to it.
    pub fn fingerprint(&self) -> u128 {
        let mut text = String::new();
        for turn in &self.turns {
            text.extend(normalize(turn).split_whitespace());
        }
        xxh3_128(text.as_bytes())
    }
}
