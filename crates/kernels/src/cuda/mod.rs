//! What the operations' CUDA forms are made of: memory, launches and matrix products.
//!
//! Everything goes on the device's one stream, so memory may be dropped as soon as its kernels are queued.

#![allow(unsafe_code)]

mod device;
mod groups;
mod layers;
mod matmul;
mod memory;

pub use device::{count, open};
pub use groups::Groups;
pub use layers::{linear, log_gates, select, sum_into};
pub use matmul::Matrix;
pub use memory::{Array, Upload, Uploaded, View, halves};

use candle_core::cuda::WrapErr;
use candle_core::cuda::cudarc::driver::{LaunchConfig, PushKernelArg};
use candle_core::{CudaDevice, Result};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// The most threads in a block.
pub const MOST_THREADS: usize = 1024;

#[derive(Clone, Debug)]
pub struct Gpu(pub CudaDevice);

/// The blocks of a launch, in two dimensions, and the threads in each: a multiple of 32.
#[derive(Clone, Copy)]
pub struct Grid(pub [usize; 2], pub usize);

impl Grid {
    /// For a kernel that strides over `items`.
    pub fn over(items: usize) -> Self {
        Self([items.div_ceil(256).min(1 << 14), 1], 256)
    }
}

/// A kernel's parameter, in the low bytes. The driver reads as many as the kernel declares.
#[derive(Clone, Copy)]
pub struct Argument(u64);

impl From<usize> for Argument {
    fn from(number: usize) -> Self {
        Self(number as u64)
    }
}

impl From<f32> for Argument {
    fn from(number: f32) -> Self {
        Self(number.to_bits().into())
    }
}

/// Each of the values as an [`Argument`].
macro_rules! arguments {
    ($($value:expr),* $(,)?) => { &[$($crate::cuda::Argument::from($value)),*] };
}
pub(crate) use arguments;

impl Gpu {
    /// Queues a kernel. An empty grid does nothing.
    ///
    /// # Safety
    ///
    /// The arguments must be those that the kernel declares, and cover all that it reads and writes.
    pub unsafe fn launch(
        &self,
        kernel: &str,
        Grid([x, y], threads): Grid,
        arguments: &[Argument],
    ) -> Result<()> {
        if x * y == 0 {
            return Ok(());
        }
        let function = self.0.get_or_load_custom_func(kernel, "wadai", PTX)?;
        let mut builder = function.builder();
        arguments.iter().for_each(|argument| _ = builder.arg(&argument.0));
        let (grid_dim, block_dim) = ((x.try_into()?, y.try_into()?, 1), (threads.try_into()?, 1, 1));
        // SAFETY: the caller's promise.
        unsafe { builder.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }.w().map(drop)
    }
}
