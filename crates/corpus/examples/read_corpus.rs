//! Reads a corpus in any format, and prints its first training examples as a model would get them.
//!
//! `cargo run --release -p wadai-corpus --example read_corpus -- DATA`

use std::error::Error;

use wadai_corpus::{Corpus, Encoder, Settings, Split};

fn main() -> Result<(), Box<dyn Error>> {
    let corpus = Corpus::read(std::env::args_os().nth(1).ok_or("usage: read_corpus DATA")?)?;
    let train = corpus.split(Split::Train);
    let encoder = Encoder::fit(train, &Settings::default())?;
    let (examples, _report) = encoder.examples(train);
    println!("{}: {} training examples, {} ids", corpus.format(), examples.len(), encoder.vocabulary().len());

    for example in examples.iter().take(3) {
        println!("\ncontext  {}", encoder.spell(&example.context(), example).join(" "));
        for fact in example.facts() {
            println!("fact     {}", encoder.spell(&fact, example).join(" "));
        }
        println!("reply    {}", encoder.spell(&example.reply(), example).join(" "));
    }
    Ok(())
}
