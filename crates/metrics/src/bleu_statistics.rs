//! The counts that BLEU is computed from.

use std::array;
use std::iter::Sum;
use std::ops::Add;

use crate::MAX_ORDER;
use crate::clipped_matches::Matcher;
use crate::tokeniser::Prepared;

/// The counts of one sentence, or of any sum of sentences scored with the same settings.
///
/// A resample of a corpus is scored by summing its sentences' statistics, without reading them again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BleuStatistics {
    max_order: usize,
    pub(crate) hypothesis_length: u64,
    pub(crate) reference_length: u64,
    matches: [u64; MAX_ORDER],
    totals: [u64; MAX_ORDER],
}

impl BleuStatistics {
    pub(crate) fn of_sentence<'a>(
        hypothesis: &Prepared<'_>,
        references: impl Iterator<Item = Prepared<'a>>,
        max_order: usize,
    ) -> Self {
        let mut matcher = Matcher::new(hypothesis, max_order);
        let length = matcher.length();
        let lengths = references.map(|reference| matcher.add_reference(&reference));
        let closest = lengths.min_by_key(|&other| (other.abs_diff(length), other));
        Self {
            max_order,
            hypothesis_length: length as u64,
            reference_length: closest.unwrap_or(0) as u64,
            matches: matcher.clipped_matches(),
            totals: array::from_fn(|index| length.saturating_sub(index) as u64),
        }
    }

    /// BLEU, from 0 to 100: the brevity penalty times the geometric mean of the precisions.
    pub fn bleu(&self) -> f64 {
        if self.matches[0] == 0 {
            return 0.0;
        }
        let log_sum: f64 = self.precisions().into_iter().map(f64::ln).sum();
        self.brevity_penalty() * (log_sum / self.max_order as f64).exp()
    }

    /// The j-th order with no match counts 1 / 2^j of one, which is mteval's `exp` smoothing.
    pub(crate) fn precisions(&self) -> Vec<f64> {
        let mut divisor = 1.0;
        let precision = |(&matches, &total): (&u64, &u64)| {
            if total == 0 || self.matches[0] == 0 {
                0.0
            } else if matches == 0 {
                divisor *= 2.0;
                100.0 / (divisor * total as f64)
            } else {
                100.0 * matches as f64 / total as f64
            }
        };
        self.matches().iter().zip(self.totals()).map(precision).collect()
    }

    pub(crate) fn brevity_penalty(&self) -> f64 {
        if self.hypothesis_length >= self.reference_length {
            return 1.0;
        }
        (1.0 - self.reference_length as f64 / self.hypothesis_length as f64).exp()
    }

    pub(crate) fn matches(&self) -> &[u64] {
        &self.matches[..self.max_order]
    }

    pub(crate) fn totals(&self) -> &[u64] {
        &self.totals[..self.max_order]
    }
}

impl Add for BleuStatistics {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            max_order: self.max_order.max(other.max_order),
            hypothesis_length: self.hypothesis_length + other.hypothesis_length,
            reference_length: self.reference_length + other.reference_length,
            matches: array::from_fn(|index| self.matches[index] + other.matches[index]),
            totals: array::from_fn(|index| self.totals[index] + other.totals[index]),
        }
    }
}

impl Sum for BleuStatistics {
    fn sum<I: Iterator<Item = Self>>(statistics: I) -> Self {
        statistics.fold(Self::default(), Add::add)
    }
}
