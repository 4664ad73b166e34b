//! `wadai train`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use wadai::corpus::Corpus;
use wadai::models::Seed;
use wadai::{Run, RunFolder, Settings};

use crate::Output;
use crate::notes::{dropped, note_counts};
use crate::progress::Meter;
use crate::settings::SettingsSource;

#[derive(Args)]
pub struct Train {
    /// A JSON Lines file, a folder of train, valid and test files, or a CMU_DoG folder
    data: PathBuf,
    /// The folder to save the run in
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Replace a run that is already there
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    source: SettingsSource,
    /// The most passes over the data; the best on validation is kept [default: 10]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Stop after this many steps
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,
    /// Examples to a step [default: 64]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Decides everything random [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Word vectors in a GloVe text file [default: computed from the data]
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// The reward's share of pmi-reward's loss, from 0 to 1 [default: 0.1]
    #[arg(long, value_name = "X")]
    alpha: Option<f64>,
}

impl Train {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let settings = self.settings()?;
        let corpus = Corpus::read(&self.data)?;
        let folder =
            if self.overwrite { RunFolder::overwrite(&self.out) } else { RunFolder::create(&self.out) }?;
        note_counts(dropped(corpus.report()));

        let mut meter = Meter::new();
        let run = Run::train(&corpus, &settings, move |progress| meter.show(progress))?;
        folder.save(&run)?;
        output.print(run.history(), |out| {
            writeln!(out, "saved {} at {}", self.out.display(), run.history().kept)
        })
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings = self.source.read()?;
        settings.seed = self.seed.map_or(settings.seed, Seed);
        settings.vectors = self.vectors.clone().or(settings.vectors);
        let training = &mut settings.training;
        training.epochs = self.epochs.unwrap_or(training.epochs);
        training.max_steps = self.max_steps.or(training.max_steps);
        training.batch_size = self.batch_size.unwrap_or(training.batch_size);
        if let Some(alpha) = self.alpha {
            training.objective.reward.get_or_insert_default().alpha = alpha;
        }
        settings.validate()?;
        Ok(settings)
    }
}
