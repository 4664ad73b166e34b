//! How to train.

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Objective, Result};

const USUAL_EPOCHS: usize = 10;
/// A small corpus's ten epochs would end long before Adam had taken the steps that it needs.
const FEWEST_PLANNED_STEPS: usize = 5000;
/// An epoch of a few steps says little about whether training still helps.
const LEAST_PATIENCE_IN_STEPS: usize = 100;
/// The steps over which a decaying learning rate first rises, unless that is over a tenth of the run.
const WARM_UP_STEPS: usize = 100;

/// How the learning rate changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// It does not, as in both papers.
    #[default]
    Constant,
    /// It rises for 100 steps, and then falls in a straight line to nothing at the last step that is planned.
    Decay,
}

impl Schedule {
    /// The share of the learning rate for the step that follows `done` of `planned`.
    pub(super) fn share(self, done: usize, planned: usize) -> f64 {
        let warm_up = WARM_UP_STEPS.min(planned / 10).max(1);
        let [rising, falling] =
            [(done + 1, warm_up), (planned.saturating_sub(done), planned.saturating_sub(warm_up).max(1))];
        match self {
            Self::Constant => 1.,
            Self::Decay => [rising, falling]
                .map(|(part, whole)| part as f64 / whole as f64)
                .into_iter()
                .fold(1., f64::min),
        }
    }
}

/// How to train. On a large corpus the defaults are the Topic Drifter paper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainSettings {
    /// The most passes over the training examples. By default 10, or for a small corpus as many as
    /// make 5,000 steps.
    pub epochs: Option<usize>,
    /// Ends training once this many epochs in a row, and at least 100 steps, have not lowered the
    /// validation perplexity. With 0 it never ends early.
    pub patience: usize,
    /// Ends training after this many steps, in the middle of an epoch if need be.
    pub max_steps: Option<usize>,
    /// Examples to a step.
    pub batch_size: usize,
    /// Adam's step size.
    pub learning_rate: f64,
    /// How it changes over a [`Training`](super::Training).
    pub schedule: Schedule,
    /// The gradient is scaled down to this norm where it is larger.
    pub max_gradient_norm: f64,
    /// What is minimised.
    pub objective: Objective,
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            epochs: None,
            patience: 3,
            max_steps: None,
            batch_size: 64,
            learning_rate: 5e-4,
            schedule: Schedule::Constant,
            max_gradient_norm: 5.,
            objective: Objective::default(),
        }
    }
}

impl TrainSettings {
    /// Names the first impossible value, if there is one.
    pub fn validate(&self) -> Result<()> {
        require(self.epochs != Some(0), "epochs", "at least 1")?;
        require(self.max_steps != Some(0), "max_steps", "at least 1")?;
        require((1..=4096).contains(&self.batch_size), "batch_size", "from 1 to 4,096")?;
        require(self.learning_rate > 0. && self.learning_rate.is_finite(), "learning_rate", "above 0")?;
        require(
            self.max_gradient_norm > 0. && self.max_gradient_norm.is_finite(),
            "max_gradient_norm",
            "above 0 and finite",
        )?;
        self.objective.validate()
    }

    pub(super) fn most_steps(&self, examples: usize) -> usize {
        let per_epoch = examples.div_ceil(self.batch_size);
        let epochs = self.epochs.unwrap_or(USUAL_EPOCHS.max(FEWEST_PLANNED_STEPS.div_ceil(per_epoch.max(1))));
        per_epoch.saturating_mul(epochs).min(self.max_steps.unwrap_or(usize::MAX))
    }

    pub(super) fn patience_in_steps(&self, steps_per_epoch: usize) -> Option<usize> {
        (self.patience > 0)
            .then(|| self.patience.saturating_mul(steps_per_epoch).max(LEAST_PATIENCE_IN_STEPS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decaying_rate_rises_then_falls_and_is_never_zero() {
        assert_eq!(
            [0, 49, 100, 600, 1099].map(|done| Schedule::Decay.share(done, 1100)),
            [0.01, 0.5, 1., 0.5, 0.001]
        );
        assert_eq!([Schedule::Decay.share(0, 1), Schedule::Constant.share(999, 1000)], [1., 1.]);
    }
}
