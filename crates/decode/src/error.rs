//! What can go wrong in a search.

use crate::{BeamSearch, Method, Settings};

/// A setting outside its range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    /// The beam is empty or too wide.
    #[error("the beam width must be from 1 to {max}, not {0}", max = Method::MAX_WIDTH)]
    BeamWidth(usize),
    /// No results, or more than the beam holds, were asked for.
    #[error("n_best must be from 1 to the beam width of {width}, not {n_best}")]
    NBest {
        /// The number of results asked for.
        n_best: usize,
        /// The beam's width.
        width: usize,
    },
    /// The length penalty is too large, or not a number.
    #[error("the length penalty must be from -{max} to {max}, not {0}", max = BeamSearch::MAX_LENGTH_PENALTY)]
    LengthPenalty(f32),
    /// The groups cannot share the width equally.
    #[error("the number of groups must divide the beam width of {width}, and {groups} does not")]
    Groups {
        /// The number of groups.
        groups: usize,
        /// The beam's width.
        width: usize,
    },
    /// The diversity penalty is negative, or not finite.
    #[error("the diversity penalty must be a number of at least 0, not {0}")]
    Diversity(f32),
    /// No samples, or too many, were asked for.
    #[error("the number of samples must be from 1 to {max}, not {0}", max = Method::MAX_WIDTH)]
    Samples(usize),
    /// Top-k sampling has nothing to draw from.
    #[error("top-k sampling needs a k of at least 1")]
    ZeroK,
    /// The temperature is not a positive number.
    #[error("the temperature must be a number above 0, not {0}; for none, use greedy search")]
    Temperature(f32),
    /// Top-p keeps nothing, or is no probability.
    #[error("top-p must be above 0 and at most 1, not {0}")]
    TopP(f32),
    /// Min-p is no share.
    #[error("min-p must be from 0 to 1, not {0}")]
    MinP(f32),
    /// MMI's weight of the backward model is no share.
    #[error("MMI's lambda must be from 0 to 1, not {0}")]
    Lambda(f32),
    /// MMI's reward for a word is not finite.
    #[error("MMI's word reward must be a finite number, not {0}")]
    WordReward(f32),
    /// No step is allowed.
    #[error("the maximum length must be at least 1")]
    ZeroMaxLength,
    /// No length is allowed.
    #[error("the minimum length of {min} is above the maximum length of {max}")]
    MinAboveMax {
        /// The minimum length.
        min: usize,
        /// The maximum length.
        max: usize,
    },
    /// N-grams of no tokens cannot be blocked.
    #[error("no_repeat_ngram must be at least 1; leave it unset to allow repeats")]
    ZeroNgram,
    /// The same, against the context.
    #[error("no_context_ngram must be at least 1; leave it unset to allow copying")]
    ZeroContextNgram,
    /// The repetition penalty is too far from 1, or not a number.
    #[error(
        "the repetition penalty must be from {min} to {max}, not {0}; 1 is no penalty",
        min = Settings::MAX_REPETITION_PENALTY.recip(),
        max = Settings::MAX_REPETITION_PENALTY
    )]
    RepetitionPenalty(f32),
}

/// Why a search failed; `E` is the model's own error. Steps count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SearchError<E> {
    /// The settings are invalid.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The model failed.
    #[error(transparent)]
    Model(E),
    /// The model's answer has the wrong shape.
    #[error("at step {step} the model's answer does not have the {rows} rows asked for")]
    Shape {
        /// The step.
        step: usize,
        /// The number of rows asked for.
        rows: usize,
    },
    /// A constraint gave NaN or an infinity as a boost.
    #[error("at step {step} a constraint of prompt {prompt} gave a boost that is not finite")]
    Boost {
        /// The step.
        step: usize,
        /// The prompt's index in the batch.
        prompt: usize,
    },
    /// The model gave NaN or an infinity as a candidate's log-probability.
    #[error("at step {step} the model gave prompt {prompt} a log-probability that is not finite")]
    NotFinite {
        /// The step.
        step: usize,
        /// The prompt's index in the batch.
        prompt: usize,
    },
}
