//! What the speakers of a dialogue know.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use crate::text::is_blank;
use crate::{Encoding, Result, read};

/// The facts of a dialogue. Clones share one copy of the text.
#[derive(Clone, Debug, Default)]
pub struct Document {
    passages: Arc<[String]>,
    /// Stands in for the text in comparisons, which would otherwise read it once per dialogue.
    fingerprint: u128,
}

impl Document {
    /// A document of these passages, each a sentence or a longer text. Blank ones are left out.
    pub fn new(passages: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let passages: Arc<[String]> =
            passages.into_iter().map(Into::into).filter(|passage| !is_blank(passage)).collect();
        let fingerprint = passages.iter().fold(0, |so_far: u128, passage| {
            xxh3_128([so_far, xxh3_128(passage.as_bytes())].map(u128::to_le_bytes).as_flattened())
        });
        Self { passages, fingerprint }
    }

    /// Reads a plain text file, or a Markdown file (`.md`, `.markdown`) without its markup. A file with no
    /// text is an error.
    pub fn read(path: impl AsRef<Path>, encoding: Option<Encoding>) -> Result<Self> {
        Self::read_all(&[path], encoding)
    }

    /// Reads several files as one document. No files make an empty one.
    pub fn read_all(paths: &[impl AsRef<Path>], encoding: Option<Encoding>) -> Result<Self> {
        let files = paths.iter().map(|path| read::passages(path.as_ref(), encoding));
        Ok(Self::new(files.collect::<Result<Vec<_>>>()?.into_iter().flatten()))
    }

    /// A hash of the passages, the same on every machine.
    pub fn fingerprint(&self) -> u128 {
        self.fingerprint
    }

    /// The passages as they were written.
    pub fn passages(&self) -> &[String] {
        &self.passages
    }

    /// Whether there are no facts.
    pub fn is_empty(&self) -> bool {
        self.passages.is_empty()
    }
}

impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for Document {}

impl Hash for Document {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}
