//! `wadai train`

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use clap::Args;
use wadai::corpus::Corpus;
use wadai::models::{self, DeviceName, Precision, Seed};
use wadai::{Cache, Compute, Run, RunFolder, Settings};

use crate::Output;
use crate::device::DeviceOption;
use crate::job::Job;
use crate::notes::{dropped, note, note_counts};
use crate::progress::Meter;
use crate::settings::SettingsOptions;

/// Set by Ctrl-C, or by a request to terminate.
static STOP: AtomicBool = AtomicBool::new(false);

#[derive(Debug, thiserror::Error)]
#[error("stopped and saved after step {0}; the same command with --resume goes on from there")]
pub struct Stopped(usize);

impl Stopped {
    /// What shells give a command that was interrupted.
    pub const EXIT_CODE: u8 = 130;
}

#[derive(Args)]
pub struct Train {
    /// Dialogues: JSON Lines, a table, a published corpus, or a folder of train, valid and test files
    data: PathBuf,
    /// The folder to save the run in
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Replace a run that is already there
    #[arg(long)]
    overwrite: bool,
    /// Go on with the run that is there, given the same data and options, or start it if there is none
    #[arg(long, conflicts_with = "overwrite")]
    resume: bool,
    /// The most passes over the data; the best on validation is kept [default: 10, more for a small corpus]
    #[arg(long, value_name = "N")]
    epochs: Option<usize>,
    /// Stop after this many epochs with no gain on validation; 0 never does [default: 3]
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
    /// Stop after this many steps
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,
    /// Examples to a step [default: 64]
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Decides everything random [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Word vectors from GloVe, word2vec or fastText [default: computed from the data]
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// Pass over their words that are not valid UTF-8
    #[arg(long)]
    skip_broken_words: bool,
    /// The reward's share of pmi-reward's loss, from 0 to 1 [default: 0.1]
    #[arg(long, value_name = "X")]
    alpha: Option<f64>,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    source: SettingsOptions,
}

impl Train {
    pub fn run(&self, job: &Job, precision: Precision, output: &mut Output) -> Result<()> {
        let (compute, settings, corpus) =
            job.leader_first(self.inputs(job.device(self.device.name), precision))?;
        if !job.group().is_leader() {
            stop_on_signal(|| {})?;
            return Ok(Run::assist(job.group(), &compute, &corpus, &STOP)?);
        }
        let folder = match (self.resume, self.overwrite) {
            (true, _) => RunFolder::resume(&self.out),
            (_, true) => RunFolder::overwrite(&self.out),
            _ => RunFolder::create(&self.out),
        }?;
        note_counts(dropped(corpus.report()));
        if job.group().size() > 1 {
            note(format_args!(
                "{} ranks; threads in rank 0: {}",
                job.group().size(),
                rayon::current_num_threads()
            ));
        }

        stop_on_signal(|| note("\nsaving and stopping; interrupt again to stop at once"))?;
        let mut meter = Meter::new();
        let run =
            folder.lead(job.group(), &compute, &corpus, &settings, &STOP, |progress| meter.show(progress))?;
        meter.finish();
        let history = run.history();
        ensure!(history.finished, Stopped(history.steps));
        output.print(history, |out| writeln!(out, "{}: finished after {history}", self.out.display()))
    }

    fn inputs(&self, device: DeviceName, precision: Precision) -> Result<(Compute, Settings, Corpus)> {
        let compute = Compute::new(device, precision)?.with_cache(Cache::from_environment());
        let settings = self.settings()?;
        let corpus = Corpus::read_with(&self.data, &settings.data)?;
        Ok((compute, settings, corpus))
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings = self.source.read()?;
        settings.seed = self.seed.map_or(settings.seed, Seed);
        settings.vectors = self.vectors.clone().or(settings.vectors);
        settings.skip_broken_words |= self.skip_broken_words;
        let training = &mut settings.training;
        training.epochs = self.epochs.or(training.epochs);
        training.patience = self.patience.unwrap_or(training.patience);
        training.max_steps = self.max_steps.or(training.max_steps);
        training.batch_size = self.batch_size.unwrap_or(training.batch_size);
        if let Some(alpha) = self.alpha {
            training.objective.reward.get_or_insert_default().alpha = alpha;
        }
        settings.validate()?;
        Ok(settings)
    }
}

/// Whether every rank came to this end at the same step.
pub fn ended_together(result: &Result<()>) -> bool {
    let Err(error) = result else { return true };
    error.is::<Stopped>()
        || matches!(error.downcast_ref(), Some(wadai::Error::Model(models::Error::NotFinite { .. })))
}

fn stop_on_signal(announce: fn()) -> Result<()> {
    Ok(ctrlc::set_handler(move || {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(Stopped::EXIT_CODE.into());
        }
        announce();
    })?)
}
