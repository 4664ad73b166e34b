//! Student's t tests of two means, such as two systems' mean lengths.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::error::{check_not_empty, check_paired};
use crate::{Difference, Error, Estimate};

/// A two-sided test of one mean less another.
///
/// It takes the lines to be independent. Those of one dialogue are not, so where there are dialogues the
/// [paired bootstrap](crate::Replicates::minus) is the safer test.
///
/// ```
/// use wadai_metrics::TTest;
///
/// let test = TTest::paired(&[5.0, 7.0, 9.0], &[4.0, 5.0, 6.0])?;
/// assert_eq!((test.difference.estimate.value, test.degrees_of_freedom), (2.0, Some(2.0)));
/// assert_eq!(format!("{:.4}", test.difference.p.unwrap()), "0.0742");
/// # Ok::<(), wadai_metrics::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TTest {
    /// The difference of the means, its 95% interval and its p-value.
    #[serde(flatten)]
    pub difference: Difference,
    /// The difference over its standard error. `None`, like the interval and the p-value, with a single line
    /// or no variation.
    pub t: Option<f64>,
    /// Those of the distribution of `t`.
    pub degrees_of_freedom: Option<f64>,
}

impl TTest {
    /// For two systems' values on the same lines, as from [`Tally::per_line`](crate::Tally::per_line).
    pub fn paired(ours: &[f64], theirs: &[f64]) -> Result<Self, Error> {
        check_paired(ours.len(), theirs.len())?;
        let differences =
            Mean::of(&Vec::from_iter(ours.iter().zip(theirs).map(|(ours, theirs)| ours - theirs)))?;
        Ok(Self::new(differences))
    }

    /// Welch's test, for values of different lines.
    pub fn welch(ours: &[f64], theirs: &[f64]) -> Result<Self, Error> {
        let (ours, theirs) = (Mean::of(ours)?, Mean::of(theirs)?);
        let variance = ours.variance + theirs.variance;
        let weight = |mean: &Mean| (mean.variance / variance).powi(2) / mean.freedom;
        let freedom = 1.0 / (weight(&ours) + weight(&theirs));
        Ok(Self::new(Mean { value: ours.value - theirs.value, variance, freedom }))
    }

    fn new(Mean { value, variance, freedom }: Mean) -> Self {
        let (error, t) = (variance.sqrt(), value / variance.sqrt());
        let distribution = StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| t.is_finite());
        let margin = distribution.map(|distribution| distribution.inverse_cdf(0.975) * error);
        Self {
            difference: Difference {
                estimate: Estimate { value, interval: margin.map(|margin| [value - margin, value + margin]) },
                p: distribution.map(|distribution| 2.0 * distribution.sf(t.abs())),
            },
            t: distribution.and(Some(t)),
            degrees_of_freedom: distribution.and(Some(freedom)),
        }
    }
}

/// An estimated mean, its variance, and the degrees of freedom of that.
struct Mean {
    value: f64,
    variance: f64,
    freedom: f64,
}

impl Mean {
    fn of(values: &[f64]) -> Result<Self, Error> {
        check_not_empty(values)?;
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Ok(Self { value: mean, variance: squares / (count - 1.0) / count, freedom: count - 1.0 })
    }
}
