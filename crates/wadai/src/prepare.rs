//! Examples to samples: what a run knows about words, apart from its network.

use rayon::prelude::*;
use wadai_corpus::{Corpus, Encoder, Example, ExampleReport, Split, WordId};
use wadai_models::{Dataset, Sample};
use wadai_pmi_lexicon::Lexicon;
use wadai_topic_drift::{DriftLabel, Neighbours, Topics, WordVectors};

use crate::{Cache, Result, Settings};

pub(crate) struct Preparer {
    pub settings: Settings,
    pub encoder: Encoder,
    /// For a model that uses drift words.
    pub neighbours: Option<Neighbours>,
    /// For a model that uses predicted words.
    pub lexicon: Option<Lexicon>,
}

/// What training learns from and is judged on, each with what was cut from it.
pub(crate) struct Examples {
    pub train: (Vec<Example>, ExampleReport),
    pub valid: (Vec<Example>, ExampleReport),
}

impl Preparer {
    pub fn examples(&self, corpus: &Corpus) -> Examples {
        let [train, valid] =
            [Split::Train, Split::Valid].map(|split| self.encoder.examples(corpus.split(split)));
        Examples { train, valid }
    }

    /// Builds the tables that the model uses.
    pub fn fit(&mut self, train: &[Example], vectors: &WordVectors, cache: &Cache) -> Result<()> {
        let Settings { model, topics, lexicon, .. } = &self.settings;
        let pairs = train.iter().map(|example| (example.context(), example.reply()));
        let neighbours = || {
            let entry = cache.entry(|| ("neighbours", vectors.to_bytes(), topics.neighbours));
            entry.or_compute(|| Ok(Neighbours::new(vectors, topics.neighbours)))
        };
        self.neighbours = model.uses_drift_words().then(neighbours).transpose()?;
        self.lexicon = model
            .uses_predicted_words()
            .then(|| Lexicon::count(self.encoder.vocabulary().len(), pairs, lexicon.min_count));
        Ok(())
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
        OnDemand { preparer: self, examples }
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
struct OnDemand<'a> {
    preparer: &'a Preparer,
    examples: &'a [Example],
}

impl Dataset for OnDemand<'_> {
    fn reply_lengths(&self) -> Vec<usize> {
        self.examples.iter().map(Example::reply_len).collect()
    }

    fn samples(&self, indices: &[usize]) -> Vec<Sample> {
        self.preparer.samples(indices.par_iter().map(|&index| &self.examples[index]))
    }
}

#[cfg(test)]
mod tests {
    use wadai_corpus::Dialogue;

    use super::*;
    use crate::ModelName;

    /// The samples of `dialogues`, each word spelt out, where "cat" is near "dog" and "rain" near "snow".
    fn prepared(
        model: ModelName,
        dialogues: &[Dialogue],
    ) -> (Vec<Sample>, impl Fn(&[WordId]) -> String + use<>) {
        let mut settings = Settings::new(model);
        (settings.corpus.min_dialogues, settings.topics.neighbours, settings.lexicon.min_count) = (1, 1, 1);
        let encoder = Encoder::fit(dialogues, &settings.corpus).unwrap();
        let vocabulary = encoder.vocabulary().clone();
        let mut matrix = ndarray::Array2::zeros((vocabulary.len(), 2));
        for (word, axis) in [("cat", 0), ("dog", 0), ("rain", 1), ("snow", 1)] {
            matrix[[vocabulary.id(word).unwrap().index(), axis]] = 1.;
        }
        let (examples, _) = encoder.examples(dialogues);
        let mut preparer = Preparer { settings, encoder, neighbours: None, lexicon: None };
        preparer.fit(&examples, &WordVectors::from_matrix(matrix).unwrap(), &Cache::default()).unwrap();
        let spell = move |words: &[WordId]| {
            words.iter().filter_map(|&word| vocabulary.word(word)).collect::<Vec<_>>().join(" ")
        };
        (preparer.samples(examples.par_iter()), spell)
    }

    #[test]
    fn each_side_brings_its_own_drift_words_and_only_a_topic_word_alone_stays() {
        let dialogues = ["the cat", "the cat and the dog", "snow"]
            .map(|reply| Dialogue::new(["a cat", reply]).with_facts(["the rain"]));
        let (samples, spell) = prepared(ModelName::TopicDrifter, &dialogues);
        assert_eq!([spell(&samples[0].context_drift), spell(&samples[0].fact_drift)], ["dog", "snow"]);
        assert_eq!(samples.iter().map(|sample| sample.drifts).collect::<Vec<_>>(), [false, true, true]);
    }

    #[test]
    fn predicted_words_are_those_that_follow_the_utterance() {
        let (samples, spell) =
            prepared(ModelName::PmiReward, &[Dialogue::new(["cat", "dog"]), Dialogue::new(["rain", "snow"])]);
        assert_eq!([spell(&samples[0].predicted), spell(&samples[1].predicted)], ["dog", "snow"]);
    }
}
