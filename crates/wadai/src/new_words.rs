//! The drift words of `pmi-drifter`: content words that follow or resemble the topic, and are not yet there.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};
use wadai_corpus::{Encoder, Example, WordId};
use wadai_models::{Dataset, Evidence};
use wadai_pmi_lexicon::Lexicon;
use wadai_topic_drift::Topics;

use crate::{Error, Result, Settings};

/// The lexicon predicts this many times the words wanted, since those already present are dropped.
const SPARE: usize = 3;
/// That of a word in one turn of a thousand.
const USUAL_IDF: f32 = 7.;
/// Enough to know the share of replies that drift within a hundredth.
const LABELS_COUNTED: usize = 3000;

/// What sets `pmi-drifter` apart, beside its defaults for the other settings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PmiDrifterSettings {
    /// How many of the latest turns predict words.
    pub turns: usize,
    /// The training dialogues are dealt into this many folds, and each gets its words from a lexicon of the
    /// others. With 1 a pair sees its own counts, and the model learns to trust a lexicon that knows the answer.
    pub folds: usize,
    /// A reply drifts only if it takes up a drift word. The paper's label also counts every reply that has nothing
    /// to do with the topic.
    pub strict_label: bool,
    /// The share of the training examples that are shown without their facts, so that it can talk without any.
    pub without_facts: f64,
    /// Gives each source a gate of its own at every step, in place of Eq. (15)'s one p_td for the whole reply.
    pub step_gate: bool,
    /// Narrows the output layer to the embedding's width, and starts it from the word vectors.
    pub narrow_output: bool,
}

impl Default for PmiDrifterSettings {
    fn default() -> Self {
        Self {
            turns: 2,
            folds: 5,
            strict_label: true,
            without_facts: 0.1,
            step_gate: true,
            narrow_output: true,
        }
    }
}

impl PmiDrifterSettings {
    pub(crate) fn validate(&self) -> Result<()> {
        let problem = match self {
            Self { turns: 0, .. } => "`turns` must be at least 1",
            Self { folds: 0 | 101.., .. } => "`folds` must be from 1 to 100",
            _ if !(0.0..=1.).contains(&self.without_facts) => "`without_facts` must be from 0 to 1",
            _ => return Ok(()),
        };
        Err(Error::Setting(problem.into()))
    }

    /// Whether the training example at `index` is among those, evenly spaced, that lose their facts.
    pub(crate) fn hides_facts(&self, index: usize) -> bool {
        let before = |index: usize| (index as f64 * self.without_facts) as usize;
        before(index + 1) > before(index)
    }
}

/// How many of the `count` replies of `train` stay for each that drifts, from a sample. Weighing the labels by it
/// makes p_td pass a half where drift is likelier than usual, whatever is usual in the corpus.
pub(crate) fn stays_to_a_drift(train: &impl Dataset, count: usize) -> f32 {
    let samples = train.samples(&Vec::from_iter((0..count).step_by(count.div_ceil(LABELS_COUNTED).max(1))));
    let drifts = samples.iter().filter(|sample| sample.drifts).count();
    ((samples.len() - drifts + 1) as f32 / (drifts + 1) as f32).clamp(0.1, 10.)
}

/// For each of `words`: how rare it is, and the sum and the largest of its positive PMI with the `utterance`.
pub(crate) fn evidence(
    words: &[WordId],
    mut utterance: Vec<WordId>,
    lexicon: &Lexicon,
    encoder: &Encoder,
) -> Vec<Evidence> {
    utterance.sort_unstable();
    utterance.dedup();
    let weigh = |&word: &WordId| {
        let pmis = utterance.iter().filter_map(|&said| lexicon.pmi(said, word));
        let (sum, largest) =
            pmis.fold((0., 0f32), |(sum, largest), pmi| (sum + pmi.max(0.), largest.max(pmi)));
        [(encoder.idf(word) - USUAL_IDF) / 2., f32::ln_1p(sum), largest / 2.]
    };
    words.iter().map(weigh).collect()
}

/// Eq. (P1), between the content words of the latest turns and of the reply.
pub(crate) fn lexicon<'a>(
    settings: &Settings,
    encoder: &Encoder,
    train: impl Iterator<Item = &'a Example>,
) -> Lexicon {
    let turns = settings.pmi_drifter.turns;
    let pairs = train.map(|example| (example.latest_content_words(turns), example.reply_content_words()));
    Lexicon::count(encoder.vocabulary().len(), pairs, settings.lexicon.min_count)
}

