#![doc = include_str!("../README.md")]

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

    /// The same backend, with no approximation.
    #[must_use]
    pub fn exact(&self) -> Self {
        Self { form: self.form.clone(), precision: Precision::Exact }
    }

    /// Products are approximated only for a `weight` that is learning, so perplexities are exact.
    fn precision_for(&self, weight: &Tensor) -> Precision {
        if weight.track_op() { self.precision } else { Precision::Exact }
    }
}
