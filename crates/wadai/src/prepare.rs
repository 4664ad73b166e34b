//! Examples to samples: what a run knows about words, apart from its network.

use std::sync::OnceLock;

use rayon::prelude::*;
use wadai_corpus::{Encoder, Example, WordId};
use wadai_models::{Dataset, Sample};
use wadai_pmi_lexicon::Lexicon;
use wadai_topic_drift::{DriftLabel, Neighbours, Topics, WordVectors};

use crate::mmi::reversed;
use crate::new_words::{self, Folds, Stems};
use crate::{Cache, ModelName, Result, Settings};

pub(crate) struct Preparer {
    pub settings: Settings,
    pub encoder: Encoder,
    /// For a model that uses drift words.
    pub neighbours: Option<Neighbours>,
    /// For a model that uses predicted words.
    pub lexicon: Option<Lexicon>,
    /// Made on first use.
    pub stems: OnceLock<Stems>,
}

impl Preparer {
    /// Builds the tables that the model uses.
    pub fn fit(
        settings: &Settings,
        encoder: Encoder,
        train: &[Example],
        vectors: &WordVectors,
        cache: &Cache,
    ) -> Result<Self> {
        let Settings { model, topics, corpus, .. } = settings;
        let neighbours = model.uses_drift_words().then(|| neighbours(vectors, topics.reach(), cache));
        let lexicon = model.uses_predicted_words().then(|| match model {
            model if model.uses_new_words() => new_words::lexicon(settings, &encoder, train.iter()),
            _ => lexicon(&encoder, train, corpus.context_turns, settings.lexicon.min_count),
        });
        Ok(Self {
            settings: settings.clone(),
            neighbours: neighbours.transpose()?,
            lexicon,
            encoder,
            stems: OnceLock::new(),
        })
    }

    pub fn stems(&self) -> &Stems {
        self.stems.get_or_init(|| Stems::new(&self.encoder))
    }

    /// None, for a model that does not use them. A training example is given its `folds`.
    pub fn topics(&self, example: &Example, folds: Option<&Folds>) -> Topics {
        let mut topics = topics(example, &self.encoder, self.neighbours.as_ref(), &self.settings.topics);
        if let Some(lexicon) = self.drift_lexicon(example, folds) {
            self.stems().renew(&mut topics, example, lexicon, &self.settings);
        }
        topics
    }

    /// The lexicon that `example` takes drift words from, if the model takes any from one.
    fn drift_lexicon<'a>(&'a self, example: &Example, folds: Option<&'a Folds>) -> Option<&'a Lexicon> {
        let whole = self.lexicon.as_ref().filter(|_| self.settings.model.uses_drift_words())?;
        Some(folds.map_or(whole, |folds| folds.lexicon_for(example)))
    }

    /// The words that the lexicon predicts from.
    pub fn utterance(&self, example: &Example) -> Vec<WordId> {
        match self.settings.model {
            model if model.uses_new_words() => {
                example.latest_content_words(self.settings.pmi_drifter.turns).collect()
            }
            _ => example.context(),
        }
    }

    /// V_pred, for a model with a lexicon.
    pub fn predicted(&self, example: &Example) -> Vec<WordId> {
        let count = self.settings.lexicon.predicted_words;
        self.lexicon
            .as_ref()
            .map(|lexicon| lexicon.predict(self.utterance(example), count))
            .unwrap_or_default()
    }

