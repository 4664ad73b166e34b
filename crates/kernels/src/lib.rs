//! Fused candle operations with their gradients: tensors in, tensors out.
//!
//! Every operation is a method of [`Backend`]. Its *fused* form runs on the CPU, with vector instructions
//! chosen at run time and rayon's threads, or with the `cuda` feature on an NVIDIA GPU. Its *plain* twin is
//! made of stock candle operations, runs on any device, and is the oracle in the tests. Tensors are `f32`;
//! [`Precision`] says what may be approximated within an operation.
//!
//! | Operation | What fusing saves |
//! |---|---|
//! | [`Backend::gru`] | One graph node for whole sequences; the input is projected once per distinct word. |
//! | [`Backend::attention_weights`], [`Backend::weighted_sums`] | The `[query, key, hidden]` tensor is never stored. |
//! | [`Backend::log_probs`] | Projection, softmax and selection in blocks that stay in the cache. |
//! | [`Backend::projection`] | The same for decoding, mixed with copies of the sources; only the best words come out. |
//! | [`Backend::lookup`] | A gradient for the rows used, not for the whole table. |
//! | [`Adam`] | Clipping and the update in one pass, in place. |
//! | [`Backend::linear`] | Only the gradients that are needed. |
//! | [`Backend::select`], [`Backend::sum_into`], [`Backend::log_gates`] | On a GPU, one launch each way. |
//!
//! [`Panels`] and [`Memory`] stand apart: they are the products and the attention of a pretrained transformer,
//! on slices, for the CPU alone and with no gradient.
//!
//! Nothing is padded. Sequences lie end to end in one `[token, width]` matrix, and [`Segments`] says
//! where each starts. Sums have a fixed order, whatever the number of threads. As in PyTorch, a
//! graph allows one backward pass, which frees its working memory.
//!
//! ```
//! use candle_core::{Device, Tensor};
//! use wadai_kernels::{AttentionPlan, Backend, Precision, Segments};
//!
//! // One query attends to two equal keys, so it averages their values.
//! let plan = AttentionPlan::new(Segments::from_lengths([2]), [(1, 0..1)])?;
//! let keys = Tensor::new(&[[0.5f32], [0.5]], &Device::Cpu)?;
//! let query = Tensor::new(&[[1f32]], &Device::Cpu)?;
//! let score = Tensor::new(&[1f32], &Device::Cpu)?;
//! let values = Tensor::new(&[[2f32], [4.]], &Device::Cpu)?;
//!
//! let backend = Backend::fused(Precision::Exact);
//! let weights = backend.attention_weights(&keys, &query, &score, &plan)?;
//! assert_eq!(backend.weighted_sums(&weights, &values, &plan)?.to_vec2::<f32>()?, [[3.]]);
//! # Ok::<(), candle_core::Error>(())
//! ```

mod adam;
mod attention;
#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod gates;
mod gradient;
mod gru;
mod indexing;
mod linear;
mod lookup;
mod next_word;
mod output;
mod segments;
mod support;
mod transformer;

pub use adam::{Adam, AdamSettings};
pub use attention::{AttentionPlan, Span};
pub use device::DeviceName;
pub use gradient::Gradient;
pub use lookup::Lookup;
pub use next_word::{Copyable, Copying, Mixing, Projection, Step};
pub use output::{Gumbel, LogProbs, Noise, Pick, Softmax};
pub use segments::Segments;
pub use transformer::{Heads, Memory, Panels, Query};

use candle_core::{Device, Result, Tensor};
use support::pool::Pool;

/// Which form of each operation runs. Clones share their working memory.
#[derive(Clone, Debug)]
pub struct Backend {
    form: Form,
    precision: Precision,
}

/// Whether speed may be had from approximations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// Weights that are learning are multiplied in bfloat16 or TF32, and on the CPU the vocabulary is sampled in
    /// training and screened in decoding. Likelihoods stay exact.
    #[default]
    Fast,
    /// Every product in full, in `f32`.
    Exact,
}

#[derive(Clone, Debug)]
enum Form {
    Fused(Pool),
    #[cfg(feature = "cuda")]
    Cuda(cuda::Gpu),
    Plain,
}

impl Backend {
    /// The fused operations, for `f32` tensors on the CPU.
    pub fn fused(precision: Precision) -> Self {
        Self { form: Form::Fused(Pool::default()), precision }
    }

    /// Stock candle operations, for any device.
    pub fn plain() -> Self {
        Self { form: Form::Plain, precision: Precision::Exact }
    }

    /// The fastest form that runs on `device`.
    pub fn for_device(device: &Device, precision: Precision) -> Result<Self> {
        Ok(match device {
            Device::Cpu => Self::fused(precision),
            #[cfg(feature = "cuda")]
            Device::Cuda(device) => Self { form: Form::Cuda(cuda::Gpu(device.clone())), precision },
            _ => Self::plain(),
        })
    }

    /// Products are approximated only for a `weight` that is learning, so perplexities are exact.
    fn precision_for(&self, weight: &Tensor) -> Precision {
        if weight.track_op() { self.precision } else { Precision::Exact }
    }
}
