//! The one trainer that serves every model.

mod batches;
mod checkpoint;
mod history;
mod settings;
mod training;

pub use checkpoint::{Checkpoint, Position};
pub use history::{Epoch, History};
pub use settings::TrainSettings;
pub use training::{Event, Training};

use wadai_kernels::{Adam, AdamSettings};

use crate::model::on_the_pool;
use crate::{Dataset, Error, Losses, Model, Randomness, Result, Sample, Seed};

/// Trains a model with Adam.
pub struct Trainer<'a> {
    model: &'a mut Model,
    settings: TrainSettings,
    adam: Adam,
}

impl<'a> Trainer<'a> {
    /// A trainer that has taken no step.
    pub fn new(model: &'a mut Model, settings: TrainSettings) -> Result<Self> {
        settings.validate()?;
        model.forget_projection();
        let learning = model.parameters.iter().filter(|(name, _)| settings.objective.learns(name));
        let adam = Adam::new(model.backend.clone(), learning.map(|(_, parameter)| parameter.clone()))?;
        Ok(Self { model, settings, adam })
    }

    /// Takes one step on a batch.
    pub fn step(&mut self, samples: &[Sample], randomness: Randomness) -> Result<Losses> {
        let TrainSettings { learning_rate, max_gradient_norm: max_norm, objective, .. } = self.settings;
        on_the_pool(|| {
            let randomness = randomness.at_step(self.adam.steps());
            let (losses, gradients) = self.model.gradients(samples, &objective, randomness)?;
            let gradients: Vec<_> = gradients.into_values().collect();
            if losses.total.is_finite()
                && self.adam.step(&gradients, AdamSettings { learning_rate, max_norm })?.is_finite()
            {
                Ok(losses)
            } else {
                Err(Error::NotFinite { step: self.adam.steps() + 1 })
            }
        })
    }

    /// Trains to the end, validating after each epoch, and leaves the model at its best one. `seed`
    /// decides the order of the examples and all noise. For checkpoints, use [`Training`].
    pub fn fit(
        self,
        train: &dyn Dataset,
        valid: &dyn Dataset,
        seed: Seed,
        mut report: impl FnMut(Event),
    ) -> Result<History> {
        let mut training = Training::new(self, train, valid, seed)?;
        while let Some(event) = training.advance()? {
            report(event);
        }
        Ok(training.history().clone())
    }
}
