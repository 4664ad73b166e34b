//! A run on disk.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use candle_core::Device;
use serde::{Deserialize, Serialize};
use wadai_corpus::Encoder;
use wadai_models::{Config, History, Model};
use wadai_pmi_lexicon::Lexicon;
use wadai_topic_drift::Neighbours;

use crate::prepare::Preparer;
use crate::{Error, Result, Run, Settings};

const FORMAT_VERSION: u32 = 1;

const MANIFEST: &str = "run.json";
const ENCODER: &str = "encoder.json";
const WEIGHTS: &str = "weights.safetensors";
const NEIGHBOURS: &str = "neighbours.safetensors";
const LEXICON: &str = "lexicon.safetensors";
const TRAINED_ON: &str = "trained-on.json";
/// The manifest is last, because a folder that has it is taken to be whole.
const FILES: [&str; 6] = [ENCODER, WEIGHTS, NEIGHBOURS, LEXICON, TRAINED_ON, MANIFEST];

const LOCK: &str = ".wadai-lock";
const STAGING: &str = ".wadai-partial";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    settings: Settings,
    network: Config,
    /// Text, because not every path can be written as JSON.
    data: String,
    history: History,
}

/// The one field that every version of the manifest has.
#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

/// A folder claimed for a run. Claim it before training, so that hours of work cannot end in a refusal.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    _lock: File,
}

impl RunFolder {
    /// Claims a folder that is empty or does not exist yet. Hidden files do not count.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        // Once before the lock, to leave no trace in a folder that is refused, and once under it.
        require_empty(path)?;
        let folder = Self::overwrite(path)?;
        require_empty(path)?;
        Ok(folder)
    }

    /// Claims any folder. A run in it stays until the new one is fully written; other files stay for good.
    pub fn overwrite(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let lock = fs::create_dir_all(&path)
            .and_then(|()| File::create(path.join(LOCK)))
            .map_err(Error::file(&path))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Error::Busy(path)),
            // Some network file systems have no locks, and runs must be possible there too.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self { path, _lock: lock }),
        }
    }

    /// Writes `run`, first to one side and then into place.
    pub fn save(&self, run: &Run) -> Result<()> {
        let staging = self.path.join(STAGING);
        unless_absent(fs::remove_dir_all(&staging))
            .and_then(|()| fs::create_dir(&staging))
            .map_err(Error::file(&staging))?;
        run.write_files(&staging)?;

        let publish = || {
            FILES.iter().rev().try_for_each(|name| unless_absent(fs::remove_file(self.path.join(name))))?;
            FILES
                .iter()
                .try_for_each(|name| unless_absent(fs::rename(staging.join(name), self.path.join(name))))?;
            fs::remove_dir(&staging)
        };
        publish().map_err(Error::file(&self.path))
    }
}

fn require_empty(path: &Path) -> Result<()> {
    let Ok(entries) = fs::read_dir(path) else { return Ok(()) };
    let mut names = entries.flatten().map(|entry| entry.file_name());
    if names.all(|name| name.as_encoded_bytes().starts_with(b".")) {
        Ok(())
    } else {
        Err(Error::Occupied(path.to_owned()))
    }
}

fn unless_absent(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

impl Run {
    /// Opens a saved run.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        if matches!(folder.join(MANIFEST).try_exists(), Ok(false)) || folder.is_file() {
            return Err(Error::NoRun(folder.to_owned()));
        }
        let Manifest { settings, network, data, history, .. } = read(folder, MANIFEST, parse_manifest)?;
        let fits = |words: usize| match network.vocabulary {
            expected if expected == words => Ok(()),
            expected => Err(format!("this is for {words} words, but the run has {expected}").into()),
        };
        let encoder = read(folder, ENCODER, |bytes| {
            let encoder: Encoder = serde_json::from_slice(&bytes)?;
            fits(encoder.vocabulary().len()).map(|()| encoder)
        })?;
        let neighbours = settings.model.uses_drift_words().then(|| {
            read(folder, NEIGHBOURS, |bytes| {
                let neighbours = Neighbours::from_bytes(&bytes)?;
                fits(neighbours.vocabulary_size()).map(|()| neighbours)
            })
        });
        let lexicon = settings.model.uses_predicted_words().then(|| {
            read(folder, LEXICON, |bytes| {
                let lexicon = Lexicon::from_bytes(&bytes)?;
                fits(lexicon.vocabulary_size()).map(|()| lexicon)
            })
        });
        let model = read(folder, WEIGHTS, |bytes| {
            let weights = candle_core::safetensors::load_buffer(&bytes, &Device::Cpu)?;
            drop(bytes);
            Ok(Model::from_weights(network, weights)?)
        })?;
        Ok(Self {
            preparer: Preparer {
                encoder,
                neighbours: neighbours.transpose()?,
                lexicon: lexicon.transpose()?,
                settings,
            },
            trained_on: read(folder, TRAINED_ON, |bytes| Ok(serde_json::from_slice(&bytes)?))?,
            data: data.into(),
            model,
            history,
        })
    }

    fn write_files(&self, folder: &Path) -> Result<()> {
        let Preparer { settings, encoder, neighbours, lexicon } = &self.preparer;
        let vectors = settings.vectors.as_ref().map(|path| path.display().to_string().into());
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            settings: Settings { vectors, ..settings.clone() },
            network: *self.model.config(),
            data: self.data.display().to_string(),
            history: self.history.clone(),
        };
        write(folder, MANIFEST, || Ok(serde_json::to_vec_pretty(&manifest)?))?;
        write(folder, ENCODER, || Ok(serde_json::to_vec(encoder)?))?;
        write(folder, TRAINED_ON, || Ok(serde_json::to_vec(&self.trained_on)?))?;
        write(folder, WEIGHTS, || Ok(safetensors::serialize(self.model.weights(), None)?))?;
        neighbours
            .iter()
            .try_for_each(|neighbours| write(folder, NEIGHBOURS, || Ok(neighbours.to_bytes())))?;
        lexicon.iter().try_for_each(|lexicon| write(folder, LEXICON, || Ok(lexicon.to_bytes())))
    }
}

/// Any reason why a file's bytes cannot be made or understood. It is reported with the file's name.
type Converted<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn parse_manifest(bytes: Vec<u8>) -> Converted<Manifest> {
    let Version { format_version } = serde_json::from_slice(&bytes)?;
    if format_version != FORMAT_VERSION {
        return Err(format!(
            "the run has format version {format_version}, but this wadai reads version {FORMAT_VERSION}"
        )
        .into());
    }
    let manifest: Manifest = serde_json::from_slice(&bytes)?;
    manifest.settings.validate()?;
    Ok(manifest)
}

fn read<T>(folder: &Path, name: &str, parse: impl FnOnce(Vec<u8>) -> Converted<T>) -> Result<T> {
    let path = folder.join(name);
    parse(fs::read(&path).map_err(Error::file(&path))?).map_err(Error::file(&path))
}

fn write(folder: &Path, name: &str, bytes: impl FnOnce() -> Converted<Vec<u8>>) -> Result<()> {
    let path = folder.join(name);
    let bytes = bytes().map_err(Error::file(&path))?;
    File::create(&path)
        .and_then(|mut file| file.write_all(&bytes).and_then(|()| file.sync_all()))
        .map_err(Error::file(&path))
}
