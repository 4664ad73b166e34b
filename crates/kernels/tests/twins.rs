//! Each fused operation gives its plain twin's values and gradients, on odd sizes and empty rows.

use candle_core::backprop::GradStore;
use candle_core::{Device, Result, Shape, Tensor, Var};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use wadai_kernels::{
    Adam, AdamSettings, AttentionPlan, Backend, Gradient, Gumbel, Noise, Pick, Segments, Softmax,
};

/// Makes random inputs and collects what is to be compared.
struct Trial {
    backend: Backend,
    rng: Pcg64,
    inputs: Vec<Var>,
}

impl Trial {
    fn constant(&mut self, shape: impl Into<Shape>) -> Result<Tensor> {
        let shape = shape.into();
        let values: Vec<f32> = (0..shape.elem_count()).map(|_| self.rng.random_range(-1.0..1.0)).collect();
        Tensor::from_vec(values, shape, &Device::Cpu)
    }

    fn variable(&mut self, shape: impl Into<Shape>) -> Result<Var> {
        Var::from_tensor(&self.constant(shape)?)
    }

    /// A variable whose gradient `differentiate` reports.
    fn input(&mut self, shape: impl Into<Shape>) -> Result<Tensor> {
        let input = self.variable(shape)?;
        self.inputs.push(input.clone());
        Ok(input.into_inner())
    }

    /// `result`, then each input's gradient under a random weighting of it.
    fn differentiate(&mut self, result: Tensor) -> Result<(Vec<Tensor>, GradStore)> {
        let store = (&result * self.constant(result.shape())?)?.sum_all()?.backward()?;
        let mut outputs = vec![result];
        for input in &self.inputs {
            outputs.push(Gradient::of(input, &store)?.to_tensor()?);
        }
        Ok((outputs, store))
    }
}

