//! Decoding as options and settings files name it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wadai_decode::{BeamSearch, Method, Mmi, Pooling, Sampling};

use crate::{Decoding, Drift, ModelName, Reranking, Result, Settings, Steering};

const TOP_K: usize = 10;
const BEAMS: usize = 5;
// docs/results.md has the validation runs that chose the rest.
/// N, the length of the list that MMI reranks.
const MMI_BEAMS: usize = 20;
const MMI: Mmi = Mmi { lambda: 0.7, word_reward: 0., pooling: Pooling::Mean };
const SAMPLES: usize = 8;
const SPECIFIC_TOP_K: usize = 100;
const SPECIFICITY: f32 = 0.25;
const AGREEMENT: f32 = 20.;
const SPECIFIC_WORD_REWARD: f32 = -0.05;

/// A way to choose words, by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MethodName {
    /// Always the likeliest word
    Greedy,
    /// The best reply of a beam search
    Beam,
    /// A draw from the likeliest words
    TopK,
    /// A draw from all words
    Sample,
    /// A beam search, reranked by a reverse model
    Mmi,
    /// Of several draws, the one that agrees most with the others
    Mbr,
    /// Of several draws, the one that is both fluent and specific
    Specific,
}

/// The methods that have a use for a choice, and their names.
type Users = (&'static [MethodName], &'static str);

