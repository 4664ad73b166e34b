//! From each member's share of a batch to the losses and gradients of all of it.

use candle_core::Var;
use wadai_kernels::Gradient;

use super::Group;
use crate::model::on_the_pool;
use crate::{Losses, Result};

/// One member's means over its examples.
pub(super) struct Share {
    pub losses: Losses,
    pub gradients: Vec<Gradient>,
    /// Its examples over the batch's.
    pub weight: f32,
}

/// The batch's mean losses. A member with no example has no `share`.
pub(super) fn mean_losses(group: &dyn Group, share: Option<&Share>) -> Losses {
    let terms = share.map_or([None; 5], |Share { losses, weight, .. }| {
        let Losses { total, nll, switch, drift, reward } = *losses;
        [Some(total), Some(nll), switch, drift, reward].map(|term| Some(term? * weight))
    });
    // Each term goes with a mark, since such a member cannot tell which terms there are.
    let sums = group.sum(terms.map(|term| term.map_or([0., 0.], |value| [value, 1.])).as_flattened());
    let [total, nll, switch, drift, reward] = std::array::from_fn(|at| (sums[2 * at], sums[2 * at + 1] > 0.));
    let optional = |(value, exists): (f32, bool)| exists.then_some(value);
    Losses {
        total: total.0,
        nll: nll.0,
        switch: optional(switch),
        drift: optional(drift),
        reward: optional(reward),
    }
}

/// The batch's mean gradient for each of `parameters`. Only the rows that some member has are sent, which of
/// the two vocabulary-sized matrices are few.
pub(super) fn mean_gradients(
    group: &dyn Group,
    parameters: &[&Var],
    share: Option<&Share>,
) -> Result<Vec<Gradient>> {
    let mean = |(at, parameter): (usize, &&Var)| {
        let height = parameter.dim(0)?;
        let rows = rows_of_any(group, height, share.map(|share| &share.gradients[at]));
        let values = match share {
            Some(share) => on_the_pool(|| share.gradients[at].scaled_rows(&rows, share.weight))?,
            None => vec![0.; rows.len() * (parameter.elem_count() / height)],
        };
        Ok(Gradient::from_rows(parameter, rows, group.sum(&values))?)
    };
    parameters.iter().enumerate().map(mean).collect()
}

/// The rows, out of `height`, that any member's gradient holds. Ascending.
fn rows_of_any(group: &dyn Group, height: usize, gradient: Option<&Gradient>) -> Vec<u32> {
    let mut marks = vec![0.; height];
    match gradient.map(Gradient::rows) {
        Some(Some(rows)) => rows.iter().for_each(|&row| marks[row as usize] = 1.),
        Some(None) => marks.fill(1.),
        None => {}
    }
    (0..).zip(group.sum(&marks)).filter(|&(_, members)| members > 0.).map(|(row, _)| row).collect()
}
