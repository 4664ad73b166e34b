//! Bytes to text, the same way for every format.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// The longest line, or file of a single JSON value, that is read: 16 MiB.
pub const MAX_RECORD_BYTES: usize = 16 << 20;

pub(super) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(Error::io(path))
}

/// Reads as UTF-8. A byte order mark is dropped, and UTF-16 that has one is converted.
fn decoded(bytes: impl Read) -> impl BufRead {
    BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// The lines of the file `path` with their numbers. Only a line feed ends a line, never a Unicode
/// separator.
pub(super) fn lines(path: &Path, file: impl Read) -> impl Iterator<Item = Result<(usize, String)>> {
    let mut reader = decoded(file);
    (1..).map_while(move |number| {
        let mut bytes = Vec::new();
        match reader.by_ref().take(MAX_RECORD_BYTES as u64 + 1).read_until(b'\n', &mut bytes) {
            Ok(0) => None,
            Ok(_) => Some(
                text(bytes, "line")
                    .map(|line| (number, line))
                    .map_err(|cause| Error::line(path, number, cause)),
            ),
            Err(cause) => Some(Err(Error::io(path)(cause))),
        }
    })
}

/// A file that holds one JSON value.
pub(super) fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let mut bytes = Vec::new();
    decoded(open(path)?)
        .take(MAX_RECORD_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(Error::io(path))?;
    let text = text(bytes, "file").map_err(|cause| Error::layout(path, cause))?;
    serde_json::from_str(&text).map_err(|error| Error::line(path, error.line(), json_cause(&error)))
}

/// A JSON error's message without its line number, which the caller reports in its own way.
pub(super) fn json_cause(error: &serde_json::Error) -> String {
    error.to_string().replace(&format!(" at line {} column", error.line()), " at column")
}

fn text(bytes: Vec<u8>, unit: &str) -> Result<String, String> {
    if bytes.len() > MAX_RECORD_BYTES {
        return Err(format!("the {unit} is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20));
    }
    String::from_utf8(bytes).map_err(|error| {
        format!("byte {} is not UTF-8 text: save the file as UTF-8", error.utf8_error().valid_up_to() + 1)
    })
}

/// What a folder holds, in order of name, without hidden files such as `.DS_Store`.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).map_err(Error::io(folder))? {
        let entry = entry.map_err(Error::io(folder))?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Whether the name ends in one of `extensions`, in any letter case.
pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|actual| extensions.iter().any(|wanted| actual.eq_ignore_ascii_case(wanted)))
}
