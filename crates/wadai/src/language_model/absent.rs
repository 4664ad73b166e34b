//! What stands for a language model in a build without one.

use wadai_corpus::{Dialogue, Example};

use super::PretrainedSettings;
use crate::prepare::Preparer;
use crate::rerank::Candidate;
use crate::{Decoding, Error, Result};

pub(crate) enum Pretrained {}

impl Pretrained {
    pub fn load(_: &PretrainedSettings) -> Result<Self> {
        Err(Error::Setting("this build lacks the `pretrained` feature, so it runs no language model".into()))
    }

    pub fn reply(
        &self,
        _: &Preparer,
        _: &[Dialogue],
        _: &[Example],
        _: &Decoding,
    ) -> Result<Vec<Vec<Candidate>>> {
        match *self {}
    }

    pub fn likelihoods(
        &self,
        _: &Preparer,
        _: &[Dialogue],
        _: &[Example],
        _: &[&str],
    ) -> Result<Vec<(f64, usize)>> {
        match *self {}
    }
}
