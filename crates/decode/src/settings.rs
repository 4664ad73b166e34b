//! How to search, and what for.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Constraint, Method, SettingsError, TokenId};

/// A method, and the limits that every method obeys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// How the next token is chosen.
    pub method: Method,
    /// A token that would end a reply with fewer tokens than this is banned.
    #[serde(default)]
    pub min_length: usize,
    /// The most steps taken. The end token takes a step, and a reply that has not ended by then is cut off.
    pub max_length: usize,
    /// A reply repeats no n-gram of this order, from itself or from its prompt's [`prefix`](Prompt::prefix).
    #[serde(default)]
    pub no_repeat_ngram: Option<usize>,
    /// A reply copies no n-gram of this order from its prompt's [`context`](Prompt::context).
    #[serde(default)]
    pub no_context_ngram: Option<usize>,
    /// Multiplies the negative score, or divides the positive score, of a token that is already in the reply
    /// or the prefix. 1 changes nothing; with any other value the model is asked for dense rows.
    #[serde(default = "no_penalty")]
    pub repetition_penalty: f32,
}

fn no_penalty() -> f32 {
    1.0
}

impl Settings {
    /// The largest repetition penalty, and the reciprocal of the smallest.
    pub const MAX_REPETITION_PENALTY: f32 = 1000.0;

    /// Settings with no minimum length, n-gram blocking or repetition penalty.
    pub fn new(method: Method, max_length: usize) -> Self {
        Self {
            method,
            min_length: 0,
            max_length,
            no_repeat_ngram: None,
            no_context_ngram: None,
            repetition_penalty: no_penalty(),
        }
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
        if self.no_context_ngram == Some(0) {
            return Err(SettingsError::ZeroContextNgram);
        }
        let penalties = Self::MAX_REPETITION_PENALTY.recip()..=Self::MAX_REPETITION_PENALTY;
        if !penalties.contains(&self.repetition_penalty) {
            return Err(SettingsError::RepetitionPenalty(self.repetition_penalty));
        }
        Ok(())
    }
}

/// The tokens of the model's vocabulary that the search treats specially, each list in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpecialTokens<'a> {
    /// The tokens that end a reply, and are left out of it.
    pub end: &'a [TokenId],
    /// Tokens that are never generated, such as padding.
    pub banned: &'a [TokenId],
}

/// What the search knows of one prompt of a batch. The model holds its own copy of whatever it reads.
#[derive(Clone, Default)]
pub struct Prompt<'a> {
    /// Decides the prompt's draws. Greedy and beam search ignore it.
    pub seed: u64,
    /// The tokens that the reply continues, such as a language model's prompt. They count towards repeats
    /// and banned sequences. Leave it empty for an encoder and decoder.
    pub prefix: &'a [TokenId],
    /// The tokens that [`Settings::no_context_ngram`] keeps the reply from copying.
    pub context: &'a [TokenId],
    /// Rules for this prompt's replies, beyond the settings.
    pub constraints: Vec<&'a dyn Constraint>,
}

impl Prompt<'_> {
    /// A prompt with a seed and nothing else.
    pub fn seeded(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }
}

impl fmt::Debug for Prompt<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Prompt");
        fields.field("seed", &self.seed).field("prefix", &self.prefix).field("context", &self.context);
        fields.finish_non_exhaustive()
    }
}
