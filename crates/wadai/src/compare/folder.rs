//! A comparison's folder: its runs, what they replied, and the files for other systems and for people.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use wadai_models::Alone;

use super::News;
use crate::material::Material;
use crate::store::{lock, require_empty, write};
use crate::{Cache, Compute, Error, Result, Run, RunFolder, Settings};

/// Also shows that the folder's files are ours to replace.
const LOCK: &str = ".wadai-compare";
const RUNS: &str = "runs";
/// The longest part of a row's name that a run's folder takes.
const MAX_NAME_CHARS: usize = 50;

/// A folder claimed for a comparison. A run in it is never replaced, and serves every later comparison that needs
/// the same data and settings.
#[derive(Debug)]
pub struct CompareFolder {
    path: PathBuf,
    _lock: File,
}

impl CompareFolder {
    /// Claims a folder that is empty, does not exist yet, or has held a comparison.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.join(LOCK).exists() && require_empty(path).is_err() {
            return Err(Error::file(path)(
                "this folder is not empty, and holds no comparison; choose another",
            ));
        }
        Ok(Self { path: path.to_owned(), _lock: lock(path, LOCK)? })
    }

    /// Writes a file of the folder, whole or not at all.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        write(&self.path.join(name), |staged| Ok(fs::write(staged, contents)?))
    }

    /// Where replies and likelihoods are kept.
    pub(super) fn cache(&self) -> Cache {
        Cache::new(self.path.join("decoded"))
    }

    /// The finished run with these `settings`, trained as far as need be, and its place in the folder. A new one
    /// is named after `row`.
    pub(super) fn run(
        &self,
        row: &str,
        settings: &Settings,
        (compute, material): (&Compute, &mut Material),
        stop: &AtomicBool,
        report: &mut dyn FnMut(News),
    ) -> Result<(Run, String)> {
        let settings = settings.with_absolute_paths()?;
        let mut places = self.runs_with(&settings, material)?.into_iter();
        loop {
            let found = places.next();
            let is_new = found.is_none();
            let (name, settings) =
                found.unwrap_or_else(|| (self.free_name(row, &settings), settings.clone()));
            let place = format!("{RUNS}/{name}");
            let folder = RunFolder::resume(self.path.join(&place))?;
            let mut progress = |progress: crate::Progress| report(News::Training { run: &place, progress });
            match folder.lead_from(&Alone, compute, material, &settings, stop, &mut progress) {
                Err(Error::Changed { .. }) if !is_new => {}
                Ok(run) if !run.history().finished => return Err(Error::Stopped),
                run => return Ok((run?, place)),
            }
        }
    }

    /// The runs whose settings come to the same, each with its own.
    fn runs_with(&self, settings: &Settings, material: &mut Material) -> Result<Vec<(String, Settings)>> {
        let mut runs = Vec::new();
        for entry in fs::read_dir(self.path.join(RUNS)).into_iter().flatten().flatten() {
            let (Ok(name), Some(own)) =
                (entry.file_name().into_string(), RunFolder::settings_in(&entry.path())?)
            else {
                continue;
            };
            // A file of vectors may have been rewritten since.
            let mut has_same_vectors = || -> Result<_> {
                Ok(Run::load_words(entry.path())?.1.to_bytes()
                    == material.vectors(settings)?.vectors.to_bytes())
            };
            if own.clone().without_unused() == *settings && (own.vectors.is_none() || has_same_vectors()?) {
                runs.push((name, own));
            }
        }
        runs.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(runs)
    }

    fn free_name(&self, row: &str, settings: &Settings) -> String {
        let words = row.split(|c: char| !(c.is_alphanumeric() || c == '.')).filter(|word| !word.is_empty());
        let name = String::from_iter(Vec::from_iter(words).join("-").chars().take(MAX_NAME_CHARS));
        let name = format!("{}-seed{}", name.trim_start_matches('.').to_lowercase(), settings.seed.0);
        let is_free =
            |name: &String| matches!(RunFolder::settings_in(&self.path.join(RUNS).join(name)), Ok(None));
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        [name.clone()].into_iter().chain(numbered).find(is_free).unwrap_or(name)
    }
}
