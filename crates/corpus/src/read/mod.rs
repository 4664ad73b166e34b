//! Files to dialogues. A format is one [`Reader`], listed in [`READERS`].

mod cmu_dog;
mod collector;
mod files;
mod json_lines;
mod native;
mod prompts;

use std::path::{Path, PathBuf};

use collector::Collector;
pub use collector::ReadReport;
pub use files::MAX_RECORD_BYTES;
pub use prompts::read_prompts;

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
    let entries = files::entries(folder)?;
    let mut format = None;
    let mut read = Vec::new();
    for split in Split::ALL {
        if let Some((path, reader)) = file_of(split, &entries)? {
            reader.read(path, Some(split), collector)?;
            format.get_or_insert(reader.name());
            read.push(path);
        }
    }
    entries
        .iter()
        .filter(|path| !read.contains(&path.as_path()))
        .for_each(|path| collector.ignore_file(path));
    format.ok_or_else(|| {
        let cause = "this folder has no train.jsonl, valid.jsonl or test.jsonl, and is not CMU_DoG \
                     (Conversations and WikiData); to read one file, give its path";
        Error::layout(folder, cause)
    })
}

/// The one readable file that is named for `split`. If there are only unreadable ones, carrying on
/// without them would quietly change the splits.
fn file_of(split: Split, entries: &[PathBuf]) -> Result<Option<(&Path, &'static dyn Reader)>> {
    let named: Vec<_> = entries.iter().filter(|path| split_named_by(path) == Some(split)).collect();
    let mut readable = named.iter().filter_map(|path| Some((path.as_path(), reader_for(path)?)));
    match (readable.next(), readable.next(), named.first()) {
        (Some((first, _)), Some((second, _)), _) => {
            Err(Error::layout(first, format!("{} is the {split} split too: keep one", second.display())))
        }
        (None, _, Some(path)) => Err(Error::layout(
            path,
            format!("this is named as the {split} split, but not as a known format, such as {split}.jsonl"),
        )),
        (file, ..) => Ok(file),
    }
}

/// `train.jsonl` and `train.jsonl.gz` both name the training split.
fn split_named_by(path: &Path) -> Option<Split> {
    path.file_prefix()?.to_str()?.parse().ok()
}
