//! A context, its facts and its reply.

use std::fmt;
use std::sync::Arc;

use super::passage::{Passage, Token, UnknownWords};
use super::{Encoder, Facts};
use crate::{Dialogue, Settings, Vocabulary, WordId};

/// A dialogue as ids, shared by all its examples that have the same facts.
pub(super) struct Source {
    index: usize,
    pub turns: Vec<Passage>,
    /// The turns of the dialogue that have no words, and so are not among `turns`.
    blank_turns: Vec<usize>,
    facts: Arc<Facts>,
    unknown: UnknownWords,
    vocabulary_len: usize,
    settings: Settings,
}

impl Source {
    pub fn new(index: usize, dialogue: &Dialogue, facts: &Arc<Facts>, encoder: &Encoder) -> Self {
        let mut unknown = UnknownWords::starting_at(facts.first_free_id());
        let mut unknown_id = |word: &str| facts.unknown_id(word).unwrap_or_else(|| unknown.intern(word));
        let mut turns: Vec<_> =
            dialogue.turns.iter().map(|turn| Passage::new(turn, encoder, &mut unknown_id)).collect();
        let blank_turns = (0..turns.len()).filter(|&turn| turns[turn].0.is_empty()).collect();
        turns.retain(|turn| !turn.0.is_empty());
        let (vocabulary_len, settings) = (encoder.vocabulary.len(), encoder.settings.clone());
        Self { index, turns, blank_turns, facts: Arc::clone(facts), unknown, vocabulary_len, settings }
    }

    /// Where a turn of the dialogue is among `turns`, unless it is blank.
    pub fn place_of(&self, turn: usize) -> Option<usize> {
        self.blank_turns.binary_search(&turn).err().map(|blanks_before| turn - blanks_before)
    }

    fn word<'a>(&'a self, id: WordId, vocabulary: &'a Vocabulary) -> Option<&'a str> {
        vocabulary.word(id).or_else(|| self.facts.unknown_word(id)).or_else(|| self.unknown.word(id))
    }
}

/// A context, the facts that best match it and, unless it is a prompt, the reply.
///
/// A word of the context or the facts that the vocabulary lacks has an id of its own, counting up from
/// `vocabulary.len()`, so that it can be copied. Such ids mean nothing in another example.
///
/// An example only points into its dialogue and document, so it is small and cheap to clone; the id lists
/// are built when asked for.
#[derive(Clone)]
pub struct Example {
    source: Arc<Source>,
    /// The turn that the context ends before. For a prompt it is one past the last.
    reply_turn: usize,
    /// Places among the document's sentences, best first.
    facts: Box<[u32]>,
    /// The dialogue's ids of this example's copyable unknown words, sorted.
    unknown: Box<[WordId]>,
}

impl Example {
    pub(super) fn new(source: &Arc<Source>, reply_turn: usize, encoder: &Encoder) -> Self {
        let mut example =
            Self { source: Arc::clone(source), reply_turn, facts: Box::default(), unknown: Box::default() };
        let context = example.context_turns().flatten().map(|token| token.id);
        example.facts = source.facts.select(context, source.settings.facts, &encoder.idf);

        let ids = example.context_turns().chain(example.fact_sentences()).flatten().map(|token| token.id);
        let mut unknown: Vec<_> = ids.filter(|id| id.index() >= source.vocabulary_len).collect();
        unknown.sort_unstable();
        unknown.dedup();
        Self { unknown: unknown.into(), ..example }
    }

    /// The place of its dialogue in the slice that it was made from.
    pub fn dialogue(&self) -> usize {
        self.source.index
    }

    /// The latest turns, each cut to the limit, joined by [`WordId::SEP`]. With no turns it is that alone.
    pub fn context(&self) -> Vec<WordId> {
        self.joined(self.context_turns())
    }

    /// The length of [`Self::context`], without building it.
    pub fn context_len(&self) -> usize {
        self.context_turns().map(|turn| turn.len() + 1).sum::<usize>().saturating_sub(1).max(1)
    }

    /// The context's last turn. With no turns it is [`WordId::SEP`] alone.
    pub fn last_turn(&self) -> Vec<WordId> {
        self.joined(self.context_turns().next_back().into_iter())
    }

    /// Up to K facts, best first, each cut to the limit. None is empty.
    pub fn facts(&self) -> Vec<Vec<WordId>> {
        self.fact_sentences().map(|sentence| self.ids(sentence).collect()).collect()
    }

