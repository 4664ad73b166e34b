//! Indices sorted by a key, so that one thread can sum each key's values in a fixed order.

use candle_core::{Result, Shape};

use super::{Array, Gpu, Grid, View, arguments};

/// The indices that have each key, for every key below some count.
pub struct Groups {
    /// Where each key's indices start in `members`, and then their number.
    pub starts: Vec<usize>,
    pub members: Vec<usize>,
}

impl Groups {
    /// A counting sort. It panics on a key of `count` or more.
    pub fn new(
        keys: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone,
        count: usize,
    ) -> Self {
        let (mut starts, mut members) = (vec![0; count + 1], vec![0; keys.len()]);
        keys.clone().for_each(|key| starts[key] += 1);
        (0..count).for_each(|key| starts[key + 1] += starts[key]);
        for (index, key) in keys.enumerate().rev() {
            starts[key] -= 1;
            members[starts[key]] = index;
        }
        Self { starts, members }
    }
}

impl Gpu {
    /// A matrix of `shape`, in which each row is the sum of the rows of `values` that `rows` sends to it.
    ///
    /// # Safety
    ///
    /// `values` must hold a row of that width for each of `rows`, which must lie within `shape`.
    pub unsafe fn sum_rows(&self, values: View, rows: &[u32], shape: &Shape) -> Result<Array> {
        let (count, width) = (shape.dim(0)?, shape.dims()[1..].iter().product::<usize>());
        // Few rows among many are cheaper to sort by comparison.
        let members = if 8 * rows.len() < count {
            let mut members: Vec<_> = (0..rows.len()).collect();
            members.sort_by_key(|&member| rows[member]);
            members
        } else {
            Groups::new(rows.iter().map(|&row| row as usize), count).members
        };
        let (mut keys, mut starts) = (Vec::new(), vec![0]);
        for group in members.chunk_by(|&a, &b| rows[a] == rows[b]) {
            starts.push(starts[keys.len()] + group.len());
            keys.push(rows[group[0]] as usize);
        }
        let sums = if keys.len() == count { self.array(shape) } else { self.zeros(shape) }?;
        let (groups, upload) = (keys.len(), self.upload([keys, starts, members])?);
        let [keys, starts, members] = upload.views();
        let arguments = arguments![values, keys, starts, members, groups, width, &sums];
        // SAFETY: the members and the keys come from `rows`.
        unsafe { self.launch("sum_groups", Grid::over(groups * width), arguments) }?;
        Ok(sums)
    }
}
