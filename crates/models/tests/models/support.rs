//! The golden examples, and small models to try them on.

use std::collections::HashMap;
use std::path::PathBuf;

use candle_core::{Device, Tensor};
use serde::Deserialize;
use wadai_corpus::WordId;
use wadai_decode::{Model as _, Row, TokenId};
use wadai_kernels::Backend;
use wadai_models::{Architecture, Config, DeviceName, Model, Precision, Sample, Seed};

pub const VOCABULARY: usize = 23;
pub const ARCHITECTURES: [Architecture; 6] = Architecture::ALL;

pub fn backends() -> [Backend; 2] {
    [Backend::fused(Precision::Exact), Backend::plain()]
}

/// The CPU, and with the `cuda` feature the first GPU.
pub fn devices() -> impl Iterator<Item = Device> {
    let gpu = cfg!(feature = "cuda").then_some(DeviceName::Cuda(None));
    [DeviceName::Cpu].into_iter().chain(gpu).map(|name| name.open().unwrap())
}

/// The model on each exact form of the kernels, on each device.
pub fn on_every_engine(model: impl Fn() -> Model) -> Vec<Model> {
    let forms = |device: Device| {
        let fastest = || model().on(&device, Precision::Exact).unwrap();
        [fastest(), fastest().with_backend(Backend::plain())]
    };
    devices().flat_map(forms).collect()
}

pub fn golden_file(name: &str) -> PathBuf {
    // Tests run in their package's folder.
    ["../../fixtures/golden", name].iter().collect()
}

#[derive(Deserialize)]
pub struct GoldenBatch {
    pub alpha: f64,
    pub tau: f32,
    examples: Vec<GoldenExample>,
}

#[derive(Deserialize)]
struct GoldenExample {
    context: Vec<u32>,
    facts: Vec<Vec<u32>>,
    context_drift: Vec<u32>,
    fact_drift: Vec<u32>,
    response: Vec<u32>,
    drift: u8,
    predicted: Vec<u32>,
}

pub fn golden_batch() -> GoldenBatch {
    serde_json::from_slice(&std::fs::read(golden_file("batch.json")).unwrap()).unwrap()
}

pub fn words(ids: &[u32]) -> Vec<WordId> {
    ids.iter().copied().map(WordId).collect()
}

/// Five awkward examples: repeated and unknown words, no facts, no drift words, no context, a long reply.
pub fn samples() -> Vec<Sample> {
    let sample = |example: GoldenExample| Sample {
        context: words(&example.context),
        facts: example.facts.iter().map(|fact| words(fact)).collect(),
        context_drift: words(&example.context_drift),
        fact_drift: words(&example.fact_drift),
        reply: words(&[&example.response[..], &[WordId::EOS.0]].concat()),
        drifts: example.drift == 1,
        predicted: words(&example.predicted),
        drift_evidence: [example.context_drift, example.fact_drift]
            .concat()
            .iter()
            .map(|&word| [1., word as f32 / 10., (word % 3) as f32])
            .collect(),
    };
    golden_batch().examples.into_iter().map(sample).collect()
}

pub fn config(architecture: Architecture) -> Config {
    // So every test of all architectures also covers a narrow output.
    Config {
        narrow_output: architecture == Architecture::StepDrifter,
        ..Config::new(architecture, VOCABULARY, 7, 5)
    }
}

pub fn model(architecture: Architecture) -> Model {
    Model::new(config(architecture), Seed(1)).unwrap()
}

pub fn values(tensor: &Tensor) -> Vec<f32> {
    tensor.to_dtype(candle_core::DType::F32).unwrap().flatten_all().unwrap().to_vec1().unwrap()
}

pub fn weights(model: &Model) -> HashMap<String, Vec<f32>> {
    model.weights().iter().map(|(name, weight)| (name.clone(), values(weight))).collect()
}

pub fn drifter_with_gates(logits: [f32; 3]) -> Model {
    with_gates(Architecture::TopicDrifter, &logits)
}

/// A model whose gates l_v, l_c and l_f have these logits at every step, and whose attention is all even.
pub fn with_gates(architecture: Architecture, logits: &[f32]) -> Model {
    let mut weights = model(architecture).weights();
    let gate_inputs = weights["mixture.weight"].dim(1).unwrap();
    let scores: Vec<_> = weights.keys().filter(|name| name.ends_with(".score")).cloned().collect();
    let mut set = |name: &str, value: &dyn Fn(usize) -> f32| {
        let shape = weights[name].shape().clone();
        let values = (0..shape.elem_count()).map(value).collect();
        weights.insert(name.into(), Tensor::from_vec(values, shape, &Device::Cpu).unwrap());
    };
    // With its update gate shut and its new value saturated, the decoder's state is all ones.
    let state = 10;
    set("decoder.input.bias", &|at| [0., -50., 50.][at / state]);
    set("mixture.weight", &|at| if at % gate_inputs == 0 { logits[at / gate_inputs] } else { 0. });
    scores.iter().for_each(|name| set(name, &|_| 0.));
    Model::from_weights(config(architecture), weights).unwrap()
}

/// P at each step of each sample's reply, `[example][step][word]`, through the decoding interface.
pub fn distributions(model: &Model, samples: &[Sample]) -> Vec<Vec<Vec<f32>>> {
    let replies: Vec<Vec<_>> =
        samples.iter().map(|s| s.reply.iter().map(|word| TokenId(word.0)).collect()).collect();
    let mut session = model.session(samples).unwrap();
    let mut result = vec![Vec::new(); samples.len()];
    let mut running: Vec<usize> = (0..samples.len()).collect();
    for step in 0..replies.iter().map(Vec::len).max().unwrap() {
        let rows: Vec<_> = (running.iter().copied().enumerate())
            .filter(|&(_, prompt)| step < replies[prompt].len())
            .map(|(parent, prompt)| Row {
                prompt,
                parent,
                tokens: &replies[prompt][..step],
                bans: &[],
                boosts: &[],
            })
            .collect();
        let logits = session.logits(&rows).unwrap();
        for (row, log_probs) in rows.iter().zip(logits.values().chunks(logits.width())) {
            result[row.prompt].push(log_probs.iter().map(|log_prob| log_prob.exp()).collect());
        }
        running = rows.iter().map(|row| row.prompt).collect();
    }
    result
}

#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let scale = expected.iter().fold(0f32, |scale, value| scale.max(value.abs()));
    for (actual, expected) in actual.iter().zip(expected) {
        assert!((actual - expected).abs() <= tolerance * scale, "{what}: {actual} is not {expected}");
    }
}
