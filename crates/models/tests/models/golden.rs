//! The models against the float64 answers of the PyTorch reference, on every engine.

use std::collections::HashMap;

use candle_core::{DType, Device, Tensor};
use wadai_kernels::Noise;
use wadai_models::{Architecture, Losses, Model, Objective, Randomness, Reward, Seed};

use crate::support::*;

/// Of each tensor's largest value.
const TOLERANCE: f32 = 1e-4;

struct Golden(HashMap<String, Tensor>);

impl Golden {
    fn load(name: &str) -> Self {
        Self(candle_core::safetensors::load(golden_file(name), &Device::Cpu).unwrap())
    }

    /// The weights or gradients, in our layout.
    fn tensors(&self, prefix: &str) -> HashMap<String, Tensor> {
        let mut tensors: HashMap<_, _> = self
            .0
            .iter()
            .filter_map(|(name, t)| Some((name.strip_prefix(prefix)?.to_owned(), t.clone())))
            .collect();
        for (gru, directions) in [("encoder", &["", "_reverse"][..]), ("decoder", &[""])] {
            let mut take = |part: &str| -> Vec<_> {
                directions
                    .iter()
                    .map(|direction| tensors.remove(&format!("{gru}.{part}_l0{direction}")).unwrap())
                    .collect()
            };
            let [weight, bias] = ["weight_ih", "bias_ih"].map(|part| Tensor::cat(&take(part), 0).unwrap());
            let [state_weight, state_bias] =
                ["weight_hh", "bias_hh"].map(|part| Tensor::stack(&take(part), 0).unwrap());
            let recurrent =
                Tensor::cat(&[state_weight.t().unwrap(), state_bias.unsqueeze(1).unwrap()], 1).unwrap();
            for (part, tensor) in [("input.weight", weight), ("input.bias", bias), ("recurrent", recurrent)] {
                tensors.insert(format!("{gru}.{part}"), tensor);
            }
        }
        let rename = |(name, tensor): (String, Tensor)| match name.strip_suffix(".score.weight") {
            Some(attention) => (format!("{attention}.score"), tensor.squeeze(0).unwrap()),
            None => (name, tensor),
        };
        tensors.into_iter().map(rename).collect()
    }

    fn models(&self, architecture: Architecture) -> Vec<Model> {
        on_every_engine(|| Model::from_weights(config(architecture), self.tensors("weight.")).unwrap())
    }

    fn assert_losses_and_gradients(&self, model: &Model, objective: &Objective, randomness: Randomness) {
        let (losses, gradients) = model.gradients(&samples(), objective, randomness).unwrap();
        let Losses { total, nll, switch, drift, reward } = losses;
        for (name, loss) in [
            ("total", Some(total)),
            ("nll", Some(nll)),
            ("switch", switch),
            ("drift", drift),
            ("reward", reward),
        ] {
            let expected = self.0.get(&format!("loss.{name}")).map(values).unwrap_or_default();
            assert_close(loss.as_slice(), &expected, TOLERANCE, name);
        }
        let expected = self.tensors("grad.");
        assert_eq!(gradients.len(), expected.len());
        for (name, expected) in expected {
            let actual = gradients[&name].to_tensor().unwrap();
            // PyTorch holds each part of a GRU as a tensor of its own, with its own largest value.
            for (actual, expected) in
                as_in_pytorch(&name, &actual).iter().zip(as_in_pytorch(&name, &expected))
            {
                assert_close(&values(actual), &values(&expected), TOLERANCE, &name);
            }
        }
    }
}

fn as_in_pytorch(name: &str, tensor: &Tensor) -> Vec<Tensor> {
    let directions = tensor.chunk(if name.starts_with("encoder") { 2 } else { 1 }, 0).unwrap();
    if !name.ends_with("recurrent") {
        return directions;
    }
    let hidden = tensor.dim(1).unwrap() - 1;
    directions
        .iter()
        .flat_map(|t| [t.narrow(1, 0, hidden).unwrap(), t.narrow(1, hidden, 1).unwrap()])
        .collect()
}

fn randomness() -> Randomness {
    Randomness::new(&samples(), |_| Seed(0))
}

#[test]
fn topic_drifter_losses_and_gradients() {
    let golden = Golden::load("topic_drifter.safetensors");
    for model in golden.models(Architecture::TopicDrifter) {
        golden.assert_losses_and_gradients(&model, &Objective::default(), randomness());
    }
}

#[test]
fn topic_drifter_distributions() {
    let golden = Golden::load("topic_drifter.safetensors");
    let expected = golden.0["distribution"].to_dtype(DType::F32).unwrap().to_vec3::<f32>().unwrap();
    for model in golden.models(Architecture::TopicDrifter) {
        for ((steps, expected), sample) in
            distributions(&model, &samples()).iter().zip(&expected).zip(samples())
        {
            assert_close(
                &steps.concat(),
                &expected[..sample.reply.len()].concat(),
                TOLERANCE,
                "distribution",
            );
        }
    }
}

#[test]
fn pmi_reward_losses_and_gradients() {
    let (golden, batch) = (Golden::load("pmi_reward.safetensors"), golden_batch());
    let objective =
        Objective { reward: Some(Reward { alpha: batch.alpha, tau: batch.tau }), ..Objective::default() };
    let mut randomness = randomness();
    randomness.gumbel =
        Noise::Given(golden.0["noise"].to_dtype(DType::F32).unwrap().to_vec2().unwrap().into());
    for model in golden.models(Architecture::Seq2seq) {
        golden.assert_losses_and_gradients(&model, &objective, randomness.clone());
    }
}

#[test]
fn the_baselines_losses_and_gradients() {
    for (name, architecture) in [
        ("kg_s2s", Architecture::KgSeq2seq),
        ("pgn", Architecture::Pointer),
        ("kg_pgn", Architecture::KgPointer),
    ] {
        let golden = Golden::load(&format!("{name}.safetensors"));
        for model in golden.models(architecture) {
            golden.assert_losses_and_gradients(&model, &Objective::default(), randomness());
        }
    }
}