    pub fn samples<'a>(&self, examples: impl IndexedParallelIterator<Item = &'a Example>) -> Vec<Sample> {
        examples.map(|example| self.sample(example, None)).collect()
    }

    fn sample(&self, example: &Example, folds: Option<&Folds>) -> Sample {
        if self.settings.model == ModelName::Reverse {
            return reversed(example.context(), example.reply());
        }
        let (mut sample, topics) = (Sample::from(example), self.topics(example, folds));
        sample.drifts = topics.label(&sample.reply) == DriftLabel::Drift;
        if let Some(lexicon) = self.drift_lexicon(example, folds) {
            if self.settings.pmi_drifter.strict_label {
                sample.drifts = sample.reply.iter().any(|&word| topics.is_drift_word(word));
            }
            sample.drift_evidence =
                new_words::evidence(&drift_words(&topics), self.utterance(example), lexicon, &self.encoder);
            sample.predicted.clone_from(&topics.context.drift_words);
        } else {
            sample.predicted = self.predicted(example);
        }
        Sample { context_drift: topics.context.drift_words, fact_drift: topics.facts.drift_words, ..sample }
    }

    /// Examples that the tables have not counted.
    pub fn dataset<'a>(&'a self, examples: &'a [Example]) -> impl Dataset {
        OnDemand { preparer: self, examples, folds: None, hides_facts: false }
    }

    /// The examples that they have.
    pub fn training_set<'a>(&'a self, examples: &'a [Example]) -> impl Dataset {
        let is_pmi_drifter = self.settings.model == ModelName::PmiDrifter;
        let folds = is_pmi_drifter.then(|| Folds::new(&self.settings, &self.encoder, examples)).flatten();
        OnDemand { preparer: self, examples, folds, hides_facts: is_pmi_drifter }
    }
}

/// With no `neighbours` there are none.
pub(crate) fn topics(
    example: &Example,
    encoder: &Encoder,
    neighbours: Option<&Neighbours>,
    settings: &wadai_topic_drift::Settings,
) -> Topics {
    let Some(neighbours) = neighbours else { return Topics::default() };
    let (context, facts) = (example.context_content_words(), example.fact_content_words());
    Topics::find(context, facts, |word| encoder.idf(word), neighbours, settings)
}

/// Both sides' drift words, with repeats.
pub(crate) fn drift_words(Topics { context, facts }: &Topics) -> Vec<WordId> {
    [&context.drift_words[..], &facts.drift_words].concat()
}

/// The topic words and the drift words, the context's before the facts', each spelt once.
pub(crate) fn spell_topics(
    Topics { context, facts }: &Topics,
    example: &Example,
    encoder: &Encoder,
) -> [Vec<String>; 2] {
    [[&context.topic_words, &facts.topic_words], [&context.drift_words, &facts.drift_words]].map(
        |[context, facts]| {
            let words = [&context[..], facts].concat();
            let firsts = words.iter().enumerate().filter(|&(at, word)| !words[..at].contains(word));
            encoder.spell(firsts.map(|(_, word)| word), example)
        },
    )
}

pub(crate) fn neighbours(vectors: &WordVectors, count: usize, cache: &Cache) -> Result<Neighbours> {
    cache
        .entry(|| ("neighbours", vectors.to_bytes(), count))
        .or_compute(|| Ok(Neighbours::new(vectors, count)))
}

/// Eq. (P1), from the last `turns` of each context to its reply.
pub(crate) fn lexicon(encoder: &Encoder, train: &[Example], turns: usize, min_count: u32) -> Lexicon {
    let pairs = train.iter().map(|example| (last_turns(&example.context(), turns).to_vec(), example.reply()));
    Lexicon::count(encoder.vocabulary().len(), pairs, min_count)
}

/// The end of a `context` that holds at most `turns`.
pub(crate) fn last_turns(context: &[WordId], turns: usize) -> &[WordId] {
    let mut starts = (1..context.len()).rev().filter(|&start| context[start - 1] == WordId::SEP);
    &context[starts.nth(turns.saturating_sub(1)).unwrap_or(0)..]
}

/// Makes samples a batch at a time: stored whole, they would take many times the examples' memory.
struct OnDemand<'a> {
    preparer: &'a Preparer,
    examples: &'a [Example],
    folds: Option<Folds>,
    /// From some examples.
    hides_facts: bool,
}

