//! A folder of files, which their names may put in splits.

use std::path::{Path, PathBuf};

use super::{Collector, Format, ReadOptions, dstc7, files};
use crate::{Error, Result, Split};

/// Reads what `folder` has for each split, or else all its files, and gives the format of the first.
pub(super) fn read(folder: &Path, collector: &mut Collector) -> Result<Format> {
    let mut entries = files::entries(folder)?;
    let mut chosen = Vec::new();
    for split in Split::ALL {
        let files = files_of(split, &mut entries, collector.options)?;
        chosen.extend(files.into_iter().map(|file| (file, Some(split))));
    }
    if chosen.is_empty() {
        chosen.extend(readable(&entries, collector.options).into_iter().map(|file| (file, None)));
    }
    let Some(&((_, first_format), _)) = chosen.first() else {
        let cause = "this folder has no file of a known format, such as train.jsonl, and is not laid out as a \
                     known corpus; to read one file, give its path";
        return Err(Error::layout(folder, cause));
    };
    let mut used = Vec::new();
    for ((path, format), split) in chosen {
        format.reader().read(&path, split, collector)?;
        used.extend(dstc7::facts_file(&path).filter(|_| format == Format::Dstc7));
        used.push(path);
    }
    used.sort();
    entries
        .iter()
        .filter(|path| used.binary_search(path).is_err())
        .for_each(|path| collector.ignore_file(path));
    Ok(first_format)
}

/// The files of the one file or folder among `entries` that is named for `split`. A folder's place there is
/// taken by what it holds.
fn files_of(
    split: Split,
    entries: &mut Vec<PathBuf>,
    options: &ReadOptions,
) -> Result<Vec<(PathBuf, Format)>> {
    let named: Vec<_> = entries.iter().filter(|path| split_named_by(path) == Some(split)).cloned().collect();
    let is_exact =
        |path: &Path| path.file_prefix().and_then(|name| name.to_str()?.parse().ok()) == Some(split);
    let mut offers = Vec::new();
    for folder in named.iter().filter(|path| path.is_dir()) {
        let inside = files::entries(folder)?;
        offers.push((folder.clone(), readable(&inside, options), inside));
    }
    offers.extend(
        readable(&named, options).into_iter().map(|file| (file.0.clone(), vec![file.clone()], vec![file.0])),
    );
    offers.retain(|(_, files, _)| !files.is_empty());
    if offers.iter().any(|(path, ..)| is_exact(path)) {
        offers.retain(|(path, ..)| is_exact(path));
    }
    let mut offers = offers.into_iter();
    match (offers.next(), offers.next(), named.iter().find(|path| is_exact(path))) {
        (Some((first, ..)), Some((second, ..)), _) => {
            Err(Error::layout(&first, format!("{} is the {split} split too: keep one", second.display())))
        }
        (Some((path, files, inside)), ..) => {
            entries.retain(|entry| *entry != path);
            entries.extend(inside);
            Ok(files)
        }
        // Carrying on without it would quietly change the splits.
        (None, _, Some(path)) => Err(Error::layout(
            path,
            format!(
                "this is named as the {split} split, but not as a known format, such as {split}.jsonl: rename it or give `--format`"
            ),
        )),
        (None, ..) => Ok(Vec::new()),
    }
}

/// The files that have a known format. A format that is asked for takes those that have it, or else all.
fn readable(paths: &[PathBuf], options: &ReadOptions) -> Vec<(PathBuf, Format)> {
    let files = || paths.iter().filter(|path| !path.is_dir());
    let mut known: Vec<_> =
        files().filter_map(|path| Some((path.clone(), Format::of(path, options)?))).collect();
    let Some(asked) = options.format else { return known };
    known.retain(|&(_, format)| format == asked);
    if known.is_empty() { files().map(|path| (path.clone(), asked)).collect() } else { known }
}

/// `train.jsonl.gz`, `train_self_original.txt` and `dialogues_train.txt` all name the training split.
pub(super) fn split_named_by(path: &Path) -> Option<Split> {
    files::name(path).split(['.', '_', '-', ' ']).find_map(|word| word.parse().ok())
}
