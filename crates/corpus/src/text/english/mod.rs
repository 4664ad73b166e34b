//! English, with no dictionary to load.

mod content;
mod join;
mod lexicon;
mod sentences;
mod words;

pub(super) use content::content_words;
pub(super) use join::join;
pub(super) use sentences::sentences;
pub(super) use words::words;

/// Endings that are words of their own after a noun or a name, so that "nolan's" holds "nolan".
const CLITICS: [&str; 5] = ["'s", "'d", "'ll", "'re", "'ve"];
