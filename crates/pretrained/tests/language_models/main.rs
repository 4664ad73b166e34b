//! The crate from outside, on the tiny random models that `models/write.py` wrote.

mod bonus;
mod faults;
mod golden;
mod searching;

use std::path::PathBuf;

use wadai_decode::{Prompt, TokenId};
use wadai_pretrained::LanguageModel;

const MODELS: [&str; 4] = ["gpt2", "llama", "mistral", "qwen2"];

fn folder(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "models", name].iter().collect()
}

fn load(name: &str) -> LanguageModel {
    LanguageModel::load(folder(name)).unwrap()
}

fn prompt(prefix: &[TokenId]) -> Prompt<'_> {
    Prompt { prefix, ..Prompt::default() }
}
