//! What a model makes of given replies.

use crate::batch::Batch;
use crate::likelihood::TeacherForced;
use crate::model::run_for;
use crate::network::{Network, OUTPUT};
use crate::{Dataset, Error, Model, Result};

/// Examples scored at once.
pub(crate) const SCORING_BATCH: usize = 64;

/// What a model makes of one sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// `log P(reply)`. Unknown words count as `<unk>` whether copied or not, so that models with and
    /// without copying face the same targets.
    pub log_likelihood: f64,
    /// p_td, Eq. (3), from a network that drifts.
    pub drift_probability: Option<f32>,
}

impl Model {
    /// A score for each sample.
    pub fn scores(&self, dataset: &dyn Dataset) -> Result<Vec<Score>> {
        self.scores_by(&self.network(|_| false)?, dataset)
    }

    /// [`log_likelihoods`](Self::log_likelihoods) for ranking replies: the output layer's product is rounded as in
    /// training, unless the precision is exact.
    pub fn rounded_log_likelihoods(&self, dataset: &dyn Dataset) -> Result<Vec<f64>> {
        // The kernels round the products of a weight that learns.
        let scores = self.scores_by(&self.network(|name| name == OUTPUT)?, dataset)?;
        Ok(scores.iter().map(|score| score.log_likelihood).collect())
    }

    fn scores_by(&self, network: &Network, dataset: &dyn Dataset) -> Result<Vec<Score>> {
        let indices: Vec<_> = (0..dataset.reply_lengths().len()).collect();
        let mut scores = Vec::with_capacity(indices.len());
        for indices in indices.chunks(SCORING_BATCH) {
            let mut batch = Batch::new(&dataset.samples(indices))?;
            batch.fold_unknown_words(self.config().vocabulary);
            scores.extend(run_for(self.device(), || score_batch(network, &batch))?);
        }
        Ok(scores)
    }

    /// Each sample's [`Score::log_likelihood`].
    pub fn log_likelihoods(&self, dataset: &dyn Dataset) -> Result<Vec<f64>> {
        Ok(self.scores(dataset)?.iter().map(|score| score.log_likelihood).collect())
    }

    /// The perplexity per token of the samples' replies, `<eos>` included: see [`Score::log_likelihood`].
    pub fn perplexity(&self, dataset: &dyn Dataset) -> Result<f64> {
        let log_likelihood =
            self.log_likelihoods(dataset)?.into_iter().reduce(|a, b| a + b).ok_or(Error::NoSamples)?;
        Ok(perplexity(log_likelihood, &dataset.reply_lengths()))
    }
}

fn score_batch(network: &Network, batch: &Batch) -> Result<Vec<Score>> {
    let forced = TeacherForced::new(network, batch)?;
    let log_probs = forced.likelihood(None, None)?.log_probs.to_vec1::<f32>()?;
    let score = |(reply, drift_probability): (std::ops::Range<usize>, _)| Score {
        log_likelihood: log_probs[reply].iter().copied().map(f64::from).sum(),
        drift_probability,
    };
    Ok(batch.replies.sequences.iter().zip(forced.drift_probabilities()?).map(score).collect())
}

pub(crate) fn perplexity(log_likelihood: f64, reply_lengths: &[usize]) -> f64 {
    (-log_likelihood / reply_lengths.iter().sum::<usize>() as f64).exp()
}
