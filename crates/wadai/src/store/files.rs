//! Files that appear whole or not at all, and that say which version they are.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FORMAT_VERSION;
use super::tensors::{Tensors, read_tensors};
use crate::{Error, Result};

/// The hidden folder where a file is written before it takes its place.
const STAGING: &str = ".wadai-partial";
/// Far more than a million words need.
const MAX_JSON_BYTES: u64 = 256 << 20;

/// Any reason why a file's bytes cannot be made or understood. It is reported with the file's name.
pub(super) type Converted<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) fn read<T>(path: &Path, parse: impl FnOnce(Vec<u8>) -> Converted<T>) -> Result<T> {
    let is_json = path.extension().is_some_and(|extension| extension == "json");
    if is_json && fs::metadata(path).is_ok_and(|file| file.len() > MAX_JSON_BYTES) {
        return Err(Error::file(path)(format!("the file is over the limit of {} MiB", MAX_JSON_BYTES >> 20)));
    }
    parse(fs::read(path).map_err(Error::file(path))?).map_err(Error::file(path))
}

/// Where a run's files come from.
pub(super) enum Source<'a> {
    Folder(&'a Path),
    /// By name.
    Bytes(HashMap<&'a str, &'a [u8]>),
}

impl Source<'_> {
    pub fn read<T>(&self, name: &str, parse: impl FnOnce(Vec<u8>) -> Converted<T>) -> Result<T> {
        match self {
            Self::Folder(folder) => read(&folder.join(name), parse),
            Self::Bytes(files) => parse(given(files, name)?.to_vec()).map_err(Error::file(Path::new(name))),
        }
    }

    /// Makes no copy of the file's bytes.
    pub fn read_tensors<H: DeserializeOwned, T>(
        &self,
        name: &str,
        parse: impl FnOnce((H, Tensors)) -> Converted<T>,
    ) -> Result<T> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                let file = File::open(&path).map_err(Error::file(&path))?;
                read_tensors(&file).and_then(parse).map_err(Error::file(&path))
            }
            Self::Bytes(files) => {
                read_tensors(&given(files, name)?).and_then(parse).map_err(Error::file(Path::new(name)))
            }
        }
    }
}

fn given<'a>(files: &HashMap<&str, &'a [u8]>, name: &str) -> Result<&'a [u8]> {
    files
        .get(name)
        .copied()
        .ok_or_else(|| Error::file(Path::new(name))("the run needs this file, and it was not given"))
}

/// Replaces `path` with the file that `fill` writes, once that is safely on the disk.
pub(crate) fn write(path: &Path, fill: impl FnOnce(&Path) -> Converted<()>) -> Result<()> {
    let staging = path.with_file_name(STAGING);
    let write = || -> Converted<()> {
        let staged = staging.join("file");
        fs::create_dir_all(&staging)?;
        // safetensors makes its files private, whatever the user's usual permissions.
        let permissions = File::create(&staged)?.metadata()?.permissions();
        fill(&staged)?;
        fs::set_permissions(&staged, permissions)?;
        File::options().write(true).open(&staged)?.sync_all()?;
        Ok(fs::rename(&staged, path)?)
    };
    let written = write().map_err(Error::file(path));
    // This also clears what a killed process left.
    _ = fs::remove_dir_all(&staging);
    written
}

pub(super) fn remove(path: &Path) -> Result<()> {
    let absent_is_fine =
        |error: io::Error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) };
    fs::remove_file(path).or_else(absent_is_fine).map_err(Error::file(path))
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format_version: u32,
    #[serde(flatten)]
    fields: &'a T,
}

/// The one field that every version has.
#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

pub(super) fn to_json(fields: &impl Serialize) -> Converted<String> {
    Ok(serde_json::to_string_pretty(&Versioned { format_version: FORMAT_VERSION, fields })?)
}

pub(super) fn from_json<T: DeserializeOwned>(json: &[u8]) -> Converted<T> {
    check_version(json)?;
    Ok(serde_json::from_slice(json)?)
}

pub(super) fn version(json: &[u8]) -> Converted<u32> {
    Ok(serde_json::from_slice::<Version>(json)?.format_version)
}

pub(super) fn check_version(json: &[u8]) -> Converted<()> {
    match version(json)? {
        FORMAT_VERSION => Ok(()),
        other => {
            Err(format!("it has format version {other}, but this wadai reads version {FORMAT_VERSION}")
                .into())
        }
    }
}
