//! How replies are generated.

use std::fmt;

use serde::{Deserialize, Serialize};
use wadai_decode::{BeamSearch, Method, Mmi, Pooling, Sampling};
use wadai_models::Seed;

use crate::{Error, Result, Settings};

const TOP_K: usize = 10;
const BEAMS: usize = 5;
/// N, the length of the list that MMI reranks. docs/results.md has the runs that chose it and [`MMI`].
const MMI_BEAMS: usize = 20;
const MMI: Mmi = Mmi { lambda: 0.5, word_reward: 0., pooling: Pooling::Mean };

/// How replies are generated. [`Run::decoding`](crate::Run::decoding) gives the defaults.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Decoding {
    /// The method, and the limits on a reply.
    #[serde(flatten)]
    pub search: wadai_decode::Settings,
    /// Reranks what the search gives, Eq. (P6). It needs a [reverse model](crate::Run::with_reverse).
    pub mmi: Option<Mmi>,
    /// With its prompt, decides a sampled reply.
    pub seed: Seed,
    /// The most prompts decoded at once. It changes speed and memory, not the replies.
    #[serde(skip)]
    pub batch_size: usize,
}

impl Decoding {
    /// The most hypotheses followed at once. Each holds a logit for every word, so wide beams get
    /// smaller batches.
    const MAX_ROWS: usize = 1024;

    /// Far longer than any turn that a model is trained on.
    const MAX_LENGTH: usize = 1000;

    pub(crate) fn new(settings: &Settings) -> Self {
        let mut search = wadai_decode::Settings::new(
            Method::top_k(TOP_K),
            settings.corpus.turn_tokens.min(Self::MAX_LENGTH),
        );
        (search.min_length, search.no_repeat_ngram) = (1, Some(2));
        Self { search, mmi: None, seed: settings.seed, batch_size: 64 }
    }

    /// Names the first impossible value, if there is one.
    pub fn validate(&self) -> Result<()> {
        if self.batch_size == 0 {
            return Err(Error::Setting("the batch size must be at least 1".into()));
        }
        if self.search.max_length > Self::MAX_LENGTH {
            return Err(Error::Setting(format!("a reply may be at most {} words long", Self::MAX_LENGTH)));
        }
        self.mmi.as_ref().map_or(Ok(()), Mmi::validate)?;
        Ok(self.search.validate()?)
    }

    pub(crate) fn prompts_at_once(&self) -> usize {
        self.batch_size.min(Self::MAX_ROWS / self.search.method.width()).max(1)
    }
}

/// A short phrase for the method, such as `beam 20, MMI by mean at lambda 0.4`.
impl fmt::Display for Decoding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.search.method {
            Method::Greedy => write!(formatter, "greedy")?,
            Method::Beam(BeamSearch { width, .. }) => write!(formatter, "beam {width}")?,
            Method::Sample(Sampling { top_k, temperature, top_p, min_p, .. }) => {
                formatter.write_str(&top_k.map_or("sample".into(), |k| format!("top-{k}")))?;
                let knobs = [("temperature", temperature, 1.), ("top-p", top_p, 1.), ("min-p", min_p, 0.)];
                for (name, value, _) in knobs.into_iter().filter(|(_, value, off)| value != off) {
                    write!(formatter, ", {name} {value}")?;
                }
            }
        }
        let Some(Mmi { lambda, word_reward, pooling }) = self.mmi else { return Ok(()) };
        let pooling = if pooling == Pooling::Sum { "sum" } else { "mean" };
        write!(formatter, ", MMI by {pooling} at lambda {lambda}")?;
        if word_reward == 0. { Ok(()) } else { write!(formatter, " and {word_reward} a word") }
    }
}

/// A way to choose words, by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MethodName {
    /// Always the likeliest word
    Greedy,
    /// The best reply of a beam search
    Beam,
    /// A draw from the likeliest words
    #[default]
    TopK,
    /// A draw from all words
    Sample,
    /// A beam search, reranked by a reverse model
    Mmi,
}

