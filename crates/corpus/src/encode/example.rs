//! A context, its facts and its reply.

use std::cell::LazyCell;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bundle::Bundle;
use super::distinct;
use super::passage::{Token, cut};
use crate::{Vocabulary, WordId};

/// Which passages of a bundle make an example.
#[derive(Clone)]
pub(super) struct Layout {
    /// The places of its dialogue, and there of the turn that the context ends before.
    origin: (usize, usize),
    /// The context's turns, then the facts, then the reply unless it is a prompt.
    passages: Box<[u32]>,
    context_end: u32,
    facts_end: u32,
}

impl Layout {
    pub fn new(origin: (usize, usize), context: &[u32], facts: &[u32], reply: Option<u32>) -> Self {
        let passages = [context, facts, reply.as_slice()].concat().into();
        let (context_end, facts_end) = (context.len() as u32, (context.len() + facts.len()) as u32);
        Self { origin, passages, context_end, facts_end }
    }
}

/// A context, the facts that best match it and, unless it is a prompt, the reply.
///
/// A word of the context or the facts that the vocabulary lacks has an id of its own, counting up from
/// `vocabulary.len()`, so that it can be copied. Such ids mean nothing in another example.
///
/// An example only points to turns and sentences that others share, so it is small and cheap to clone; the id
/// lists are built when asked for.
#[derive(Clone)]
pub struct Example {
    bundle: Arc<Bundle>,
    layout: Layout,
}

impl Example {
    pub(super) fn new(bundle: &Arc<Bundle>, layout: Layout) -> Self {
        Self { bundle: Arc::clone(bundle), layout }
    }

    /// The place of its dialogue in the slice that it was made from.
    pub fn dialogue(&self) -> usize {
        self.layout.origin.0
    }

    /// The place in that dialogue of the turn that follows the context.
    pub fn turn(&self) -> usize {
        self.layout.origin.1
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
        let id = self.numbering();
        self.fact_sentences().map(|sentence| sentence.iter().map(&id).collect()).collect()
    }

    /// The same context and reply, with no facts.
    pub fn without_facts(&self) -> Self {
        let Layout { origin, passages, context_end, facts_end } = &self.layout;
        let (context, reply) = (&passages[..*context_end as usize], passages.get(*facts_end as usize));
        Self::new(&self.bundle, Layout::new(*origin, context, &[], reply.copied()))
    }

    /// The nouns, adjectives and verbs of the context, in order, with repeats.
    pub fn context_content_words(&self) -> impl Iterator<Item = WordId> {
        self.latest_content_words(usize::MAX)
    }

    /// The same for the context's last `turns` alone.
    pub fn latest_content_words(&self, turns: usize) -> impl Iterator<Item = WordId> {
        let earlier = (self.layout.context_end as usize).saturating_sub(turns);
        self.context_turns().skip(earlier).flatten().filter(|token| token.is_content()).map(self.numbering())
    }

    /// The nouns, adjectives and verbs of the whole reply, numbered as in [`Self::reply`].
    pub fn reply_content_words(&self) -> impl Iterator<Item = WordId> {
        self.reply_passage().into_iter().flatten().filter(|token| token.is_content()).map(self.numbering())
    }

    /// The nouns, adjectives and verbs of the facts, in order, with repeats.
    pub fn fact_content_words(&self) -> impl Iterator<Item = WordId> {
        self.fact_sentences().flatten().filter(|token| token.is_content()).map(self.numbering())
    }

    /// The reply to learn, ending in [`WordId::EOS`] unless it was cut. A word that is neither in the
    /// vocabulary nor in the context or facts is [`WordId::UNK`]. A prompt's is empty.
    pub fn reply(&self) -> Vec<WordId> {
        let Some(reply) = self.reply_passage() else { return Vec::new() };
        let limit = self.bundle.settings.turn_tokens;
        let end = (reply.len() <= limit).then_some(WordId::EOS);
        cut(reply, limit).iter().map(self.numbering()).chain(end).collect()
    }

