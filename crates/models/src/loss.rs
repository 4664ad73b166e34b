//! The training objective, Eq. (16)-(18) and (P3)-(P5), and its gradient.

use std::collections::BTreeMap;

use candle_core::Tensor;
use rand::Rng;
use serde::{Deserialize, Serialize};
use wadai_kernels::{Gradient, Noise, Segments};

use crate::batch::Batch;
use crate::error::require;
use crate::likelihood::TeacherForced;
use crate::network::{EMBEDDING, FACT_MEMORY, OUTPUT};
use crate::reward::Bags;
use crate::{Model, Result, Sample, Seed};

/// A binary label of 1 is trained as this, and 0 as its complement.
const SMOOTHED_LABEL: f32 = 0.9;
/// What a reply's sum is divided by when every word weighs alike. The batch's own mean length would make the loss
/// depend on how a batch is shared among processes.
const USUAL_REPLY_WORDS: usize = 16;

/// What training minimises. A term that an architecture has no part for is left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Objective {
    /// gamma_sw, the weight of Eq. (17). It is the drifters' alone: the pointer-generators' papers have none.
    pub switch_weight: f64,
    /// gamma_td, the weight of Eq. (18).
    pub drift_weight: f64,
    /// How many replies that stay weigh as much in Eq. (18) as one that drifts. Where few drift, a predictor that
    /// weighs all alike does best by never forecasting it.
    pub drift_emphasis: f32,
    /// The share of a drift word's probability under the vocabulary's softmax that is withheld in training, so that
    /// the model learns to copy the word instead.
    pub drift_copying: f32,
    /// The reward for predicted words, copied or not.
    pub reward: Option<Reward>,
    /// The share of the output layer's inputs that is dropped at each step. Neither paper drops any.
    pub dropout: f32,
    /// Weighs every word alike. Eq. (16) weighs every reply alike, so the words of short replies count for more,
    /// and the model learns to stop too soon.
    pub by_word: bool,
    /// Keeps the embedding as it starts.
    pub freeze_embedding: bool,
}

impl Default for Objective {
    fn default() -> Self {
        Self {
            switch_weight: 1.,
            drift_weight: 1.,
            drift_emphasis: 1.,
            drift_copying: 0.,
            reward: None,
            dropout: 0.,
            by_word: false,
            freeze_embedding: false,
        }
    }
}

/// The PMI reward, Eq. (P3)-(P5).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reward {
    /// The reward's share of the loss.
    pub alpha: f64,
    /// The temperature of the Gumbel-softmax.
    pub tau: f32,
}

impl Default for Reward {
    fn default() -> Self {
        Self { alpha: 0.1, tau: 0.8 }
    }
}

impl Objective {
    pub(crate) fn validate(&self) -> Result<()> {
        let Reward { alpha, tau } = self.reward.unwrap_or_default();
        require((0.0..f64::INFINITY).contains(&self.switch_weight), "switch_weight", "0 or more")?;
        require((0.0..f64::INFINITY).contains(&self.drift_weight), "drift_weight", "0 or more")?;
        require(self.drift_emphasis > 0. && self.drift_emphasis.is_finite(), "drift_emphasis", "above 0")?;
        require((0.0..=1.).contains(&self.drift_copying), "drift_copying", "from 0 to 1")?;
        require((0.0..1.).contains(&self.dropout), "dropout", "at least 0 and below 1")?;
        require((0.0..=1.).contains(&alpha), "alpha", "from 0 to 1")?;
        require(tau > 0. && tau.is_finite(), "tau", "above 0")
    }

    pub(crate) fn learns(&self, parameter: &str) -> bool {
        !(self.freeze_embedding && parameter == EMBEDDING)
    }
}

/// The random inputs of a loss, for each word of a batch's replies.
#[derive(Clone, Debug)]
pub struct Randomness {
    /// The noise g of Eq. (P3).
    pub gumbel: Noise,
    dropout: Vec<Seed>,
    step: Option<usize>,
}

impl Randomness {
    /// Draws everything for a word from its example's seed and its place in the reply.
    pub fn new(samples: &[Sample], mut seed_of: impl FnMut(usize) -> Seed) -> Self {
        let seeds: Vec<_> =
            samples.iter().enumerate().map(|(example, s)| (seed_of(example), s.reply.len())).collect();
        let per_word = |purpose| {
            let seeds = seeds.iter().map(move |&(seed, words)| (seed.of(purpose), words));
            seeds.flat_map(|(seed, words)| (0..words).map(move |word| seed.at(word)))
        };
        Self {
            gumbel: Noise::Seeded(per_word("gumbel").map(|seed| seed.0).collect()),
            dropout: per_word("dropout").collect(),
            step: None,
        }
    }

    /// Says which step of training this is. A model that may approximate then scores the targets
    /// against that step's sample of the vocabulary, rather than all of it.
    pub fn at_step(self, step: usize) -> Self {
        Self { step: Some(step), ..self }
    }
}

/// One batch's losses, each a mean over its examples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Losses {
    /// What is minimised.
    pub total: f32,
    /// L_nll, Eq. (16).
    pub nll: f32,
    /// L_sw, Eq. (17).
    pub switch: Option<f32>,
    /// L_td, Eq. (18). The step drifter's also counts how well it forecast the words taken up.
    pub drift: Option<f32>,
    /// l_v, Eq. (P4): minus the number of predicted words that a reply is expected to hold.
    pub reward: Option<f32>,
}

