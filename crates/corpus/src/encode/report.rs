//! What encoding cut or left out.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Encoder, Example, Facts, Source};
use crate::{Dialogue, WordId};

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
    pub(super) fn new<'a>(
        dialogues: &[Dialogue],
        documents: impl Iterator<Item = &'a Facts>,
        sources: &[Arc<Source>],
        examples: &[Example],
        encoder: &Encoder,
    ) -> Self {
        let mut report = Self { dialogues: dialogues.len(), examples: examples.len(), ..Self::default() };
        documents
            .filter(|_| encoder.settings.facts > 0)
            .for_each(|facts| report.add_document(facts, encoder));
        sources.iter().for_each(|source| report.add_turns(source, encoder));
        examples.iter().for_each(|example| report.add_example(example, encoder));
        report.blank_turns =
            dialogues.iter().map(|dialogue| dialogue.turns.len()).sum::<usize>() - report.turns;
        report
    }

    fn add_document(&mut self, facts: &Facts, encoder: &Encoder) {
        let limit = encoder.settings.fact_tokens;
        self.fact_sentences += facts.sentences.len();
        self.cut_fact_sentences += facts.sentences.iter().filter(|sentence| sentence.exceeds(limit)).count();
        self.repeated_fact_sentences += facts.repeats;
    }

    fn add_turns(&mut self, source: &Source, encoder: &Encoder) {
        for turn in &source.turns {
            self.turns += 1;
            self.cut_turns += usize::from(turn.exceeds(encoder.settings.turn_tokens));
            self.tokens += turn.0.len();
            self.unknown_tokens +=
                turn.0.iter().filter(|token| token.id.index() >= encoder.vocabulary.len()).count();
        }
    }

    fn add_example(&mut self, example: &Example, encoder: &Encoder) {
        let limit = encoder.settings.turn_tokens;
        self.cut_contexts += usize::from(example.omits_turns());
        self.cut_replies += usize::from(example.reply_passage().is_some_and(|reply| reply.exceeds(limit)));
        self.examples_without_facts += usize::from(!example.has_facts());
        for id in example.reply() {
            self.copyable_reply_tokens += usize::from(id.index() >= encoder.vocabulary.len());
            self.unknown_reply_tokens += usize::from(id == WordId::UNK);
        }
    }
}
