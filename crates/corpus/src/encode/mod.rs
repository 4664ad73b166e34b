//! Dialogues to examples.

mod example;
mod facts;
mod idf;
mod passage;
mod report;
mod tally;

use std::ops::Range;
use std::sync::Arc;

pub use example::Example;
use example::Source;
use facts::Facts;
use idf::Idf;
use rayon::prelude::*;
pub use report::{ExampleReport, VocabularyReport};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Dialogue, Document, Result, Settings, Tokenizer, Vocabulary, WordId};

/// Turns dialogues into examples, the same way in training and in use.
///
/// It serialises with no word that is outside its vocabulary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Encoder {
    settings: Settings,
    vocabulary: Vocabulary,
    idf: Idf,
    report: VocabularyReport,
}

impl Encoder {
    /// Learns the vocabulary and IDF from the training dialogues and their facts.
    ///
    /// Fails on an impossible setting, or if no word is common enough for the vocabulary.
    pub fn fit(train: &[Dialogue], settings: &Settings) -> Result<Self> {
        settings.validate()?;
        let (vocabulary, idf, report) = tally::count(train, &settings.tokenizer).choose(settings)?;
        Ok(Self { settings: settings.clone(), vocabulary, idf, report })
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
        &self.settings.tokenizer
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

    /// An example for every turn but a dialogue's first, in order.
    pub fn examples(&self, dialogues: &[Dialogue]) -> (Vec<Example>, ExampleReport) {
        self.encode(dialogues, |turns| 1..turns)
    }

    /// An example for each dialogue, with its latest turns as the context and no reply.
    pub fn prompts(&self, dialogues: &[Dialogue]) -> (Vec<Example>, ExampleReport) {
        self.encode(dialogues, |turns| turns..turns + 1)
    }

    /// All the text as ids, to compute word vectors from: every turn uncut, then the sentences of each
    /// distinct document once. Words outside the vocabulary are [`WordId::UNK`].
    pub fn sequences(&self, dialogues: &[Dialogue]) -> Vec<Vec<WordId>> {
        let turns = dialogues.par_iter().flat_map_iter(|dialogue| dialogue.turns.iter().map(String::as_str));
        let (documents, _) = distinct_documents(dialogues);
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

    /// `replies` gives, from a dialogue's number of turns, the turns at which a context ends.
    fn encode(
        &self,
        dialogues: &[Dialogue],
        replies: fn(usize) -> Range<usize>,
    ) -> (Vec<Example>, ExampleReport) {
        let (documents, document_of) = distinct_documents(dialogues);
        let documents: Vec<_> =
            documents.into_par_iter().map(|document| Arc::new(Facts::new(document, self))).collect();
        let sources: Vec<_> = (dialogues.par_iter().zip(document_of).enumerate())
            .map(|(index, (dialogue, document))| {
                Arc::new(Source::new(index, dialogue, &documents[document], self))
            })
            .collect();
        let examples: Vec<_> = sources
            .par_iter()
            .flat_map_iter(|source| replies(source.turns.len()).map(|turn| Example::new(source, turn, self)))
            .collect();
        let report = ExampleReport::new(dialogues, &documents, &sources, &examples, self);
        (examples, report)
    }
}

/// The distinct documents in order of first use, and each dialogue's place among them.
fn distinct_documents<'a>(
    dialogues: impl IntoIterator<Item = &'a Dialogue>,
) -> (Vec<&'a Document>, Vec<usize>) {
    let mut documents = Vec::new();
    let mut places = FxHashMap::default();
    let place_of = |dialogue: &'a Dialogue| {
        *places.entry(&dialogue.facts).or_insert_with(|| {
            documents.push(&dialogue.facts);
            documents.len() - 1
        })
    };
    let document_of = dialogues.into_iter().map(place_of).collect();
    (documents, document_of)
}

/// An encoder as a file has it, not yet known to be consistent.
#[derive(Deserialize)]
struct Stored {
    settings: Settings,
    vocabulary: Vocabulary,
    idf: Idf,
    report: VocabularyReport,
}

impl TryFrom<Stored> for Encoder {
    type Error = String;

    fn try_from(Stored { settings, vocabulary, idf, report }: Stored) -> Result<Self, String> {
        settings.validate().map_err(|error| error.to_string())?;
        if !idf.fits(&vocabulary) {
            return Err("the IDF counts do not match the vocabulary".to_owned());
        }
        Ok(Self { settings, vocabulary, idf, report })
    }
}
