//! Why a model said what it did.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wadai_corpus::{Dialogue, Example, ExampleReport, WordId};
use wadai_models::{Origins, Sample};

use crate::{Decoding, ModelName, Reply, Result, Run};

/// A reply, with all that went into it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The reply, and the words that the model was offered.
    #[serde(flatten)]
    pub reply: Reply,
    /// The facts that were chosen, best first, as the model read them.
    pub facts: Vec<String>,
    /// Where its words came from.
    #[serde(flatten)]
    pub why: Why,
}

/// Where the words of a reply came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Why {
    /// p_td, from a model that drifts.
    pub drift_probability: Option<f32>,
    /// One for each word.
    pub origins: Vec<Said>,
}

/// One word of a reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Said {
    /// Its part of the reply's text, with any space before it.
    pub text: String,
    /// What gave it the most probability.
    #[serde(flatten)]
    pub origin: Origin,
}

/// Where a word came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "origin", rename_all = "kebab-case")]
pub enum Origin {
    /// The model's own softmax.
    Vocabulary,
    /// A copy of the conversation.
    Context,
    /// A copy of a fact.
    Fact {
        /// Its place among the facts that were chosen, from 0.
        fact: usize,
    },
    /// A drift word.
    Drift {
        /// The word that brought it: the topic word that it resembles, or the word that it follows most surely.
        from: String,
    },
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Vocabulary => write!(formatter, "from the vocabulary"),
            Self::Context => write!(formatter, "copied from the conversation"),
            Self::Fact { fact } => write!(formatter, "copied from fact {}", fact + 1),
            Self::Drift { from } => write!(formatter, "drifted from {from}"),
        }
    }
}

impl Run {
    /// Does what [`reply`](Self::reply) does, and reads each reply once more to say where its words came from.
    pub fn explain(
        &self,
        dialogues: &[Dialogue],
        decoding: &Decoding,
    ) -> Result<(Vec<Explanation>, ExampleReport)> {
        let (prompts, report) = self.encoder().prompts(&self.with_background(dialogues));
        let (replies, mut explanations) = (self.best_words(&prompts, decoding)?, Vec::new());
        for (prompts, replies) in prompts.chunks(decoding.batch_size).zip(replies.chunks(decoding.batch_size))
        {
            explanations.extend(self.explain_words(prompts, replies)?);
        }
        Ok((explanations, report))
    }

    /// One batch of `replies`, each to the example in its place.
    pub(crate) fn explain_words(
        &self,
        examples: &[Example],
        replies: &[Vec<WordId>],
    ) -> Result<Vec<Explanation>> {
        let mut samples = self.preparer.samples(examples.par_iter());
        samples
            .iter_mut()
            .zip(replies)
            .for_each(|(sample, words)| sample.reply = [&words[..], &[WordId::EOS]].concat());
        let origins = self.model.origins(&samples)?;
        let explain = |(example, sample, words, origins): (&Example, &Sample, &Vec<_>, Origins)| {
            let reply = self.describe(words, example);
            let said = self.pieces(&reply).into_iter().zip(words).zip(origins.words);
            let said =
                said.map(|((text, &word), origin)| Said { text, origin: self.origin(origin, word, example) });
            let drift_probability = origins.drift_probability.filter(|_| self.settings().drifts());
            Explanation {
                why: Why { drift_probability, origins: said.collect() },
                facts: sample.facts.iter().map(|fact| self.encoder().decode(fact, example)).collect(),
                reply,
            }
        };
        Ok((examples, &samples, replies, origins).into_par_iter().map(explain).collect())
    }

    /// The reply's text, cut after each word.
    fn pieces(&self, Reply { text, words, .. }: &Reply) -> Vec<String> {
        let mut start = 0;
        let piece = |said: usize| {
            let end = text
                .floor_char_boundary(self.encoder().tokenizer().detokenize(&words[..said]).len())
                .max(start);
            text[std::mem::replace(&mut start, end)..end].to_owned()
        };
        (1..=words.len()).map(piece).collect()
    }

    fn origin(&self, origin: wadai_models::Origin, word: WordId, example: &Example) -> Origin {
        use wadai_models::Origin::{Context, ContextDrift, Fact, FactDrift, Vocabulary};
        let preparer = &self.preparer;
        let from = match origin {
            Vocabulary => return Origin::Vocabulary,
            Context => return Origin::Context,
            Fact(fact) => return Origin::Fact { fact },
            ContextDrift if self.settings().model == ModelName::PmiDrifter => {
                let strongest =
                    preparer.lexicon.as_ref().and_then(|l| l.strongest(&preparer.utterance(example), word));
                strongest.map(|(from, _)| from)
            }
            ContextDrift | FactDrift => {
                let topics = preparer.topics(example, None);
                let mut sides = [topics.context.topic_words, topics.facts.topic_words];
                sides.rotate_left(usize::from(origin == FactDrift));
                let distance = self.settings().topics.distance;
                let brings = |topic: &WordId| {
                    preparer
                        .neighbours
                        .iter()
                        .any(|all| all.of(*topic).iter().skip(distance).any(|&w| w == word))
                };
                sides.into_iter().flatten().find(brings)
            }
        };
        Origin::Drift { from: self.encoder().spell(&from, example).concat() }
    }
}
