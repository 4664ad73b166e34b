//! From dense logits to each row's best candidates.

use rayon::prelude::*;

use crate::dense::DenseRow;
use crate::{Candidate, Row};

/// Unnormalised log-probabilities, `[rows, width]` in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Logits {
    values: Vec<f32>,
    width: usize,
}

impl Logits {
    /// Rows of `width` tokens each, laid end to end.
    pub fn new(values: Vec<f32>, width: usize) -> Self {
        Self { values, width }
    }

    /// The number of tokens in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All rows, end to end.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Each row's best `k` candidates, as [`Model::best`](crate::Model::best) defines them. Bans and
    /// boosts beyond the width have no effect.
    ///
    /// Logits that are not `[rows.len(), width]` give no lists, and a row with NaN or `+inf` gives one
    /// candidate that is not finite. [`search`](crate::search()) reports both as errors.
    pub fn best(&self, rows: &[Row<'_>], k: usize) -> Vec<Vec<Candidate>> {
        let best = |(logits, row): (&[f32], &Row<'_>)| {
            DenseRow::select(logits, |dense| dense.best(row.bans, row.boosts, k))
        };
        self.rows(rows.len()).zip(rows).map(best).collect()
    }

    /// The rows if there are `count` of them, and otherwise none.
    pub(crate) fn rows(&self, count: usize) -> impl IndexedParallelIterator<Item = &[f32]> {
        let fits = count.checked_mul(self.width) == Some(self.values.len());
        (if fits { &self.values[..] } else { &[] }).par_chunks(self.width.max(1))
    }
}