    /// The length of [`Self::reply`], without building it.
    pub fn reply_len(&self) -> usize {
        let limit = self.bundle.settings.turn_tokens;
        self.reply_passage().map_or(0, |reply| if reply.len() > limit { limit } else { reply.len() + 1 })
    }

    /// The whole reply to score against: uncut, and every word as it was written. A prompt's is empty.
    pub fn reference<'a>(&'a self, vocabulary: &'a Vocabulary) -> Vec<&'a str> {
        let ids = self.reply_passage().into_iter().flatten().map(|token| token.id());
        ids.filter_map(|id| vocabulary.word(id).or_else(|| self.bundle.spellings.word(id))).collect()
    }

    /// The word that `id` stands for here: a vocabulary word or one of this example's unknown words.
    pub fn word<'a>(&'a self, id: WordId, vocabulary: &'a Vocabulary) -> Option<&'a str> {
        match id.index().checked_sub(self.bundle.vocabulary_len) {
            Some(place) => self.bundle.spellings.word(*self.unknown_words().get(place)?),
            None => vocabulary.word(id),
        }
    }

    /// The id that `word` has here, if it is a vocabulary word or one of this example's unknown words.
    pub fn id(&self, word: &str, vocabulary: &Vocabulary) -> Option<WordId> {
        vocabulary.id(word).or_else(|| {
            let place =
                self.unknown_words().iter().position(|&id| self.bundle.spellings.word(id) == Some(word))?;
            Some(WordId((self.bundle.vocabulary_len + place) as u32))
        })
    }

    /// Sorts examples by dialogue, and then by turn.
    pub(super) fn origin(&self) -> (usize, usize) {
        self.layout.origin
    }

    pub(super) fn reply_passage(&self) -> Option<&[Token]> {
        self.passages(self.layout.facts_end..self.layout.passages.len() as u32).next()
    }

    pub(super) fn has_facts(&self) -> bool {
        self.layout.facts_end > self.layout.context_end
    }

    fn passages(&self, part: Range<u32>) -> impl DoubleEndedIterator<Item = &[Token]> {
        let places = &self.layout.passages[part.start as usize..part.end as usize];
        places.iter().map(|&place| &self.bundle.passages[place as usize])
    }

    fn context_turns(&self) -> impl DoubleEndedIterator<Item = &[Token]> {
        self.passages(0..self.layout.context_end).map(|turn| cut(turn, self.bundle.settings.turn_tokens))
    }

    fn fact_sentences(&self) -> impl Iterator<Item = &[Token]> {
        let sentences = self.passages(self.layout.context_end..self.layout.facts_end);
        sentences.map(|sentence| cut(sentence, self.bundle.settings.fact_tokens))
    }

    fn joined<'a>(&self, turns: impl Iterator<Item = &'a [Token]>) -> Vec<WordId> {
        let (mut ids, id) = (Vec::new(), self.numbering());
        for turn in turns {
            if !ids.is_empty() {
                ids.push(WordId::SEP);
            }
            ids.extend(turn.iter().map(&id));
        }
        if ids.is_empty() { vec![WordId::SEP] } else { ids }
    }

    /// The bundle's ids of the words that it can copy: those that the document has, in its order, and then
    /// the context's in theirs. So no other dialogue of the bundle has a say in an example's ids.
    fn unknown_words(&self) -> Vec<WordId> {
        let ids = self.context_turns().chain(self.fact_sentences()).flatten().map(|token| token.id());
        let mut words = distinct(ids.filter(|id| id.index() >= self.bundle.vocabulary_len));
        words.sort_by_key(|id| id.index().min(self.bundle.first_turn_word));
        words
    }

    /// Gives a token's id in this example, where unknown words are numbered afresh.
    fn numbering(&self) -> impl Fn(&Token) -> WordId {
        let known = self.bundle.vocabulary_len;
        let own_ids = LazyCell::new(move || {
            self.unknown_words().into_iter().zip((known as u32..).map(WordId)).collect::<FxHashMap<_, _>>()
        });
        move |token| match token.id() {
            id if id.index() < known => id,
            id => own_ids.get(&id).copied().unwrap_or(WordId::UNK),
        }
    }
}

/// Shows the example itself, not all that it shares with others.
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
