//! A parameter's gradient, in the form that was cheapest to produce.

use candle_core::backprop::GradStore;
use candle_core::{Device, Result, Shape, Tensor, bail};
use rayon::prelude::*;

use crate::support::graph::read;
use crate::support::pool::Buffer;

/// The gradient of one parameter.
///
/// candle adds each gradient to a fresh tensor of zeros, which for the two vocabulary-sized matrices
/// would cost more than the optimiser's whole step. Theirs come from [`Lookup::gradient`] and
/// [`LogProbs::weight_gradient`] instead.
///
/// [`Lookup::gradient`]: crate::Lookup::gradient
/// [`LogProbs::weight_gradient`]: crate::LogProbs::weight_gradient
pub struct Gradient {
    pub(crate) shape: Shape,
    /// The rows that `values` holds, ascending; the others are zero. `None` for all of them.
    pub(crate) rows: Option<Vec<u32>>,
    pub(crate) values: Values,
}

pub(crate) enum Values {
    Tensor(Tensor),
    Buffer(Buffer),
}

impl Gradient {
    /// The gradient that candle computed for `parameter`. A missing one is an error, since it means
    /// that some operation on the way has no backward pass.
    pub fn of(parameter: &Tensor, store: &GradStore) -> Result<Self> {
        match store.get(parameter) {
            Some(gradient) => Ok(gradient.detach().into()),
            None => bail!("no gradient reached the parameter of shape {:?}", parameter.shape()),
        }
    }

    /// A gradient for `parameter`, on its device, that has `values` in the ascending `rows` and is zero in
    /// all others.
    pub fn from_rows(parameter: &Tensor, rows: Vec<u32>, values: Vec<f32>) -> Result<Self> {
        let (shape, height) = (parameter.shape().clone(), parameter.dim(0)?);
        let ascending =
            rows.is_sorted_by(|a, b| a < b) && rows.last().is_none_or(|&row| (row as usize) < height);
        let part = with_height(&shape, rows.len());
        if !ascending || values.len() != part.elem_count() {
            bail!("a gradient's rows do not fit the parameter of shape {shape:?}");
        }
        let values = Values::Tensor(Tensor::from_vec(values, part, parameter.device())?);
        Ok(Self { shape, rows: (rows.len() < height).then_some(rows), values })
    }

    /// The rows that may not be zero, ascending. `None` for all of them.
    pub fn rows(&self) -> Option<&[u32]> {
        self.rows.as_deref()
    }

    /// The values of `rows`, times `scale`, in the processor's memory.
    pub fn scaled_rows(&self, rows: &[u32], scale: f32) -> Result<Vec<f32>> {
        let width = with_height(&self.shape, 1).elem_count();
        let mut scaled = vec![0.; rows.len() * width];
        let mut fill = |values: &[f32]| {
            scaled.par_chunks_mut(width.max(1)).zip(rows).for_each(|(scaled, row)| {
                let place = self.rows().map_or(Some(*row as usize), |own| own.binary_search(row).ok());
                let values = place.and_then(|place| values.get(place * width..)).unwrap_or_default();
                scaled.iter_mut().zip(values).for_each(|(scaled, value)| *scaled = value * scale);
            });
            Ok(())
        };
        match &self.values {
            Values::Tensor(values) => read([&values.to_device(&Device::Cpu)?], |[values]| fill(values)),
            Values::Buffer(values) => fill(values),
        }?;
        Ok(scaled)
    }

    /// The whole gradient, in the parameter's shape.
    pub fn to_tensor(&self) -> Result<Tensor> {
        let part = self.rows().map_or(self.shape.clone(), |rows| with_height(&self.shape, rows.len()));
        let values = match &self.values {
            Values::Tensor(values) => values.reshape(part)?,
            Values::Buffer(values) => Tensor::from_slice(values, part, &Device::Cpu)?,
        };
        let Some(rows) = self.rows() else { return Ok(values) };
        let zeros = Tensor::zeros(&self.shape, values.dtype(), values.device())?;
        if rows.is_empty() {
            return Ok(zeros);
        }
        zeros.index_add(&Tensor::new(rows, values.device())?, &values.contiguous()?, 0)
    }

    pub(crate) fn read<T>(&self, f: impl FnOnce(&[f32]) -> Result<T>) -> Result<T> {
        match &self.values {
            Values::Tensor(values) => read([values], |[values]| f(values)),
            Values::Buffer(values) => f(values),
        }
    }
}

impl From<Tensor> for Gradient {
    fn from(values: Tensor) -> Self {
        Self { shape: values.shape().clone(), rows: None, values: Values::Tensor(values) }
    }
}

/// `shape` with `height` rows.
fn with_height(shape: &Shape, height: usize) -> Shape {
    [height].iter().chain(shape.dims().iter().skip(1)).copied().collect::<Vec<_>>().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::pool::{Kind, Pool};

    #[test]
    fn every_form_gives_the_same_rows() {
        let whole = [[1f32, 2.], [0., 0.], [3., 4.]];
        for (rows, values) in [(None, whole.as_flattened()), (Some(vec![0, 2]), &[1., 2., 3., 4.])] {
            let mut buffer = Pool::default().take(Kind::Scratch, values.len());
            buffer.copy_from_slice(values);
            let tensor = Tensor::from_slice(values, (values.len() / 2, 2), &Device::Cpu).unwrap();
            for values in [Values::Buffer(buffer), Values::Tensor(tensor)] {
                let gradient = Gradient { shape: (3, 2).into(), rows: rows.clone(), values };
                assert_eq!(gradient.to_tensor().unwrap().to_vec2::<f32>().unwrap(), whole);
                assert_eq!(gradient.scaled_rows(&[1, 2], 0.5).unwrap(), [0., 0., 1.5, 2.]);
            }
        }
    }

    #[test]
    fn rows_must_fit_their_parameter() {
        let parameter = Tensor::new(&[[9f32], [9.]], &Device::Cpu).unwrap();
        let whole = |rows: &[u32], values: &[f32]| {
            Gradient::from_rows(&parameter, rows.into(), values.into())?
                .to_tensor()?
                .flatten_all()?
                .to_vec1::<f32>()
        };
        assert_eq!([whole(&[1], &[5.]).unwrap(), whole(&[], &[]).unwrap()], [[0., 5.], [0., 0.]]);
        assert!([whole(&[2], &[5.]), whole(&[1, 0], &[5., 5.]), whole(&[1], &[])].iter().all(Result::is_err));
    }
}
