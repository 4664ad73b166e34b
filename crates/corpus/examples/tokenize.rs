//! Prints the words of each line of standard input, with a `*` after each content word.
//!
//! `cargo run --release -p wadai-corpus --example tokenize -- [DICTIONARY] < FILE`

use std::error::Error;
use std::io::{self, BufWriter, Write};

use wadai_corpus::{Dialogue, Settings, Tokenizer};

fn main() -> Result<(), Box<dyn Error>> {
    let text = [Dialogue::new(io::read_to_string(io::stdin())?.lines())];
    let settings = Settings { dictionary: std::env::args_os().nth(1).map(Into::into), ..Settings::default() };
    let tokenizer = Tokenizer::new(&text, &settings)?;
    eprintln!("{tokenizer}");
    let mut out = BufWriter::new(io::stdout().lock());
    for line in &text[0].turns {
        let starred = |(word, is_content): (String, bool)| if is_content { word + "*" } else { word };
        writeln!(out, "{}", tokenizer.tag(line).into_iter().map(starred).collect::<Vec<String>>().join(" "))?;
    }
    Ok(out.flush()?)
}
