//! Yes-or-no predictions against the truth.

use crate::Tally;
use crate::tally::{Column, share};

/// The four outcomes of a yes-or-no prediction, line by line. `true` is the positive class.
#[derive(Clone, Debug)]
pub struct Confusion([Column; 4]);

/// How often each came about.
struct Outcomes {
    hits: f64,
    false_alarms: f64,
    misses: f64,
    rejections: f64,
}

impl Confusion {
    /// From each line's (predicted, truth).
    pub fn new(labels: impl IntoIterator<Item = (bool, bool)>) -> Self {
        let labels = Vec::from_iter(labels);
        let column = |outcome| labels.iter().map(|&pair| f64::from(pair == outcome)).collect();
        Self([(true, true), (true, false), (false, true), (false, false)].map(column))
    }

    /// The harmonic mean of precision and recall; 0 without a true positive.
    pub fn f1(&self) -> Tally {
        self.tally(|Outcomes { hits, false_alarms, misses, .. }| {
            share(2.0 * hits, 2.0 * hits + false_alarms + misses)
        })
    }

    /// The share of predictions that are right.
    pub fn accuracy(&self) -> Tally {
        self.tally(|Outcomes { hits, false_alarms, misses, rejections }| {
            share(hits + rejections, hits + false_alarms + misses + rejections)
        })
    }

    /// The mean recall of the classes that occur. Where both do, a constant scores 0.5.
    pub fn balanced_accuracy(&self) -> Tally {
        self.tally(|Outcomes { hits, false_alarms, misses, rejections }| {
            let (positives, negatives) = (hits + misses, rejections + false_alarms);
            let classes = f64::from(positives > 0.0) + f64::from(negatives > 0.0);
            share(share(hits, positives) + share(rejections, negatives), classes)
        })
    }

    /// The Matthews correlation, from -1 to 1; 0 where the prediction or the truth is constant.
    pub fn matthews(&self) -> Tally {
        self.tally(|Outcomes { hits, false_alarms, misses, rejections }| {
            let margins =
                (hits + false_alarms) * (hits + misses) * (rejections + false_alarms) * (rejections + misses);
            share(hits * rejections - false_alarms * misses, margins.sqrt())
        })
    }

    fn tally(&self, formula: fn(Outcomes) -> f64) -> Tally {
        Tally::additive(self.0.clone(), move |sums| {
            formula(Outcomes { hits: sums[0], false_alarms: sums[1], misses: sums[2], rejections: sums[3] })
        })
    }
}