/// Changes to a run's [`Decoding`], as options and settings files give them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Decoding"))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DecodingChoices {
    /// How each word is chosen (default: top-k)
    #[cfg_attr(feature = "cli", arg(long = "decode", ignore_case = true))]
    pub method: Option<MethodName>,
    /// How many words top-k draws from (default: 10)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub top_k: Option<usize>,
    /// Below 1 sharpens a draw, and above 1 flattens it (default: 1)
    #[cfg_attr(feature = "cli", arg(long, value_name = "X"))]
    pub temperature: Option<f32>,
    /// Draw from the fewest words that hold this share of the probability (default: 1)
    #[cfg_attr(feature = "cli", arg(long, value_name = "X"))]
    pub top_p: Option<f32>,
    /// Draw from the words with this share of the likeliest one's probability (default: 0)
    #[cfg_attr(feature = "cli", arg(long, value_name = "X"))]
    pub min_p: Option<f32>,
    /// How many replies a beam follows at once (default: 5, and 20 for mmi)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub beams: Option<usize>,
    /// The reverse model's weight in mmi, from 0 to 1 (default: tuned on validation data, or 0.5 without any)
    #[cfg_attr(feature = "cli", arg(long, value_name = "X"))]
    pub lambda: Option<f32>,
    /// What mmi adds to a reply's score for each word (default: 0)
    #[cfg_attr(feature = "cli", arg(long, value_name = "X", allow_negative_numbers = true))]
    pub word_reward: Option<f32>,
    /// Whether mmi takes the sum or the mean of the words' log-probabilities (default: mean)
    #[cfg_attr(feature = "cli", arg(long, value_name = "sum|mean", value_parser = pooling))]
    pub pooling: Option<Pooling>,
    /// No run of N words occurs twice in a reply; 0 allows repeats (default: 2)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub no_repeat_ngram: Option<usize>,
    /// The fewest words in a reply (default: 1)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub min_length: Option<usize>,
    /// The most words in a reply (default: the run's turn_tokens)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_length: Option<usize>,
}

#[cfg(feature = "cli")]
fn pooling(name: &str) -> serde_json::Result<Pooling> {
    serde_json::from_value(name.to_lowercase().into())
}

impl DecodingChoices {
    /// The defaults for a run with these `settings`, with the choices in their place.
    pub fn decoding(&self, settings: &Settings) -> Result<Decoding> {
        let mut decoding = Decoding::new(settings);
        let search = &mut decoding.search;
        search.method = self.search_method();
        search.no_repeat_ngram = self.no_repeat_ngram.or(search.no_repeat_ngram).filter(|&n| n > 0);
        search.min_length = self.min_length.unwrap_or(search.min_length);
        search.max_length = self.max_length.unwrap_or(search.max_length);
        decoding.mmi = (self.method == Some(MethodName::Mmi)).then(|| Mmi {
            lambda: self.lambda.unwrap_or(MMI.lambda),
            word_reward: self.word_reward.unwrap_or(MMI.word_reward),
            pooling: self.pooling.unwrap_or(MMI.pooling),
        });
        decoding.validate().map(|()| decoding)
    }

    /// Each choice that the method has no use for, with the methods that have.
    pub fn unused(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.given().filter(|(_, (is_used, _))| !is_used).map(|(key, (_, methods))| (key, methods))
    }

    pub(crate) fn used(&self) -> impl Iterator<Item = &'static str> {
        self.given().filter(|(_, (is_used, _))| *is_used).map(|(key, _)| key)
    }

    /// Each choice made that only some methods use, with whether this one does, and which do.
    fn given(&self) -> impl Iterator<Item = (&'static str, (bool, &'static str))> {
        use MethodName::{Beam, Mmi, Sample, TopK};
        let method = self.method.unwrap_or_default();
        let (draws, beams) =
            ((matches!(method, TopK | Sample), "top-k or sample"), matches!(method, Beam | Mmi));
        let choices = [
            ("top_k", self.top_k.is_some(), (method == TopK, "top-k")),
            ("temperature", self.temperature.is_some(), draws),
            ("top_p", self.top_p.is_some(), draws),
            ("min_p", self.min_p.is_some(), draws),
            ("beams", self.beams.is_some(), (beams, "beam or mmi")),
            ("lambda", self.lambda.is_some(), (method == Mmi, "mmi")),
            ("word_reward", self.word_reward.is_some(), (method == Mmi, "mmi")),
            ("pooling", self.pooling.is_some(), (method == Mmi, "mmi")),
        ];
        choices.into_iter().filter_map(|(key, is_given, users)| is_given.then_some((key, users)))
    }

    /// Whether MMI is chosen, and its lambda left to tuning.
    pub fn tunes_lambda(&self) -> bool {
        self.method == Some(MethodName::Mmi) && self.lambda.is_none()
    }

    fn search_method(&self) -> Method {
        let plain = Sampling::default();
        let sampling = Sampling {
            temperature: self.temperature.unwrap_or(plain.temperature),
            top_p: self.top_p.unwrap_or(plain.top_p),
            min_p: self.min_p.unwrap_or(plain.min_p),
            ..plain
        };
        match self.method.unwrap_or_default() {
            MethodName::Greedy => Method::Greedy,
            MethodName::Beam => Method::beam(self.beams.unwrap_or(BEAMS)),
            MethodName::TopK => Method::Sample(Sampling { top_k: self.top_k.or(Some(TOP_K)), ..sampling }),
            MethodName::Sample => Method::Sample(sampling),
            MethodName::Mmi => {
                let width = self.beams.unwrap_or(MMI_BEAMS);
                Method::Beam(BeamSearch { n_best: width, ..BeamSearch::new(width) })
            }
        }
    }
}
