//! Rows set aside, so that their numbers can be parsed in parallel.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;

use super::{Error, VectorFile};

/// Enough to be worth sharing out, and little enough to be still in cache when it is.
const BATCH_BYTES: usize = 1 << 20;

/// Fills rows of a matrix from a file, a batch at a time.
#[derive(Default)]
pub(in crate::vectors) struct Backlog {
    rows: Vec<Row>,
    bytes: Vec<u8>,
    values: Vec<f32>,
}

struct Row {
    line: usize,
    /// Its stretch of the backlog's bytes.
    numbers: Range<usize>,
    /// Its place in the matrix.
    target: usize,
}

impl Backlog {
    /// Sets the file's current row aside for row `target` of the matrix.
    pub fn push(&mut self, file: &VectorFile, target: usize) {
        let start = self.bytes.len();
        self.bytes.extend(file.numbers());
        self.rows.push(Row { line: file.line, numbers: start..self.bytes.len(), target });
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= BATCH_BYTES
    }

    /// Writes the rows in the order in which they came. An error is that of the earliest bad one.
    pub fn drain_into(&mut self, matrix: &mut Array2<f32>, file: &VectorFile) -> Result<(), Error> {
        let VectorFile { path, layout, dimension, .. } = *file;
        self.values.resize(self.rows.len() * dimension, 0.0);
        let rows = self.rows.par_iter().zip(self.values.par_chunks_mut(dimension));
        let failure = rows.find_map_first(|(row, vector)| {
            let problem = layout.parse(&self.bytes[row.numbers.clone()], vector).err()?;
            Some(Error::Row { path: path.into(), line: row.line, problem })
        });
        for (row, vector) in self.rows.drain(..).zip(self.values.chunks(dimension)) {
            matrix.row_mut(row.target).assign(&ndarray::aview1(vector));
        }
        self.bytes.clear();
        failure.map_or(Ok(()), Err)
    }
}
