//! What is measured of a system, and what each measure is called.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use wadai_metrics::Estimate;

use crate::{Error, Result};

macro_rules! measures {
    ($($variant:ident: $key:literal, $label:literal, $decimals:literal, $meaning:literal;)*) => {
        /// One column of a table of results.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(into = "&str", try_from = "String")]
        #[non_exhaustive]
        pub enum Measure {
            $(#[doc = $meaning] $variant),*
        }

        impl Measure {
            /// Every measure, in the order of tables.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in JSON and in settings.
            pub fn key(self) -> &'static str {
                match self { $(Self::$variant => $key),* }
            }

            /// Its heading in a table.
            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),* }
            }

            /// How many decimals are worth printing.
            pub fn decimals(self) -> usize {
                match self { $(Self::$variant => $decimals),* }
            }

            /// A sentence that says what it is.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning),* }
            }
        }
    };
}

measures! {
    Perplexity: "perplexity", "Perplexity", 1, "The references' perplexity per token under the model.";
    Bleu1: "bleu_1", "BLEU-1", 2, "Cumulative BLEU up to single words, from 0 to 100.";
    Bleu2: "bleu_2", "BLEU-2", 2, "Cumulative BLEU up to bigrams.";
    Bleu3: "bleu_3", "BLEU-3", 2, "Cumulative BLEU up to trigrams.";
    Bleu4: "bleu", "BLEU-4", 2, "Cumulative BLEU up to 4-grams, the usual BLEU.";
    Precision1: "precision_1", "Precision-1", 2, "The per cent of words that match, with no brevity penalty.";
    Precision2: "precision_2", "Precision-2", 2, "The per cent of bigrams that match.";
    Precision3: "precision_3", "Precision-3", 2, "The per cent of trigrams that match.";
    Precision4: "precision_4", "Precision-4", 2, "The per cent of 4-grams that match.";
    Nist: "nist", "NIST", 3, "Matches up to 5-grams, each weighed by its information.";
    Dist1: "dist_1", "dist-1", 3, "Distinct words over all words of the replies. It falls as they grow in number.";
    Dist2: "dist_2", "dist-2", 3, "Distinct bigrams over all bigrams of the replies.";
    RelativeDist2: "relative_dist_2", "dist-2 / people's", 2, "dist-2 over that of the references, with replies left out evenly from whichever has more words until the two have as many.";
    Entropy1: "entropy_1", "Entropy-1", 2, "The entropy of the replies' words, in nats.";
    Entropy2: "entropy_2", "Entropy-2", 2, "The entropy of their bigrams.";
    Entropy3: "entropy_3", "Entropy-3", 2, "The entropy of their trigrams.";
    Entropy4: "entropy_4", "Entropy-4", 2, "The entropy of their 4-grams.";
    MeanLength: "mean_length", "Length", 1, "Words to a reply.";
    Coherence: "coherence", "Coh", 2, "The mean of each reply word's largest PMI with a word of the context or facts. Nonsense can score high.";
    ReplyPerplexity: "reply_perplexity", "Reply perplexity", 1, "The replies' perplexity under a trigram model of the training replies. Far above the references' it means nonsense; far below, dullness.";
    UnsteeredPerplexity: "unsteered_perplexity", "Unsteered perplexity", 2, "The replies' perplexity per token under their own pretrained model, with no bonus and no words in its prompt.";
    NewWordHits: "new_word_hits", "New-word hits", 3, "The share of replies that name a content word of the reference that is in neither the context nor the facts.";
    PredictedWordUse: "predicted_word_use", "Predicted-word use", 4, "The share of the replies' words that the PMI lexicon predicted.";
    DriftWordsPerReply: "drift_words_per_reply", "Drift words", 2, "Drift words to a reply.";
    DriftWordShare: "drift_word_share", "Uses a drift word", 3, "The share of replies that hold a drift word.";
    OwnDriftWords: "own_drift_words", "Own drift words", 2, "Drift words to a reply, of those that the model itself was offered.";
    OwnDriftShare: "own_drift_share", "Uses its own drift word", 3, "The share of replies that hold one of those.";
    DriftF1: "drift_f1", "Drift F1", 3, "F1 of the reply's drift label against the reference's, with drift as the positive class.";
    DriftAccuracy: "drift_accuracy", "Drift accuracy", 3, "The share of replies whose drift label is the reference's.";
    DriftBalancedAccuracy: "drift_balanced_accuracy", "Drift balanced accuracy", 3, "The mean of that share over the two labels. A constant scores 0.5.";
    DriftMatthews: "drift_matthews", "Drift MCC", 3, "The Matthews correlation of the two labels. A constant scores 0.";
    PredictorF1: "predictor_f1", "Predictor F1", 3, "F1 of the model's forecast of drift, p_td > 0.5, against the reference's label. pmi-drifter has a label of its own.";
    PredictorAccuracy: "predictor_accuracy", "Predictor accuracy", 3, "The share of those forecasts that are right.";
    PredictorBalancedAccuracy: "predictor_balanced_accuracy", "Predictor balanced accuracy", 3, "The mean of that share over the two labels.";
    PredictorMatthews: "predictor_matthews", "Predictor MCC", 3, "The Matthews correlation of the forecast and the label.";
}

impl fmt::Display for Measure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.label())
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(key: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|measure| measure.key().eq_ignore_ascii_case(key.trim())).ok_or_else(
            || {
                let keys = Vec::from_iter(Self::ALL.iter().map(|measure| measure.key())).join(", ");
                Error::Setting(format!("there is no measure named {key:?}: the measures are {keys}"))
            },
        )
    }
}

impl TryFrom<String> for Measure {
    type Error = Error;

    fn try_from(key: String) -> Result<Self> {
        key.parse()
    }
}

impl From<Measure> for &str {
    fn from(measure: Measure) -> Self {
        measure.key()
    }
}

/// A system's value of each measure that applies to it.
///
/// It serialises as every measure's key, with `null` where there is no value, and their `intervals`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measures(BTreeMap<Measure, Estimate>);

impl Measures {
    /// `None` if the measure does not apply.
    pub fn get(&self, measure: Measure) -> Option<Estimate> {
        self.0.get(&measure).copied()
    }

    /// Those that apply, in the order of tables.
    pub fn iter(&self) -> impl Iterator<Item = (Measure, Estimate)> {
        self.0.iter().map(|(&measure, &estimate)| (measure, estimate))
    }
}

impl FromIterator<(Measure, Estimate)> for Measures {
    fn from_iter<I: IntoIterator<Item = (Measure, Estimate)>>(estimates: I) -> Self {
        Self(estimates.into_iter().collect())
    }
}

impl Serialize for Measures {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for &measure in Measure::ALL {
            map.serialize_entry(&measure, &self.get(measure).map(|estimate| estimate.value))?;
        }
        let intervals = self.iter().filter_map(|(measure, estimate)| Some((measure, estimate.interval?)));
        map.serialize_entry("intervals", &BTreeMap::from_iter(intervals))?;
        map.end()
    }
}
