//! The cost of decoding with the model's own time taken out, at two vocabulary sizes.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use wadai_decode::{Candidate, Logits, Method, Model, Row, Settings, SpecialTokens, TokenId, search};

const VOCABULARIES: [usize; 2] = [30_000, 150_000];
const BATCHES: [usize; 2] = [1, 64];
const BEAM_WIDTH: usize = 5;
const STEPS: usize = 20;
const SPECIAL: SpecialTokens =
    SpecialTokens { end: TokenId(1), banned: &[TokenId(0), TokenId(2), TokenId(3)] };

/// Logits with an exponential upper tail, so that a few words stand out, as from a trained model.
fn random_logits(rows: usize, words: usize) -> Logits {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    Logits::new((0..rows * words).map(|_| -(1.0 - rng.random::<f32>()).ln()).collect(), words)
}

/// Selects from logits made in advance, as the default `best` does from a model's.
struct Replay {
    first_step: Logits,
    later_steps: Logits,
}

impl Replay {
    fn logits_for(&self, rows: &[Row<'_>]) -> &Logits {
        if rows[0].tokens.is_empty() { &self.first_step } else { &self.later_steps }
    }
}

impl Model for Replay {
    type Error = Infallible;

    fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Infallible> {
        Ok(self.logits_for(rows).clone())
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
fn step(criterion: &mut Criterion, name: &str, method: Method, rows_per_prompt: usize) {
    let settings = Settings { method, min_length: STEPS, max_length: STEPS, no_repeat_ngram: Some(2) };
    let mut group = criterion.benchmark_group(name);
    for (words, batch) in sizes() {
        let later_steps = random_logits(batch * rows_per_prompt, words);
        let mut model = Replay { first_step: random_logits(batch, words), later_steps };
        let seeds: Vec<_> = (0..batch as u64).collect();
        group.bench_function(BenchmarkId::new(format!("{words}-words"), batch), |bencher| {
            bencher.iter_custom(|steps| {
                let searches = steps.div_ceil(STEPS as u64);
                let start = Instant::now();
                for _ in 0..searches {
                    black_box(search(&mut model, &settings, SPECIAL, &seeds).expect("the search is valid"));
                }
                start.elapsed().mul_f64(steps as f64 / (searches * STEPS as u64) as f64)
            });
        });
    }
    group.finish();
}

fn steps(criterion: &mut Criterion) {
    step(criterion, "greedy-step", Method::Greedy, 1);
    step(criterion, "top-10-step", Method::top_k(10), 1);
    step(criterion, "beam-5-step", Method::beam(BEAM_WIDTH), BEAM_WIDTH);
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500));
    targets = dense_best, steps
}
criterion_main!(benches);
