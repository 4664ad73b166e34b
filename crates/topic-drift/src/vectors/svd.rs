//! The truncated SVD of a sparse symmetric matrix, by randomised subspace iteration.

use std::array;

use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView1, Axis};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::product::product;

/// The (column, value) of each entry that is not zero.
pub(super) type SparseRow = Box<[(u32, f32)]>;

/// Directions tracked beyond those asked for, so that the last of those converge too.
const OVERSAMPLING: usize = 20;
const ITERATIONS: usize = 4;
/// Relative to a Gram matrix's largest eigenvalue, anything below this is rounding error in `f32`.
const NOISE: f64 = 1e-6;
/// The long rows are neighbours, so rows are shared out in small lots.
const ROWS_PER_TASK: usize = 64;
/// The columns that one pass over a sparse matrix multiplies.
const PANEL: usize = 32;

/// U Σ^½ for the `dimension` largest singular values, `[rows, dimension]`. Columns past the rank are zero.
pub(super) fn embed(matrix: &[SparseRow], dimension: usize, seed: u64) -> Array2<f32> {
    if matrix.iter().all(|row| row.is_empty()) {
        return Array2::zeros((matrix.len(), dimension));
    }
    // With Q spanning U, the matrix A Q is U Σ Wᵀ, and its small Gram matrix is W Σ² Wᵀ.
    let projected = multiply(matrix, &dominant_subspace(matrix, dimension + OVERSAMPLING, seed));
    let eigen = gram(&projected).symmetric_eigen();
    let mut largest_first: Vec<usize> = (0..projected.ncols()).collect();
    largest_first.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let floor = NOISE * eigen.eigenvalues.max();
    largest_first.retain(|&index| eigen.eigenvalues[index] > floor);

    let mut rotation = Array2::zeros((projected.ncols(), dimension));
    for (mut column, index) in rotation.columns_mut().into_iter().zip(largest_first) {
        let scaled = eigen.eigenvectors.column(index) * eigen.eigenvalues[index].powf(-0.25);
        column.iter_mut().zip(&scaled).for_each(|(target, &value)| *target = value as f32);
    }
    product(projected.view(), rotation.view())
}

/// At most `width` orthonormal columns that span the leading singular vectors.
fn dominant_subspace(matrix: &[SparseRow], width: usize, seed: u64) -> Array2<f32> {
    if matrix.len() <= width {
        return Array2::eye(matrix.len());
    }
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let start = Array2::from_shape_simple_fn((matrix.len(), width), || rng.random_range(-1.0..1.0));
    let basis = (0..ITERATIONS).fold(start, |basis, _| orthonormalise(&multiply(matrix, &basis)));
    // One pass leaves the weakest directions a little short.
    orthonormalise(&basis)
}

/// Cholesky QR, which needs only matrix products at full size. Dependent columns come out near zero.
fn orthonormalise(columns: &Array2<f32>) -> Array2<f32> {
    let gram = gram(columns);
    let identity = DMatrix::identity(gram.nrows(), gram.ncols());
    // A shift above the rounding error keeps the factorisation defined when the rank is low.
    let smallest_shift = NOISE * gram.diagonal().max() + f64::MIN_POSITIVE;
    let inverse = std::iter::successors(Some(smallest_shift), |shift| Some(shift * 10.0))
        .find_map(|shift| (&gram + &identity * shift).cholesky()?.l().solve_lower_triangular(&identity))
        .expect("the shifts never run out");
    let transposed = Array2::from_shape_fn(inverse.shape(), |(row, column)| inverse[(column, row)] as f32);
    product(columns.view(), transposed.view())
}

fn gram(columns: &Array2<f32>) -> DMatrix<f64> {
    let gram = product(columns.t(), columns.view());
    DMatrix::from_fn(gram.nrows(), gram.ncols(), |row, column| gram[(row, column)].into())
}

/// Works on a few columns at a time: those of `dense` then fit in cache, and a row's sums in registers.
fn multiply(sparse: &[SparseRow], dense: &Array2<f32>) -> Array2<f32> {
    let mut result = Array2::zeros((sparse.len(), dense.ncols()));
    let panels = dense.axis_chunks_iter(Axis(1), PANEL).zip(result.axis_chunks_iter_mut(Axis(1), PANEL));
    for (columns, mut targets) in panels {
        let padded = |row: ArrayView1<f32>| array::from_fn(|column| row.get(column).copied().unwrap_or(0.0));
        let panel: Vec<[f32; PANEL]> = columns.outer_iter().map(padded).collect();
        let sums: Vec<_> =
            sparse.par_iter().with_max_len(ROWS_PER_TASK).map(|row| weighted_sum(row, &panel)).collect();
        for (mut target, sums) in targets.outer_iter_mut().zip(sums) {
            target.iter_mut().zip(sums).for_each(|(target, sum)| *target = sum);
        }
    }
    result
}

fn weighted_sum(weights: &[(u32, f32)], rows: &[[f32; PANEL]]) -> [f32; PANEL] {
    let mut sums = [0.0; PANEL];
    for &(row, weight) in weights {
        sums.iter_mut().zip(&rows[row as usize]).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Embeds Q diag(`eigenvalues`) Qᵀ for a random rotation Q, and compares with the known answer.
    fn assert_recovers(size: usize, eigenvalues: &[f64], dimension: usize) {
        let mut rng = Pcg64Mcg::seed_from_u64(7);
        let q = DMatrix::from_fn(size, eigenvalues.len(), |_, _| rng.random_range(-1.0..1.0)).qr().q();
        let entry = |values: &[f64], i: usize, j: usize| -> f32 {
            values.iter().enumerate().map(|(k, value)| q[(i, k)] * value * q[(j, k)]).sum::<f64>() as f32
        };
        let row = |i| (0..size).map(|j| (j as u32, entry(eigenvalues, i, j))).collect();
        let vectors = embed(&(0..size).map(row).collect::<Vec<_>>(), dimension, 0);
        assert_eq!(vectors.dim(), (size, dimension));

        let singular_values: Vec<f64> = eigenvalues.iter().take(dimension).map(|value| value.abs()).collect();
        for ((i, j), found) in vectors.dot(&vectors.t()).indexed_iter() {
            let expected = entry(&singular_values, i, j);
            assert!((found - expected).abs() < 1e-3, "({i}, {j}) is {found}, not {expected}");
        }
    }

    #[test]
    fn keeps_the_largest_singular_values_whatever_their_sign() {
        let eigenvalues: Vec<f64> = (0..90).map(|k| 10.0 * (-0.9_f64).powi(k)).collect();
        assert_recovers(90, &eigenvalues, 7);
    }

    #[test]
    fn the_rank_may_be_below_the_dimension() {
        assert_recovers(90, &[5.0, -2.0, 0.5], 30);
    }

    #[test]
    fn the_size_may_be_below_or_just_above_the_width_tracked() {
        for size in [6, 10 + OVERSAMPLING, 11 + OVERSAMPLING] {
            assert_recovers(size, &[9.0, 4.0, -3.0, 2.0, 1.0, 0.1], 10);
        }
    }
}
