//! Rows of row-major matrices.

use std::ops::Range;

/// Row `index` of a matrix `width` wide.
#[inline(always)]
pub fn row(values: &[f32], index: usize, width: usize) -> &[f32] {
    &values[index * width..][..width]
}

/// Row `index` of a matrix `width` wide.
#[inline(always)]
pub fn row_mut(values: &mut [f32], index: usize, width: usize) -> &mut [f32] {
    &mut values[index * width..][..width]
}

/// Where `rows` lie in a matrix `width` wide.
#[inline(always)]
pub fn span(rows: &Range<usize>, width: usize) -> Range<usize> {
    rows.start * width..rows.end * width
}

/// The given rows of a matrix as separate slices, one for each task. They ascend and do not overlap.
pub fn split(
    mut values: &mut [f32],
    rows: impl Iterator<Item = Range<usize>>,
    width: usize,
) -> Vec<&mut [f32]> {
    let mut consumed = 0;
    rows.map(|rows| {
        let Range { start, end } = span(&rows, width);
        let (part, rest) = std::mem::take(&mut values)[start - consumed..].split_at_mut(end - start);
        (values, consumed) = (rest, end);
        part
    })
    .collect()
}
