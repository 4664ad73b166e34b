//! The options that choose a model and its settings.

use std::path::PathBuf;

use clap::Args;
use wadai::{ModelName, Settings};

#[derive(Args)]
pub struct SettingsSource {
    /// topic-drifter (the default) or pmi-reward
    #[arg(long, value_name = "NAME")]
    model: Option<ModelName>,
    /// A TOML file of settings. Options outrank it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SettingsSource {
    pub fn read(&self) -> wadai::Result<Settings> {
        match &self.config {
            Some(path) => Settings::read(path, self.model),
            None => Ok(Settings::new(self.model.unwrap_or_default())),
        }
    }
}
