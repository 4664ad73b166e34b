//! Examples to samples: what a run knows about words, apart from its network.

use rayon::prelude::*;
use wadai_corpus::{Encoder, Example, WordId};
use wadai_models::{Dataset, Sample};
use wadai_pmi_lexicon::Lexicon;
use wadai_topic_drift::{DriftLabel, Neighbours, Topics, WordVectors};

use crate::Settings;

pub(crate) struct Preparer {
    pub settings: Settings,
    pub encoder: Encoder,
    /// For a model that uses drift words.
    pub neighbours: Option<Neighbours>,
    /// For a model that uses predicted words.
    pub lexicon: Option<Lexicon>,
}

impl Preparer {
    pub fn fit(settings: &Settings, encoder: Encoder, train: &[Example], vectors: &WordVectors) -> Self {
        let count = || {
            let pairs = train.iter().map(|example| (example.context(), example.reply()));
            Lexicon::count(encoder.vocabulary().len(), pairs, settings.lexicon.min_count)
        };
        Self {
            neighbours: settings
                .model
                .uses_drift_words()
                .then(|| Neighbours::new(vectors, settings.topics.neighbours)),
            lexicon: settings.model.uses_predicted_words().then(count),
            settings: settings.clone(),
            encoder,
        }
    }

    /// None, for a model that does not use them.
    pub fn topics(&self, example: &Example) -> Topics {
        let Some(neighbours) = &self.neighbours else { return Topics::default() };
        let (context, facts) = (example.context_content_words(), example.fact_content_words());
        Topics::find(context, facts, |word| self.encoder.idf(word), neighbours, &self.settings.topics)
    }

    pub fn samples<'a>(&self, examples: impl IndexedParallelIterator<Item = &'a Example>) -> Vec<Sample> {
        let predictor = || self.lexicon.as_ref().map(Lexicon::predictor);
        let samples = examples.map_init(predictor, |predictor, example| {
            let (sample, topics) = (Sample::from(example), self.topics(example));
            let predicted =
                predictor.as_mut().map(|p| p.predict(&sample.context, self.settings.lexicon.predicted_words));
            Sample {
                drifts: topics.label(&sample.reply) == DriftLabel::Drift,
                context_drift: topics.context.drift_words,
                fact_drift: topics.facts.drift_words,
                predicted: predicted.unwrap_or_default(),
                ..sample
            }
        });
        samples.collect()
    }

    pub fn dataset<'a>(&'a self, examples: &'a [Example]) -> impl Dataset {
        Examples { preparer: self, examples }
    }

    /// Each word as it was written.
    pub fn spell<'a>(&self, words: impl IntoIterator<Item = &'a WordId>, example: &Example) -> Vec<String> {
        words
            .into_iter()
            .filter_map(|&word| example.word(word, self.encoder.vocabulary()))
            .map(str::to_owned)
            .collect()
    }
}

/// Makes samples a batch at a time: stored whole, they would take many times the examples' memory.
struct Examples<'a> {
    preparer: &'a Preparer,
    examples: &'a [Example],
}

impl Dataset for Examples<'_> {
    fn reply_lengths(&self) -> Vec<usize> {
        self.examples.iter().map(Example::reply_len).collect()
    }

    fn samples(&self, indices: &[usize]) -> Vec<Sample> {
        self.preparer.samples(indices.par_iter().map(|&index| &self.examples[index]))
    }
}
