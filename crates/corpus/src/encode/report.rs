//! What encoding cut or left out.

use serde::{Deserialize, Serialize};

use super::passage::Passage;
use super::{Encoder, Example};
use crate::WordId;

/// How many training words were left out of the vocabulary, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VocabularyReport {
    /// Distinct words in the training dialogues and their facts.
    pub distinct_words: usize,
    /// Words left out for being in fewer than `min_dialogues` dialogues.
    pub rare_words: usize,
    /// Words left out because `vocabulary_size` was reached.
    pub excess_words: usize,
}

/// What some dialogues became, and all that was cut or left out on the way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExampleReport {
    /// Dialogues given.
    pub dialogues: usize,
    /// Examples made.
    pub examples: usize,
    /// Turns encoded.
    pub turns: usize,
    /// Turns dropped for having no words.
    pub blank_turns: usize,
    /// Turns longer than `turn_tokens`, which keep only their start.
    pub cut_turns: usize,
    /// Tokens in all turns, before cutting.
    pub tokens: usize,
    /// Those of `tokens` that are outside the vocabulary.
    pub unknown_tokens: usize,
    /// Examples whose context leaves out turns older than `context_turns`.
    pub cut_contexts: usize,
    /// Examples whose reply was cut, and so has no end token.
    pub cut_replies: usize,
    /// Reply tokens outside the vocabulary that can be copied from the context or facts.
    pub copyable_reply_tokens: usize,
    /// Reply tokens outside the vocabulary that cannot, and are learnt as the unknown token.
    pub unknown_reply_tokens: usize,
    /// Examples that have no facts.
    pub examples_without_facts: usize,
    /// Sentences that facts are chosen from, counting each document once.
    pub fact_sentences: usize,
    /// Those of `fact_sentences` longer than `fact_tokens`, which keep only their start.
    pub cut_fact_sentences: usize,
    /// Sentences dropped for repeating another of their document.
    pub repeated_fact_sentences: usize,
}

impl ExampleReport {
    pub(super) fn of_document(sentences: &[Passage], repeats: usize, encoder: &Encoder) -> Self {
        let cut = sentences.iter().filter(|sentence| sentence.0.len() > encoder.settings.fact_tokens);
        Self {
            fact_sentences: sentences.len(),
            cut_fact_sentences: cut.count(),
            repeated_fact_sentences: repeats,
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.dialogues += other.dialogues;
        self.examples += other.examples;
        self.turns += other.turns;
        self.blank_turns += other.blank_turns;
        self.cut_turns += other.cut_turns;
        self.tokens += other.tokens;
        self.unknown_tokens += other.unknown_tokens;
        self.cut_contexts += other.cut_contexts;
        self.cut_replies += other.cut_replies;
        self.copyable_reply_tokens += other.copyable_reply_tokens;
        self.unknown_reply_tokens += other.unknown_reply_tokens;
        self.examples_without_facts += other.examples_without_facts;
        self.fact_sentences += other.fact_sentences;
        self.cut_fact_sentences += other.cut_fact_sentences;
        self.repeated_fact_sentences += other.repeated_fact_sentences;
    }

    pub(super) fn add_dialogue<'a>(&mut self, turns: impl Iterator<Item = &'a Passage>, encoder: &Encoder) {
        self.dialogues += 1;
        for turn in turns {
            self.turns += usize::from(!turn.0.is_empty());
            self.blank_turns += usize::from(turn.0.is_empty());
            self.cut_turns += usize::from(turn.0.len() > encoder.settings.turn_tokens);
            self.tokens += turn.0.len();
            self.unknown_tokens +=
                turn.0.iter().filter(|token| token.id().index() >= encoder.vocabulary.len()).count();
        }
    }

    pub(super) fn add_example(&mut self, example: &Example, encoder: &Encoder) {
        let limit = encoder.settings.turn_tokens;
        self.examples += 1;
        self.cut_replies += usize::from(example.reply_passage().is_some_and(|reply| reply.len() > limit));
        self.examples_without_facts += usize::from(!example.has_facts());
        for id in example.reply() {
            self.copyable_reply_tokens += usize::from(id.index() >= encoder.vocabulary.len());
            self.unknown_reply_tokens += usize::from(id == WordId::UNK);
        }
    }
}
