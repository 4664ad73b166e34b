//! The ways to choose the next token.

use serde::{Deserialize, Serialize};

use crate::{Sampling, SettingsError};

/// How the next token is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Always the likeliest token.
    Greedy,
    /// The best few replies so far, at every step.
    Beam(BeamSearch),
    /// A random draw.
    Sample(Sampling),
}

impl Method {
    /// The widest beam, and the most samples. A step weighs about the square of a beam's width in
    /// candidates for each prompt.
    pub const MAX_WIDTH: usize = 1024;

    /// A beam that returns its one best reply by mean log-probability.
    pub const fn beam(width: usize) -> Self {
        Self::Beam(BeamSearch::new(width))
    }

    /// A draw from the `k` likeliest tokens that are allowed, in proportion to their probabilities.
    pub const fn top_k(k: usize) -> Self {
        Self::Sample(Sampling { top_k: Some(k), ..Sampling::PLAIN })
    }

    /// The most rows that one prompt has in a step.
    pub fn width(self) -> usize {
        match self {
            Self::Greedy => 1,
            Self::Beam(beam) => beam.width,
            Self::Sample(sampling) => sampling.samples,
        }
    }

    /// The method as a beam search. Each sample is a group of one that pays no heed to the others.
    pub(crate) fn as_beam(self) -> BeamSearch {
        let width = self.width();
        match self {
            Self::Beam(beam) => beam,
            _ => BeamSearch { n_best: width, groups: width, diversity: 0.0, ..BeamSearch::new(width) },
        }
    }

    pub(crate) fn validate(self) -> Result<(), SettingsError> {
        match self {
            Self::Greedy => Ok(()),
            Self::Beam(beam) => beam.validate(),
            Self::Sample(sampling) => sampling.validate(),
        }
    }
}

/// Beam search, which is diverse if it has several groups. The default is five wide.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BeamSearch {
    /// How many replies of a prompt are followed at once.
    pub width: usize,
    /// How many are returned, at most.
    pub n_best: usize,
    /// A score is a sum over `steps^length_penalty`: 0 ranks by the sum, 1 by the mean.
    pub length_penalty: f32,
    /// When the replies that are still growing are given up.
    pub stopping: Stopping,
    /// How many beams share the width equally. They choose in turn at each step.
    pub groups: usize,
    /// What a token costs for each time that an earlier group took it at this step.
    pub diversity: f32,
}

impl BeamSearch {
    /// The largest length penalty, of either sign. Far beyond it scores overflow.
    pub const MAX_LENGTH_PENALTY: f32 = 8.0;

    /// One group, which returns its one best reply by mean log-probability.
    pub const fn new(width: usize) -> Self {
        Self { width, n_best: 1, length_penalty: 1.0, stopping: Stopping::Likely, groups: 1, diversity: 1.0 }
    }

    fn validate(self) -> Result<(), SettingsError> {
        let Self { width, n_best, length_penalty, groups, diversity, .. } = self;
        if !(1..=Method::MAX_WIDTH).contains(&width) {
            return Err(SettingsError::BeamWidth(width));
        }
        if !(1..=width).contains(&n_best) {
            return Err(SettingsError::NBest { n_best, width });
        }
        if !(0.0..=Self::MAX_LENGTH_PENALTY).contains(&length_penalty.abs()) {
            return Err(SettingsError::LengthPenalty(length_penalty));
        }
        if !width.is_multiple_of(groups) {
            return Err(SettingsError::Groups { groups, width });
        }
        if !(diversity.is_finite() && diversity >= 0.0) {
            return Err(SettingsError::Diversity(diversity));
        }
        Ok(())
    }
}

impl Default for BeamSearch {
    fn default() -> Self {
        Self::new(5)
    }
}

/// When a beam stops, once as many replies have finished as it is wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stopping {
    /// At once.
    Early,
    /// When no live reply, scored as it stands, beats any of them. Under a length penalty this can miss
    /// one that would have caught up.
    Likely,
    /// When no live reply could beat any of them at any length, boosts aside.
    Certain,
}
