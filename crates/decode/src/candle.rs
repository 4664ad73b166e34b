//! For a model on [candle](https://github.com/huggingface/candle). It needs the feature `candle`.
//!
//! A [`Step`] is the search's rows as tensors, and `Logits::try_from` takes the model's answer back.
//!
//! ```
//! use wadai_decode::candle::{Step, candle_core};
//! use wadai_decode::{Logits, Method, Model, Prompt, Row, Settings, SpecialTokens, TokenId, search};
//! use candle_core::{Device, Tensor};
//!
//! struct Network {
//!     embeddings: Tensor, // [tokens, hidden]
//!     output: Tensor,     // [hidden, tokens]
//!     state: Tensor,      // [rows, hidden]; at first, each prompt's encoding
//! }
//!
//! impl Model for Network {
//!     type Error = candle_core::Error;
//!
//!     fn logits(&mut self, rows: &[Row<'_>]) -> candle_core::Result<Logits> {
//!         let step = Step::new(rows, self.state.device())?;
//!         self.state = self.state.index_select(&step.parents, 0)?;
//!         if let Some(tokens) = step.tokens {
//!             self.state = (&self.state + self.embeddings.embedding(&tokens)?)?.tanh()?;
//!         }
//!         Logits::try_from(&self.state.matmul(&self.output)?)
//!     }
//! }
//!
//! // Each token leads to the one below it, and token 0 ends a reply.
//! let mut network = Network {
//!     embeddings: Tensor::new(&[[0f32, 0., 0.], [5., -5., -5.], [-5., 5., -5.]], &Device::Cpu)?,
//!     output: (Tensor::eye(3, candle_core::DType::F32, &Device::Cpu)? * 9.0)?,
//!     state: Tensor::new(&[[0f32, 0., 1.]], &Device::Cpu)?,
//! };
//! let special = SpecialTokens { end: &[TokenId(0)], banned: &[] };
//! let replies = search(&mut network, &Settings::new(Method::beam(2), 10), special, &[Prompt::default()])?;
//! assert_eq!(replies[0][0].tokens, [TokenId(2), TokenId(1)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A transformer gathers each layer's keys and values by `step.parents` in the same way. For one whose cache is
//! private, as in candle-transformers, see [`RowByRow`](crate::RowByRow).

pub use candle_core;
use candle_core::{DType, Device, Error, Result, Tensor};

use crate::{Logits, Row};

/// The rows of one step, as tensors of `u32`.
#[derive(Clone, Debug)]
pub struct Step {
    /// `[rows]`: each row's [parent](Row::parent), to gather the model's state by.
    pub parents: Tensor,
    /// `[rows]`: each row's last token. There are none at the first step, when the model reads its prompts.
    pub tokens: Option<Tensor>,
}

impl Step {
    /// Copies the rows' parents and last tokens to `device`.
    pub fn new(rows: &[Row<'_>], device: &Device) -> Result<Self> {
        let tokens: Option<Vec<u32>> = rows.iter().map(|row| Some(row.tokens.last()?.0)).collect();
        Ok(Self {
            parents: Tensor::from_iter(rows.iter().map(|row| row.parent as u32), device)?,
            tokens: tokens.map(|tokens| Tensor::from_iter(tokens, device)).transpose()?,
        })
    }
}

/// Copies `[rows, tokens]`, `[rows, 1, tokens]` or one row's `[tokens]`, of any type and on any device.
impl TryFrom<&Tensor> for Logits {
    type Error = Error;

    fn try_from(logits: &Tensor) -> Result<Self> {
        let (&[width] | &[_, width] | &[_, 1, width]) = logits.dims() else {
            candle_core::bail!(
                "logits must be [rows, tokens], for the last position alone, not {:?}",
                logits.dims()
            )
        };
        Ok(Self::new(logits.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?, width))
    }
}
