//! Matrix products, through cuBLAS.

use candle_core::cuda::WrapErr;
use candle_core::cuda::cudarc::cublas::{result, sys};
use candle_core::{DType, Device, Result, Tensor, bail};

use super::{Array, Gpu, View};
use crate::Precision;

/// A row-major matrix, or the transpose of one.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    view: View<'a>,
    shape: [usize; 2],
    stride: usize,
    transposed: bool,
}

impl<'a> Matrix<'a> {
    /// # Safety
    ///
    /// `view` must hold `rows` rows of `stride` values, of which each has `columns` or more.
    pub unsafe fn new(view: View<'a>, [rows, columns]: [usize; 2], stride: usize) -> Self {
        Self { view, shape: [rows, columns], stride, transposed: false }
    }

    pub fn t(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], transposed: !self.transposed, ..self }
    }

    fn operation(self) -> sys::cublasOperation_t {
        if self.transposed {
            sys::cublasOperation_t::CUBLAS_OP_T
        } else {
            sys::cublasOperation_t::CUBLAS_OP_N
        }
    }
}

impl Gpu {
    pub fn matrix<'a>(&self, tensor: &'a Tensor) -> Result<Matrix<'a>> {
        let (rows, columns) = tensor.dims2()?;
        Ok(Matrix { view: self.view(tensor)?, shape: [rows, columns], stride: columns, transposed: false })
    }

    /// `left · right`
    pub fn product(&self, left: Matrix, right: Matrix, precision: Precision) -> Result<Array> {
        let shape = [left.shape[0], right.shape[1]];
        let out = if left.shape[1] == 0 { self.zeros(&shape) } else { self.array(&shape) }?;
        self.multiply(out.matrix()?, 0., left, right, precision)?;
        Ok(out)
    }

    /// The sum of the rows.
    pub fn column_sums(&self, matrix: Matrix) -> Result<Array> {
        let rows = matrix.shape[0];
        let ones = Tensor::ones((1, rows.max(1)), DType::F32, &Device::Cuda(self.0.clone()))?;
        let ones = Matrix { shape: [1, rows], ..self.matrix(&ones)? };
        Ok(self.product(ones, matrix, Precision::Exact)?.flattened())
    }

    /// `out = kept × out + left · right`, unless one of them is empty. [`Precision::Fast`] rounds the
    /// factors to TF32 where there are tensor cores for it.
    pub fn multiply(
        &self,
        out: Matrix,
        kept: f32,
        left: Matrix,
        right: Matrix,
        precision: Precision,
    ) -> Result<()> {
        let [rows, inner] = left.shape;
        if [inner, out.shape[1]] != right.shape || out.shape[0] != rows || out.transposed {
            bail!("matmul: {:?} times {:?} is not {:?}", left.shape, right.shape, out.shape);
        }
        if rows * inner * out.shape[1] == 0 {
            return Ok(());
        }
        let compute = match precision {
            Precision::Fast => sys::cublasComputeType_t::CUBLAS_COMPUTE_32F_FAST_TF32,
            Precision::Exact => sys::cublasComputeType_t::CUBLAS_COMPUTE_32F,
        };
        let (float, one) = (sys::cudaDataType::CUDA_R_32F, 1f32);
        self.0.cuda_stream().context().bind_to_thread().w()?;
        // cuBLAS is column-major, so it is asked for outᵀ = rightᵀ · leftᵀ.
        // SAFETY: each matrix covers its shape, and the shapes agree.
        unsafe {
            result::gemm_ex(
                *self.0.cublas_handle().handle(),
                right.operation(),
                left.operation(),
                out.shape[1].try_into()?,
                rows.try_into()?,
                inner.try_into()?,
                (&raw const one).cast(),
                right.view.address() as _,
                float,
                right.stride.try_into()?,
                left.view.address() as _,
                float,
                left.stride.try_into()?,
                (&raw const kept).cast(),
                out.view.address() as _,
                float,
                out.stride.try_into()?,
                compute,
                sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
            )
        }
        .w()
    }
}
