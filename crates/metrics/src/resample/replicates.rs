//! From the scores of resamples to intervals and p-values.

use serde::{Deserialize, Serialize};

use crate::{Difference, Estimate};

/// One resample in this many lies beyond each bound of a 95% interval.
const TAIL: usize = 40;

/// A score, and what it came to in each resample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replicates {
    value: f64,
    /// Empty where there is no interval.
    scores: Vec<f64>,
    /// A hash of what decided the resamples. Only those that share it can be paired.
    draw: u64,
}

impl Replicates {
    pub(super) fn new(value: f64, mut scores: Vec<f64>, draw: u64) -> Self {
        if scores.len() + 1 < TAIL || !scores.iter().all(|score| score.is_finite()) {
            scores.clear();
        }
        Self { value, scores, draw }
    }

    /// The score and its 95% percentile interval.
    pub fn estimate(&self) -> Estimate {
        let mut sorted = self.scores.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let beyond = ((sorted.len() + 1) / TAIL).checked_sub(1);
        let interval = beyond.map(|beyond| [sorted[beyond], sorted[sorted.len() - 1 - beyond]]);
        Estimate { value: self.value, interval }
    }

    /// This score less `other`, resample by resample: the paired bootstrap (Koehn 2004).
    ///
    /// The p-value is at most 0.05 just when the interval leaves out 0. There is neither if the two come
    /// from different resamples.
    pub fn minus(&self, other: &Self) -> Difference {
        let difference = self.combine(other, |ours, theirs| ours - theirs);
        let scores = &difference.scores;
        let on_side = |sign: f64| scores.iter().filter(|&&score| sign * score >= 0.0).count();
        let tail = (on_side(1.0).min(on_side(-1.0)) + 1) as f64 / (scores.len() + 1) as f64;
        Difference { estimate: difference.estimate(), p: (!scores.is_empty()).then(|| (2.0 * tail).min(1.0)) }
    }

    /// The mean of several, such as one system's from each seed, resample by resample. `None` of none.
    ///
    /// Its interval is that of these seeds on other dialogues, and says nothing of other seeds.
    pub fn mean(all: &[Self]) -> Option<Self> {
        let (first, rest) = all.split_first()?;
        let mut mean = rest.iter().fold(first.clone(), |sum, next| sum.combine(next, |sum, next| sum + next));
        mean.scores.iter_mut().chain([&mut mean.value]).for_each(|sum| *sum /= all.len() as f64);
        Some(mean)
    }

    fn combine(&self, other: &Self, operation: fn(f64, f64) -> f64) -> Self {
        let pairs = self.scores.iter().zip(&other.scores).filter(|_| self.draw == other.draw);
        let scores = pairs.map(|(&ours, &theirs)| operation(ours, theirs)).collect();
        Self::new(operation(self.value, other.value), scores, self.draw)
    }
}
