//! Picking rows, and its adjoint, adding into rows. On a GPU candle's own adds one row at a time.

use candle_core::{Result, Tensor, bail};

use crate::Backend;
use crate::gradient::with_height;
use crate::support::graph::zeros_from;

impl Backend {
    /// The given `rows` of `tensor`, which may repeat: `[row, ..]` -> `[given, ..]`.
    pub fn select(&self, tensor: &Tensor, rows: impl IntoIterator<Item = usize>) -> Result<Tensor> {
        let (rows, tensor) = (within(tensor.dim(0)?, rows)?, tensor.contiguous()?);
        #[cfg(feature = "cuda")]
        if let crate::Form::Cuda(gpu) = &self.form {
            return crate::cuda::select(gpu, &tensor, rows);
        }
        if rows.is_empty() {
            return zeros_from(&[&tensor], with_height(tensor.shape(), 0));
        }
        tensor.index_select(&Tensor::new(rows, tensor.device())?, 0)
    }

    /// `count` rows, each the sum of the `values` that `rows` sends to it: `[given, ..]` -> `[count, ..]`.
    pub fn sum_into(
        &self,
        values: &Tensor,
        rows: impl IntoIterator<Item = usize>,
        count: usize,
    ) -> Result<Tensor> {
        let (rows, values) = (within(count, rows)?, values.contiguous()?);
        if rows.len() != values.dim(0)? {
            bail!("sum_into: {} rows are given for values {:?}", rows.len(), values.shape());
        }
        #[cfg(feature = "cuda")]
        if let crate::Form::Cuda(gpu) = &self.form {
            return crate::cuda::sum_into(gpu, &values, rows, count);
        }
        if rows.is_empty() {
            return zeros_from(&[&values], with_height(values.shape(), count));
        }
        let zeros = Tensor::zeros(with_height(values.shape(), count), values.dtype(), values.device())?;
        zeros.index_add(&Tensor::new(rows, values.device())?, &values, 0)
    }
}

fn within(count: usize, rows: impl IntoIterator<Item = usize>) -> Result<Vec<u32>> {
    let checked = |row: usize| match u32::try_from(row) {
        Ok(narrow) if row < count => Ok(narrow),
        _ => bail!("there is no row {row} among {count}"),
    };
    rows.into_iter().map(checked).collect()
}
