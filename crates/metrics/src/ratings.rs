//! Scores that people gave to replies: means, differences, and how far the raters agree.

use std::collections::BTreeMap;

use crate::{Difference, Error, Estimate, Replicates, Resampler, Tally};

/// Of the resamples. It is fixed, so the same judgements always give the same intervals.
const SEED: u64 = 0;

/// One rater's score for one system's reply to one item. The numbers are only names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// Who rated.
    pub rater: usize,
    /// What was replied to.
    pub item: usize,
    /// Whose reply it was.
    pub system: usize,
    /// On any scale whose order has meaning.
    pub score: f64,
}

/// The answers to one question. A rater need not have rated every reply.
///
/// ```
/// use wadai_metrics::{Judgement, Ratings};
///
/// let scores = [(0, 0, 0, 4.0), (1, 0, 0, 5.0), (0, 1, 0, 3.5), (0, 0, 1, 2.0), (1, 0, 1, 2.0)];
/// let judgement = |(rater, item, system, score)| Judgement { rater, item, system, score };
/// let ratings = Ratings::new(scores.map(judgement))?;
///
/// assert_eq!(ratings.mean(0).unwrap().value, 4.0);
/// assert_eq!(ratings.difference(0, 1).unwrap().estimate.value, 2.5); // Only item 0 has both.
/// assert!(ratings.agreement().unwrap() > 0.8);
/// # Ok::<(), wadai_metrics::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ratings {
    /// By system and then item, each reply's scores in the order of their raters.
    systems: BTreeMap<usize, BTreeMap<usize, Vec<f64>>>,
    /// By item.
    dialogues: BTreeMap<usize, usize>,
}

impl Ratings {
    /// Fails on a score that is not finite, or if a rater scored one reply twice.
    pub fn new(judgements: impl IntoIterator<Item = Judgement>) -> Result<Self, Error> {
        let mut judgements = Vec::from_iter(judgements);
        let key = |judgement: &Judgement| (judgement.system, judgement.item, judgement.rater);
        judgements.sort_by_key(key);
        let mut ratings = Self { systems: BTreeMap::new(), dialogues: BTreeMap::new() };
        for same in judgements.chunk_by(|one, other| key(one) == key(other)) {
            let Judgement { rater, item, system, score } = same[0];
            if same.len() > 1 {
                return Err(Error::RatedTwice { rater, item, system });
            }
            if !score.is_finite() {
                return Err(Error::NotAScore { rater, item, system });
            }
            ratings.systems.entry(system).or_default().entry(item).or_default().push(score);
            ratings.dialogues.insert(item, item);
        }
        Ok(ratings)
    }

    /// Says which dialogue each item is from. Intervals then resample dialogues, and otherwise items.
    #[must_use]
    pub fn in_dialogues(mut self, mut dialogue_of: impl FnMut(usize) -> usize) -> Self {
        self.dialogues.iter_mut().for_each(|(&item, dialogue)| *dialogue = dialogue_of(item));
        self
    }

    /// The mean over a system's replies of each one's mean score. `None` if it has none.
    pub fn mean(&self, system: usize) -> Option<Estimate> {
        let replies = self.systems.get(&system)?;
        Some(self.replicates(replies, &Vec::from_iter(replies.keys().copied()))?.estimate())
    }

    /// The mean of `system` less that of `other`, on the items where both were rated. `None` if there is none.
    pub fn difference(&self, system: usize, other: usize) -> Option<Difference> {
        let (ours, theirs) = (self.systems.get(&system)?, self.systems.get(&other)?);
        let shared = Vec::from_iter(ours.keys().copied().filter(|item| theirs.contains_key(item)));
        Some(self.replicates(ours, &shared)?.minus(&self.replicates(theirs, &shared)?))
    }

    /// Krippendorff's alpha for ordinal data: 1 is full agreement and 0 is chance.
    ///
    /// Only replies with two or more scores count. `None` if there are none, or all their scores are equal.
    pub fn agreement(&self) -> Option<f64> {
        let replies = || self.systems.values().flat_map(BTreeMap::values).filter(|scores| scores.len() > 1);
        let mut sorted = Vec::from_iter(replies().flatten().copied());
        sorted.sort_unstable_by(f64::total_cmp);
        // The ordinal distance between two scores is that between their mean ranks.
        let rank = |&score: &f64| {
            let (below, up_to) =
                (sorted.partition_point(|&s| s < score), sorted.partition_point(|&s| s <= score));
            (below + up_to) as f64 / 2.0
        };
        let disagreement = |scores: &[f64]| {
            let ranks = Vec::from_iter(scores.iter().map(rank));
            let (centre, count) = (mean(&ranks), ranks.len() as f64);
            ranks.iter().map(|rank| (rank - centre).powi(2)).sum::<f64>() * count / (count - 1.0)
        };
        let observed: f64 = replies().map(|scores| disagreement(scores)).sum();
        (sorted.first()? != sorted.last()?).then(|| 1.0 - observed / disagreement(&sorted))
    }

    fn replicates(&self, replies: &BTreeMap<usize, Vec<f64>>, items: &[usize]) -> Option<Replicates> {
        let resampler = Resampler::new(items.iter().map(|item| self.dialogues[item]), SEED);
        let tally = Tally::mean(items.iter().map(|item| mean(&replies[item])));
        resampler.replicates(&tally).ok().filter(|_| !items.is_empty())
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
