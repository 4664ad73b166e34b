//! Does the work of `reference/bench.py` through the code that the commands run, and prints the same JSON.

mod process;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use candle_core::Device;
use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};
use wadai_corpus::WordId;
use wadai_decode::{BeamSearch, Method, Settings};
use wadai_models::{
    Architecture, Config, DeviceName, Model, Objective, Precision, Randomness, Reply, Reward, Sample, Seed,
    TrainSettings, Trainer,
};

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Every reply has exactly this many tokens, so that every engine does the same work.
const REPLY_TOKENS: usize = 20;
const MMI_BEAM: usize = 20;
/// MMI's reverse model scores this much of each context, about one turn.
const UTTERANCE_TOKENS: usize = 15;

/// Batches are taken in file order. The first pass warms up; the figure is the mean of the second.
#[derive(Parser)]
struct Arguments {
    /// Token ids from `reference/workload.py`
    #[arg(requires = "job")]
    workload: Option<PathBuf>,
    job: Option<Job>,
    /// In place of the Topic Drifter
    #[arg(long)]
    model: Option<Baseline>,
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    steps: u16,
    /// Use no approximation
    #[arg(long)]
    exact: bool,
    #[arg(long, default_value = "cpu")]
    device: DeviceName,
    #[arg(long, default_value_t = 30_000)]
    vocabulary: usize,
    #[arg(long, default_value_t = 128)]
    hidden: usize,
    /// A run's weights.safetensors, which then decides the sizes [default: untrained weights]
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum Job {
    Train,
    TrainPmi,
    TopK,
    Beam,
    Mmi,
}

#[derive(Clone, Copy, ValueEnum)]
enum Baseline {
    S2s,
    KgS2s,
    Pgn,
    KgPgn,
}

#[derive(Deserialize)]
struct Line {
    context: Vec<WordId>,
    facts: Vec<Vec<WordId>>,
    context_drift: Vec<WordId>,
    fact_drift: Vec<WordId>,
    response: Vec<WordId>,
    drift: u8,
    predicted: Vec<WordId>,
}

/// cargo runs a benchmark in its package's folder, but a path was typed in the shell's.
fn as_typed(path: &Path) -> PathBuf {
    PathBuf::from(std::env::var_os("PWD").unwrap_or_default()).join(path)
}

fn read(path: &Path) -> Result<Vec<Sample>> {
    let path = as_typed(path);
    let text = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
    let samples = serde_json::Deserializer::from_str(&text).into_iter().map(|line| {
        let Line { context, facts, context_drift, fact_drift, mut response, drift, predicted } = line?;
        response.push(WordId::EOS);
        Ok(Sample {
            context,
            facts,
            context_drift,
            fact_drift,
            reply: response,
            drifts: drift == 1,
            predicted,
            ..Sample::default()
        })
    });
    samples.collect::<Result<_>>().with_context(|| path.display().to_string())
}

fn seconds_per_batch(
    batches: &[Vec<Sample>],
    device: &Device,
    mut work: impl FnMut(&[Sample]) -> wadai_models::Result<()>,
) -> Result<f64> {
    let (warm_up, timed) = batches.split_at(batches.len() / 2);
    warm_up.iter().try_for_each(|batch| work(batch))?;
    device.synchronize()?;
    let start = Instant::now();
    timed.iter().try_for_each(|batch| work(batch))?;
    device.synchronize()?;
    Ok(start.elapsed().as_secs_f64() / timed.len() as f64)
}

fn model(arguments: &Arguments, architecture: Architecture) -> Result<Model> {
    let Arguments { vocabulary, hidden, .. } = *arguments;
    let model = match &arguments.weights {
        Some(path) => {
            let weights = candle_core::safetensors::load(as_typed(path), &Device::Cpu)?;
            let dims = |name| weights.get(name).context("these are not a run's weights").map(|w| w.dims());
            let (table, hidden) = (dims("embedding.weight")?, dims("context_attention.score")?[0]);
            Model::from_weights(Config::new(architecture, table[0], table[1], hidden), weights)?
        }
        None => Model::new(Config::new(architecture, vocabulary, 300, hidden), Seed(0))?,
    };
    Ok(model
        .on(&arguments.device.open()?, if arguments.exact { Precision::Exact } else { Precision::Fast })?)
}

fn time(arguments: &Arguments, job: Job, batches: &[Vec<Sample>]) -> Result<f64> {
    let reward = (job == Job::TrainPmi).then_some(Reward { alpha: 0.1, tau: 0.8 });
    let architecture = match arguments.model.or(reward.map(|_| Baseline::S2s)) {
        None => Architecture::TopicDrifter,
        Some(Baseline::S2s) => Architecture::Seq2seq,
        Some(Baseline::KgS2s) => Architecture::KgSeq2seq,
        Some(Baseline::Pgn) => Architecture::Pointer,
        Some(Baseline::KgPgn) => Architecture::KgPointer,
    };
    let reverse = (job == Job::Mmi).then(|| model(arguments, Architecture::Seq2seq)).transpose()?;
    let mut model = model(arguments, architecture)?;
    let device = model.device().clone();
    let method = match job {
        Job::TopK => Method::top_k(10),
        Job::Beam => Method::beam(5),
        Job::Mmi => Method::Beam(BeamSearch { n_best: MMI_BEAM, ..BeamSearch::new(MMI_BEAM) }),
        Job::Train | Job::TrainPmi => {
            let settings = TrainSettings {
                objective: Objective { reward, ..Objective::default() },
                ..TrainSettings::default()
            };
            let mut trainer = Trainer::new(&mut model, settings)?;
            return seconds_per_batch(batches, &device, |batch| {
                trainer.step(batch, Randomness::new(batch, |at| Seed(0).at(at))).map(drop)
            });
        }
    };
    let settings = Settings {
        min_length: REPLY_TOKENS,
        no_repeat_ngram: Some(2),
        ..Settings::new(method, REPLY_TOKENS)
    };
    seconds_per_batch(batches, &device, |batch| {
        let lists = model.reply(batch, &settings, Seed(0))?;
        reverse
            .as_ref()
            .map_or(Ok(()), |reverse| reverse.rounded_log_likelihoods(&reversed(batch, lists)).map(drop))
    })
}

/// Each of the `lists`' replies as a context, with the start of its own context to score.
fn reversed(batch: &[Sample], lists: Vec<Vec<Reply>>) -> Vec<Sample> {
    let pairs =
        batch.iter().zip(lists).flat_map(|(sample, list)| list.into_iter().map(move |reply| (sample, reply)));
    let utterance = |sample: &Sample| sample.context.iter().copied().take(UTTERANCE_TOKENS).collect();
    pairs
        .map(|(sample, reply)| Sample { context: reply.words, reply: utterance(sample), ..Sample::default() })
        .collect()
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let Arguments { workload: Some(ref workload), job: Some(job), batch, steps, .. } = arguments else {
        eprintln!("workload: skipped; run it as `cargo bench --bench workload -- FILE JOB`");
        return Ok(());
    };
    let samples = read(workload)?;
    ensure!(!samples.is_empty(), "the workload is empty");
    let mut samples = samples.iter().cycle().cloned();
    let batches: Vec<_> =
        (0..2 * usize::from(steps)).map(|_| samples.by_ref().take(batch.into()).collect()).collect();
    let seconds = (time(&arguments, job, &batches)? * 1e6).round() / 1e6;
    let result = serde_json::json!({
        "job": job,
        "batch": batch,
        "compiled": false,
        "tuned": false,
        "seconds_per_batch": seconds,
        "peak_rss_mb": process::peak_rss_mb(),
        "wadai": env!("CARGO_PKG_VERSION"),
    });
    println!("{result}");
    Ok(())
}