impl Model {
    /// The losses on one batch, and the gradient of their total for each weight that learns.
    pub fn gradients(
        &self,
        samples: &[Sample],
        objective: &Objective,
        randomness: Randomness,
    ) -> Result<(Losses, BTreeMap<String, Gradient>)> {
        objective.validate()?;
        let (network, batch) = (self.network(|name| objective.learns(name))?, Batch::new(samples)?);
        let steps = &batch.replies.sequences;
        let mut forced = TeacherForced::new(&network, &batch)?;
        forced.drift_word_credit = 1. - objective.drift_copying;
        if objective.dropout > 0. {
            forced.features = drop_out(&forced.features, objective.dropout, &randomness.dropout)?;
        }
        let reward = objective.reward.filter(|reward| reward.alpha > 0.);
        let bags = reward.map(|reward| (reward, Bags::new(samples, steps, self.config().vocabulary)));
        let sampled = bags.as_ref().map(|(reward, bags)| bags.softmax(reward.tau, randomness.gumbel));
        let likelihood = forced.likelihood(sampled, randomness.step)?;

        // Eq. (16), (17), (18), (P4)
        let nll = mean_over_replies(&likelihood.log_probs.neg()?, steps, objective.by_word)?;
        let learns_switch = forced.memory.drift_log_probs().is_some();
        let switch = forced.mixture.as_ref().filter(|_| learns_switch).map(|mixture| {
            mean_over_replies(
                &smoothed_cross_entropy(&mixture.switch_log_probs()?, likelihood.in_sources.iter().copied())?,
                steps,
                objective.by_word,
            )
        });
        let drift = forced.memory.drift_log_probs().map(|log_probs| -> Result<_> {
            let labels = samples.iter().map(|sample| sample.drifts);
            let mut losses = smoothed_cross_entropy(log_probs, labels.clone())?;
            if let Some(forecast) = forced.memory.forecast() {
                losses = (losses + forecast.choice_losses(&batch.replies)?)?;
            }
            let weights = labels.map(|drifts| if drifts { objective.drift_emphasis } else { 1. });
            Ok((losses * Tensor::from_iter(weights, log_probs.device())?)?.mean_all()?)
        });
        let rewarded = bags.map(|(_, bags)| {
            bags.loss(&self.backend, &likelihood.output.values[1], forced.mixture.as_ref(), &batch)
        });
        let [switch, drift, rewarded] = [switch.transpose()?, drift.transpose()?, rewarded.transpose()?];

        // Eq. (P5)
        let alpha = reward.map_or(0., |reward| reward.alpha);
        let mut total = weighted(&nll, 1. - alpha)?;
        for (term, weight) in
            [(&switch, objective.switch_weight), (&drift, objective.drift_weight), (&rewarded, alpha)]
        {
            if let Some(term) = term {
                total = (total + weighted(term, weight)?)?;
            }
        }

        let store = total.backward()?;
        let mut gradients = BTreeMap::from([(OUTPUT.to_owned(), likelihood.output.weight_gradient(&store)?)]);
        for (name, parameter) in
            self.parameters.iter().filter(|(name, _)| *name != OUTPUT && objective.learns(name))
        {
            let gradient = match (name.as_str(), &forced.memory.fact_memory) {
                (EMBEDDING, _) => forced.embeddings.lookup.gradient(&store),
                (FACT_MEMORY, Some(rows)) => rows.lookup.gradient(&store),
                _ => Gradient::of(parameter, &store),
            };
            gradients.insert(name.clone(), gradient?);
        }
        let value = |term: Option<Tensor>| term.map(|term| term.to_scalar()).transpose();
        let (total, nll) = (total.to_scalar()?, nll.to_scalar()?);
        Ok((
            Losses { total, nll, switch: value(switch)?, drift: value(drift)?, reward: value(rewarded)? },
            gradients,
        ))
    }
}

/// candle's own scaling by zero would cut the graph, and leave weights without a gradient.
fn weighted(term: &Tensor, weight: f64) -> Result<Tensor> {
    Ok((term * Tensor::new(weight as f32, term.device())?)?)
}

/// The mean of `values`, `[step]`, over each reply and then over the replies.
fn mean_over_replies(values: &Tensor, steps: &Segments, by_word: bool) -> Result<Tensor> {
    let length = |example| if by_word { USUAL_REPLY_WORDS } else { steps.rows(example).len() };
    let weights = steps.owners().map(|example| 1. / (length(example) * steps.count()) as f32);
    Ok((values * Tensor::from_iter(weights, values.device())?)?.sum_all()?)
}

/// Binary cross-entropy from the log-probabilities of no and yes: `[row, 2]` -> `[row]`.
fn smoothed_cross_entropy(log_probs: &Tensor, labels: impl Iterator<Item = bool>) -> Result<Tensor> {
    let smooth = |label: bool| if label { SMOOTHED_LABEL } else { 1. - SMOOTHED_LABEL };
    let targets = labels.flat_map(|label| [smooth(!label), smooth(label)]).collect();
    Ok((log_probs * Tensor::from_vec(targets, log_probs.shape(), log_probs.device())?)?.sum(1)?.neg()?)
}

fn drop_out(features: &Tensor, rate: f32, seeds: &[Seed]) -> Result<Tensor> {
    let width = features.dim(1)?;
    let mask = seeds.iter().flat_map(|seed| {
        let mut rng = seed.rng();
        (0..width).map(move |_| if rng.random::<f32>() < rate { 0. } else { 1. / (1. - rate) })
    });
    Ok((features * Tensor::from_iter(mask, features.device())?.reshape(features.shape())?)?)
}
