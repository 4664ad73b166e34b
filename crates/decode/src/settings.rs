//! How to search.

use serde::{Deserialize, Serialize};

use crate::{Sampling, SettingsError, TokenId};

/// The length penalty that makes a score the mean log-probability of a step.
pub(crate) const MEAN_PER_STEP: f32 = 1.0;

/// How the next token is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Method {
    /// Always the likeliest token.
    Greedy,
    /// Beam search. It stops once `width` replies have finished and no live one, scored as it stands, beats
    /// any of them, so under a length penalty it can miss a reply that would have caught up later.
    Beam {
        /// How many replies of a prompt are followed at once.
        width: usize,
        /// How many are returned, at most.
        n_best: usize,
        /// A score is `log_prob / steps^length_penalty`: 0 ranks by the sum, 1 by the mean.
        length_penalty: f32,
    },
    /// A random draw.
    Sample(Sampling),
}

impl Method {
    /// The widest beam. A step weighs about the square of the width in candidates for each prompt.
    pub const MAX_BEAM_WIDTH: usize = 1024;
    /// The largest length penalty, of either sign. Far beyond it scores overflow.
    pub const MAX_LENGTH_PENALTY: f32 = 8.0;

    /// A beam that returns its one best reply by mean log-probability.
    pub fn beam(width: usize) -> Self {
        Self::Beam { width, n_best: 1, length_penalty: MEAN_PER_STEP }
    }

    /// A draw from the `k` likeliest tokens that are allowed, in proportion to their probabilities.
    pub const fn top_k(k: usize) -> Self {
        Self::Sample(Sampling { top_k: Some(k), ..Sampling::PLAIN })
    }

    fn validate(self) -> Result<(), SettingsError> {
        match self {
            Self::Beam { width, .. } if !(1..=Self::MAX_BEAM_WIDTH).contains(&width) => {
                Err(SettingsError::BeamWidth(width))
            }
            Self::Beam { width, n_best, .. } if !(1..=width).contains(&n_best) => {
                Err(SettingsError::NBest { n_best, width })
            }
            Self::Beam { length_penalty, .. }
                if !(0.0..=Self::MAX_LENGTH_PENALTY).contains(&length_penalty.abs()) =>
            {
                Err(SettingsError::LengthPenalty(length_penalty))
            }
            Self::Sample(sampling) => sampling.validate(),
            _ => Ok(()),
        }
    }
}

/// A method, and the limits that every method obeys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// How the next token is chosen.
    pub method: Method,
    /// The end token is banned until a reply has this many tokens.
    #[serde(default)]
    pub min_length: usize,
    /// The most steps taken. The end token takes a step, and a reply that has not ended by then is cut off.
    pub max_length: usize,
    /// No n-gram of this order may occur twice in a reply.
    #[serde(default)]
    pub no_repeat_ngram: Option<usize>,
}

impl Settings {
    /// Settings with no minimum length and no n-gram blocking.
    pub fn new(method: Method, max_length: usize) -> Self {
        Self { method, min_length: 0, max_length, no_repeat_ngram: None }
    }

    /// Checks every range, as [`search`](crate::search()) does; call it to fail before loading a model.
    pub fn validate(&self) -> Result<(), SettingsError> {
        self.method.validate()?;
        if self.max_length == 0 {
            return Err(SettingsError::ZeroMaxLength);
        }
        if self.min_length > self.max_length {
            return Err(SettingsError::MinAboveMax { min: self.min_length, max: self.max_length });
        }
        if self.no_repeat_ngram == Some(0) {
            return Err(SettingsError::ZeroNgram);
        }
        Ok(())
    }
}

/// The tokens of the model's vocabulary that the search treats specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecialTokens<'a> {
    /// The token that ends a reply.
    pub end: TokenId,
    /// Tokens that are never generated, such as padding, in any order.
    pub banned: &'a [TokenId],
}
