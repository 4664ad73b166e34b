//! The one trainer that serves every model.

mod batches;
mod settings;

pub use settings::TrainSettings;

use std::fmt;

use candle_core::Tensor;
use serde::{Deserialize, Serialize};
use wadai_kernels::{Adam, AdamSettings};

use crate::model::on_the_pool;
use crate::{Dataset, Error, Losses, Model, Randomness, Result, Sample, Seed};

/// Trains a model with Adam.
pub struct Trainer<'a> {
    model: &'a mut Model,
    settings: TrainSettings,
    adam: Adam,
    steps: usize,
}

/// News from [`Trainer::fit`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A step was taken.
    Step {
        /// The epoch, counted from one.
        epoch: usize,
        /// The batch's losses.
        losses: Losses,
        /// The number of reply tokens in the batch.
        tokens: usize,
    },
    /// An epoch ended and was validated.
    Epoch(Epoch),
}

/// How one epoch went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// Counted from one.
    pub number: usize,
    /// The steps taken so far, in all epochs.
    pub steps: usize,
    /// The mean of its steps' total losses.
    pub loss: f64,
    /// The perplexity of the validation examples, if there are any.
    pub perplexity: Option<f64>,
}

impl fmt::Display for Epoch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "epoch {}: loss {:.3}", self.number, self.loss)?;
        self.perplexity
            .map_or(Ok(()), |perplexity| write!(formatter, ", validation perplexity {perplexity:.2}"))
    }
}

/// How training went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Every epoch.
    pub epochs: Vec<Epoch>,
    /// The one whose weights the model has: that of the lowest perplexity, or else the last.
    pub kept: Epoch,
}

impl<'a> Trainer<'a> {
    /// A trainer that has taken no step.
    pub fn new(model: &'a mut Model, settings: TrainSettings) -> Result<Self> {
        settings.validate()?;
        model.forget_projection();
        let learning = model.parameters.iter().filter(|(name, _)| settings.objective.learns(name));
        let adam = Adam::new(model.backend.clone(), learning.map(|(_, parameter)| parameter.clone()))?;
        Ok(Self { model, settings, adam, steps: 0 })
    }

    /// Takes one step on a batch.
    pub fn step(&mut self, samples: &[Sample], randomness: Randomness) -> Result<Losses> {
        let TrainSettings { learning_rate, max_gradient_norm: max_norm, objective, .. } = self.settings;
        on_the_pool(|| {
            let (losses, gradients) = self.model.gradients(samples, &objective, randomness)?;
            let gradients: Vec<_> = gradients.into_values().collect();
            self.steps += 1;
            if losses.total.is_finite()
                && self.adam.step(&gradients, AdamSettings { learning_rate, max_norm })?.is_finite()
            {
                Ok(losses)
            } else {
                Err(Error::NotFinite { step: self.steps })
            }
        })
    }

    /// Trains for the settings' epochs, validating after each, and leaves the model at its best one.
    /// `seed` decides the order of the examples and all noise.
    pub fn fit(
        mut self,
        train: &dyn Dataset,
        valid: &dyn Dataset,
        seed: Seed,
        mut report: impl FnMut(Event),
    ) -> Result<History> {
        let (examples, validates) = (train.reply_lengths().len(), !valid.reply_lengths().is_empty());
        if examples == 0 {
            return Err(Error::NoSamples);
        }
        let last_step = self.steps.saturating_add(self.settings.steps(examples));
        let mut epochs: Vec<Epoch> = Vec::new();
        let mut best: Option<(Epoch, Vec<Tensor>)> = None;
        loop {
            let number = epochs.len() + 1;
            let loss = self.epoch(number, train, last_step, seed, &mut report)?;
            let perplexity = validates.then(|| self.model.perplexity(valid)).transpose()?;
            let epoch = Epoch { number, steps: self.steps, loss, perplexity };
            epochs.push(epoch);
            report(Event::Epoch(epoch));

            let better_before =
                best.take().filter(|(best, _)| perplexity.is_some() && best.perplexity <= perplexity);
            if self.steps < last_step {
                best =
                    Some(better_before.map_or_else(|| self.snapshot().map(|weights| (epoch, weights)), Ok)?);
                continue;
            }
            let Some((kept, weights)) = better_before else { return Ok(History { epochs, kept: epoch }) };
            self.model
                .parameters
                .values()
                .zip(&weights)
                .try_for_each(|(parameter, weight)| parameter.set(weight))?;
            return Ok(History { epochs, kept });
        }
    }

    /// One pass over `train`, or as much of it as `last_step` allows. Returns the mean loss.
    fn epoch(
        &mut self,
        epoch: usize,
        train: &dyn Dataset,
        last_step: usize,
        seed: Seed,
        report: &mut impl FnMut(Event),
    ) -> Result<f64> {
        let mut batches =
            batches::by_length(&train.reply_lengths(), self.settings.batch_size, seed.of("order").at(epoch));
        batches.truncate(last_step - self.steps);
        let (noise, mut sum) = (seed.of("noise").at(epoch), 0.);
        for batch in &batches {
            let samples = train.samples(batch);
            let losses = self.step(&samples, Randomness::new(&samples, |place| noise.at(batch[place])))?;
            sum += f64::from(losses.total);
            report(Event::Step {
                epoch,
                losses,
                tokens: samples.iter().map(|sample| sample.reply.len()).sum(),
            });
        }
        Ok(sum / batches.len() as f64)
    }

    fn snapshot(&self) -> Result<Vec<Tensor>> {
        self.model.parameters.values().map(|parameter| Ok(parameter.detach().copy()?)).collect()
    }
}
