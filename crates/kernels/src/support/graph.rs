//! The bridge between candle's tensors and plain slices.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use candle_core::{
    CpuStorage, CudaStorage, CustomOp3, Device, InplaceOp1, Layout, Result, Shape, Storage, Tensor, bail,
};

use super::rows::row;

/// Lends the values of `tensors`, in row-major order.
pub fn read<const N: usize, T>(tensors: [&Tensor; N], f: impl FnOnce([&[f32]; N]) -> Result<T>) -> Result<T> {
    let tensors = tensors.iter().map(|tensor| tensor.contiguous()).collect::<Result<Vec<_>>>()?;
    let guards: Vec<_> = tensors.iter().map(Tensor::storage_and_layout).collect();
    let mut slices = [&[][..]; N];
    for (slice, (storage, layout)) in slices.iter_mut().zip(&guards) {
        let Storage::Cpu(storage) = &**storage else { bail!("fused operations run on the CPU") };
        if layout.shape().elem_count() > 0 {
            *slice = &storage.as_slice()?[layout.start_offset()..][..layout.shape().elem_count()];
        }
    }
    f(slices)
}

/// A copy of some `rows` of a matrix.
pub fn gather(matrix: &Tensor, rows: &[u32]) -> Result<Vec<f32>> {
    let (height, width) = matrix.dims2()?;
    if let Some(row) = rows.iter().find(|&&row| row as usize >= height) {
        bail!("there is no row {row} among {height}");
    }
    read([matrix], |[values]| {
        Ok(Vec::from_iter(rows.iter().map(|&at| row(values, at as usize, width))).concat())
    })
}

/// Lends the values of `tensor`, to be changed in place.
pub fn modify(tensor: &Tensor, f: impl FnOnce(&mut [f32]) -> Result<()>) -> Result<()> {
    struct Modify<F>(Cell<Option<F>>);

    impl<F: FnOnce(&mut [f32]) -> Result<()>> InplaceOp1 for Modify<F> {
        fn name(&self) -> &'static str {
            "modify"
        }

        fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> Result<()> {
            match (storage, layout.contiguous_offsets(), self.0.take()) {
                (CpuStorage::F32(values), Some((start, end)), Some(f)) => f(&mut values[start..end]),
                _ => bail!("only contiguous f32 tensors can be changed in place"),
            }
        }
    }

    tensor.inplace_op1(&Modify(Cell::new(Some(f))))
}

/// The gradient of each of an operation's inputs, where it has one.
pub type InputGradients<const N: usize> = [Option<Vec<f32>>; N];

/// Makes `values` a tensor that came from up to three `inputs`. `backward` gets the inputs, the
/// result and the result's gradient. It runs once, and then frees what it kept.
pub fn record<const N: usize, B>(
    inputs: [&Tensor; N],
    values: Vec<f32>,
    shape: impl Into<Shape>,
    backward: B,
) -> Result<Tensor>
where
    B: FnOnce([&[f32]; N], &[f32], &[f32]) -> Result<InputGradients<N>> + Send + 'static,
{
    record_storage(inputs, Storage::Cpu(CpuStorage::F32(values)), shape.into(), |inputs, result, gradient| {
        let gradients = read(inputs, |inputs| {
            read([result, gradient], |[result, gradient]| backward(inputs, result, gradient))
        })?;
        let mut tensors = [const { None }; N];
        for ((tensor, gradient), input) in tensors.iter_mut().zip(gradients).zip(inputs) {
            *tensor =
                gradient.map(|values| Tensor::from_vec(values, input.shape(), &Device::Cpu)).transpose()?;
        }
        Ok(tensors)
    })
}

/// [`record`], for values on any device.
pub fn record_storage<const N: usize, B>(
    inputs: [&Tensor; N],
    values: Storage,
    shape: Shape,
    backward: B,
) -> Result<Tensor>
where
    B: FnOnce([&Tensor; N], &Tensor, &Tensor) -> Result<[Option<Tensor>; N]> + Send + 'static,
{
    const { assert!(N >= 1 && N <= 3) };
    let node = Node { values: Mutex::new(Some(values)), shape, backward: Mutex::new(Some(backward)) };
    inputs[0].apply_op3(inputs[1 % N], inputs[2 % N], node)
}

struct Node<const N: usize, B> {
    values: Mutex<Option<Storage>>,
    shape: Shape,
    backward: Mutex<Option<B>>,
}

fn take<T>(slot: &Mutex<Option<T>>) -> Option<T> {
    slot.lock().unwrap_or_else(PoisonError::into_inner).take()
}

impl<const N: usize, B> CustomOp3 for Node<N, B>
where
    B: FnOnce([&Tensor; N], &Tensor, &Tensor) -> Result<[Option<Tensor>; N]>,
{
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let Some(Storage::Cpu(values)) = take(&self.values) else { bail!("the inputs are not on the GPU") };
        Ok((values, self.shape.clone()))
    }

    fn cuda_fwd(
        &self,
        _: &CudaStorage,
        _: &Layout,
        _: &CudaStorage,
        _: &Layout,
        _: &CudaStorage,
        _: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        let Some(Storage::Cuda(values)) = take(&self.values) else { bail!("the inputs are not on the CPU") };
        Ok((values, self.shape.clone()))
    }

    fn bwd(
        &self,
        first: &Tensor,
        second: &Tensor,
        third: &Tensor,
        result: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let Some(backward) = take(&self.backward) else {
            bail!("a fused operation allows only one backward pass");
        };
        let inputs = std::array::from_fn(|input| [first, second, third][input]);
        let mut gradients = backward(inputs, result, gradient)?.into_iter().zip(inputs);
        let mut next =
            || gradients.next().and_then(|(gradient, input)| gradient.filter(|_| input.track_op()));
        Ok((next(), next(), next()))
    }
}

/// Row numbers as an index tensor for the plain twins.
pub fn indices(rows: impl IntoIterator<Item = usize>, device: &Device) -> Result<Tensor> {
    Tensor::from_iter(rows.into_iter().map(|row| row as u32), device)
}

/// Zeros, through which `inputs` get gradients of zero. On empty tensors candle's products and
/// element-wise operations would leave them with none.
pub fn zeros_from(inputs: &[&Tensor], shape: impl Into<Shape>) -> Result<Tensor> {
    let sums = inputs.iter().map(|input| input.sum_all()).collect::<Result<Vec<_>>>()?;
    let sum = Tensor::stack(&sums, 0)?.sum_all()?;
    (&sum * sum.zeros_like()?)?.broadcast_as(shape)?.contiguous()
}
