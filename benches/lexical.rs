//! Does the work of `reference/lexical_peers.py` through the calls that the commands make, on the inputs that
//! `lexical.py` writes, and prints the same JSON.

mod process;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use ndarray::Array2;
use serde_json::{Value, json};
use wadai_corpus::{Vocabulary, WordId};
use wadai_pmi_lexicon::Lexicon;
use wadai_topic_drift::{BrokenWords, Neighbours, WordVectors};

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const VOCABULARY: usize = 30_000;
const DIMENSION: usize = 300;
/// The most words of an utterance or a reply. In the file, `<pad>` fills the rest.
const TURN_TOKENS: usize = 32;
const MIN_COUNT: u32 = 5;
const PREDICTED_WORDS: usize = 32;
/// The first utterances, for which words are predicted. All would take the peer several minutes.
const PREDICTED_UTTERANCES: usize = 20_000;
const NEIGHBOURS: usize = 5;

#[derive(Parser)]
struct Arguments {
    #[arg(requires = "folder")]
    job: Option<Job>,
    /// Where `lexical.py` wrote the job's input
    folder: Option<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Job {
    Pmi,
    Vectors,
    Neighbours,
}

/// Streamed, as the command streams them from its examples.
fn pairs(folder: &Path) -> Result<impl Iterator<Item = ([WordId; TURN_TOKENS], [WordId; TURN_TOKENS])>> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(folder.join("pairs.u16"))?);
    let mut turn = move || {
        let mut ids = [[0; 2]; TURN_TOKENS];
        file.read_exact(ids.as_flattened_mut()).ok()?;
        Some(ids.map(|id| WordId(u16::from_le_bytes(id).into())))
    };
    Ok(std::iter::from_fn(move || Some((turn()?, turn()?))))
}

fn pmi(folder: &Path) -> Result<Value> {
    let start = Instant::now();
    let lexicon = Lexicon::count(VOCABULARY, pairs(folder)?, MIN_COUNT);
    let table_seconds = start.elapsed().as_secs_f64();
    let utterances: Vec<_> = pairs(folder)?.take(PREDICTED_UTTERANCES).map(|pair| pair.0).collect();
    let predicted = lexicon.predict_all(&utterances, PREDICTED_WORDS);
    let seconds = start.elapsed().as_secs_f64();

    // Words often tie, so a list's digest is the sum of its scores.
    let score = |(utterance, words): (&[WordId; TURN_TOKENS], &Vec<WordId>)| -> f32 {
        let pairs = BTreeSet::from(*utterance).into_iter().flat_map(|x| words.iter().map(move |&y| (x, y)));
        pairs.filter_map(|(x, y)| lexicon.pmi(x, y)).map(|pmi| pmi.max(0.0)).sum()
    };
    Ok(json!({
        "seconds": seconds,
        "table_seconds": table_seconds,
        "exact": lexicon.association_count(),
        "rows": utterances.iter().zip(&predicted).map(score).collect::<Vec<_>>(),
    }))
}

fn vectors(folder: &Path) -> Result<Value> {
    let start = Instant::now();
    let vocabulary = Vocabulary::from_words(fs::read_to_string(folder.join("words.txt"))?.lines())?;
    let (vectors, _) = WordVectors::read(folder.join("vectors.txt"), &vocabulary, BrokenWords::Refuse)?;
    let seconds = start.elapsed().as_secs_f64();
    let bits: u64 = vectors.matrix().iter().map(|value| u64::from(value.to_bits())).sum();
    Ok(json!({ "seconds": seconds, "exact": [vectors.words().count() as u64, bits], "rows": [] }))
}

fn neighbours(folder: &Path) -> Result<Value> {
    let bytes = fs::read(folder.join("vectors.f32"))?;
    let values = bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect();
    let vectors = WordVectors::from_matrix(Array2::from_shape_vec((VOCABULARY, DIMENSION), values)?)?;
    drop(bytes);
    let start = Instant::now();
    let neighbours = Neighbours::new(&vectors, NEIGHBOURS);
    let seconds = start.elapsed().as_secs_f64();
    let sum_of_ids = |word| neighbours.of(word).iter().map(|other| other.0).sum();
    let rows: Vec<u32> = vectors.words().map(sum_of_ids).collect();
    Ok(json!({ "seconds": seconds, "exact": rows.len(), "rows": rows }))
}

fn main() -> Result<()> {
    let Arguments { job: Some(job), folder: Some(folder), .. } = Arguments::parse() else {
        eprintln!("lexical: skipped; run it as `python benches/lexical.py`");
        return Ok(());
    };
    let work = match job {
        Job::Pmi => pmi,
        Job::Vectors => vectors,
        Job::Neighbours => neighbours,
    };
    let mut result = work(&folder).with_context(|| folder.display().to_string())?;
    result["peak_rss_mb"] = process::peak_rss_mb().into();
    println!("{result}");
    Ok(())
}
