//! A score that remembers what each line gave to it.

use std::fmt;
use std::sync::Arc;

use crate::frequencies::Frequencies;

/// One number for each line. Tallies that are made of the same counts share them.
pub(crate) type Column = Arc<[f64]>;

type Formula = Arc<dyn Fn(&[f64]) -> f64 + Send + Sync>;

/// Each line's statistics, and the formula that turns their total into a score.
///
/// A [`Resampler`](crate::Resampler) gives it an interval without reading the text again. It is cheap to
/// clone.
#[derive(Clone)]
pub struct Tally {
    pub(crate) statistics: Statistics,
    pub(crate) formula: Formula,
}

#[derive(Clone)]
pub(crate) enum Statistics {
    /// They add up over lines. The formula is given each column's sum.
    Additive(Vec<Column>),
    /// A line adds less the more others say the same. The formula is given [`Frequencies::totals`].
    Ngrams(Arc<Frequencies>),
}

impl Tally {
    /// The mean of one value for each line; 0 with no lines.
    pub fn mean(values: impl IntoIterator<Item = f64>) -> Self {
        Self::ratio(values.into_iter().map(|value| (value, 1.0)))
    }

    /// The sum of the lines' numerators over that of their denominators; 0 where that is 0.
    pub fn ratio(fractions: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::of_pairs(fractions, share)
    }

    /// Perplexity per token, from each line's natural-log likelihood and its number of tokens.
    pub fn perplexity(lines: impl IntoIterator<Item = (f64, usize)>) -> Self {
        let pairs = lines.into_iter().map(|(likelihood, tokens)| (likelihood, tokens as f64));
        Self::of_pairs(pairs, |likelihood, tokens| (-share(likelihood, tokens)).exp())
    }

    /// The same score, as a share of `whole`; 0 where that is 0.
    #[must_use]
    pub fn over(self, whole: f64) -> Self {
        let Self { statistics, formula } = self;
        Self { statistics, formula: Arc::new(move |sums| share(formula(sums), whole)) }
    }

    /// The score of all lines together.
    pub fn value(&self) -> f64 {
        match &self.statistics {
            Statistics::Additive(columns) => (self.formula)(&sums(columns)),
            Statistics::Ngrams(frequencies) => (self.formula)(&frequencies.totals()),
        }
    }

    /// The score of each line alone. `None` for dist-n and entropy-n, which describe a whole output.
    pub fn per_line(&self) -> Option<Vec<f64>> {
        let Statistics::Additive(columns) = &self.statistics else { return None };
        let mut row = vec![0.0; columns.len()];
        let score = |line: usize| {
            row.iter_mut().zip(columns).for_each(|(value, column)| *value = column[line]);
            (self.formula)(&row)
        };
        Some((0..self.lines()).map(score).collect())
    }

    /// The number of lines.
    pub fn lines(&self) -> usize {
        match &self.statistics {
            Statistics::Additive(columns) => columns[0].len(),
            Statistics::Ngrams(frequencies) => frequencies.lines(),
        }
    }

    pub(crate) fn additive(
        columns: impl Into<Vec<Column>>,
        formula: impl Fn(&[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { statistics: Statistics::Additive(columns.into()), formula: Arc::new(formula) }
    }

    fn of_pairs(pairs: impl IntoIterator<Item = (f64, f64)>, formula: fn(f64, f64) -> f64) -> Self {
        let (first, second): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        Self::additive([first.into(), second.into()], move |sums| formula(sums[0], sums[1]))
    }
}

impl fmt::Debug for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tally").field("value", &self.value()).field("lines", &self.lines()).finish()
    }
}

pub(crate) fn sums(columns: &[Column]) -> Vec<f64> {
    columns.iter().map(|column| column.iter().fold(0.0, |sum, value| sum + value)).collect()
}

/// A quotient that is 0 where there is nothing to divide by.
pub(crate) fn share(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}
