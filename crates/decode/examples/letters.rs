//! Makes up words by each method, from a model of which letter follows which in standard input.
//!
//! `cargo run -p wadai-decode --example letters < README.md`

use std::convert::Infallible;
use std::error::Error;
use std::io;

use wadai_decode::{
    BeamSearch, Logits, Method, Model, Prompt, Row, Sampling, Settings, SpecialTokens, TokenId, search,
};

/// A token is a byte, and a space starts and ends a word.
const SPACE: TokenId = TokenId(b' ' as u32);
const TOKENS: usize = 128;

/// How often each letter followed each other.
struct Bigrams(Vec<[f32; TOKENS]>);

impl Bigrams {
    fn count(text: &str) -> Self {
        let mut counts = vec![[0.0; TOKENS]; TOKENS];
        for word in text.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| !word.is_empty()) {
            for pair in format!(" {} ", word.to_ascii_lowercase()).as_bytes().windows(2) {
                counts[usize::from(pair[0])][usize::from(pair[1])] += 1.0;
            }
        }
        Self(counts)
    }
}

impl Model for Bigrams {
    type Error = Infallible;

    fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Infallible> {
        let after = |row: &Row<'_>| self.0[row.tokens.last().unwrap_or(&SPACE).index()].map(f32::ln);
        Ok(Logits::new(rows.iter().flat_map(after).collect(), TOKENS))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut model = Bigrams::count(&io::read_to_string(io::stdin())?);
    let special = SpecialTokens { end: &[SPACE], banned: &[] };
    for (name, method) in [
        ("greedy", Method::Greedy),
        ("beam", Method::Beam(BeamSearch { n_best: 4, ..BeamSearch::new(8) })),
        ("diverse", Method::Beam(BeamSearch { n_best: 4, groups: 4, ..BeamSearch::new(8) })),
        ("top-p", Method::Sample(Sampling { top_p: 0.8, samples: 4, ..Sampling::default() })),
    ] {
        let settings = Settings { min_length: 5, no_repeat_ngram: Some(2), ..Settings::new(method, 12) };
        print!("{name:8}");
        for word in &search(&mut model, &settings, special, &[Prompt::seeded(7)])?[0] {
            print!(" {}", String::from_iter(word.tokens.iter().filter_map(|token| char::from_u32(token.0))));
        }
        println!();
    }
    Ok(())
}
