//! The options that `reply` and `eval` share.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use wadai::decode::Method;
use wadai::models::Seed;
use wadai::{Decoding, Run};

#[derive(Args)]
#[command(next_help_heading = "Decoding")]
pub struct DecodingOptions {
    /// How each word is chosen
    #[arg(long, value_name = "METHOD", default_value = "top-k", ignore_case = true)]
    decode: MethodName,
    /// How many words top-k draws from [default: 10]
    #[arg(long, value_name = "N")]
    top_k: Option<usize>,
    /// How many replies beam follows at once [default: 5]
    #[arg(long, value_name = "N")]
    beams: Option<usize>,
    /// No run of N words occurs twice in a reply; 0 allows repeats [default: 2]
    #[arg(long, value_name = "N")]
    no_repeat_ngram: Option<usize>,
    /// The fewest words in a reply [default: 1]
    #[arg(long, value_name = "N")]
    min_length: Option<usize>,
    /// The most words in a reply [default: the run's turn_tokens]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Decides sampled replies [default: the run's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Prompts decoded at once; a program that waits for each reply needs 1 [default: 64]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MethodName {
    Greedy,
    Beam,
    TopK,
}

impl DecodingOptions {
    pub fn apply(&self, run: &Run) -> Result<Decoding> {
        ensure!(self.top_k.is_none() || self.decode == MethodName::TopK, "--top-k needs --decode top-k");
        ensure!(self.beams.is_none() || self.decode == MethodName::Beam, "--beams needs --decode beam");
        let mut decoding = run.decoding();
        let search = &mut decoding.search;
        search.method = match self.decode {
            MethodName::Greedy => Method::Greedy,
            MethodName::Beam => Method::beam(self.beams.unwrap_or(5)),
            MethodName::TopK => self.top_k.map_or(search.method, |k| Method::TopK { k }),
        };
        search.no_repeat_ngram = self.no_repeat_ngram.or(search.no_repeat_ngram).filter(|&n| n > 0);
        search.min_length = self.min_length.unwrap_or(search.min_length);
        search.max_length = self.max_length.unwrap_or(search.max_length);
        decoding.seed = self.seed.map_or(decoding.seed, Seed);
        decoding.batch_size = self.batch_size.unwrap_or(decoding.batch_size);
        decoding.validate()?;
        Ok(decoding)
    }
}
