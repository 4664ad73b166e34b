//! wadai's side of `pretrained.py`: runs searches on a pretrained model, and prints their tokens and times as JSON.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use serde::{Deserialize, Serialize};
use wadai_decode::{Prompt, Settings, TokenId};
use wadai_pretrained::{LanguageModel, Message};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Options {
    /// The model's folder
    #[arg(requires = "jobs")]
    model: Option<PathBuf>,
    /// A JSON list of prompts with their settings
    jobs: Option<PathBuf>,
    /// How many times each job is run
    #[arg(long, default_value_t = 1)]
    rounds: usize,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Deserialize)]
struct Job {
    prompts: Vec<Input>,
    settings: Settings,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Input {
    Text(String),
    Conversation(Vec<Message>),
    Tokens(Vec<TokenId>),
}

#[derive(Default, Serialize)]
struct Outcome {
    tokens: Vec<Vec<TokenId>>,
    seconds: Vec<f64>,
}

fn main() -> Result<()> {
    let Options { model: Some(model), jobs: Some(jobs), rounds, .. } = Options::parse() else {
        eprintln!("generate needs a model and jobs: see benches/pretrained.py");
        return Ok(());
    };
    let model = LanguageModel::load(model)?;
    let jobs: Vec<Job> = serde_json::from_slice(&std::fs::read(jobs)?)?;
    let outcomes = jobs.iter().map(|job| run(&model, job, rounds)).collect::<Result<Vec<_>>>()?;
    println!("{}", serde_json::to_string(&outcomes)?);
    Ok(())
}

fn run(model: &LanguageModel, job: &Job, rounds: usize) -> Result<Outcome> {
    let encode = |input: &Input| match input {
        Input::Text(text) => model.tokenizer().encode(text),
        Input::Conversation(messages) => model.tokenizer().chat(messages),
        Input::Tokens(tokens) => Ok(tokens.clone()),
    };
    let prefixes = job.prompts.iter().map(encode).collect::<Result<Vec<_>, _>>()?;
    let prompts = Vec::from_iter(prefixes.iter().map(|prefix| Prompt { prefix, ..Prompt::default() }));
    let mut outcome = Outcome::default();
    for _ in 0..rounds {
        let start = Instant::now();
        let found = model.search(&job.settings, &prompts)?;
        outcome.seconds.push(start.elapsed().as_secs_f64());
        outcome.tokens = found.iter().map(|hypotheses| hypotheses[0].tokens.clone()).collect();
    }
    Ok(outcome)
}
