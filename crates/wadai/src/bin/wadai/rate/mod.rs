//! `wadai rate`: a blinded sheet goes out to people, and their ratings come back.

mod filled;
mod folder;
mod key;
mod read;
mod results;
mod sheet;
mod workbook;

use std::ops::RangeInclusive;

use clap::Subcommand;

use crate::{Output, examples};

/// From worst to best.
const SCALE: RangeInclusive<u8> = 1..=5;

/// The headings of a sheet's columns, but for the criteria's.
mod heading {
    pub const ID: &str = "id";
    pub const FACTS: &str = "facts";
    pub const CONVERSATION: &str = "conversation";
    pub const REPLY: &str = "reply";
    pub const NOTE: &str = "note";
    pub const ALL: [&str; 5] = [ID, FACTS, CONVERSATION, REPLY, NOTE];
}

#[derive(Subcommand)]
pub enum Rate {
    /// Write a blinded, shuffled Excel sheet of a comparison's replies
    #[command(after_help = examples::RATE_SHEET)]
    Sheet(sheet::Sheet),
    /// Read filled sheets back as means, agreement and paired tests
    #[command(after_help = examples::RATE_READ)]
    Read(read::Read),
}

impl Rate {
    pub fn run(self, output: &mut Output) -> anyhow::Result<()> {
        match self {
            Self::Sheet(command) => command.run(output),
            Self::Read(command) => command.run(output),
        }
    }
}

/// Puts the file's name before an error.
fn in_file<E: std::fmt::Display>(path: &std::path::Path) -> impl Fn(E) -> anyhow::Error {
    move |cause| anyhow::anyhow!("{}: {cause}", path.display())
}
