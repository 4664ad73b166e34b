//! Everything that a training needs in order to go on.

use std::collections::HashMap;

use bytemuck::cast_slice_mut;
use candle_core::{Device, Tensor, Var};
use serde::{Deserialize, Serialize};

use super::{Group, History, Training};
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

impl<'a> Training<'a> {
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
            Ok(take(&mut tensors, name, like.dims())?.detach().to_device(like.device())?)
        };
        let values = self
            .variables()
            .map(|(name, variable)| take_like(&name, variable))
            .collect::<Result<Vec<_>>>()?;
        let kept = self
            .kept_at(&position)
            .map(|(name, like)| Ok((name[KEPT.len()..].to_owned(), take_like(&name, like)?)));
        let kept = kept.collect::<Result<_>>()?;
        refuse_leftovers(tensors)?;

        self.variables().zip(&values).try_for_each(|((_, variable), value)| variable.set(value))?;
        self.trainer.adam.set_steps(*steps);
        (self.position, self.kept) = (position, kept);
        self.plan_epoch();
        Ok(())
    }

    /// Makes this one member's part of a training that all of `group` do together, and takes up the leader's
    /// state. From here on all must [`advance`](Self::advance) alike, with the same data, settings and seed.
    /// They get the same events and weights, which but for rounding are those of one process.
    pub fn join(&mut self, group: &'a dyn Group) -> Result<()> {
        self.group = group;
        if group.size() == 1 {
            return Ok(());
        }
        let position: Position = serde_json::from_slice(&group.share(serde_json::to_vec(&self.position)?))?;
        let (own, mut tensors) = (self.checkpoint().tensors, HashMap::new());
        for (name, like) in self.variables().chain(self.kept_at(&position)) {
            if group.is_leader() {
                group.broadcast(cast_slice_mut(&mut own[&name].flatten_all()?.to_vec1::<f32>()?));
            } else {
                let mut values = vec![0f32; like.elem_count()];
                group.broadcast(cast_slice_mut(&mut values));
                tensors.insert(name, Tensor::from_vec(values, like.shape(), &Device::Cpu)?);
            }
        }
        if group.is_leader() { Ok(()) } else { self.restore(Checkpoint { position, tensors }) }
    }

    /// What each step changes, by its name in a checkpoint.
    fn variables(&self) -> impl Iterator<Item = (String, &Var)> {
        let trainer = &self.trainer;
        let moments = trainer.learning().zip(trainer.adam.moments());
        let moments = moments.flat_map(|((name, _), moments)| {
            MOMENTS.map(|of| format!("{of}{name}")).into_iter().zip(moments)
        });
        trainer.model.parameters.iter().map(|(name, parameter)| (name.clone(), parameter)).chain(moments)
    }

    /// The names of the kept weights in a checkpoint at `position`, each with its parameter.
    fn kept_at(&self, position: &Position) -> impl Iterator<Item = (String, &Var)> {
        let parameters =
            self.trainer.model.parameters.iter().filter(|_| position.history.keeps_weights_aside());
        parameters.map(|(name, parameter)| (format!("{KEPT}{name}"), parameter))
    }
}
