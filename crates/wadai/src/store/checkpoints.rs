//! Saving a training as it goes, and finding where it had got to.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use wadai_models::{Checkpoint, Epoch, Training};

use super::WEIGHTS;
use super::files::{self, Converted};
use super::manifest::Manifest;
use super::tensors::{Damaged, on_host, read_tensors, write_tensors};
use crate::{Error, Progress, Result};

/// Leaves room in a minute for the step under way and for the save itself.
const LONGEST_INTERVAL: Duration = Duration::from_secs(45);
/// A run is saved at least this many times, however short it is.
const FEWEST_SAVES: usize = 10;
/// The one before the newest is for a disk that loses what it had promised to keep.
const KEPT: usize = 2;

pub(super) struct Checkpoints<'a> {
    folder: &'a Path,
    manifest: &'a Manifest,
    saved_at: Instant,
    saved_steps: usize,
    /// The epoch whose weights this process has written for replying.
    written: Option<Epoch>,
}

impl<'a> Checkpoints<'a> {
    /// Takes `training` to the newest checkpoint that is not damaged, and reports any newer that is.
    /// With no checkpoint it stays at its start; with only damaged ones that is an error.
    pub fn restore(
        folder: &'a Path,
        manifest: &'a Manifest,
        training: &mut Training,
        report: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        let (checkpoints, mut damaged) = (list(folder)?, Vec::new());
        for (place, (_, path)) in checkpoints.iter().enumerate().rev() {
            let mut restore = || -> Converted<()> {
                let (position, tensors) = read_tensors(&File::open(path)?)?;
                Ok(training.restore(Checkpoint { position: manifest.accept(position)?, tensors })?)
            };
            match restore() {
                Ok(()) => break,
                Err(cause) if cause.is::<Damaged>() && place > 0 => {
                    damaged.push((path, Error::file(path)(cause)))
                }
                Err(cause) => return Err(Error::file(path)(cause)),
            }
        }
        for (path, error) in damaged {
            report(Progress::BadCheckpoint(&error));
            files::remove(path)?;
        }
        Ok(Self {
            folder,
            manifest,
            saved_at: Instant::now(),
            saved_steps: training.history().steps,
            written: None,
        })
    }

    /// Whether a kill could soon lose more than a minute or a tenth of the run.
    pub fn is_due(&self, training: &Training) -> bool {
        let unsaved_steps = training.history().steps - self.saved_steps;
        self.saved_at.elapsed() >= LONGEST_INTERVAL
            || unsaved_steps >= (training.earliest_last_step() / FEWEST_SAVES).max(1)
    }

    /// Saves the training, unless it is finished, and the best weights for replying, if they are new.
    pub fn save(&mut self, training: &Training) -> Result<()> {
        (self.saved_at, self.saved_steps) = (Instant::now(), training.history().steps);
        let (history, mut checkpoint) = (training.history(), training.checkpoint());
        if !history.finished {
            let number = list(self.folder)?.last().map_or(1, |(newest, _)| newest.saturating_add(1));
            let path = self.folder.join(format!("checkpoint-{number}.safetensors"));
            // Here, so that the best weights do not leave a GPU a second time.
            checkpoint.tensors = on_host(&checkpoint.tensors).map_err(Error::file(&path))?;
            write_tensors(&path, &self.manifest.stamp(&checkpoint.position), &checkpoint.tensors)?;
        }
        if history.finished || history.kept.is_none() || history.kept != self.written {
            write_tensors(
                &self.folder.join(WEIGHTS),
                &self.manifest.stamp(history),
                &checkpoint.best_weights(),
            )?;
            self.written = history.kept;
        }
        remove_all_but(self.folder, if history.finished { 0 } else { KEPT })
    }
}

pub(super) fn remove_all_but(folder: &Path, newest: usize) -> Result<()> {
    list(folder)?.iter().rev().skip(newest).try_for_each(|(_, path)| files::remove(path))
}

/// The checkpoints and their numbers, oldest first.
pub(super) fn list(folder: &Path) -> Result<Vec<(u64, PathBuf)>> {
    let number = |path: &Path| {
        path.file_name()?.to_str()?.strip_prefix("checkpoint-")?.strip_suffix(".safetensors")?.parse().ok()
    };
    let mut checkpoints = Vec::new();
    for entry in folder.read_dir().map_err(Error::file(folder))? {
        let path = entry.map_err(Error::file(folder))?.path();
        checkpoints.extend(number(&path).map(|number| (number, path)));
    }
    checkpoints.sort();
    Ok(checkpoints)
}
