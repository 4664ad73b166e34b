//! Training into a folder, where the run survives whatever stops it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use wadai_corpus::{Corpus, Split};

use super::checkpoints::{self, Checkpoints};
use super::manifest::Manifest;
use super::{FILES, MANIFEST, files};
use crate::{Error, Progress, Result, Run, Settings};

const LOCK: &str = ".wadai-lock";

/// A folder claimed for training. While it is held no other training can claim it, but
/// [`Run::load`] works.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    resumes: bool,
    _lock: File,
}

impl RunFolder {
    /// Claims a folder that is empty or does not exist yet. Hidden files do not count.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        // One that is not ours is refused before the lock, which would leave a file in it.
        require_ours(path)?;
        let folder = Self::overwrite(path)?;
        require_empty(path).map(|()| folder)
    }

    /// Claims any folder. A run in it is replaced once the new one is ready to train; other files stay.
    pub fn overwrite(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let lock = fs::create_dir_all(&path)
            .and_then(|()| File::create(path.join(LOCK)))
            .map_err(Error::file(&path))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Error::Busy(path)),
            // Some network file systems have no locks, and runs must be possible there too.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self { path, resumes: false, _lock: lock }),
        }
    }

    /// Claims a folder to go on with the run in it, or to start one where there is none yet.
    pub fn resume(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        require_ours(path)?;
        let folder = Self::overwrite(path)?;
        Ok(Self { resumes: path.join(MANIFEST).try_exists().map_err(Error::file(path))?, ..folder })
    }

    /// Does what [`Run::train`] does, saving as it goes. When `stop` is set, it saves and returns a run
    /// whose history is not finished. However it ends, resuming gives the weights of an unbroken run.
    pub fn train(
        &self,
        corpus: &Corpus,
        settings: &Settings,
        stop: &AtomicBool,
        mut report: impl FnMut(Progress),
    ) -> Result<Run> {
        let settings = settings.with_absolute_paths()?;
        let (mut run, manifest, examples) = if self.resumes {
            let (run, manifest) = self.reopen(corpus, &settings)?;
            if run.history.finished {
                // A kill may have come between the last save and the tidying.
                return checkpoints::remove_all_but(&self.path, 0).map(|()| run);
            }
            if run.history.steps > 0 && checkpoints::list(&self.path)?.is_empty() {
                return Err(Error::file(&self.path)("the run is unfinished, but its checkpoints are gone"));
            }
            let examples = run.preparer.examples(corpus);
            (run, manifest, examples)
        } else {
            let (run, vectors, examples) = Run::untrained(corpus, &settings, &mut report)?;
            FILES.iter().try_for_each(|name| files::remove(&self.path.join(name)))?;
            checkpoints::remove_all_but(&self.path, 0)?;
            let manifest = run.write(&self.path, &vectors, data_checksum(corpus))?;
            (run, manifest, examples)
        };

        run.with_training(&examples, |training| {
            let mut checkpoints = Checkpoints::restore(&self.path, &manifest, training, &mut report)?;
            report(examples.starting(training));
            while let Some(event) = training.advance()? {
                report(Progress::Training(event));
                let stopping = stop.load(Ordering::Relaxed);
                if stopping || training.history().finished || checkpoints.is_due(training) {
                    checkpoints.save(training)?;
                }
                if stopping {
                    break;
                }
            }
            Ok(())
        })?;
        Ok(run)
    }

    /// The saved run, if it had the same data and settings.
    fn reopen(&self, corpus: &Corpus, settings: &Settings) -> Result<(Run, Manifest)> {
        let manifest = Manifest::read(&self.path)?;
        let mut changes = settings.changes_from(&manifest.settings);
        if changes.is_empty() && manifest.data_checksum != data_checksum(corpus) {
            changes.push(format!(
                "the dialogues of {} are not those that it was trained on",
                corpus.path().display()
            ));
        }
        if !changes.is_empty() {
            return Err(Error::Changed { path: self.path.clone(), changes });
        }
        Ok((Run::load(&self.path)?, manifest))
    }
}

fn data_checksum(corpus: &Corpus) -> String {
    [Split::Train, Split::Valid].map(|split| format!("{:032x}", corpus.checksum(split))).concat()
}

/// The folder is empty, or a training has been in it.
fn require_ours(path: &Path) -> Result<()> {
    if [LOCK, MANIFEST].iter().any(|name| path.join(name).exists()) { Ok(()) } else { require_empty(path) }
}

fn require_empty(path: &Path) -> Result<()> {
    let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
    if entries.all(|entry| entry.file_name().as_encoded_bytes().starts_with(b".")) {
        Ok(())
    } else {
        Err(Error::Occupied(path.to_owned()))
    }
}
