//! Some settings, to be laid over others.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml::de::{DeTable, Deserializer};

use crate::{Error, Result, Settings, hub};

const MAX_FILE_BYTES: usize = 1 << 20;
/// The table of a settings file that only a comparison reads.
const COMPARE: &str = "compare";
/// The settings that name files.
const PATHS: [&str; 4] = ["/from", "/vectors", "/corpus/dictionary", "/data/facts"];

/// Some keys of the settings with their values, as a file or options give them.
///
/// ```
/// use wadai::{Overrides, Settings};
///
/// let overrides = Overrides::default().with("topics.neighbours", 3)?;
/// assert_eq!(overrides.over(&Settings::default())?.topics.neighbours, 3);
/// # Ok::<(), wadai::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Overrides(Map<String, Value>);

impl Overrides {
    /// The fields of `given` that are not `None`.
    pub fn of(given: &impl Serialize) -> Result<Self> {
        let all = serde_json::to_value(given).and_then(Self::deserialize);
        let Self(mut keys) = all.map_err(|error| Error::Setting(error.to_string()))?;
        keys.retain(|_, value| !value.is_null());
        Ok(Self(keys))
    }

    /// The same, with a `value` for a dotted `key`. `None` changes nothing.
    pub fn with(self, key: &str, value: impl Serialize) -> Result<Self> {
        let value =
            serde_json::to_value(value).map_err(|error| Error::Setting(format!("`{key}`: {error}")))?;
        if value.is_null() {
            return Ok(self);
        }
        let table = |name: &str, value| Map::from_iter([(name.trim().to_owned(), value)]);
        let mut names = key.rsplit('.');
        let innermost = table(names.next().unwrap_or_default(), value);
        Ok(self.under(&Self(names.fold(innermost, |inner, name| table(name, inner.into())))))
    }

    /// These and `others`, which outrank them.
    pub fn under(mut self, others: &Self) -> Self {
        overlay(&mut self.0, &others.0);
        self
    }

    /// `base` with these in place of its own. An unknown key, or a value of the wrong type, is named.
    pub fn over<T: Serialize + DeserializeOwned>(&self, base: &T) -> Result<T> {
        serde_path_to_error::deserialize(Value::from(Self::of(base)?.under(self).0))
            .map_err(|error| Error::Setting(format!("`{}`: {}", error.path(), error.inner())))
    }

    /// The settings that these give over those of a TOML `file`, and both over the defaults of the model, or of
    /// the run to start from, that they name.
    pub fn settings(&self, file: Option<&Path>) -> Result<Settings> {
        let Some(file) = file else { return Settings::from_keys(self) };
        let all = Self::read::<IgnoredAny>(file)?.0.under(self);
        if all.has("from") {
            return Settings::from_keys(&all);
        }
        // By itself, the file is blamed for its own impossible values.
        self.over(&Settings::read(file, Some(all.over(&Settings::default())?.model))?)
    }

    /// The keys of a TOML file, and its `[compare]` table as a `T`. Relative paths start from its folder.
    pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<(Self, Option<T>)> {
        let file = File::open(path).map_err(Error::file(path))?;
        let text = io::read_to_string(file.take(MAX_FILE_BYTES as u64 + 1)).map_err(Error::file(path))?;
        if text.len() > MAX_FILE_BYTES {
            return Err(Error::file(path)("a file of settings may be 1 MiB at most"));
        }
        let parse = || -> std::result::Result<_, toml::de::Error> {
            let mut keys = DeTable::parse(&text)?;
            let compare = keys.get_mut().remove(COMPARE).map(toml::de::ValueDeserializer::from);
            // Reading it as settings first gives errors that show the line.
            Settings::deserialize(Deserializer::from(keys.clone()))?;
            Ok((Self::deserialize(Deserializer::from(keys))?, compare.map(T::deserialize).transpose()?))
        };
        let (keys, compare) = parse().map_err(|mut error| {
            error.set_input(Some(&text));
            Error::file(path)(error)
        })?;
        Ok((keys.beside(path), compare))
    }

    /// The same, with relative paths starting from the folder of `file`.
    pub(crate) fn beside(self, file: &Path) -> Self {
        fn rebase(value: &mut Value, folder: &Path) {
            match value {
                Value::String(path) if !hub::is_name(&*path) => {
                    *path = folder.join(&path).display().to_string()
                }
                Value::Array(paths) => paths.iter_mut().for_each(|path| rebase(path, folder)),
                _ => {}
            }
        }
        let mut keys = Value::from(self.0);
        for pointer in PATHS {
            keys.pointer_mut(pointer).into_iter().for_each(|path| rebase(path, &file.with_file_name("")));
        }
        Self::deserialize(keys).unwrap_or_default()
    }

    /// Whether the outermost `key` is given.
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Removes one key, and gives it alone.
    pub(crate) fn take(&mut self, key: &str) -> Self {
        Self(self.0.remove_entry(key).into_iter().collect())
    }
}

fn overlay(base: &mut Map<String, Value>, given: &Map<String, Value>) {
    for (key, value) in given {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(given)) => overlay(base, given),
            _ => _ = base.insert(key.clone(), value.clone()),
        }
    }
}
