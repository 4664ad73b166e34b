//! Stands in for the dictionary in a build without the `mecab` feature.

use std::path::Path;

use super::Mark;
use crate::text::TokenizerError;

/// No value has this type.
pub(in crate::text) enum Dictionary {}

impl Dictionary {
    pub fn compile(_folder: &Path) -> crate::Result<Self> {
        Err(TokenizerError::NoMecab.into())
    }

    pub fn from_bytes(_bytes: &[u8]) -> Result<Self, TokenizerError> {
        Err(TokenizerError::NoMecab)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match *self {}
    }

    pub fn checksum(&self) -> u64 {
        match *self {}
    }

    pub(super) fn analyse(&self, _text: &[char], _marks: &mut [Mark]) {
        match *self {}
    }
}
