//! Prints the topic words and drift words of each line of standard input. They come from a GloVe, word2vec or
//! fastText file, or with none from the lines themselves.
//!
//! `cargo run --release -p wadai-topic-drift --example drift_words -- [VECTORS] < FILE`

use std::error::Error;
use std::io::{self, Write};

use wadai_topic_drift::{Settings, TopicFinder};

fn main() -> Result<(), Box<dyn Error>> {
    let text = io::read_to_string(io::stdin())?;
    let finder = match std::env::args_os().nth(1) {
        Some(vectors) => TopicFinder::from_file(vectors, 30_000, &Settings::default())?,
        None => TopicFinder::fit(text.lines(), &Settings::default())?,
    };
    let mut out = io::stdout().lock();
    for line in text.lines() {
        writeln!(out, "{line}")?;
        for topic in finder.find(line) {
            writeln!(out, "    {}: {}", topic.word, topic.drift_words.join(" "))?;
        }
    }
    Ok(())
}
