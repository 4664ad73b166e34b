//! Prints the BLEU of a file of hypotheses as sacreBLEU does, and then its 95% interval.
//!
//! `cargo run --release -p wadai-metrics --example bleu -- HYPOTHESES REFERENCES [REFERENCES ...]`

use std::error::Error;
use std::fs;

use wadai_metrics::{Bleu, Resampler};

fn main() -> Result<(), Box<dyn Error>> {
    let read = |path: String| fs::read_to_string(&path).map_err(|cause| format!("{path}: {cause}"));
    let texts = std::env::args().skip(1).map(read).collect::<Result<Vec<_>, _>>()?;
    let files = Vec::from_iter(texts.iter().map(|text| Vec::from_iter(text.lines())));
    let (hypotheses, references) = files.split_first().ok_or("usage: bleu HYPOTHESES REFERENCES ...")?;

    let counts = Bleu::default().count(hypotheses, references)?;
    println!("{}", counts.score());
    let replicates = Resampler::by_line(hypotheses.len(), 0).replicates(&counts.cumulative(4)?)?;
    if let Some([low, high]) = replicates.estimate().interval {
        println!("95% interval: {low:.2} to {high:.2}");
    }
    Ok(())
}
