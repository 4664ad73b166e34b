//! The cost of decoding with the model's own time taken out, at two vocabulary sizes.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use wadai_decode::{
    BeamSearch, Candidate, Logits, Method, Model, Prompt, Row, Sampling, Settings, SpecialTokens, TokenId,
    search,
};

const VOCABULARIES: [usize; 2] = [30_000, 150_000];
const BATCHES: [usize; 2] = [1, 64];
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
                let searches = steps.div_ceil(STEPS as u64);
                let start = Instant::now();
                for _ in 0..searches {
                    black_box(search(&mut model, &settings, SPECIAL, &prompts).expect("the search is valid"));
                }
                let decoding = start.elapsed() - std::mem::take(&mut model.copying);
                decoding.mul_f64(steps as f64 / (searches * STEPS as u64) as f64)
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

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500));
    targets = dense_best, steps
}
criterion_main!(benches);