    /// The nouns, adjectives and verbs of the context, in order, with repeats.
    pub fn context_content_words(&self) -> impl Iterator<Item = WordId> {
        self.ids(self.context_turns().flatten().filter(|token| token.is_content))
    }

    /// The nouns, adjectives and verbs of the facts, in order, with repeats.
    pub fn fact_content_words(&self) -> impl Iterator<Item = WordId> {
        self.ids(self.fact_sentences().flatten().filter(|token| token.is_content))
    }

    /// The reply to learn, ending in [`WordId::EOS`] unless it was cut. A word that is neither in the
    /// vocabulary nor in the context or facts is [`WordId::UNK`]. A prompt's is empty.
    pub fn reply(&self) -> Vec<WordId> {
        let Some(reply) = self.reply_passage() else { return Vec::new() };
        let limit = self.source.settings.turn_tokens;
        self.ids(reply.cut(limit)).chain((!reply.exceeds(limit)).then_some(WordId::EOS)).collect()
    }

    /// The length of [`Self::reply`], without building it.
    pub fn reply_len(&self) -> usize {
        let limit = self.source.settings.turn_tokens;
        self.reply_passage().map_or(0, |reply| if reply.exceeds(limit) { limit } else { reply.0.len() + 1 })
    }

    /// The whole reply to score against: uncut, and every word as it was written. A prompt's is empty.
    pub fn reference<'a>(&'a self, vocabulary: &'a Vocabulary) -> Vec<&'a str> {
        let tokens = self.reply_passage().into_iter().flat_map(|reply| &reply.0);
        tokens.filter_map(|token| self.source.word(token.id, vocabulary)).collect()
    }

    /// How many ids of its own it has, after the vocabulary's.
    pub fn unknown_count(&self) -> usize {
        self.unknown.len()
    }

    /// The word that `id` stands for here: a vocabulary word or one of this example's unknown words.
    pub fn word<'a>(&'a self, id: WordId, vocabulary: &'a Vocabulary) -> Option<&'a str> {
        match id.index().checked_sub(self.source.vocabulary_len) {
            Some(place) => self.source.word(*self.unknown.get(place)?, vocabulary),
            None => vocabulary.word(id),
        }
    }

    pub(super) fn reply_passage(&self) -> Option<&Passage> {
        self.source.turns.get(self.reply_turn)
    }

    pub(super) fn omits_turns(&self) -> bool {
        self.reply_turn > self.source.settings.context_turns
    }

    pub(super) fn has_facts(&self) -> bool {
        !self.facts.is_empty()
    }

    fn context_turns(&self) -> impl DoubleEndedIterator<Item = &[Token]> {
        let Settings { context_turns, turn_tokens, .. } = self.source.settings;
        let turns = &self.source.turns[self.reply_turn.saturating_sub(context_turns)..self.reply_turn];
        turns.iter().map(move |turn| turn.cut(turn_tokens))
    }

    fn fact_sentences(&self) -> impl Iterator<Item = &[Token]> {
        let Source { facts, settings, .. } = &*self.source;
        self.facts.iter().map(|&place| facts.sentence(place).cut(settings.fact_tokens))
    }

    fn joined<'a>(&'a self, turns: impl Iterator<Item = &'a [Token]>) -> Vec<WordId> {
        let mut ids = Vec::new();
        for turn in turns {
            if !ids.is_empty() {
                ids.push(WordId::SEP);
            }
            ids.extend(self.ids(turn));
        }
        if ids.is_empty() { vec![WordId::SEP] } else { ids }
    }

    /// Renumbers the dialogue's unknown words as this example's.
    fn ids<'a>(&'a self, tokens: impl IntoIterator<Item = &'a Token>) -> impl Iterator<Item = WordId> {
        let known = self.source.vocabulary_len;
        tokens.into_iter().map(move |&Token { id, .. }| {
            if id.index() < known {
                return id;
            }
            self.unknown.binary_search(&id).map_or(WordId::UNK, |place| WordId((known + place) as u32))
        })
    }
}

/// Shows the example itself, not the whole dialogue and document that it points into.
impl fmt::Debug for Example {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Example")
            .field("dialogue", &self.dialogue())
            .field("context", &self.context())
            .field("facts", &self.facts())
            .field("reply", &self.reply())
            .finish()
    }
}