fn assert_twins(seed: u64, operation: impl Fn(&mut Trial) -> Result<Vec<Tensor>>) {
    let run = |backend: &Backend| {
        let mut trial =
            Trial { backend: backend.clone(), rng: Pcg64::seed_from_u64(seed), inputs: Vec::new() };
        let outputs = operation(&mut trial).unwrap();
        let values = |tensor: &Tensor| tensor.flatten_all().unwrap().to_vec1::<f32>().unwrap();
        outputs.iter().map(|tensor| (tensor.dims().to_vec(), values(tensor))).collect::<Vec<_>>()
    };
    let backend = Backend::fused(wadai_kernels::Precision::Exact);
    let (fused, plain) = (run(&backend), run(&Backend::plain()));
    assert_eq!(fused, run(&backend), "reused working memory changes the result");
    assert_eq!(fused.len(), plain.len());
    for (output, ((fused_shape, fused), (plain_shape, plain))) in fused.iter().zip(&plain).enumerate() {
        assert_eq!(fused_shape, plain_shape, "output {output}");
        let scale = plain.iter().fold(0.1f32, |scale, value| scale.max(value.abs()));
        for (fused, plain) in fused.iter().zip(plain) {
            assert!((fused - plain).abs() <= 1e-4 * scale, "output {output}: {fused} is not {plain}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn linear(seed: u64, rows in 0..9usize, inputs in 1..40usize, outputs in 1..40usize, biased: bool) {
        assert_twins(seed, |trial| {
            let (input, weight) = (trial.input((rows, inputs))?, trial.input((outputs, inputs))?);
            let bias = biased.then(|| trial.input(outputs)).transpose()?;
            let result = trial.backend.linear(&input, &weight, bias.as_ref())?;
            Ok(trial.differentiate(result)?.0)
        });
    }

    #[test]
    fn gru(seed: u64, lengths in vec(0..6usize, 0..40), hidden in 1..36usize, directions in 1..=2usize) {
        assert_twins(seed, |trial| {
            let sequences = Segments::from_lengths(lengths.iter().copied());
            let words: Vec<u32> = (0..sequences.total()).map(|_| trial.rng.random_range(0..11)).collect();
            let inputs = trial.input((11, directions * 3 * hidden))?;
            let recurrent = (trial.input((directions, hidden + 1, 3 * hidden))? * 0.4)?;
            let initial = trial.input((lengths.len(), directions * hidden))?;
            let states = trial.backend.gru(&inputs, &words, &sequences, &recurrent, &initial)?;
            Ok(trial.differentiate(states)?.0)
        });
    }

    #[test]
    fn attention(
        seed: u64,
        groups in vec((0..4usize, vec(0..20usize, 0..4), proptest::bool::weighted(0.8)), 0..5),
        hidden in 1..36usize,
        width in 1..36usize,
    ) {
        let keys = Segments::from_lengths(groups.iter().flat_map(|(_, lengths, _)| lengths.clone()));
        let segments = Segments::from_lengths(groups.iter().map(|(_, lengths, _)| lengths.len()));
        let used = groups.iter().zip(segments.iter()).filter(|((_, _, used), _)| *used);
        let used: Vec<_> = used.map(|((queries, ..), segments)| (*queries, segments)).collect();
        let plan = AttentionPlan::new(keys.clone(), used.clone()).unwrap();
        assert_twins(seed, |trial| {
            let queries = trial.input((used.iter().map(|(queries, _)| queries).sum::<usize>(), hidden))?;
            let (values, keys) = (trial.input((keys.total(), width))?, trial.input((keys.total(), hidden))?);
            let score = trial.input(hidden)?;
            let weights = trial.backend.attention_weights(&keys, &queries, &score, &plan)?;
            let sums = trial.backend.weighted_sums(&weights, &values, &plan)?;
            Ok([trial.differentiate(sums)?.0, vec![weights]].concat())
        });
    }

    #[test]
    fn log_probs(
        seed: u64,
        rows in 1..9usize,
        words in prop_oneof![1..40usize, 500..530usize, 4000..6000usize],
        width in 1..20usize,
        picks in [1..12usize, 0..12usize],
    ) {
        assert_twins(seed, |trial| {
            let (features, weight) = (trial.input((rows, width))?, trial.variable((words, width))?);
            let noise = Noise::Seeded((0..rows).map(|_| trial.rng.random()).collect());
            let mut pick = |_| Pick { row: trial.rng.random_range(0..rows), word: trial.rng.random_range(0..words) };
            let softmaxes = vec![
                Softmax { picks: (0..picks[0]).map(&mut pick).collect(), gumbel: None },
                Softmax { picks: (0..picks[1]).map(&mut pick).collect(), gumbel: Some(Gumbel { temperature: 0.6, noise }) },
            ];
            let log_probs = trial.backend.log_probs(&features, &weight, softmaxes)?;
            let (mut outputs, store) = trial.differentiate(Tensor::cat(&log_probs.values, 0)?)?;
            outputs.push(log_probs.weight_gradient(&store)?.to_tensor()?);
            Ok(outputs)
        });
    }

    #[test]
    fn projection(seed: u64, rows in 1..9usize, words in 1..1200usize, width in 1..100usize, vectors in 0..20usize) {
        assert_twins(seed, |trial| {
            let (first, weight) = (trial.constant((rows, width))?, trial.constant((words, 2 * width))?);
            let projection = trial.backend.projection(&weight, width)?;
            let (logits, second) = if vectors == 0 {
                let second = trial.constant((rows, width))?;
                (projection.logits(&[first.clone(), second.clone()])?, second)
            } else {
                let (shares, basis) = (trial.constant((rows, vectors))?, trial.constant((vectors, width))?);
                (projection.with_basis(1, &basis)?.logits(&[first.clone(), shares.clone()])?, shares.matmul(&basis)?)
            };
            let features = Tensor::cat(&[first, second], 1)?;
            let expected = features.matmul(&weight.t()?)?.log_sum_exp(1)?.to_vec1::<f32>()?;
            let mut values = Vec::<f32>::new();
            for (row, expected) in expected.into_iter().enumerate() {
                assert!((logits.log_normaliser(row) - expected).abs() < 1e-4);
                for block in logits.blocks(row) {
                    assert_eq!(block.max, block.logits.iter().copied().fold(f32::MIN, f32::max));
                    assert!(block.logits.iter().zip(block.first_word..).all(|(&x, word)| x == logits.logit(row, word)));
                    values.extend(block.logits);
                }
            }
            Ok(vec![Tensor::from_vec(values, (rows, words), &Device::Cpu)?])
        });
    }

    #[test]
    fn lookup_and_adam(
        seed: u64,
        steps in vec(vec(0..9u32, 1..7), 1..5),
        width in 1..36usize,
        dense in prop_oneof![1..40usize, 16_000..40_000usize],
        max_norm in prop_oneof![Just(0.5), Just(1e9)],
    ) {
        assert_twins(seed, |trial| {
            let (table, other) = (trial.variable((9, width))?, trial.variable(dense)?);
            let mut adam = Adam::new(trial.backend.clone(), [table.clone(), other.clone()])?;
            let mut outputs = Vec::new();
            for rows in &steps {
                let lookup = trial.backend.lookup(&table, rows.iter().copied())?;
                let (embedded, store) = trial.differentiate(lookup.get(rows)?)?;
                let gradients = [lookup.gradient(&store)?, Gradient::from(trial.constant(dense)?)];
                let norm = adam.step(&gradients, AdamSettings { learning_rate: 0.1, max_norm })?;
                outputs.extend(embedded);
                outputs.extend([gradients[0].to_tensor()?, Tensor::new(norm as f32, &Device::Cpu)?]);
            }
            outputs.extend([table.into_inner(), other.into_inner()]);
            Ok(outputs)
        });
    }
}

/// The expected values are those of PyTorch's `clip_grad_norm_` and `Adam`.
#[test]
fn adam_clips_corrects_its_bias_and_skips_a_non_finite_gradient() -> Result<()> {
    for backend in [Backend::fused(wadai_kernels::Precision::Exact), Backend::plain()] {
        let parameter = Var::new(&[1f32, 2.], &Device::Cpu)?;
        let mut adam = Adam::new(backend, [parameter.clone()])?;
        let mut step = |gradient: [f32; 2]| {
            adam.step(
                &[Tensor::new(&gradient, &Device::Cpu)?.into()],
                AdamSettings { learning_rate: 0.1, max_norm: 5. },
            )
        };
        assert_eq!(step([30., -40.])?, 50.);
        assert!(step([f32::NAN, 1.])?.is_nan());
        step([-1., 0.])?;
        let values = parameter.to_vec1::<f32>()?;
        assert!((values[0] - 0.859978).abs() < 1e-6 && (values[1] - 2.167006).abs() < 1e-6, "{values:?}");
    }
    Ok(())
}
