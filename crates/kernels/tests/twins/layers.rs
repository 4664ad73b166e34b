//! The operations that training is made of.

use candle_core::{Result, Tensor, Var};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::Rng;
use wadai_kernels::{Adam, AdamSettings, AttentionPlan, Gradient, Gumbel, Noise, Pick, Segments, Softmax};

use crate::trial::{assert_twins, config, engines};

proptest! {
    #![proptest_config(config())]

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
    fn gru(seed: u64, lengths in vec(0..6usize, 0..40), hidden in prop_oneof![9 => 1..36usize, 1 => 340..350usize], directions in 1..=2usize) {
        assert_twins(seed, |trial| {
            let sequences = Segments::from_lengths(lengths.iter().copied());
            let words: Vec<u32> = (0..sequences.total()).map(|_| trial.rng.random_range(0..11)).collect();
            let inputs = trial.input((11, directions * 3 * hidden))?;
            let recurrent = (trial.input((directions, hidden + 1, 3 * hidden))? * (1. / (hidden as f64).sqrt()))?;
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
            let log_probs = trial.backend.log_probs(&features, &weight, softmaxes, Some(0))?;
            let (mut outputs, store) = trial.differentiate(Tensor::cat(&log_probs.values, 0)?)?;
            outputs.push(log_probs.weight_gradient(&store)?.to_tensor()?);
            Ok(outputs)
        });
    }

    #[test]
    fn indexing(seed: u64, rows in vec(0..7usize, 0..30), width in 1..300usize) {
        assert_twins(seed, |trial| {
            let (table, flat) = (trial.input((7, width))?, trial.input(rows.len())?);
            let selected = trial.backend.select(&table, rows.iter().copied())?;
            let summed = trial.backend.sum_into(&selected, rows.iter().map(|row| row / 2), 5)?;
            let sums = trial.backend.sum_into(&flat, rows.iter().copied(), 9)?;
            let all = Tensor::cat(&[summed.flatten_all()?, sums], 0)?;
            Ok([trial.differentiate(all)?.0, vec![selected]].concat())
        });
    }

    #[test]
    fn log_gates(seed: u64, rows in 1..300usize, choices in 1..5usize) {
        assert_twins(seed, |trial| {
            let logits = (trial.input((rows, choices))? * 100.)?;
            let log_gates = trial.backend.log_gates(&logits)?;
            Ok(trial.differentiate(log_gates)?.0)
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
                outputs.extend([gradients[0].to_tensor()?, Tensor::new(norm as f32, &trial.device)?]);
            }
            outputs.extend([table.into_inner(), other.into_inner()]);
            Ok(outputs)
        });
    }
}

/// The expected values are those of PyTorch's `clip_grad_norm_` and `Adam`.
#[test]
fn adam_clips_corrects_its_bias_and_skips_a_non_finite_gradient() -> Result<()> {
    for (backend, device) in engines() {
        let parameter = Var::new(&[1f32, 2.], &device)?;
        let mut adam = Adam::new(backend, [parameter.clone()])?;
        let mut step = |gradient: [f32; 2]| {
            adam.step(
                &[Tensor::new(&gradient, &device)?.into()],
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
