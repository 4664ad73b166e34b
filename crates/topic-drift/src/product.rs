//! Dense matrix products, with the processor's vector instructions chosen at run time.

use ndarray::{Array2, ArrayView2};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedAMatrix, PackedBMatrix};
use rten_tensor::Matrix;

/// `[rows, inner]` times `[inner, columns]`. Either may be a transposed view.
pub(crate) fn product(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    let values = result.as_slice_mut().expect("a new array is contiguous");
    multiply(values, GemmInputA::Unpacked(as_matrix(left)), GemmInputB::Unpacked(as_matrix(right)));
    result
}

/// Rows of a matrix, laid out once to be the right side of many products.
pub(crate) struct PackedRight(PackedBMatrix<f32>);

/// Rows of a matrix, laid out once to be the left side of many products.
pub(crate) struct PackedLeft(PackedAMatrix<f32>);

impl PackedRight {
    pub fn new(rows: ArrayView2<f32>) -> Self {
        Self(executor().prepack_b(as_matrix(rows.t())))
    }
}

impl PackedLeft {
    pub fn new(rows: ArrayView2<f32>) -> Self {
        Self(executor().prepack_a(as_matrix(rows)))
    }

    /// Fills `result`, `[own rows, right's rows]`, with the dot product of each pair of rows.
    pub fn dot_products(&self, right: &PackedRight, result: &mut [f32]) {
        multiply(result, GemmInputA::Packed(&self.0), GemmInputB::Packed(&right.0));
    }
}

fn executor() -> GemmExecutor<f32, f32, f32> {
    GemmExecutor::new()
}

fn multiply(result: &mut [f32], left: GemmInputA<f32>, right: GemmInputB<f32>) {
    executor().gemm(result, left, right, GemmOptions::default()).expect("the shapes agree");
}

fn as_matrix(view: ArrayView2<'_, f32>) -> Matrix<'_, f32> {
    let strides = [0, 1].map(|axis| view.strides()[axis].unsigned_abs());
    let values = view.to_slice_memory_order().expect("only contiguous matrices are multiplied");
    Matrix::from_slice_with_strides([view.nrows(), view.ncols()], values, strides)
        .expect("the strides are the view's own")
}
