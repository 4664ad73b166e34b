//! Dear results of preparation, kept so that the same data and settings need not give them twice.

use std::cmp::Reverse;
use std::env;
use std::fs::{self, DirBuilder, File};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wadai_topic_drift::{Neighbours, WordVectors};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::Result;

/// Only files of this extension are ever removed.
const EXTENSION: &str = "wadai-cache";
/// Room for about thirty vocabularies of the paper's size.
const MAX_BYTES: u64 = 1 << 30;

/// A folder of word vectors and neighbours that were computed before. The default is none.
///
/// It never changes a result, and is never a reason to fail: an entry that cannot be read or written is
/// computed instead. Entries hold numbers and no text, and only their owner can read them. Past 1 GiB, those
/// that were used least recently are removed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cache(Option<PathBuf>);

impl Cache {
    /// The cache in `folder`, which is made when it is first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(Some(folder.into()))
    }

    /// The folder that `WADAI_CACHE` names, none if that is `off`, or else `wadai` in the user's cache folder.
    pub fn from_environment() -> Self {
        match env::var_os("WADAI_CACHE").filter(|value| !value.is_empty()) {
            Some(value) if value.eq_ignore_ascii_case("off") => Self(None),
            Some(folder) => Self::new(folder),
            None => Self(dirs::cache_dir().map(|folder| folder.join("wadai"))),
        }
    }

    /// The place of a result that depends on `inputs`, and on nothing else but the program.
    pub(crate) fn entry<I: Hash>(&self, inputs: impl FnOnce() -> I) -> Entry {
        self.portable_entry(|| (build(), inputs()))
    }

    /// The same, for a result that may have been rounded by another build or processor.
    pub(crate) fn portable_entry<I: Hash>(&self, inputs: impl FnOnce() -> I) -> Entry {
        Entry(self.0.as_ref().map(|folder| {
            let mut hasher = Xxh3::new();
            (env!("CARGO_PKG_VERSION"), inputs()).hash(&mut hasher);
            let key = hasher.digest128();
            (folder.join(format!("{key:032x}.{EXTENSION}")), key as u64)
        }))
    }
}

/// What decides the last bit of a result: the very build, and the processor's instructions.
fn build() -> impl Hash {
    let build = env::current_exe().and_then(fs::metadata).map(|file| (file.len(), file.modified().ok()));
    #[cfg(target_arch = "x86_64")]
    let instructions = [
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("fma"),
        is_x86_feature_detected!("avx512f"),
        is_x86_feature_detected!("avx512vnni"),
        is_x86_feature_detected!("avx512bf16"),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let instructions = env::consts::ARCH;
    (build.ok(), instructions)
}

/// A result that can be kept.
pub(crate) trait Kept: Sized {
    fn store(&self) -> Vec<u8>;
    fn restore(bytes: &[u8]) -> Option<Self>;
}

impl Kept for WordVectors {
    fn store(&self) -> Vec<u8> {
        self.to_bytes()
    }

    fn restore(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes).ok()
    }
}

impl Kept for Neighbours {
    fn store(&self) -> Vec<u8> {
        self.to_bytes()
    }

    fn restore(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes).ok()
    }
}

/// Any value, kept as JSON.
struct Json<T>(T);

impl<T: Serialize + DeserializeOwned> Kept for Json<T> {
    fn store(&self) -> Vec<u8> {
        serde_json::to_vec(&self.0).unwrap_or_default()
    }

    fn restore(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().map(Self)
    }
}

/// A file, and the seed of the checksum that it starts with, which ties its contents to its name.
pub(crate) struct Entry(Option<(PathBuf, u64)>);

impl Entry {
    /// The result that is kept here, or else what `compute` gives, which is then kept.
    pub fn or_compute<T: Kept>(self, compute: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some((path, seed)) = self.0 else { return compute() };
        match read(&path, seed) {
            Some(result) => Ok(result),
            None => compute().inspect(|result| _ = write(&path, seed, &result.store(), MAX_BYTES)),
        }
    }

    pub fn or_compute_json<T: Serialize + DeserializeOwned>(
        self,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        Ok(self.or_compute(|| compute().map(Json))?.0)
    }
}

fn read<T: Kept>(path: &Path, seed: u64) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (checksum, contents) = bytes.split_first_chunk()?;
    _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    (u64::from_le_bytes(*checksum) == xxh3_64_with_seed(contents, seed)).then(|| T::restore(contents))?
}

fn write(path: &Path, seed: u64, contents: &[u8], max_bytes: u64) -> io::Result<()> {
    let checksum = xxh3_64_with_seed(contents, seed).to_le_bytes();
    let room = max_bytes.checked_sub((checksum.len() + contents.len()) as u64);
    let (Some(folder), Some(room)) = (path.parent(), room) else { return Ok(()) };
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    shrink_to(folder, room)?;
    // It is private from the start. With this extension, one that a kill leaves is removed in its turn.
    let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
    file.write_all(&checksum)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

/// Keeps the most recently used entries that fit in `room` bytes.
fn shrink_to(folder: &Path, room: u64) -> io::Result<()> {
    let paths = folder.read_dir()?.flatten().map(|entry| entry.path());
    let ours = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    let mut entries: Vec<_> = ours.filter_map(|path| Some((path.metadata().ok()?, path))).collect();
    entries.sort_by_key(|(file, _)| Reverse(file.modified().ok()));
    let mut total = 0;
    for (file, path) in entries {
        total += file.len();
        if total > room {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    impl Kept for Vec<u8> {
        fn store(&self) -> Vec<u8> {
            self.clone()
        }

        fn restore(bytes: &[u8]) -> Option<Self> {
            Some(bytes.to_vec())
        }
    }

    #[test]
    fn a_result_is_computed_once_for_the_same_inputs() {
        let folder = tempfile::tempdir().unwrap();
        let ask =
            |cache: &Cache, inputs, result| cache.entry(|| inputs).or_compute(|| Ok(vec![result])).unwrap();
        let (cache, off) = (Cache::new(folder.path()), Cache::default());
        assert_eq!([ask(&cache, "a", 1), ask(&cache, "a", 2), ask(&cache, "b", 3)], [[1], [1], [3]]);
        assert_eq!([ask(&off, "a", 4), ask(&off, "a", 5)], [[4], [5]]);
    }

    #[test]
    fn the_least_recently_used_entries_make_room_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let entry = |name: &str| folder.path().join(name).with_extension(EXTENSION);
        fs::write(folder.path().join("notes.txt"), [0; 1000]).unwrap();
        for (second, name) in (0..).zip(["old", "newer"]) {
            write(&entry(name), 0, &[0; 92], 250).unwrap();
            let file = File::options().write(true).open(entry(name)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        }
        assert!(read::<Vec<u8>>(&entry("old"), 0).is_some());
        write(&entry("newest"), 0, &[0; 92], 250).unwrap();
        write(&entry("too large"), 0, &[0; 250], 250).unwrap();
        let exists = ["old", "newer", "newest", "too large"].map(|name| entry(name).exists());
        assert_eq!(exists, [true, false, true, false]);
        assert!(folder.path().join("notes.txt").exists());
    }
}