/// For each fold, a lexicon that has not counted it.
pub(crate) struct Folds(Vec<Lexicon>);

impl Folds {
    /// `None` for a single fold.
    pub fn new(settings: &Settings, encoder: &Encoder, train: &[Example]) -> Option<Self> {
        let folds = settings.pmi_drifter.folds;
        let without = |fold| {
            lexicon(settings, encoder, train.iter().filter(|example| example.dialogue() % folds != fold))
        };
        (folds > 1).then(|| Self((0..folds).into_par_iter().map(without).collect()))
    }

    pub fn lexicon_for(&self, example: &Example) -> &Lexicon {
        &self.0[example.dialogue() % self.0.len()]
    }
}

/// The content words, grouped by their stems.
pub(crate) struct Stems {
    /// For each word its place in `spellings`, or `None` if by itself it is no content word.
    places: Vec<Option<usize>>,
    spellings: Vec<Vec<WordId>>,
}

impl Stems {
    pub fn new(encoder: &Encoder) -> Self {
        let is_content = |(_, word): &(_, &str)| encoder.tokenizer().content_words(&[word]) == [true];
        let mut stems = Self { places: vec![None; encoder.vocabulary().len()], spellings: Vec::new() };
        let mut places = HashMap::new();
        for (id, word) in encoder.vocabulary().words().filter(is_content) {
            let place = *places.entry(stem(word)).or_insert(stems.spellings.len());
            stems.spellings.resize(places.len(), Vec::new());
            stems.spellings[place].push(id);
            stems.places[id.index()] = Some(place);
        }
        stems
    }

    /// Every spelling of a content word, and none of any other. An example's own unknown word is a name or the
    /// like, and so a content word.
    pub fn spellings(&self, word: WordId) -> impl Iterator<Item = WordId> {
        let known = self.places.get(word.index());
        let spellings = known.copied().flatten().map_or(&[][..], |place| &self.spellings[place]);
        spellings.iter().copied().chain(known.is_none().then_some(word))
    }

    /// Puts the words that `lexicon` predicts in the place of the context's drift words, and the neighbours of
    /// both sides in the place of the facts'. Each stem is offered once, and none that a source has.
    pub fn renew(&self, topics: &mut Topics, example: &Example, lexicon: &Lexicon, settings: &Settings) {
        let present = example.context().into_iter().chain(example.facts().into_iter().flatten());
        let mut taken: HashSet<_> = present.filter_map(|word| self.spellings(word).next()).collect();
        let mut is_new = |word: &WordId| self.spellings(*word).next().is_some_and(|stem| taken.insert(stem));

        let count = settings.lexicon.predicted_words;
        let predicted =
            lexicon.predict(example.latest_content_words(settings.pmi_drifter.turns), SPARE * count);
        let predicted = predicted.into_iter().filter(&mut is_new).take(count).collect();
        let neighbours = std::mem::replace(&mut topics.context.drift_words, predicted);
        topics.facts.drift_words =
            neighbours.iter().chain(&topics.facts.drift_words).copied().filter(is_new).collect();
    }
}

/// `word` without its inflection: by Snowball's English rules, or the kana after a kanji.
fn stem(word: &str) -> Cow<'_, str> {
    match word.trim_end_matches(|letter| ('ぁ'..='ゖ').contains(&letter)) {
        "" => word.into(),
        stem => Stemmer::create(Algorithm::English).stem(stem),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_labels_are_balanced_within_limits() {
        let ratio = |drifts: usize, all: usize| {
            let sample = |place| wadai_models::Sample { drifts: place < drifts, ..Default::default() };
            stays_to_a_drift(&Vec::from_iter((0..all).map(sample)), all)
        };
        assert_eq!([ratio(9, 38), ratio(0, 500), ratio(0, 0)], [3., 10., 1.]);
    }

    #[test]
    fn spellings_of_one_word_share_a_stem() {
        for (a, b) in [
            ("batman", "batman's"),
            ("love", "loved"),
            ("rating", "ratings"),
            ("comedy", "comedies"),
            ("watch", "watching"),
            ("聴き", "聴い"),
        ] {
            assert_eq!(stem(a), stem(b));
        }
        for (a, b) in
            [("star", "start"), ("new", "news"), ("car", "care"), ("いちご", "りんご"), ("映画", "映像")]
        {
            assert_ne!(stem(a), stem(b));
        }
    }
}
