//! Matrix products on slices, through rten-gemm.

use candle_core::{Error, Result};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::Matrix;

/// Row-major `values` as a matrix. `columns` must not be zero.
pub fn matrix(values: &[f32], columns: usize) -> Matrix<'_> {
    Matrix::from_data([values.len() / columns, columns], values)
}

/// The right-hand side of a product.
pub trait Factor {
    fn input(&self) -> GemmInputB<'_, f32>;
}

impl Factor for Matrix<'_> {
    fn input(&self) -> GemmInputB<'_, f32> {
        GemmInputB::Unpacked(*self)
    }
}

/// A right-hand side rearranged once for many products.
pub struct Packed(PackedBMatrix<f32>);

impl Packed {
    pub fn new(matrix: Matrix) -> Self {
        Self(GemmExecutor::<f32>::new().prepack_b(matrix))
    }
}

impl Factor for Packed {
    fn input(&self) -> GemmInputB<'_, f32> {
        GemmInputB::Packed(&self.0)
    }
}

/// `out = left · right`
pub fn multiply(out: &mut [f32], left: Matrix, right: &dyn Factor) -> Result<()> {
    gemm(out, left, right, 0.)
}

/// `out += left · right`
pub fn multiply_add(out: &mut [f32], left: Matrix, right: &dyn Factor) -> Result<()> {
    gemm(out, left, right, 1.)
}

fn gemm(out: &mut [f32], left: Matrix, right: &dyn Factor, beta: f32) -> Result<()> {
    let options = GemmOptions { beta, ..Default::default() };
    GemmExecutor::new().gemm(out, GemmInputA::Unpacked(left), right.input(), options).map_err(Error::wrap)
}
