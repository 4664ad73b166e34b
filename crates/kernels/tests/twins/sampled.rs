//! The sampled softmax, against the exact one.

use candle_core::{DType, Device, Result, Tensor, Var};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use wadai_kernels::{Adam, AdamSettings, Backend, Gradient, Gumbel, Noise, Pick, Precision, Softmax};

const WORDS: usize = 20_001;
const ROWS: usize = 3;
/// Too thin for bfloat16, so that sampling is the only approximation.
const WIDTH: usize = 8;
/// Enough steps for every word to have its turn.
const ROUND: usize = 32;
const TARGETS: [usize; ROWS] = [7, 9000, WORDS - 1];

fn random(rows: usize, seed: u64) -> Result<Tensor> {
    let mut rng = Pcg64::seed_from_u64(seed);
    Tensor::from_iter((0..rows * WIDTH).map(|_| rng.random_range(-1f32..1.)), &Device::Cpu)?
        .reshape((rows, WIDTH))
}

fn softmax(picks: impl IntoIterator<Item = (usize, usize)>, gumbel: Option<Gumbel>) -> Softmax {
    Softmax { picks: picks.into_iter().map(|(row, word)| Pick { row, word }).collect(), gumbel }
}

fn targets() -> Softmax {
    softmax(TARGETS.into_iter().enumerate(), None)
}

fn values(softmaxes: Vec<Softmax>, step: Option<usize>) -> Result<Vec<f32>> {
    let (features, weight) = (random(ROWS, 0)?, Var::from_tensor(&random(WORDS, 1)?)?);
    Backend::fused(Precision::Fast).log_probs(&features, &weight, softmaxes, step)?.values[0].to_vec1()
}

#[test]
fn the_normaliser_is_right_on_average() -> Result<()> {
    let exact = values(vec![targets()], None)?;
    let steps = (0..ROUND).map(|step| values(vec![targets()], Some(step))).collect::<Result<Vec<_>>>()?;
    for row in 0..ROWS {
        let ratios = Vec::from_iter(steps.iter().map(|sampled| (exact[row] - sampled[row]).exp()));
        assert!(ratios.iter().any(|ratio| (ratio - 1.).abs() > 1e-2), "nothing was sampled");
        assert!((ratios.iter().sum::<f32>() / ROUND as f32 - 1.).abs() < 1e-5, "{ratios:?}");
    }
    Ok(())
}

#[test]
fn a_row_does_not_depend_on_the_picks_of_others() -> Result<()> {
    let others = softmax((3000..WORDS).step_by(3).map(|word| (1, word)), None);
    let (alone, together) = (values(vec![targets()], Some(5))?, values(vec![targets(), others], Some(5))?);
    assert!([0, 2].iter().all(|&row| (alone[row] - together[row]).abs() < 1e-5), "{alone:?} {together:?}");
    Ok(())
}

#[test]
fn a_gumbel_softmax_draws_a_word_as_often_as_the_exact_softmax_would() -> Result<()> {
    const DRAWS: usize = 1500;
    // The word is as probable as all the others together.
    let mut logits = vec![0f32; WORDS];
    logits[9000] = (WORDS as f32).ln();
    let weight = Var::from_vec(logits, (WORDS, 1), &Device::Cpu)?;
    let mut rng = Pcg64::seed_from_u64(2);
    let gumbel =
        Gumbel { temperature: 0.1, noise: Noise::Seeded((0..DRAWS).map(|_| rng.random()).collect()) };
    let draws = softmax((0..DRAWS).map(|row| (row, 9000)), Some(gumbel));
    let features = Tensor::ones((DRAWS, 1), weight.dtype(), &Device::Cpu)?;
    let drawn = Backend::fused(Precision::Fast).log_probs(&features, &weight, vec![draws], Some(3))?;
    let share = drawn.values[0].exp()?.mean_all()?.to_scalar::<f32>()?;
    assert!((share - 0.5).abs() < 0.04, "{share}");
    Ok(())
}

#[test]
fn the_gradients_are_those_of_the_estimate() -> Result<()> {
    let directions = [random(ROWS, 3)?, random(WORDS, 4)?];
    let loss = |distance: f64| -> Result<(f32, f32)> {
        let features = Var::from_tensor(&(random(ROWS, 0)? + (&directions[0] * distance)?)?)?;
        let weight = Var::from_tensor(&(random(WORDS, 1)? + (&directions[1] * distance)?)?)?;
        let gumbel = Gumbel { temperature: 0.8, noise: Noise::Seeded(vec![1, 2, 3]) };
        let softmaxes = vec![targets(), softmax([(0, 15_000), (2, 9000), (2, 3)], Some(gumbel))];
        let output = Backend::fused(Precision::Fast).log_probs(&features, &weight, softmaxes, Some(9))?;
        let loss = Tensor::cat(&output.values, 0)?.sum_all()?;
        let store = loss.backward()?;
        let mut slope = 0.;
        for (gradient, direction) in
            [Gradient::of(&features, &store)?, output.weight_gradient(&store)?].iter().zip(&directions)
        {
            slope += (gradient.to_tensor()? * direction)?.sum_all()?.to_scalar::<f32>()?;
        }
        Ok((loss.to_scalar()?, slope))
    };
    let (measured, slope) = ((loss(0.01)?.0 - loss(-0.01)?.0) / 0.02, loss(0.)?.1);
    assert!(slope.abs() > 0.1 && (measured - slope).abs() < 0.002, "{measured} is not {slope}");
    Ok(())
}

#[test]
fn a_word_that_is_never_picked_falls_about_as_fast_as_under_the_exact_softmax() -> Result<()> {
    let fall = |precision| -> Result<f32> {
        let (backend, features) =
            (Backend::fused(precision), Tensor::ones((1, 1), DType::F32, &Device::Cpu)?);
        let weight = Var::zeros((WORDS, 1), DType::F32, &Device::Cpu)?;
        let mut adam = Adam::new(backend.clone(), [weight.clone()])?;
        for step in 0..4 * ROUND {
            let output = backend.log_probs(&features, &weight, vec![softmax([(0, 7)], None)], Some(step))?;
            let store = output.values[0].neg()?.backward()?;
            adam.step(
                &[output.weight_gradient(&store)?],
                AdamSettings { learning_rate: 1e-3, max_norm: 5. },
            )?;
        }
        weight.narrow(0, 17_000, 3000)?.mean_all()?.to_scalar()
    };
    let ratio = fall(Precision::Fast)? / fall(Precision::Exact)?;
    assert!((0.7..1.2).contains(&ratio), "{ratio}");
    Ok(())
}