macro_rules! choices {
    ($($(#[doc = $doc:literal])* $field:ident: $type:ty, $users:expr, ($($argument:tt)*);)*) => {
        /// Changes to a run's [`Decoding`], as options and settings files give them.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Decoding"))]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct DecodingChoices {
            $($(#[doc = $doc])* #[cfg_attr(feature = "cli", arg($($argument)*))] pub $field: Option<$type>,)*
        }

        impl DecodingChoices {
            /// Each choice made, with the methods that use it, unless all do.
            pub(crate) fn given(&self) -> impl Iterator<Item = (&'static str, Users)> {
                [$((stringify!($field), $users.filter(|_| self.$field.is_some()))),*]
                    .into_iter()
                    .filter_map(|(key, users)| Some((key, users?)))
            }
        }
    };
}

use MethodName::{Beam, Mbr, Sample, Specific, TopK};
const ANY: Option<Users> = None;
const DRAWS: Option<Users> = Some((&[TopK, Sample, Mbr, Specific], "top-k, sample, mbr or specific"));
const SHORTLISTS: Option<Users> = Some((&[TopK, Mbr, Specific], "top-k, mbr or specific"));
const SEVERAL_DRAWS: Option<Users> = Some((&[Mbr, Specific], "mbr or specific"));
const SEARCHES: Option<Users> = Some((&[Beam, MethodName::Mmi], "beam or mmi"));
const REWARDS: Option<Users> = Some((&[MethodName::Mmi, Specific], "mmi or specific"));
const ONLY_MMI: Option<Users> = Some((&[MethodName::Mmi], "mmi"));
const ONLY_SPECIFIC: Option<Users> = Some((&[Specific], "specific"));

choices! {
    /// How a reply is chosen (default: top-k, and specific for pmi-drifter)
    method: MethodName, ANY, (long = "decode", ignore_case = true);
    /// How many words a draw is among (default: 10, and 100 for specific)
    top_k: usize, SHORTLISTS, (long, value_name = "N");
    /// Below 1 sharpens a draw, and above 1 flattens it (default: 1)
    temperature: f32, DRAWS, (long, value_name = "X");
    /// Draw from the fewest words that hold this share of the probability (default: 1)
    top_p: f32, DRAWS, (long, value_name = "X");
    /// Draw from the words with this share of the likeliest one's probability (default: 0)
    min_p: f32, DRAWS, (long, value_name = "X");
    /// How many replies mbr and specific choose from (default: 8)
    samples: usize, SEVERAL_DRAWS, (long, value_name = "N");
    /// What specific adds for each bit of a reply's PMI with its prompt (default: 0.25)
    specificity: f32, ONLY_SPECIFIC, (long, value_name = "X", allow_negative_numbers = true);
    /// What specific adds for a reply's overlap with the other draws, which is from 0 to 1 (default: 20)
    agreement: f32, ONLY_SPECIFIC, (long, value_name = "X", allow_negative_numbers = true);
    /// How many replies a beam follows at once (default: 5, and 20 for mmi)
    beams: usize, SEARCHES, (long, value_name = "N");
    /// Divide the beam into this many groups that avoid each other's words (default: 1)
    groups: usize, SEARCHES, (long, value_name = "N");
    /// What a word costs a group for each earlier group that took it (default: 1)
    diversity: f32, SEARCHES, (long, value_name = "X");
    /// 0 ranks a beam's replies by their log-probability, and 1 by its mean over words (default: 1)
    length_penalty: f32, SEARCHES, (long, value_name = "X", allow_negative_numbers = true);
    /// The reverse model's weight in mmi, from 0 to 1 (default: tuned on validation data, or 0.7 without any)
    lambda: f32, ONLY_MMI, (long, value_name = "X");
    /// Whether mmi takes the sum or the mean of the words' log-probabilities (default: mean)
    pooling: Pooling, ONLY_MMI, (long, value_name = "sum|mean", value_parser = pooling);
    /// What is added to a reply's score for each word (default: 0, and -0.05 for specific)
    word_reward: f32, REWARDS, (long, value_name = "X", allow_negative_numbers = true);
    /// No run of N words occurs twice in a reply; 0 allows repeats (default: 2)
    no_repeat_ngram: usize, ANY, (long, value_name = "N");
    /// No run of N words is copied from the conversation (default: 0, which allows any)
    no_context_ngram: usize, ANY, (long, value_name = "N");
    /// Above 1, makes a word less likely once it has been said (default: 1)
    repetition_penalty: f32, ANY, (long, value_name = "X");
    /// No two content words of a reply have the same stem (default: true for specific)
    fresh_words: bool, ANY, (long, value_name = "true|false");
    /// The fewest words in a reply (default: 1)
    min_length: usize, ANY, (long, value_name = "N");
    /// The most words in a reply (default: the run's turn_tokens)
    max_length: usize, ANY, (long, value_name = "N");
    /// auto, never, always, or the share of replies that take up a drift word (default: auto)
    drift: Drift, ANY, (long, value_name = "HOW");
    /// Words that every reply is led to say
    towards: Words, ANY, (long, value_name = "A,B", value_parser = words);
    /// Words or phrases, each with what a reply gains by it in log-probability
    boost: Bonuses, ANY, (long, value_name = "A=X,B=X", value_parser = bonuses);
    /// Words or phrases that no reply says
    avoid: Words, ANY, (long, value_name = "A,B", value_parser = words);
    /// Words or phrases that end a reply
    stop: Words, ANY, (long, value_name = "A,B", value_parser = words);
}

/// Under another name, lest clap take an option's one list for many options.
type Words = Vec<String>;
type Bonuses = BTreeMap<String, f32>;

#[cfg(feature = "cli")]
fn words(list: &str) -> std::result::Result<Words, std::convert::Infallible> {
    Ok(list.split([',', '、', '，']).map(String::from).collect())
}

#[cfg(feature = "cli")]
fn bonuses(list: &str) -> std::result::Result<Bonuses, &'static str> {
    let bonus = |item: String| {
        let (phrase, bonus) = item.rsplit_once('=')?;
        Some((phrase.into(), bonus.trim().parse().ok()?))
    };
    words(list).into_iter().flatten().map(bonus).collect::<Option<_>>().ok_or("each must be WORD=NUMBER")
}

#[cfg(feature = "cli")]
fn pooling(name: &str) -> serde_json::Result<Pooling> {
    serde_json::from_value(name.to_lowercase().into())
}

impl DecodingChoices {
    /// The defaults for a run with these `settings`, with the choices in their place.
    pub fn decoding(&self, settings: &Settings) -> Result<Decoding> {
        let decoding = self.unchecked(settings);
        decoding.validate().and(decoding.check_model(settings)).map(|()| decoding)
    }

    /// Each choice that the method for `model` has no use for, with the methods that have.
    pub fn unused(&self, model: ModelName) -> impl Iterator<Item = (&'static str, &'static str)> {
        let method = self.method_for(model);
        self.given()
            .filter(move |(_, (users, _))| !users.contains(&method))
            .map(|(key, (_, names))| (key, names))
    }

    pub(crate) fn uses(&self, key: &str, model: ModelName) -> bool {
        self.given().any(|(given, (users, _))| given == key && users.contains(&self.method_for(model)))
    }

    /// Whether MMI is chosen, and its lambda left to tuning.
    pub fn tunes_lambda(&self) -> bool {
        self.method == Some(MethodName::Mmi) && self.lambda.is_none()
    }

    fn method_for(&self, model: ModelName) -> MethodName {
        self.method.unwrap_or(if model == ModelName::PmiDrifter { Specific } else { TopK })
    }

    pub(crate) fn unchecked(&self, settings: &Settings) -> Decoding {
        let method = self.method_for(settings.model);
        // A language model's limits count its tokens, of which there are about three to two words.
        let length = |words: usize| {
            if settings.pretrained.is_some() { words.saturating_add(words / 2) } else { words }
        };
        let max_length =
            self.max_length.unwrap_or(length(settings.corpus.turn_tokens).min(Decoding::MAX_LENGTH));
        let search = wadai_decode::Settings {
            method: self.search(method),
            min_length: self.min_length.unwrap_or(1),
            max_length,
            no_repeat_ngram: self.no_repeat_ngram.or(Some(length(2))).filter(|&n| n > 0),
            no_context_ngram: self.no_context_ngram.filter(|&n| n > 0),
            repetition_penalty: self.repetition_penalty.unwrap_or(1.),
        };
        let steering = Steering {
            drift: self.drift.unwrap_or_default(),
            towards: self.towards.clone().unwrap_or_default(),
            boost: self.boost.clone().unwrap_or_default(),
            avoid: self.avoid.clone().unwrap_or_default(),
            stop: self.stop.clone().unwrap_or_default(),
            fresh_words: self.fresh_words.unwrap_or(method == Specific),
        };
        Decoding { search, steering, reranking: self.reranking(method), seed: settings.seed, batch_size: 64 }
    }

    fn search(&self, method: MethodName) -> Method {
        let draws = |top_k: Option<usize>, samples| {
            let plain = Sampling::default();
            Method::Sample(Sampling {
                top_k: top_k.map(|k| self.top_k.unwrap_or(k)),
                temperature: self.temperature.unwrap_or(plain.temperature),
                top_p: self.top_p.unwrap_or(plain.top_p),
                min_p: self.min_p.unwrap_or(plain.min_p),
                samples,
            })
        };
        let beam = |width, keeps_all| {
            let plain = BeamSearch::new(self.beams.unwrap_or(width));
            Method::Beam(BeamSearch {
                n_best: if keeps_all { plain.width } else { 1 },
                groups: self.groups.unwrap_or(plain.groups),
                diversity: self.diversity.unwrap_or(plain.diversity),
                length_penalty: self.length_penalty.unwrap_or(plain.length_penalty),
                ..plain
            })
        };
        match method {
            MethodName::Greedy => Method::Greedy,
            Beam => beam(BEAMS, false),
            MethodName::Mmi => beam(MMI_BEAMS, true),
            TopK => draws(Some(TOP_K), 1),
            Sample => draws(None, 1),
            Mbr => draws(Some(TOP_K), self.samples.unwrap_or(SAMPLES)),
            Specific => draws(Some(SPECIFIC_TOP_K), self.samples.unwrap_or(SAMPLES)),
        }
    }

    fn reranking(&self, method: MethodName) -> Option<Reranking> {
        match method {
            MethodName::Mmi => Some(Reranking::Mmi(Mmi {
                lambda: self.lambda.unwrap_or(MMI.lambda),
                word_reward: self.word_reward.unwrap_or(MMI.word_reward),
                pooling: self.pooling.unwrap_or(MMI.pooling),
            })),
            Mbr => Some(Reranking::Consensus),
            Specific => Some(Reranking::Specific {
                specificity: self.specificity.unwrap_or(SPECIFICITY),
                agreement: self.agreement.unwrap_or(AGREEMENT),
                word_reward: self.word_reward.unwrap_or(SPECIFIC_WORD_REWARD),
            }),
            MethodName::Greedy | Beam | TopK | Sample => None,
        }
    }
}
