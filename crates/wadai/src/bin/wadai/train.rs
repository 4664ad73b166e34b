//! `wadai train`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use wadai::corpus::Corpus;
use wadai::models::{self, DeviceName, Precision};
use wadai::{Cache, Compute, Run, RunFolder, Settings};

use crate::Output;
use crate::device::DeviceOption;
use crate::job::Job;
use crate::notes::{dropped, note, note_counts};
use crate::progress::Meter;
use crate::settings::{SettingsOptions, TrainingOptions};
use crate::stop::{self, STOP};

#[derive(Debug, thiserror::Error)]
#[error("stopped and saved after step {0}; the same command with --resume goes on from there")]
pub struct Stopped(usize);

#[derive(Args)]
pub struct Train {
    /// Dialogues: JSON Lines, a table, a published corpus, or a folder of train, valid and test files
    data: PathBuf,
    /// The folder to save the run in
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Fine-tune: start from the model, words and weights of this run, a folder or hf:OWNER/NAME
    #[arg(long, value_name = "RUN")]
    from: Option<PathBuf>,
    /// Replace a run that is already there
    #[arg(long)]
    overwrite: bool,
    /// Go on with the run that is there, given the same data and options, or start it if there is none
    #[arg(long, conflicts_with = "overwrite")]
    resume: bool,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    training: TrainingOptions,
    #[command(flatten)]
    source: SettingsOptions,
}

impl Train {
    pub fn run(&self, job: &Job, precision: Precision, output: &mut Output) -> Result<()> {
        let (compute, settings, corpus) =
            job.leader_first(self.inputs(job.device(self.device.name), precision))?;
        if !job.group().is_leader() {
            stop::watch(false)?;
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

        stop::watch(true)?;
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
        let keys = self.source.keys()?.under(&self.training.keys()?).with("from", &self.from)?;
        let settings = keys.settings(self.source.config.as_deref())?;
        settings.validate()?;
        let corpus = Corpus::read_with(&self.data, &settings.data)?;
        Ok((compute, settings, corpus))
    }
}

/// Whether every rank came to this end at the same step.
pub fn ended_together(result: &Result<()>) -> bool {
    let Err(error) = result else { return true };
    error.is::<Stopped>()
        || matches!(error.downcast_ref(), Some(wadai::Error::Model(models::Error::NotFinite { .. })))
}
