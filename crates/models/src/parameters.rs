//! Named weights, and where they come from.

use std::collections::{BTreeMap, HashMap};

use candle_core::{DType, Device, Tensor, Var};
use rand::Rng;
use rayon::prelude::*;

use crate::{Error, Result, Seed};

/// A model's weights by name.
pub(crate) type Parameters = BTreeMap<String, Var>;

/// Gives a network its weights while it is being built.
pub(crate) trait WeightSource {
    /// The weight called `name`. A fresh one is uniform within `±bound`.
    fn weight(&mut self, name: &str, shape: &[usize], bound: f32) -> Result<Tensor>;
}

/// Draws fresh weights, each from a seed of its own.
pub(crate) struct Fresh {
    pub seed: Seed,
    pub drawn: HashMap<String, Tensor>,
}

impl WeightSource for Fresh {
    fn weight(&mut self, name: &str, shape: &[usize], bound: f32) -> Result<Tensor> {
        const CHUNK: usize = 1 << 16;
        let (seed, mut values) = (self.seed.of(name), vec![0.; shape.iter().product()]);
        values.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, values)| {
            let mut rng = seed.at(chunk).rng();
            values.fill_with(|| (2. * rng.random::<f32>() - 1.) * bound);
        });
        let weight = Var::from_vec(values, shape, &Device::Cpu)?.into_inner();
        self.drawn.insert(name.into(), weight.clone());
        Ok(weight)
    }
}

/// Makes weights of zero, whose memory is not touched until they are set.
#[derive(Default)]
pub(crate) struct Zeros(pub HashMap<String, Tensor>);

impl WeightSource for Zeros {
    fn weight(&mut self, name: &str, shape: &[usize], _: f32) -> Result<Tensor> {
        let weight = Var::zeros(shape, DType::F32, &Device::Cpu)?.into_inner();
        self.0.insert(name.into(), weight.clone());
        Ok(weight)
    }
}

/// Turns given tensors into parameters, checking each against what the network needs.
pub(crate) struct Given {
    pub unused: HashMap<String, Tensor>,
    pub parameters: Parameters,
}

impl WeightSource for Given {
    fn weight(&mut self, name: &str, shape: &[usize], _: f32) -> Result<Tensor> {
        let parameter = Var::from_tensor(&take(&mut self.unused, name, shape)?)?;
        self.parameters.insert(name.into(), parameter.clone());
        Ok(parameter.into_inner())
    }
}

/// Removes the tensor called `name`, which must have `shape`.
pub(crate) fn take(tensors: &mut HashMap<String, Tensor>, name: &str, shape: &[usize]) -> Result<Tensor> {
    let problem = |problem: String| Error::Weight { name: name.into(), problem };
    let tensor = tensors.remove(name).ok_or_else(|| problem("is missing".into()))?;
    if tensor.dims() != shape {
        return Err(problem(format!("has shape {:?} where {shape:?} is needed", tensor.dims())));
    }
    Ok(tensor.to_dtype(DType::F32)?)
}

pub(crate) fn refuse_leftovers(tensors: HashMap<String, Tensor>) -> Result<()> {
    let leftover = tensors.into_keys().min();
    leftover.map_or(Ok(()), |name| Err(Error::Weight { name, problem: "is no part of this network".into() }))
}

/// Shares existing parameters' values. Only those that `learns` names build a graph.
pub(crate) struct Shared<'a, F> {
    pub parameters: &'a Parameters,
    pub learns: F,
}

impl<F: Fn(&str) -> bool> WeightSource for Shared<'_, F> {
    fn weight(&mut self, name: &str, _: &[usize], _: f32) -> Result<Tensor> {
        let parameter = &self.parameters[name];
        Ok(if (self.learns)(name) { parameter.as_tensor().clone() } else { parameter.detach() })
    }
}
