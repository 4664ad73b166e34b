//! The bridge between candle's tensors and plain slices.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};

use candle_core::{CpuStorage, CustomOp3, Device, InplaceOp1, Layout, Result, Shape, Storage, Tensor, bail};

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
    const { assert!(N >= 1 && N <= 3) };
    let node = Node { values: Mutex::new(values), shape: shape.into(), backward: Mutex::new(Some(backward)) };
    inputs[0].apply_op3(inputs[1 % N], inputs[2 % N], node)
}

struct Node<const N: usize, B> {
    values: Mutex<Vec<f32>>,
    shape: Shape,
    backward: Mutex<Option<B>>,
}

impl<const N: usize, B> CustomOp3 for Node<N, B>
where
    B: FnOnce([&[f32]; N], &[f32], &[f32]) -> Result<InputGradients<N>>,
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
        let values = std::mem::take(&mut *self.values.lock().unwrap_or_else(PoisonError::into_inner));
        Ok((CpuStorage::F32(values), self.shape.clone()))
    }

    fn bwd(
        &self,
        first: &Tensor,
        second: &Tensor,
        third: &Tensor,
        result: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let Some(backward) = self.backward.lock().unwrap_or_else(PoisonError::into_inner).take() else {
            bail!("a fused operation allows only one backward pass");
        };
        let inputs = [first, second, third];
        let gradients = read([first, second, third, result, gradient], |slices| {
            backward(std::array::from_fn(|input| slices[input]), slices[3], slices[4])
        })?;
        let mut tensors = gradients.into_iter().zip(inputs).map(|(gradient, input)| {
            let gradient = gradient.filter(|_| input.track_op());
            gradient.map(|values| Tensor::from_vec(values, input.shape(), &Device::Cpu))
        });
        let mut next = || tensors.next().flatten().transpose();
        Ok((next()?, next()?, next()?))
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
