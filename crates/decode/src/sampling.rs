//! Random draws that depend on a seed and a step, and on nothing else.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Method, SettingsError};

/// A draw from the tokens that are allowed. Temperature, top-k, top-p and min-p apply in that order.
/// The default changes nothing, and so draws from the model's own distribution.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    /// Divides the logits: below 1 sharpens the distribution, above 1 flattens it.
    pub temperature: f32,
    /// Keeps this many of the likeliest tokens. With it, the model need not give a dense row.
    pub top_k: Option<usize>,
    /// Keeps the fewest likeliest tokens that hold this share of the probability.
    pub top_p: f32,
    /// Keeps the tokens with at least this share of the likeliest one's probability.
    pub min_p: f32,
    /// How many replies are drawn for each prompt. Asking for more keeps those that fewer gave.
    pub samples: usize,
}

impl Default for Sampling {
    fn default() -> Self {
        Self::PLAIN
    }
}

impl Sampling {
    pub(crate) const PLAIN: Self = Self { temperature: 1.0, top_k: None, top_p: 1.0, min_p: 0.0, samples: 1 };

    pub(crate) fn validate(self) -> Result<(), SettingsError> {
        if !(self.temperature.is_normal() && self.temperature > 0.0) {
            return Err(SettingsError::Temperature(self.temperature));
        }
        if self.top_k == Some(0) {
            return Err(SettingsError::ZeroK);
        }
        if !(self.top_p > 0.0 && self.top_p <= 1.0) {
            return Err(SettingsError::TopP(self.top_p));
        }
        if !(0.0..=1.0).contains(&self.min_p) {
            return Err(SettingsError::MinP(self.min_p));
        }
        if !(1..=Method::MAX_WIDTH).contains(&self.samples) {
            return Err(SettingsError::Samples(self.samples));
        }
        Ok(())
    }

    /// One of the top-k `candidates`, which come best first.
    pub(crate) fn draw(self, candidates: &[Candidate], mut stream: Pcg64Mcg) -> Option<Candidate> {
        let best = candidates.first()?.log_prob;
        // Relative to the best, so that the weights cannot all underflow.
        let weight = |next: &Candidate| (f64::from(next.log_prob - best) / f64::from(self.temperature)).exp();
        let weights: Vec<_> = candidates.iter().map(weight).collect();
        let kept = &weights[..self.kept(&weights)];
        Some(candidates[pick(kept.iter().copied(), kept.iter().sum(), &mut stream)?])
    }

    /// How many of `weights`, which fall from 1, pass top-p and min-p.
    fn kept(self, weights: &[f64]) -> usize {
        let mut wanted = f64::from(self.top_p) * weights.iter().sum::<f64>();
        let passes = |&&weight: &&f64| {
            let in_nucleus = wanted > 0.0;
            wanted -= weight;
            in_nucleus && weight >= f64::from(self.min_p)
        };
        weights.iter().take_while(passes).count()
    }
}

/// The position of one of `weights`, which add up to about `total`, in proportion to its weight.
pub(crate) fn pick(
    mut weights: impl Iterator<Item = f64> + Clone,
    total: f64,
    stream: &mut Pcg64Mcg,
) -> Option<usize> {
    let mut remaining = stream.random::<f64>() * total;
    let drawn = weights.clone().position(|weight| {
        remaining -= weight;
        remaining < 0.0
    });
    // Rounding can leave a sliver past the last weight.
    drawn.or_else(|| weights.position(|weight| weight > 0.0))
}

/// The seed of a prompt's sample number `index`. Adding the two would hand it a neighbouring prompt's.
pub(crate) fn seed_of_sample(seed: u64, index: usize) -> u64 {
    if index == 0 { seed } else { stream_at(!seed, index).random() }
}

/// The seed's stream at `position`. The numbers after its first belong to later positions.
pub(crate) fn stream_at(seed: u64, position: usize) -> Pcg64Mcg {
    let mut stream = Pcg64Mcg::seed_from_u64(seed);
    stream.advance(position as u128);
    stream
}
