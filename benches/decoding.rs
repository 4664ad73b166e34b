//! The cost of decoding with the model's own time taken out, at two vocabulary sizes.
//!
//! `decoding.py` runs the group `tensor` with the feature `peers`, and sets it beside transformers.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::{Duration, Instant};

use candle_core::{Device, Tensor};
use criterion::{Bencher, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use wadai_decode::{
    BeamSearch, Candidate, Logits, Method, Model, Prompt, Row, Sampling, Search, Settings, SpecialTokens,
    TokenId, search,
};

/// So that neither engine's time goes on fresh pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const VOCABULARIES: [usize; 2] = [30_000, 150_000];
const BATCHES: [usize; 2] = [1, 64];
const PEER_BATCHES: [usize; 2] = [1, 8];
const STEPS: usize = 20;
const SPECIAL: SpecialTokens =
    SpecialTokens { end: &[TokenId(1)], banned: &[TokenId(0), TokenId(2), TokenId(3)] };

/// Logits with an exponential upper tail, so that a few words stand out, as from a trained model.
fn random_logits(rows: usize, words: usize) -> Logits {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    Logits::new((0..rows * words).map(|_| -(1.0 - rng.random::<f32>()).ln()).collect(), words)
}

/// Selects from logits made in advance, as the default `best` does from a model's.
struct Replay {
    first_step: Logits,
    later_steps: Logits,
    /// Spent on copying dense rows, which stands for the model's own time.
    copying: Duration,
}

impl Replay {
    fn logits_for(&self, rows: &[Row<'_>]) -> &Logits {
        if rows[0].tokens.is_empty() { &self.first_step } else { &self.later_steps }
    }
}

impl Model for Replay {
    type Error = Infallible;

    fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Infallible> {
        let start = Instant::now();
        let logits = self.logits_for(rows).clone();
        self.copying += start.elapsed();
        Ok(logits)
    }

    fn best(&mut self, rows: &[Row<'_>], k: usize) -> Result<Vec<Vec<Candidate>>, Infallible> {
        Ok(self.logits_for(rows).best(rows, k))
    }
}

fn sizes() -> impl Iterator<Item = (usize, usize)> {
    VOCABULARIES.into_iter().flat_map(|words| BATCHES.map(|batch| (words, batch)))
}

fn dense_best(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("best-10");
    for (words, batch) in sizes() {
        let logits = random_logits(batch, words);
        let row = |prompt| Row { prompt, parent: prompt, tokens: &[], bans: SPECIAL.banned, boosts: &[] };
        let rows: Vec<_> = (0..batch).map(row).collect();
        group.throughput(Throughput::Elements((batch * words) as u64));
        group.bench_function(BenchmarkId::new(format!("{words}-words"), batch), |bencher| {
            bencher.iter(|| black_box(&logits).best(&rows, 10));
        });
    }
    group.finish();
}

/// The time of `steps` steps, given a way to time [`STEPS`] of them.
fn in_lots(steps: u64, mut time_lot: impl FnMut() -> Duration) -> Duration {
    let lots = steps.div_ceil(STEPS as u64);
    (0..lots).map(|_| time_lot()).sum::<Duration>().mul_f64(steps as f64 / (lots * STEPS as u64) as f64)
}

/// The mean step of a search that runs to its full length with bigrams blocked.
fn step(criterion: &mut Criterion, name: &str, method: Method, repetition_penalty: f32) {
    let settings = Settings {
        min_length: STEPS,
        no_repeat_ngram: Some(2),
        repetition_penalty,
        ..Settings::new(method, STEPS)
    };
    let mut group = criterion.benchmark_group(name);
    for (words, batch) in sizes() {
        let later_steps = random_logits(batch * method.width(), words);
        let mut model =
            Replay { first_step: random_logits(batch, words), later_steps, copying: Duration::ZERO };
        let prompts: Vec<_> = (0..batch as u64).map(Prompt::seeded).collect();
        group.bench_function(BenchmarkId::new(format!("{words}-words"), batch), |bencher| {
            bencher.iter_custom(|steps| {
                in_lots(steps, || {
                    let start = Instant::now();
                    black_box(search(&mut model, &settings, SPECIAL, &prompts).expect("the search is valid"));
                    start.elapsed() - std::mem::take(&mut model.copying)
                })
            });
        });
    }
    group.finish();
}

fn steps(criterion: &mut Criterion) {
    let cool = Sampling { temperature: 0.8, ..Sampling::default() };
    for (name, method) in [
        ("greedy-step", Method::Greedy),
        ("top-10-step", Method::top_k(10)),
        ("temperature-step", Method::Sample(cool)),
        ("top-p-step", Method::Sample(Sampling { top_p: 0.9, ..cool })),
        ("min-p-step", Method::Sample(Sampling { min_p: 0.05, ..cool })),
        ("top-50-top-p-step", Method::Sample(Sampling { top_k: Some(50), top_p: 0.9, ..cool })),
        ("beam-5-step", Method::beam(5)),
        ("diverse-6-step", Method::Beam(BeamSearch { groups: 3, ..BeamSearch::new(6) })),
    ] {
        step(criterion, name, method, 1.0);
    }
    step(criterion, "penalised-beam-5-step", Method::beam(5), 1.2);
}

/// Answers every step with the same tensor. Copying it is timed, as it is for the peers.
struct FixedTensor(Tensor);

impl FixedTensor {
    fn new(rows: usize, words: usize) -> Self {
        let logits = Tensor::from_slice(random_logits(rows, words).values(), (rows, words), &Device::Cpu);
        Self(logits.expect("the shape is the logits' own"))
    }

    /// A step other than the first and the last, which are cheaper for a beam.
    fn bench(&mut self, bencher: &mut Bencher<'_>, method: Method, batch: usize) {
        let settings = Settings { min_length: STEPS + 2, ..Settings::new(method, STEPS + 2) };
        let special = SpecialTokens { banned: &[], ..SPECIAL };
        // The cost of top-p depends on its draws, so no two searches share them.
        let mut seeds = 0..;
        bencher.iter_custom(|steps| {
            in_lots(steps, || {
                let prompts: Vec<_> = seeds.by_ref().take(batch).map(Prompt::seeded).collect();
                let mut search = Search::new(&settings, special, &prompts).expect("the settings are valid");
                let mut step = || assert!(search.step(self).expect("the logits are valid"));
                step();
                let start = Instant::now();
                (0..STEPS).for_each(|_| step());
                start.elapsed()
            })
        });
    }
}

impl Model for FixedTensor {
    type Error = candle_core::Error;

    fn logits(&mut self, rows: &[Row<'_>]) -> candle_core::Result<Logits> {
        Logits::try_from(&self.0.narrow(0, 0, rows.len())?)
    }
}

/// candle-transformers' sampler with the same settings.
#[cfg(feature = "peers")]
fn logits_processor(sampling: Sampling) -> candle_transformers::generation::LogitsProcessor {
    use candle_transformers::generation::{LogitsProcessor, Sampling as Theirs};
    let (temperature, p) = (sampling.temperature.into(), sampling.top_p.into());
    let theirs = match (sampling.top_k, p < 1.0) {
        (None, false) => Theirs::All { temperature },
        (None, true) => Theirs::TopP { p, temperature },
        (Some(k), false) => Theirs::TopK { k, temperature },
        (Some(k), true) => Theirs::TopKThenTopP { k, p, temperature },
    };
    LogitsProcessor::from_sampling(0, theirs)
}

/// From a tensor of logits to the next tokens, as `tensor/METHOD/WORDS/PROMPTS/ENGINE`.
fn from_tensor(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tensor");
    group.measurement_time(Duration::from_millis(1500));
    let cool = Sampling { temperature: 0.8, ..Sampling::default() };
    for words in VOCABULARIES {
        let mut model = FixedTensor::new(1, words);
        for (name, sampling) in [
            ("temperature", cool),
            ("top-k", Sampling { top_k: Some(50), ..cool }),
            ("top-p", Sampling { top_p: 0.9, ..cool }),
            ("top-k-top-p", Sampling { top_k: Some(50), top_p: 0.9, ..cool }),
        ] {
            group.bench_function(format!("{name}/{words}/1/wadai"), |bencher| {
                model.bench(bencher, Method::Sample(sampling), 1);
            });
            #[cfg(feature = "peers")]
            group.bench_function(format!("{name}/{words}/1/candle-transformers"), |bencher| {
                let (mut processor, row) =
                    (logits_processor(sampling), model.0.get(0).expect("there is a row"));
                bencher.iter(|| processor.sample(&row).expect("the logits are valid"));
            });
        }
        for batch in PEER_BATCHES {
            let (method, mut model) = (Method::beam(5), FixedTensor::new(5 * batch, words));
            group.bench_function(format!("beam-5/{words}/{batch}/wadai"), |bencher| {
                model.bench(bencher, method, batch)
            });
        }
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500));
    targets = dense_best, steps, from_tensor
}
criterion_main!(benches);
