//! A trained model with all that it needs to reply, and how one is made.

use std::path::{Path, PathBuf};

use wadai_corpus::{Corpus, Dialogue, Encoder, ExampleReport, Split};
use wadai_models::{Event, History, Model, Trainer};
use wadai_topic_drift::WordVectors;

use crate::prepare::Preparer;
use crate::{Error, Result, Settings};

/// A trained model with its vocabulary and lexicons.
pub struct Run {
    pub(crate) preparer: Preparer,
    pub(crate) model: Model,
    pub(crate) history: History,
    pub(crate) data: PathBuf,
    /// The training dialogues' short fingerprints, ascending.
    pub(crate) trained_on: Vec<u64>,
}

/// News from [`Run::train`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// The examples are ready, and training starts.
    Prepared {
        /// The training examples, and what was cut from them.
        train: &'a ExampleReport,
        /// The same for validation.
        valid: &'a ExampleReport,
        /// The size of the vocabulary.
        words: usize,
        /// How many of those have a word vector.
        words_with_vectors: usize,
        /// The number of steps to come.
        steps: usize,
    },
    /// A step or an epoch ended.
    Training(Event),
}

impl Run {
    /// Trains on the corpus's training split, and keeps the epoch that does best on its validation split.
    pub fn train(corpus: &Corpus, settings: &Settings, mut report: impl FnMut(Progress)) -> Result<Self> {
        settings.validate()?;
        let dialogues = corpus.split(Split::Train);
        if dialogues.is_empty() {
            return Err(Error::NoTrainingSplit);
        }
        let encoder = Encoder::fit(dialogues, &settings.corpus)?;
        let words = encoder.vocabulary().len();
        let vectors = match &settings.vectors {
            Some(path) => WordVectors::read_glove(path, encoder.vocabulary())?,
            None => WordVectors::from_corpus(
                words,
                encoder.sequences(dialogues),
                &settings.topics,
                settings.seed.0,
            )?,
        };
        let (train, train_report) = encoder.examples(dialogues);
        let (valid, valid_report) = encoder.examples(corpus.split(Split::Valid));
        let preparer = Preparer::fit(settings, encoder, &train, &vectors);

        let model = Model::new(settings.network(words, vectors.dimension()), settings.seed)?;
        let mut model = model.with_word_vectors(|word| vectors.get(word))?;
        report(Progress::Prepared {
            train: &train_report,
            valid: &valid_report,
            words,
            words_with_vectors: vectors.words().count(),
            steps: settings.training.steps(train.len()),
        });
        drop(vectors);
        let trainer = Trainer::new(&mut model, settings.training)?;
        let forward = |event| report(Progress::Training(event));
        let history =
            trainer.fit(&preparer.dataset(&train), &preparer.dataset(&valid), settings.seed, forward)?;

        let mut trained_on: Vec<_> = dialogues.iter().map(short_fingerprint).collect();
        trained_on.sort_unstable();
        Ok(Self { preparer, model, history, data: corpus.path().to_owned(), trained_on })
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> &Settings {
        &self.preparer.settings
    }

    /// How its training went.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Where its corpus was.
    pub fn data(&self) -> &Path {
        &self.data
    }

    /// Whether `dialogue` was in its training split, under any id.
    pub fn trained_on(&self, dialogue: &Dialogue) -> bool {
        self.trained_on.binary_search(&short_fingerprint(dialogue)).is_ok()
    }
}

fn short_fingerprint(dialogue: &Dialogue) -> u64 {
    dialogue.fingerprint() as u64
}
