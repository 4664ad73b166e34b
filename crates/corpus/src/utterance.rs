//! What was said in one turn.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// The text of a turn, which reads as a `str`. Clones share one copy, and so do the equal turns of a corpus.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Utterance(Arc<str>);

impl Deref for Utterance {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for Utterance {
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for Utterance {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<&str> for Utterance {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Utterance {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl PartialEq<&str> for Utterance {
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

impl fmt::Display for Utterance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self)
    }
}

impl Serialize for Utterance {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