impl Dataset for OnDemand<'_> {
    fn reply_lengths(&self) -> Vec<usize> {
        let is_reversed = self.preparer.settings.model == ModelName::Reverse;
        let length =
            |example: &Example| if is_reversed { example.context_len() + 1 } else { example.reply_len() };
        self.examples.iter().map(length).collect()
    }

    fn samples(&self, indices: &[usize]) -> Vec<Sample> {
        let sample = |&index: &usize| {
            let example = &self.examples[index];
            let is_hidden = self.hides_facts && self.preparer.settings.pmi_drifter.hides_facts(index);
            self.preparer.sample(
                is_hidden.then(|| example.without_facts()).as_ref().unwrap_or(example),
                self.folds.as_ref(),
            )
        };
        indices.par_iter().map(sample).collect()
    }
}

#[cfg(test)]
mod tests {
    use wadai_corpus::Dialogue;

    use super::*;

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
        let vectors = WordVectors::from_matrix(matrix).unwrap();
        let preparer = Preparer::fit(&settings, encoder, &examples, &vectors, &Cache::default()).unwrap();
        let spell = move |words: &[WordId]| {
            words.iter().filter_map(|&word| vocabulary.word(word)).collect::<Vec<_>>().join(" ")
        };
        (preparer.training_set(&examples).samples(&Vec::from_iter(0..examples.len())), spell)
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
    fn pmi_drifter_is_offered_new_words_that_other_dialogues_predict() {
        let pairs = [
            ["a cat", "the milk"],
            ["the cat", "some fish"],
            ["cat", "milk"],
            ["cat and fishes and dog", "yes"],
            ["the rain", "snow"],
        ];
        let (samples, spell) = prepared(ModelName::PmiDrifter, &pairs.map(Dialogue::new));
        let offers = samples.iter().map(|s| (spell(&s.context_drift), spell(&s.fact_drift), s.drifts));
        let expected = [
            ("milk fish", "dog", true),
            ("milk", "dog", false),
            ("milk fish", "dog", true),
            ("milk", "", false),
            ("", "snow", true),
        ];
        assert_eq!(
            Vec::from_iter(offers),
            expected.map(|(follow, resemble, drifts)| (follow.into(), resemble.into(), drifts))
        );
    }

    #[test]
    fn one_training_example_in_ten_loses_its_facts_and_a_drift_word_has_evidence() {
        let pair = |number: usize| [["cat", "milk"], ["rain", "snow"]][number % 2];
        let dialogues =
            Vec::from_iter((0..20).map(|number| Dialogue::new(pair(number)).with_facts(["a dog"])));
        let (samples, spell) = prepared(ModelName::PmiDrifter, &dialogues);
        let factless = samples.iter().enumerate().filter(|(_, sample)| sample.facts.is_empty());
        assert_eq!(
            Vec::from_iter(factless.map(|(place, sample)| (place, spell(&sample.reply)))),
            [9, 19].map(|place| (place, "snow <eos>".into()))
        );
        // Milk follows a cat with a PMI of one bit.
        assert_eq!(spell(&samples[0].context_drift), "milk");
        assert_eq!(samples[0].drift_evidence[0][1..], [2f32.ln(), 0.5]);
    }

    #[test]
    fn a_reverse_model_learns_the_last_turn_from_the_reply() {
        let (samples, spell) = prepared(ModelName::Reverse, &[Dialogue::new(["cat", "dog", "rain snow"])]);
        assert_eq!([spell(&samples[1].context), spell(&samples[1].reply)], ["rain snow", "dog <eos>"]);
    }

    #[test]
    fn the_last_turns_are_whole() {
        let context = [WordId(5), WordId::SEP, WordId(6), WordId(7), WordId::SEP, WordId(8)];
        assert_eq!([1, 2, 3, 4].map(|turns| last_turns(&context, turns).len()), [1, 4, 6, 6]);
        assert_eq!(last_turns(&[WordId::SEP], 1), [WordId::SEP]);
    }

    #[test]
    fn predicted_words_are_those_that_follow_the_utterance() {
        let (samples, spell) =
            prepared(ModelName::PmiReward, &[Dialogue::new(["cat", "dog"]), Dialogue::new(["rain", "snow"])]);
        assert_eq!([spell(&samples[0].predicted), spell(&samples[1].predicted)], ["dog", "snow"]);
    }
}
