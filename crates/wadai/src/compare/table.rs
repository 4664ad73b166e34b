//! From each row's marks to the differences between rows.

use std::collections::BTreeMap;

use wadai_metrics::Replicates;

use super::lineup::Lineup;
use super::{Claim, Example, Finding, Kind, Row, Verdict};
use crate::judge::{Exam, Marks, Words};
use crate::{Error, Measure, Result};

type Resampled = BTreeMap<Measure, Replicates>;

/// The rows so far.
pub(super) struct Table<'a> {
    exam: &'a Exam<'a>,
    rows: Vec<(Row, Resampled)>,
    pub examples: Vec<Example>,
}

impl<'a> Table<'a> {
    pub fn new(exam: &'a Exam<'a>, examples: Vec<Example>) -> Self {
        Self { exam, rows: Vec::new(), examples }
    }

    /// Adds a row with the `replies` of its first seed, and the `marks` of each.
    pub fn add(&mut self, name: &str, kind: Kind, replies: &[Words], marks: &[Marks]) -> Result<&mut Row> {
        let mut by_seed = BTreeMap::<_, Vec<_>>::new();
        for marks in marks {
            self.exam
                .resample(marks)?
                .into_iter()
                .for_each(|(measure, one)| by_seed.entry(measure).or_default().push(one));
        }
        let mean = |(&measure, all): (_, &Vec<_>)| Some((measure, Replicates::mean(all)?));
        let means = Resampled::from_iter(by_seed.iter().filter_map(mean));
        for (example, words) in self.examples.iter_mut().zip(replies) {
            example.replies.insert(name.into(), self.exam.judge.encoder().tokenizer().detokenize(words));
        }
        let row = Row {
            name: name.into(),
            kind,
            examples: self.examples.len(),
            tokens: replies.iter().map(Vec::len).sum(),
            measures: means.iter().map(|(&measure, mean)| (measure, mean.estimate())).collect(),
            unknown_share: None,
            signature: self.exam.signature(),
            differences: BTreeMap::new(),
            seed_deviations: by_seed
                .iter()
                .filter_map(|(&measure, all)| Some((measure, deviation(all)?)))
                .collect(),
            trials: Vec::new(),
        };
        let place = self.rows.len();
        self.rows.push((row, means));
        Ok(&mut self.rows[place].0)
    }

    /// The rows in the order of their kinds, each with its differences from `baseline`.
    pub fn rows(&self, baseline: Option<&str>) -> Vec<Row> {
        let differences = |row: &Row, own: &Resampled| {
            let base = self.resampled(baseline.filter(|&name| name != row.name)?)?;
            Some(
                own.iter()
                    .filter_map(|(measure, own)| Some((*measure, own.minus(base.get(measure)?))))
                    .collect(),
            )
        };
        let with_differences = |(row, own): &(Row, _)| Row {
            differences: differences(row, own).unwrap_or_default(),
            ..row.clone()
        };
        let mut rows = Vec::from_iter(self.rows.iter().map(with_differences));
        rows.sort_by_key(|row| row.kind);
        rows
    }

    pub fn test(&self, claim: &Claim, lineup: &Lineup) -> Result<Finding> {
        let Claim { claim, measure, higher, lower } = claim.clone();
        let replicates = |name: &str| {
            let lacking =
                || Error::Setting(format!("{claim:?} cannot be tested: {name} has no `{}`", measure.key()));
            self.resampled(lineup.row(name)?).and_then(|row| row.get(&measure)).ok_or_else(lacking)
        };
        let difference = replicates(&higher)?.minus(replicates(&lower)?);
        let verdict = match difference.estimate.interval {
            Some([low, _]) if low > 0. => Verdict::Held,
            Some([_, high]) if high < 0. => Verdict::Reversed,
            _ => Verdict::Unsettled,
        };
        Ok(Finding { claim, measure, higher, lower, difference, verdict })
    }

    fn resampled(&self, name: &str) -> Option<&Resampled> {
        self.rows.iter().find(|(row, _)| row.name == name).map(|(_, resampled)| resampled)
    }
}

/// The sample standard deviation of the scores, if there are two or more.
fn deviation(all: &[Replicates]) -> Option<f64> {
    let (values, count) = (all.iter().map(|one| one.estimate().value), all.len() as f64);
    let mean = values.clone().sum::<f64>() / count;
    (all.len() > 1).then(|| (values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.)).sqrt())
}
