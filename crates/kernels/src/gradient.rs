//! A parameter's gradient, in the form that was cheapest to produce.

use candle_core::backprop::GradStore;
use candle_core::{Result, Shape, Tensor, bail};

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

    /// The whole gradient, in the parameter's shape.
    pub fn to_tensor(&self) -> Result<Tensor> {
        match (&self.values, &self.rows) {
            (Values::Buffer(values), _) => Tensor::from_slice(values, &self.shape, &candle_core::Device::Cpu),
            (Values::Tensor(values), None) => Ok(values.clone()),
            (Values::Tensor(values), Some(rows)) => {
                let zeros = Tensor::zeros(&self.shape, values.dtype(), values.device())?;
                zeros.index_add(&Tensor::new(&rows[..], values.device())?, values, 0)
            }
        }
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
