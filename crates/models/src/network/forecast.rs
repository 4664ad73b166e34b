//! Which of its drift words a reply will take up, if any: the step drifter's p_td, in place of Eq. (3).

use candle_core::Tensor;
use wadai_corpus::WordId;
use wadai_kernels::{Backend, Segments};

use super::layers::{Attention, Builder};
use super::{Embeddings, LEAST_PROBABILITY, own_sequence};
use crate::batch::{Sources, Text};
use crate::{Config, Evidence, Result};

/// Stands among the drift words for taking up none. Every batch embeds it, as the decoder's first input.
const NO_WORD: WordId = WordId::SOS;

/// Attention by the decoder's first state to the drift words and [`NO_WORD`].
pub(super) struct Forecaster {
    backend: Backend,
    attention: Attention,
}

pub(crate) struct Forecast {
    backend: Backend,
    /// For each example, [`NO_WORD`] and then both sides' drift words.
    choices: Text,
    /// `[choice]`
    probabilities: Tensor,
    /// `log(1 - p_td)` and `log p_td`, `[example, 2]`.
    pub(super) log_probs: Tensor,
}

impl Forecaster {
    pub fn new(builder: &mut Builder, config: &Config) -> Result<Self> {
        let attention = builder.weighing_attention("forecast_attention", config.embedding, config.hidden)?;
        Ok(Self { backend: builder.backend.clone(), attention })
    }

    pub fn forecast(&self, sources: &Sources, embeddings: &Embeddings, states: &Tensor) -> Result<Forecast> {
        let (choices, evidence) = choices(sources);
        let keyed = self.attention.key_with(embeddings.of(&choices.words)?, &evidence)?;
        let one_each = Segments::from_lengths((0..sources.examples()).map(|_| 1));
        let probabilities =
            self.attention.weights(&keyed, states, &own_sequence(&choices.sequences, &one_each)?)?;
        let sides = choices.sequences.owners().zip(&choices.words);
        let sides = sides.map(|(example, &word)| 2 * example + usize::from(word != NO_WORD));
        let sums = self.backend.sum_into(&probabilities, sides, 2 * sources.examples())?;
        let log_probs = sums.reshape(((), 2))?.maximum(LEAST_PROBABILITY)?.log()?;
        Ok(Forecast { backend: self.backend.clone(), choices, probabilities, log_probs })
    }
}

impl Forecast {
    /// Minus the log-probability of the words that each of `replies` takes up, given that it takes up some:
    /// `[example]`, with 0 for those that take up none.
    pub fn choice_losses(&self, replies: &Text) -> Result<Tensor> {
        let Text { words, sequences } = &self.choices;
        let is_taken = |&(choice, example): &(usize, usize)| {
            replies.words[replies.sequences.rows(example)].contains(&words[choice])
        };
        let (taken, examples): (Vec<_>, Vec<_>) = sequences.owners().enumerate().filter(is_taken).unzip();
        let drifts =
            (0..sequences.count()).map(|example| f32::from(examples.binary_search(&example).is_ok()));
        let drifts = Tensor::from_iter(drifts, self.probabilities.device())?;
        let taken = self.backend.select(&self.probabilities, taken)?;
        let taken = self.backend.sum_into(&taken, examples, sequences.count())?.maximum(LEAST_PROBABILITY)?;
        Ok(((super::columns(&self.backend, &self.log_probs, &[1])? - taken.log()?)? * drifts)?)
    }
}

fn choices(sources: &Sources) -> (Text, Vec<Evidence>) {
    let sides = [&sources.context_drift, &sources.fact_drift].into_iter().zip(&sources.evidence);
    let (mut words, mut evidence, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
    for example in 0..sources.examples() {
        let start = words.len();
        words.push(NO_WORD);
        evidence.push(Evidence::default());
        for (text, known) in sides.clone() {
            words.extend(&text.words[text.sequences.rows(example)]);
            evidence.extend(&known[text.sequences.rows(example)]);
        }
        lengths.push(words.len() - start);
    }
    (Text { words, sequences: Segments::from_lengths(lengths) }, evidence)
}
