//! Sequences of different lengths, laid end to end.

use std::ops::Range;
use std::sync::Arc;

/// Where each of several sequences lies among the rows of one matrix. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segments {
    /// Each segment's first row, then the number of rows.
    offsets: Arc<[usize]>,
}

impl Segments {
    /// Consecutive segments of these lengths. A length may be zero.
    pub fn from_lengths(lengths: impl IntoIterator<Item = usize>) -> Self {
        let ends = lengths.into_iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        Self { offsets: std::iter::once(0).chain(ends).collect() }
    }

    /// The number of segments.
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Each segment's first row, and then the number of rows.
    pub fn starts(&self) -> &[usize] {
        &self.offsets
    }

    /// The number of rows in all segments together.
    pub fn total(&self) -> usize {
        self.offsets[self.count()]
    }

    /// The rows of one segment. Like indexing, it panics past the last.
    pub fn rows(&self, segment: usize) -> Range<usize> {
        self.rows_of(segment..segment + 1)
    }

    /// The rows of each segment in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.offsets.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// The segment of each row in turn.
    pub fn owners(&self) -> impl Iterator<Item = usize> {
        self.iter().enumerate().flat_map(|(segment, rows)| rows.map(move |_| segment))
    }

    /// The rows of several consecutive segments. Like indexing, it panics past the last.
    pub fn rows_of(&self, segments: Range<usize>) -> Range<usize> {
        self.offsets[segments.start]..self.offsets[segments.end]
    }
}
