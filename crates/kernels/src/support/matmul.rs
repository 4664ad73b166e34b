//! Matrix products on slices, through rten-gemm or in bfloat16.

use candle_core::{Error, Result};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::{Matrix, MatrixLayout};

use crate::Precision;

/// Row-major `values` as a matrix. `columns` must not be zero.
pub fn matrix(values: &[f32], columns: usize) -> Matrix<'_> {
    Matrix::from_data([values.len() / columns, columns], values)
}

/// The right-hand side of a product.
pub trait Factor: Sync {
    /// `out = left · self`, or with `adds`, `out += left · self`.
    fn multiply(&self, out: &mut [f32], left: Matrix, adds: bool) -> Result<()>;
}

impl Factor for Matrix<'_> {
    fn multiply(&self, out: &mut [f32], left: Matrix, adds: bool) -> Result<()> {
        gemm(out, left, GemmInputB::Unpacked(*self), adds)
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
    fn multiply(&self, out: &mut [f32], left: Matrix, adds: bool) -> Result<()> {
        gemm(out, left, GemmInputB::Packed(&self.0), adds)
    }
}

#[cfg(target_arch = "x86_64")]
impl Factor for super::bfloat16::Packed {
    fn multiply(&self, out: &mut [f32], left: Matrix, adds: bool) -> Result<()> {
        let [inner, columns] = self.shape();
        if (left.cols(), out.len()) != (inner, left.rows() * columns) {
            candle_core::bail!("matmul: the shapes do not agree");
        }
        self.multiply(out, left, adds);
        Ok(())
    }
}

impl Precision {
    /// `matrix` as the right-hand side of one product.
    pub(crate) fn factor<'a>(self, matrix: Matrix<'a>) -> Box<dyn Factor + 'a> {
        self.rounded(matrix).unwrap_or_else(|| Box::new(matrix))
    }

    /// `matrix` as the right-hand side of many.
    pub(crate) fn packed(self, matrix: Matrix) -> Box<dyn Factor> {
        self.rounded(matrix).unwrap_or_else(|| Box::new(Packed::new(matrix)))
    }

    /// In bfloat16, where that is allowed and faster. A thin matrix would not repay the rounding.
    fn rounded(self, matrix: Matrix) -> Option<Box<dyn Factor>> {
        if self == Self::Fast && matrix.rows().min(matrix.cols()) >= 32 {
            #[cfg(target_arch = "x86_64")]
            return Some(Box::new(super::bfloat16::Packed::new(matrix)?));
        }
        None
    }
}

/// `out = left · right`
pub fn multiply(out: &mut [f32], left: Matrix, right: &dyn Factor) -> Result<()> {
    right.multiply(out, left, false)
}

/// `out += left · right`
pub fn multiply_add(out: &mut [f32], left: Matrix, right: &dyn Factor) -> Result<()> {
    right.multiply(out, left, true)
}

fn gemm(out: &mut [f32], left: Matrix, right: GemmInputB<f32>, adds: bool) -> Result<()> {
    let options = GemmOptions { beta: adds.into(), ..Default::default() };
    GemmExecutor::new().gemm(out, GemmInputA::Unpacked(left), right, options).map_err(Error::wrap)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    /// Small whole numbers are exact in bfloat16, and so are their sums in `f32`.
    #[test]
    fn the_fast_product_of_whole_numbers_is_exact_in_every_layout() -> Result<()> {
        fn laid_out(values: &[f32], [rows, columns]: [usize; 2], transposed: bool) -> Matrix<'_> {
            let whole = matrix(values, SIDE);
            if transposed { whole.transposed() } else { whole }.slice((..rows, ..columns))
        }
        const SIDE: usize = 700;
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let [a, b] =
            [(); 2].map(|()| Vec::from_iter((0..SIDE * SIDE).map(|_| rng.random_range(-9..9) as f32)));
        for _ in 0..100 {
            let (rows, inner, columns) =
                (rng.random_range(0..140), rng.random_range(32..SIDE), rng.random_range(32..99));
            let (left, adds) = (laid_out(&a, [rows, inner], rng.random()), rng.random());
            let right = laid_out(&b, [inner, columns], rng.random());
            let [mut fast, mut exact] = [(); 2].map(|()| vec![3.; rows * columns]);
            Precision::Fast.factor(right).multiply(&mut fast, left, adds)?;
            Precision::Exact.factor(right).multiply(&mut exact, left, adds)?;
            assert!(fast == exact, "{rows} x {inner} x {columns}");
        }
        Ok(())
    }
}
