//! A score, with how far it could be from that of all dialogues of its kind.

use serde::{Deserialize, Serialize};

/// A score and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The score of the whole set.
    pub value: f64,
    /// The lower and upper bound. `None` where there is too little to resample.
    pub interval: Option<[f64; 2]>,
}

/// One system's score less another's, on the same lines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The difference, and its 95% interval.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The two-sided p-value for there being none. `None` where there is no interval.
    pub p: Option<f64>,
}
