//! From each member's means over its share of a batch to the means over all of it. A member's `weight` is
//! its examples over the batch's.

use candle_core::Tensor;
use wadai_kernels::Gradient;

use super::Group;
use crate::{Losses, Result};

/// A member with no example has no `losses`.
pub(super) fn mean_losses(group: &dyn Group, losses: Option<Losses>, weight: f32) -> Losses {
    let terms = losses.map_or([None; 5], |Losses { total, nll, switch, drift, reward }| {
        [Some(total), Some(nll), switch, drift, reward]
    });
    // Each term goes with a mark, since such a member cannot tell which terms there are.
    let mut sums = terms.map(|term| term.map_or([0., 0.], |value| [value * weight, 1.]));
    group.sum(sums.as_flattened_mut());
    let [[total, _], [nll, _], optional @ ..] = sums;
    let [switch, drift, reward] = optional.map(|[value, marks]| (marks > 0.).then_some(value));
    Losses { total, nll, switch, drift, reward }
}

/// Only the rows that some member has are sent, which of the two vocabulary-sized matrices may be few.
pub(super) fn mean_gradient(
    group: &dyn Group,
    parameter: &Tensor,
    gradient: Gradient,
    weight: f32,
) -> Result<Gradient> {
    let rows = rows_of_any(group, parameter.dim(0)?, gradient.rows());
    Ok(gradient.change_rows(rows, parameter.device(), |values| {
        values.iter_mut().for_each(|value| *value *= weight);
        group.sum(values);
    })?)
}

/// The union of all members' `rows`, ascending. `None` stands for all `height` of them.
fn rows_of_any(group: &dyn Group, height: usize, rows: Option<&[u32]>) -> Vec<u32> {
    let mut marks = vec![rows.is_none().into(); height];
    rows.unwrap_or_default().iter().for_each(|&row| marks[row as usize] = 1.);
    group.sum(&mut marks);
    (0..).zip(marks).filter(|&(_, members)| members > 0.).map(|(row, _)| row).collect()
}
