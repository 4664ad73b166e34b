//! A comparison, written out for people. [`contents`] says what the tables are, and each form lays them out.

mod contents;
mod html;
mod latex;
mod markdown;
#[cfg(test)]
mod sample;
mod table;
#[cfg(test)]
mod tests;
mod text;

pub use contents::counted;
pub use html::{html, svg_files};
pub use latex::latex;
pub use markdown::markdown;
pub use table::{Cell, Line, Table};
pub use text::{plain, summary};

/// The row of the real replies.
pub const REFERENCES: &str = "references";
