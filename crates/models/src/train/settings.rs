//! How to train.

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Objective, Result};

/// How to train. The defaults are the Topic Drifter paper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainSettings {
    /// The most passes over the training examples.
    pub epochs: usize,
    /// Ends training after this many steps, in the middle of an epoch if need be.
    pub max_steps: Option<usize>,
    /// Examples to a step.
    pub batch_size: usize,
    /// Adam's step size.
    pub learning_rate: f64,
    /// The gradient is scaled down to this norm where it is larger.
    pub max_gradient_norm: f64,
    /// What is minimised.
    pub objective: Objective,
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            epochs: 10,
            max_steps: None,
            batch_size: 64,
            learning_rate: 5e-4,
            max_gradient_norm: 5.,
            objective: Objective::default(),
        }
    }
}

impl TrainSettings {
    /// Names the first impossible value, if there is one.
    pub fn validate(&self) -> Result<()> {
        require(self.epochs > 0, "epochs", "at least 1")?;
        require(self.max_steps != Some(0), "max_steps", "at least 1")?;
        require((1..=4096).contains(&self.batch_size), "batch_size", "from 1 to 4,096")?;
        require(self.learning_rate > 0. && self.learning_rate.is_finite(), "learning_rate", "above 0")?;
        require(self.max_gradient_norm > 0., "max_gradient_norm", "above 0")?;
        self.objective.validate()
    }

    /// The number of steps that training on `examples` takes.
    pub fn steps(&self, examples: usize) -> usize {
        let all = examples.div_ceil(self.batch_size.max(1)).saturating_mul(self.epochs);
        self.max_steps.map_or(all, |most| most.min(all))
    }
}
