//! Runs one operation on every engine, and compares the results.

use std::sync::LazyLock;

use candle_core::backprop::GradStore;
use candle_core::{Device, Result, Shape, Tensor, Var};
use proptest::test_runner::{Config, RngSeed};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use wadai_kernels::{Backend, DeviceName, Gradient, Precision};

pub fn config() -> Config {
    Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Every exact form of the operations, each with its device. The first is the oracle.
pub fn engines() -> Vec<(Backend, Device)> {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let gpu = cfg!(feature = "cuda").then_some(DeviceName::Cuda(None));
        [DeviceName::Cpu].into_iter().chain(gpu).map(|name| name.open().unwrap()).collect()
    });
    let forms = |device: &Device| {
        [Backend::plain(), Backend::for_device(device, Precision::Exact).unwrap()]
            .map(|b| (b, device.clone()))
    };
    DEVICES.iter().flat_map(forms).collect()
}

/// Makes random inputs and collects what is to be compared.
pub struct Trial {
    pub backend: Backend,
    pub device: Device,
    pub rng: Pcg64,
    inputs: Vec<Var>,
}

impl Trial {
    pub fn new(backend: Backend, device: Device, seed: u64) -> Self {
        Self { backend, device, rng: Pcg64::seed_from_u64(seed), inputs: Vec::new() }
    }

    pub fn constant(&mut self, shape: impl Into<Shape>) -> Result<Tensor> {
        let shape = shape.into();
        let values: Vec<f32> = (0..shape.elem_count()).map(|_| self.rng.random_range(-1.0..1.0)).collect();
        Tensor::from_vec(values, shape, &self.device)
    }

    pub fn variable(&mut self, shape: impl Into<Shape>) -> Result<Var> {
        Var::from_tensor(&self.constant(shape)?)
    }

    /// A variable whose gradient `differentiate` reports.
    pub fn input(&mut self, shape: impl Into<Shape>) -> Result<Tensor> {
        let input = self.variable(shape)?;
        self.inputs.push(input.clone());
        Ok(input.into_inner())
    }

    /// `result`, then each input's gradient under a random weighting of it.
    pub fn differentiate(&mut self, result: Tensor) -> Result<(Vec<Tensor>, GradStore)> {
        let store = (&result * self.constant(result.shape())?)?.sum_all()?.backward()?;
        let mut outputs = vec![result];
        for input in &self.inputs {
            outputs.push(Gradient::of(input, &store)?.to_tensor()?);
        }
        Ok((outputs, store))
    }
}

pub fn assert_twins(seed: u64, operation: impl Fn(&mut Trial) -> Result<Vec<Tensor>>) {
    let run = |engine @ (backend, device): &(Backend, Device)| {
        let mut trial = Trial::new(backend.clone(), device.clone(), seed);
        let outputs = operation(&mut trial).unwrap_or_else(|error| panic!("{engine:?}: {error}"));
        let values = |tensor: &Tensor| tensor.flatten_all().unwrap().to_vec1::<f32>().unwrap();
        outputs.iter().map(|tensor| (tensor.dims().to_vec(), values(tensor))).collect::<Vec<_>>()
    };
    let engines = engines();
    let oracle = run(&engines[0]);
    for engine in engines[1..].iter().rev() {
        let outputs = run(engine);
        assert_eq!(outputs, run(engine), "{engine:?}: a second run gives other bits");
        assert_eq!(outputs.len(), oracle.len());
        for (output, ((shape, values), (plain_shape, plain))) in outputs.iter().zip(&oracle).enumerate() {
            assert_eq!(shape, plain_shape, "{engine:?}, output {output}");
            let finite = plain.iter().filter(|value| value.is_finite());
            let scale = finite.fold(0.1f32, |scale, value| scale.max(value.abs()));
            for (value, plain) in values.iter().zip(plain) {
                let close = value == plain || (value - plain).abs() <= 1e-4 * scale;
                assert!(close, "{engine:?}, output {output}: {value} is not {plain}");
            }
        }
    }
}
