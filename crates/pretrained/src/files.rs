//! The files of a model's folder, for whoever fetches them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::config::Config;
use crate::{Error, Result};

/// The architecture and its sizes.
pub const CONFIG: &str = "config.json";
/// Every file that is read, with `*` for any text. The first two are needed, and the weights whole or in shards.
pub const ALL: [&str; 8] = [
    CONFIG,
    TOKENIZER,
    WEIGHTS,
    INDEX,
    "model-*-of-*.safetensors",
    TOKENIZER_CONFIG,
    CHAT_TEMPLATE,
    GENERATION_CONFIG,
];

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const CHAT_TEMPLATE: &str = "chat_template.jinja";
pub(crate) const GENERATION_CONFIG: &str = "generation_config.json";
const WEIGHTS: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

/// Whether the folder's [`CONFIG`] describes a model that can be run. Ask before fetching its weights.
pub fn check_architecture(folder: &Path) -> Result<()> {
    Config::read(folder).map(drop)
}

/// The names of the files of weights: those in the folder's index, or else `model.safetensors`.
pub(crate) fn weights(folder: &Path) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }

    let path = folder.join(INDEX);
    let Some(Index { weight_map }) = optional(json(&path))? else { return Ok(vec![WEIGHTS.into()]) };
    let plain = |name: String| match Path::new(&name).file_name() == Some(name.as_ref()) {
        true => Ok(name),
        false => Err(Error::file(&path, format!("{name:?} is not the name of a file beside it"))),
    };
    BTreeSet::from_iter(weight_map.into_values()).into_iter().map(plain).collect()
}

pub(crate) fn text(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).map_err(Error::reading(path))?;
    Ok(text.strip_prefix('\u{feff}').map(String::from).unwrap_or(text))
}

pub(crate) fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&text(path)?).map_err(|cause| Error::file(path, cause))
}

/// A file that is missing is no error.
pub(crate) fn optional<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(Error::Missing(_)) => Ok(None),
        read => read.map(Some),
    }
}
