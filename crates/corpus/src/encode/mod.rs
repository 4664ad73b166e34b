//! Dialogues to examples.

mod example;
mod facts;
mod idf;
mod library;
mod passage;
mod report;
mod stored;
mod tally;

use std::hash::Hash;
use std::sync::Arc;

pub use example::Example;
use example::Source;
use facts::Facts;
use idf::Idf;
use library::Library;
use rayon::prelude::*;
pub use report::{ExampleReport, VocabularyReport};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{Dialogue, Result, Settings, Tokenizer, Vocabulary, WordId};

/// Turns dialogues into examples, the same way in training and in use.
///
/// It serialises with no word that is outside its vocabulary, and without its dictionary: see
/// [`Encoder::from_json`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "stored::Stored")]
pub struct Encoder {
    settings: Settings,
    tokenizer: Tokenizer,
    vocabulary: Vocabulary,
    idf: Idf,
    report: VocabularyReport,
}

impl Encoder {
    /// Learns the vocabulary and IDF from the training dialogues and their facts.
    ///
    /// Fails on an impossible setting or dictionary, or if no word is common enough for the vocabulary.
    pub fn fit(train: &[Dialogue], settings: &Settings) -> Result<Self> {
        settings.validate()?;
        let tokenizer = Tokenizer::new(train, settings)?;
        let (vocabulary, idf, report) = tally::count(train, &tokenizer).choose(settings)?;
        Ok(Self { settings: settings.clone(), tokenizer, vocabulary, idf, report })
    }

    /// The settings that it was fitted with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The words that have ids.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// How it splits and joins text.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// Which training words were left out of the vocabulary, and why.
    pub fn report(&self) -> &VocabularyReport {
        &self.report
    }

    /// ln(N / n), where n of the N training turns and fact sentences hold the word. An unknown word has the
    /// rarest value, ln N, and the other special tokens have 0.
    pub fn idf(&self, id: WordId) -> f32 {
        self.idf.of(id)
    }

    /// An example for every reply to learn, in order, with the facts that its speaker has.
    pub fn examples(&self, dialogues: &[Dialogue]) -> (Vec<Example>, ExampleReport) {
        self.encode(dialogues, |dialogue| dialogue.replies().collect(), 1)
    }

    /// An example for each dialogue, with its latest turns as the context and no reply.
    pub fn prompts(&self, dialogues: &[Dialogue]) -> (Vec<Example>, ExampleReport) {
        self.encode(dialogues, |dialogue| vec![dialogue.turns.len()], 0)
    }

    /// All the text as ids, to compute word vectors from: every turn uncut, then the sentences of each
    /// distinct document once. Words outside the vocabulary are [`WordId::UNK`].
    pub fn sequences(&self, dialogues: &[Dialogue]) -> Vec<Vec<WordId>> {
        let turns = dialogues.par_iter().flat_map_iter(|dialogue| dialogue.turns.iter().map(String::as_str));
        let documents = distinct(
            dialogues.iter().flat_map(|dialogue| dialogue.documents().chain([&dialogue.background])),
        );
        let sentences =
            documents.into_par_iter().flat_map_iter(|document| facts::sentences(document, self.tokenizer()));
        let id = |word: &&str| self.vocabulary.id(word).unwrap_or(WordId::UNK);
        turns
            .chain(sentences)
            .map(|text| self.tokenizer().with_words(text, |words| words.iter().map(id).collect::<Vec<_>>()))
            .filter(|ids| !ids.is_empty())
            .collect()
    }

    /// The text that `ids` spell for `example`, whose own unknown words they may include. Special tokens
    /// other than [`WordId::UNK`] are left out.
    pub fn decode(&self, ids: &[WordId], example: &Example) -> String {
        let printed = ids.iter().filter(|id| !id.is_special() || **id == WordId::UNK);
        self.tokenizer().detokenize(printed.filter_map(|&id| example.word(id, &self.vocabulary)))
    }

    /// `replies` gives the turns at which a context ends. One of under `least_context` turns is no example.
    fn encode(
        &self,
        dialogues: &[Dialogue],
        replies: fn(&Dialogue) -> Vec<usize>,
        least_context: usize,
    ) -> (Vec<Example>, ExampleReport) {
        let library = Library::new(dialogues, self);
        let (sources, examples): (Vec<_>, Vec<_>) = (dialogues.par_iter().enumerate())
            .map(|(index, dialogue)| {
                let mut sources = FxHashMap::default();
                let mut source_for = |turn| {
                    let document = dialogue.facts_for(turn);
                    let facts = library.facts(document, &dialogue.background);
                    let new = || Arc::new(Source::new(index, dialogue, facts, self));
                    Arc::clone(sources.entry(document).or_insert_with(new))
                };
                let replies = replies(dialogue);
                let example = |&turn: &usize| {
                    let source = source_for(turn);
                    let place = source.place_of(turn).filter(|&place| place >= least_context)?;
                    Some(Example::new(&source, place, self))
                };
                let examples: Vec<_> = replies.iter().filter_map(example).collect();
                (source_for(replies.first().copied().unwrap_or(0)), examples)
            })
            .unzip();
        let examples: Vec<_> = examples.into_iter().flatten().collect();
        let report = ExampleReport::new(dialogues, library.all(), &sources, &examples, self);
        (examples, report)
    }
}

/// The distinct items, in order of first use.
fn distinct<T: Copy + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.into_iter().filter(|&item| seen.insert(item)).collect()
}
