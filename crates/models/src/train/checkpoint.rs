//! Everything that a training needs in order to go on.

use std::collections::HashMap;

use candle_core::{Tensor, Var};
use serde::{Deserialize, Serialize};

use super::{History, Training};
use crate::Result;
use crate::error::require;
use crate::parameters::{refuse_leftovers, take};

/// A training's state. The order of the examples and the noise follow from the seed and the position, so
/// they need no storing.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    /// How far it has come.
    pub position: Position,
    /// The latest weights, Adam's moments and the kept epoch's weights.
    pub tensors: HashMap<String, Tensor>,
}

/// How far a training has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub(super) history: History,
    /// Over the steps of the epoch under way.
    pub(super) loss_sum: f64,
    /// The validation examples scored at the end of that epoch, and the sum of their scores.
    pub(super) validated: usize,
    pub(super) log_likelihood: f64,
}

const KEPT: &str = "kept.";
const MOMENTS: [&str; 2] = ["mean.", "square."];

impl Checkpoint {
    /// The kept epoch's weights, or before there is one the latest.
    pub fn best_weights(&self) -> HashMap<String, Tensor> {
        let prefix = if self.position.history.keeps_weights_aside() { KEPT } else { "" };
        let weights = self.tensors.iter().filter(|(name, _)| !MOMENTS.iter().any(|of| name.starts_with(of)));
        weights
            .filter_map(|(name, weight)| Some((name.strip_prefix(prefix)?.to_owned(), weight.clone())))
            .collect()
    }
}

impl Training<'_> {
    /// The state now. Its tensors share the training's memory, so store them before advancing.
    pub fn checkpoint(&self) -> Checkpoint {
        let changing = self.variables().map(|(name, variable)| (name, variable.detach()));
        let kept = self.kept.iter().map(|(name, weight)| (format!("{KEPT}{name}"), weight.clone()));
        Checkpoint { position: self.position.clone(), tensors: changing.chain(kept).collect() }
    }

    /// Takes up the state of a training that had the same data, settings and seed. If the checkpoint
    /// does not fit, nothing is changed.
    pub fn restore(&mut self, Checkpoint { position, mut tensors }: Checkpoint) -> Result<()> {
        let History { steps, epochs, .. } = &position.history;
        let in_order = epochs.last().is_none_or(|last| last.steps <= *steps) && *steps <= self.last_step();
        require(in_order, "position", "within this training's steps")?;

        let mut take_like = |name: &str, like: &Var| -> Result<_> {
            Ok(take(&mut tensors, name, like.dims())?.to_device(like.device())?)
        };
        let values = self
            .variables()
            .map(|(name, variable)| take_like(&name, variable))
            .collect::<Result<Vec<_>>>()?;
        let parameters =
            self.trainer.model.parameters.iter().filter(|_| position.history.keeps_weights_aside());
        let kept =
            parameters.map(|(name, like)| Ok((name.clone(), take_like(&format!("{KEPT}{name}"), like)?)));
        let kept = kept.collect::<Result<_>>()?;
        refuse_leftovers(tensors)?;

        self.variables().zip(&values).try_for_each(|((_, variable), value)| variable.set(value))?;
        self.trainer.adam.set_steps(*steps);
        (self.position, self.kept) = (position, kept);
        self.plan_epoch();
        Ok(())
    }

    /// What each step changes, by its name in a checkpoint.
    fn variables(&self) -> impl Iterator<Item = (String, &Var)> {
        let trainer = &self.trainer;
        let learning = trainer.model.parameters.keys().filter(|name| trainer.settings.objective.learns(name));
        let moments = learning.zip(trainer.adam.moments());
        let moments = moments
            .flat_map(|(name, moments)| MOMENTS.map(|of| format!("{of}{name}")).into_iter().zip(moments));
        trainer.model.parameters.iter().map(|(name, parameter)| (name.clone(), parameter)).chain(moments)
    }
}
