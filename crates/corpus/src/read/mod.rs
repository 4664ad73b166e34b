//! Files to dialogues. A format is one [`Reader`], listed in [`READERS`].

mod cmu_dog;
mod collector;
mod files;
mod json_lines;
pub(crate) mod native;

use std::collections::BTreeMap;
use std::path::Path;

use collector::Collector;
pub use collector::ReadReport;
pub use files::MAX_RECORD_BYTES;

use crate::{Error, Result, Split};

/// One format of dialogue data.
trait Reader {
    /// The format's name, as users see it.
    fn name(&self) -> &'static str;

    /// Whether the name or the layout of `path` says that it is in this format.
    fn recognises(&self, path: &Path) -> bool;

    /// Adds every record under `path`, in a fixed order. `split` is the one that the file's name gives;
    /// a format that has splits of its own uses those.
    fn read(&self, path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()>;
}

const READERS: &[&dyn Reader] = &[&cmu_dog::CmuDog, &json_lines::JsonLines];

/// Reads `path` in whichever format it has, and gives that format's name.
pub(crate) fn read(path: &Path) -> Result<(&'static str, Collector)> {
    let mut collector = Collector::default();
    let reader = match reader_for(path) {
        Some(reader) => reader,
        None if path.is_dir() => return Ok((read_split_folder(path, &mut collector)?, collector)),
        None => &json_lines::JsonLines,
    };
    reader.read(path, None, &mut collector)?;
    Ok((reader.name(), collector))
}

fn reader_for(path: &Path) -> Option<&'static dyn Reader> {
    READERS.iter().copied().find(|reader| reader.recognises(path))
}

/// Reads the files of `folder` that are named for a split, and gives the format of the first.
fn read_split_folder(folder: &Path, collector: &mut Collector) -> Result<&'static str> {
    let mut found = BTreeMap::new();
    for path in files::entries(folder)? {
        let Some((split, reader)) = split_named_by(&path).zip(reader_for(&path)) else {
            collector.ignore_file(&path);
            continue;
        };
        if let Some((other, _)) = found.insert(split, (path.clone(), reader)) {
            let cause = format!("{} is the {split} split too: keep one of them", other.display());
            return Err(Error::layout(&path, cause));
        }
    }
    for (split, (path, reader)) in &found {
        reader.read(path, Some(*split), collector)?;
    }
    found.values().next().map(|(_, reader)| reader.name()).ok_or_else(|| {
        let cause = "this folder has no train.jsonl, valid.jsonl or test.jsonl, and is not CMU_DoG \
                     (Conversations and WikiData); to read one file, give its path";
        Error::layout(folder, cause)
    })
}

fn split_named_by(path: &Path) -> Option<Split> {
    path.file_stem()?.to_str()?.parse().ok()
}
