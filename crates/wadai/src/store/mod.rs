//! A run on disk. docs/runs.md describes the files.

mod checkpoints;
mod export;
mod files;
mod folder;
mod manifest;
mod ranks;
mod saved;
mod tensors;

pub(crate) use files::write;
pub use folder::RunFolder;
pub(crate) use folder::{lock, require_empty};
pub(crate) use saved::settings_of;

/// Of every file that has no version of its own. A change needs a migration from each earlier one.
const FORMAT_VERSION: u32 = 1;

const MANIFEST: &str = "run.json";
const WEIGHTS: &str = "weights.safetensors";
const ENCODER: &str = "encoder.json";
const DICTIONARY: &str = "dictionary.bin";
const VECTORS: &str = "vectors.safetensors";
const NEIGHBOURS: &str = "neighbours.safetensors";
const LEXICON: &str = "lexicon.safetensors";
const TRAINED_ON: &str = "trained-on.safetensors";
const FACTS: &str = "background.json";

/// A folder that has the manifest is taken to be a whole run, so that is written last and removed first.
const FILES: [&str; 9] =
    [MANIFEST, WEIGHTS, ENCODER, DICTIONARY, VECTORS, NEIGHBOURS, LEXICON, TRAINED_ON, FACTS];
