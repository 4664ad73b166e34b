//! The command line of both examples.

use std::path::PathBuf;

use clap::Parser;
use wadai_models::{DeviceName, Precision};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/dialogues.jsonl");

/// Trains a small model, and shows its replies.
#[derive(Parser)]
pub struct Options {
    /// The dialogues to learn [default: the demo corpus]
    #[arg(default_value = FIXTURE, hide_default_value = true)]
    pub data: PathBuf,
    /// Where the model computes: cpu, cuda or cuda:N
    #[arg(long, default_value_t)]
    pub device: DeviceName,
    /// Use no approximation
    #[arg(long)]
    exact: bool,
}

impl Options {
    pub fn precision(&self) -> Precision {
        if self.exact { Precision::Exact } else { Precision::Fast }
    }
}
