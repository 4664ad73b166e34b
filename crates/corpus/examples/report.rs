//! Reads and encodes a corpus, and prints what became of it as JSON. Timings go to standard error.
//!
//! `cargo run --release -p wadai-corpus --example report -- DATA`

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use serde_json::json;
use wadai_corpus::{Corpus, Encoder, Settings, Split};

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: report DATA")?;
    let corpus = timed("read", || Corpus::read(path))?;
    let train = corpus.split(Split::Train);
    let encoder = timed("fit", || Encoder::fit(train, &Settings::default()))?;
    let (_, examples) = timed("examples", || encoder.examples(train));
    let report = json!({
        "format": corpus.format(),
        "dialogues": corpus.dialogues().len(),
        "pairs": corpus.pairs(),
        "read": corpus.report(),
        "vocabulary_size": encoder.vocabulary().len(),
        "vocabulary": encoder.report(),
        "train": examples,
    });
    println!("{report:#}");
    Ok(())
}

fn timed<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    eprintln!("{name}: {:.3} s", start.elapsed().as_secs_f64());
    result
}
