//! Which part of Eq. (15) each word of a reply owes most to.

use crate::batch::Batch;
use crate::likelihood::TeacherForced;
use crate::model::run_for;
use crate::network::{Mixture, hits};
use crate::{Model, Result, Sample};

/// The part of the mixture that gave a word the most probability.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The softmax over the vocabulary.
    Vocabulary,
    /// A copy of the context.
    Context,
    /// A copy of one fact, by its place among those of the sample that are not empty.
    Fact(usize),
    /// A copy of the context's drift words.
    ContextDrift,
    /// A copy of the facts' drift words.
    FactDrift,
}

/// Why a model would give a reply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Origins {
    /// One for each word of the reply.
    pub words: Vec<Origin>,
    /// p_td, from a network that drifts.
    pub drift_probability: Option<f32>,
}

impl Model {
    /// Reads each sample's reply as if the model had said it, as one batch.
    pub fn origins(&self, samples: &[Sample]) -> Result<Vec<Origins>> {
        let (network, batch) = (self.network(|_| false)?, Batch::new(samples)?);
        run_for(self.device(), || {
            let forced = TeacherForced::new(&network, &batch)?;
            let words = match &forced.mixture {
                Some(mixture) => {
                    largest_parts(mixture, &batch, &forced.likelihood(None, None)?.log_probs.to_vec1()?)?
                }
                None => vec![Origin::Vocabulary; batch.replies.words.len()],
            };
            let replies = batch.replies.sequences.iter().zip(forced.drift_probabilities()?);
            Ok(replies
                .map(|(reply, drift_probability)| Origins { words: words[reply].to_vec(), drift_probability })
                .collect())
        })
    }
}

/// `log_probs` is the whole mixture's, so what the copies leave of it is the vocabulary's.
fn largest_parts(
    mixture: &Mixture,
    batch @ Batch { sources, .. }: &Batch,
    log_probs: &[f32],
) -> Result<Vec<Origin>> {
    let mut parts =
        Vec::from_iter(log_probs.iter().map(|log_prob| vec![(Origin::Vocabulary, log_prob.exp())]));
    let places = Vec::from_iter(sources.facts_of.iter().flat_map(|facts| 0..facts.len()));
    let fact_of_word = Vec::from_iter(sources.facts.sequences.owners().map(|fact| places[fact]));
    for (source, (copying, text)) in mixture.copies.iter().zip(sources.texts()).enumerate() {
        let (weights, shares) = (copying.weights.to_vec1::<f32>()?, copying.shares.to_vec1::<f32>()?);
        for hit in hits(copying, text, |step, word| batch.target_slot(step, word)) {
            let origin = match source {
                0 => Origin::Context,
                1 => Origin::Fact(fact_of_word[hit.position]),
                2 => Origin::ContextDrift,
                _ => Origin::FactDrift,
            };
            let (mass, parts) = (weights[hit.weight] * shares[hit.span], &mut parts[hit.slot]);
            parts[0].1 -= mass;
            match parts.iter_mut().find(|(other, _)| *other == origin) {
                Some((_, sum)) => *sum += mass,
                None => parts.push((origin, mass)),
            }
        }
    }
    let largest = |parts: Vec<(Origin, f32)>| parts.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(parts
        .into_iter()
        .map(|parts| largest(parts).map_or(Origin::Vocabulary, |(origin, _)| origin))
        .collect())
}
