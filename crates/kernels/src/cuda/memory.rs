//! Device memory: tensors' own, results in the making, and tables from the host.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use candle_core::cuda::cudarc::driver::{CudaSlice, DevicePtr};
use candle_core::op::BackpropOp;
use candle_core::{CudaStorage, Result, Shape, Storage, Tensor, bail};

use super::{Argument, Gpu, Matrix};
use crate::support::graph::record_storage;

/// The address of some four-byte values that outlive `'a`. The default is the null pointer.
#[derive(Clone, Copy, Default)]
pub struct View<'a>(u64, PhantomData<&'a ()>);

impl<'a> View<'a> {
    fn of<T>(slice: &CudaSlice<T>) -> Self {
        Self(slice.device_ptr(slice.stream()).0, PhantomData)
    }

    pub fn address(self) -> u64 {
        self.0
    }

    pub fn skip(self, values: usize) -> Self {
        Self(self.0 + 4 * values as u64, PhantomData)
    }
}

impl From<View<'_>> for Argument {
    fn from(view: View) -> Self {
        Self(view.0)
    }
}

/// `f32` values for a kernel to write.
pub struct Array {
    values: CudaSlice<f32>,
    shape: Shape,
    gpu: Gpu,
}

impl Array {
    pub fn view(&self) -> View<'_> {
        View::of(&self.values)
    }

    /// The same values, as a vector.
    pub fn flattened(self) -> Self {
        Self { shape: self.shape.elem_count().into(), ..self }
    }

    pub fn matrix(&self) -> Result<Matrix<'_>> {
        let (rows, columns) = self.shape.dims2()?;
        // SAFETY: it was allocated in this shape.
        Ok(unsafe { Matrix::new(self.view(), [rows, columns], columns) })
    }

    pub fn into_tensor(self) -> Tensor {
        let (storage, shape) = self.into_storage();
        Tensor::from_storage(storage, shape, BackpropOp::none(), false)
    }

    /// Makes it a tensor that came from `inputs`, which are contiguous: see [`record_storage`].
    pub fn record<const N: usize>(
        self,
        inputs: [&Tensor; N],
        backward: impl FnOnce(&Gpu, [&Tensor; N], &Tensor, &Tensor) -> Result<[Option<Array>; N]> + Send + 'static,
    ) -> Result<Tensor> {
        let (gpu, (storage, shape)) = (self.gpu.clone(), self.into_storage());
        record_storage(inputs, storage, shape, move |inputs, result, gradient| {
            Ok(backward(&gpu, inputs, result, &gradient.contiguous()?)?
                .map(|array| array.map(Self::into_tensor)))
        })
    }

    fn into_storage(self) -> (Storage, Shape) {
        (Storage::Cuda(CudaStorage::wrap_cuda_slice(self.values, self.gpu.0)), self.shape)
    }
}

impl From<&Array> for Argument {
    fn from(array: &Array) -> Self {
        array.view().into()
    }
}

/// Several tables of numbers, sent in one copy.
#[derive(Debug)]
pub struct Upload<const N: usize> {
    values: CudaSlice<u32>,
    starts: [usize; N],
    gpu: Gpu,
}

impl<const N: usize> Upload<N> {
    pub fn views(&self) -> [View<'_>; N] {
        self.starts.map(|start| View::of(&self.values).skip(start))
    }
}

/// An [`Upload`] that is made on first use, and shared by clones.
#[derive(Clone, Debug, Default)]
pub struct Uploaded<const N: usize>(Arc<OnceLock<Upload<N>>>);

impl<const N: usize> Uploaded<N> {
    pub fn views(&self, gpu: &Gpu, tables: impl FnOnce() -> [Vec<usize>; N]) -> Result<[View<'_>; N]> {
        if self.0.get().is_none() {
            _ = self.0.set(gpu.upload(tables())?);
        }
        match self.0.get() {
            Some(upload) if upload.gpu.0.id() == gpu.0.id() => Ok(upload.views()),
            _ => bail!("a plan serves one GPU only"),
        }
    }
}

impl Gpu {
    /// Holds anything until it is written.
    pub fn array(&self, shape: impl Into<Shape>) -> Result<Array> {
        let shape = shape.into();
        // SAFETY: any bits are an `f32`, and the host sees them only through a copy.
        let values = unsafe { self.0.alloc(shape.elem_count().max(1)) }?;
        Ok(Array { values, shape, gpu: self.clone() })
    }

    pub fn zeros(&self, shape: impl Into<Shape>) -> Result<Array> {
        let shape = shape.into();
        Ok(Array { values: self.0.alloc_zeros(shape.elem_count().max(1))?, shape, gpu: self.clone() })
    }

    pub fn view<'a>(&self, tensor: &'a Tensor) -> Result<View<'a>> {
        let (storage, layout) = tensor.storage_and_layout();
        match &*storage {
            Storage::Cuda(storage) if layout.is_contiguous() && storage.device.id() == self.0.id() => {
                Ok(View::of(storage.as_cuda_slice::<f32>()?).skip(layout.start_offset()))
            }
            _ => bail!("{tensor:?} is not a contiguous tensor on {:?}", self.0),
        }
    }

    pub fn views<'a, const N: usize>(&self, tensors: [&'a Tensor; N]) -> Result<[View<'a>; N]> {
        let mut views = [View::default(); N];
        for (view, tensor) in views.iter_mut().zip(tensors) {
            *view = self.view(tensor)?;
        }
        Ok(views)
    }

    /// Each table as 32-bit numbers. The first is aligned for any type.
    pub fn upload<const N: usize>(&self, tables: [impl AsRef<[usize]>; N]) -> Result<Upload<N>> {
        let mut values =
            Vec::with_capacity(tables.iter().map(|table| table.as_ref().len()).sum::<usize>() + 1);
        let mut all_bits = 0;
        let starts = tables.map(|table| {
            let start = values.len();
            values.extend(
                table.as_ref().iter().inspect(|&&number| all_bits |= number).map(|&number| number as u32),
            );
            start
        });
        if u32::try_from(all_bits).is_err() {
            bail!("the batch is too large for 32-bit indices");
        }
        values.push(0);
        Ok(Upload { values: self.0.clone_htod(&values)?, starts, gpu: self.clone() })
    }
}

/// The low and the high half of a 64-bit number, for [`Gpu::upload`].
pub fn halves(number: u64) -> [usize; 2] {
    [number as u32 as usize, (number >> 32) as usize]
}
