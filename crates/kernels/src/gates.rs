//! A softmax over a few choices.

use candle_core::{Result, Tensor, bail};

use crate::Backend;

impl Backend {
    /// The log-softmax of each row of `logits`, `[row, choice]`, for a handful of choices.
    pub fn log_gates(&self, logits: &Tensor) -> Result<Tensor> {
        if logits.dims2()?.0 * logits.dim(1)? == 0 {
            bail!("gates: logits {:?} are empty", logits.shape());
        }
        #[cfg(feature = "cuda")]
        if let crate::Form::Cuda(gpu) = &self.form {
            return crate::cuda::log_gates(gpu, logits);
        }
        candle_nn::ops::log_softmax(logits, 1)
    }
}
