//! The options that say what the data is, and which model is to learn it.

use std::path::PathBuf;

use clap::Args;
use wadai::corpus::{Columns, Encoding, Format, Language, ReadOptions, SplitBy};
use wadai::{ModelName, Settings};

#[derive(Args)]
pub struct SettingsOptions {
    /// topic-drifter (the default) or pmi-reward
    #[arg(long, value_name = "NAME")]
    model: Option<ModelName>,
    /// A TOML file of settings. Options outrank it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    data: DataOptions,
    /// english or japanese [default: told from the text]
    #[arg(long, value_name = "NAME")]
    language: Option<Language>,
    /// Take the text as already split into words by spaces
    #[arg(long, alias = "tokenised")]
    tokenized: bool,
    /// The source folder of a MeCab dictionary (IPADIC), for better Japanese words
    #[arg(long, value_name = "FOLDER")]
    dictionary: Option<PathBuf>,
}

impl SettingsOptions {
    pub fn read(&self) -> wadai::Result<Settings> {
        let mut settings = match &self.config {
            Some(path) => Settings::read(path, self.model)?,
            None => Settings::new(self.model.unwrap_or_default()),
        };
        settings.data = self.data.over(settings.data);
        let corpus = &mut settings.corpus;
        corpus.language = self.language.unwrap_or(corpus.language);
        corpus.tokenized |= self.tokenized;
        corpus.dictionary = self.dictionary.clone().or(corpus.dictionary.take());
        Ok(settings)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Data")]
pub struct DataOptions {
    /// jsonl, messages, csv, tsv, xlsx, cmu-dog, real-persona-chat, topical-chat, dstc7, convai2 or
    /// dailydialog [default: told from the name and layout]
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    #[command(flatten)]
    text: TextOptions,
    /// A table's columns by header or number, as in utterance=Guest,reply=3
    #[arg(long, value_name = "LIST")]
    columns: Option<Columns>,
    /// What stays on one side of the splits: dialogue (the default), speaker or document
    #[arg(long, value_name = "WHAT")]
    split_by: Option<SplitBy>,
    /// The one speaker whose turns are replies
    #[arg(long, value_name = "SPEAKER")]
    reply_as: Option<String>,
}

#[derive(Args)]
pub struct TextOptions {
    /// shift_jis, euc-jp, windows-1252 and the like [default: utf-8]
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<Encoding>,
    /// A plain text or Markdown file of facts for every dialogue; may be repeated. A run keeps those that it
    /// was trained with, until others are given
    #[arg(long, value_name = "FILE")]
    pub facts: Vec<PathBuf>,
}

impl DataOptions {
    /// `base`, with whatever was given in its place.
    pub fn over(&self, base: ReadOptions) -> ReadOptions {
        ReadOptions {
            format: self.format.or(base.format),
            encoding: self.text.encoding.or(base.encoding),
            split_by: self.split_by.unwrap_or(base.split_by),
            reply_as: self.reply_as.clone().or(base.reply_as),
            facts: if self.text.facts.is_empty() { base.facts } else { self.text.facts.clone() },
            columns: self.columns.clone().unwrap_or(base.columns),
        }
    }
}
