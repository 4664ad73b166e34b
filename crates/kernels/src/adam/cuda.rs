//! Adam on a GPU: one launch for the norm of all gradients, and one for all updates.

#![allow(unsafe_code)]

use candle_core::{Result, Tensor};

use super::{EPSILON, MEAN_DECAY, Rates, SQUARE_DECAY, Slot};
use crate::Gradient;
use crate::cuda::{Gpu, Grid, Upload, arguments, halves};

/// For each parameter, enough to keep the memory busy with the largest.
const BLOCKS: usize = 512;

/// The parameters and their gradients, which have the same shapes.
pub(super) struct Step<'a> {
    gpu: &'a Gpu,
    /// Their addresses and lengths.
    table: Upload<1>,
    gradients: Vec<Tensor>,
}

impl<'a> Step<'a> {
    pub fn new(gpu: &'a Gpu, slots: &'a [Slot], gradients: &[Gradient]) -> Result<Self> {
        let gradients = gradients.iter().map(|g| g.to_tensor()?.contiguous()).collect::<Result<Vec<_>>>()?;
        let mut table = Vec::new();
        for (Slot { parameter, mean, square }, gradient) in slots.iter().zip(&gradients) {
            let addresses = gpu.views([parameter, mean, square, gradient])?.map(|view| view.address());
            table.extend(addresses.into_iter().chain([gradient.elem_count() as u64]).flat_map(halves));
        }
        Ok(Self { gpu, table: gpu.upload([table])?, gradients })
    }

    fn grid(&self) -> Grid {
        Grid([BLOCKS, self.gradients.len()], 512)
    }

    pub fn squared_norm(&self) -> Result<f64> {
        let sums = self.gpu.array(BLOCKS * self.gradients.len())?;
        // SAFETY: the table's tensors are alive, and there is a sum for each block.
        unsafe { self.gpu.launch("squared_norms", self.grid(), arguments![self.table.views()[0], &sums]) }?;
        Ok(sums.into_tensor().to_vec1::<f32>()?.into_iter().map(f64::from).sum())
    }

    pub fn update(&self, Rates { clip, step_size, square_correction }: Rates) -> Result<()> {
        let rates = [clip, 1. - MEAN_DECAY, 1. - SQUARE_DECAY, step_size, square_correction, EPSILON];
        let arguments =
            [&arguments![self.table.views()[0]][..], &rates.map(|rate| (rate as f32).into())].concat();
        // SAFETY: the table's tensors are alive.
        unsafe { self.gpu.launch("adam", self.grid(), &arguments) }
    }
}
