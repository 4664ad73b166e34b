//! Why a model said what it did.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wadai_corpus::{Dialogue, Example, ExampleReport, WordId};
use wadai_models::Sample;

use crate::rerank::Candidate;
use crate::{Decoding, Reply, Result, Run};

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
    /// A drift word. From a pretrained model, every other word counts as the vocabulary's.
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
        let (replies, mut explanations) = (self.best(dialogues, &prompts, decoding)?, Vec::new());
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
        replies: &[Candidate],
    ) -> Result<Vec<Explanation>> {
        let mut samples = self.preparer.samples(examples.par_iter());
        samples
            .iter_mut()
            .zip(replies)
            .for_each(|(sample, reply)| sample.reply = [&reply.words[..], &[WordId::EOS]].concat());
        let origins = match self.model.network() {
            Some(network) => Vec::from_iter(
                network.origins(&samples)?.into_iter().map(|all| (all.drift_probability, all.words)),
            ),
            None => samples.iter().map(|sample| (None, offered_origins(sample))).collect(),
        };
        let explain = |(example, sample, candidate, (p_td, origins)): (
            &Example,
            &Sample,
            &Candidate,
            (Option<f32>, Vec<_>),
        )| {
            let reply = self.describe(candidate, example);
            let said = pieces(&reply).into_iter().zip(&candidate.words).zip(origins);
            let said =
                said.map(|((text, &word), origin)| Said { text, origin: self.origin(origin, word, example) });
            let drift_probability = p_td.filter(|_| self.settings().drifts());
            Explanation {
                why: Why { drift_probability, origins: said.collect() },
                facts: sample.facts.iter().map(|fact| self.encoder().decode(fact, example)).collect(),
                reply,
            }
        };
        Ok((examples, &samples, replies, origins).into_par_iter().map(explain).collect())
    }

    fn origin(&self, origin: wadai_models::Origin, word: WordId, example: &Example) -> Origin {
        use wadai_models::Origin::{Context, ContextDrift, Fact, FactDrift, Vocabulary};
        let preparer = &self.preparer;
        let from = match origin {
            Vocabulary => return Origin::Vocabulary,
            Context => return Origin::Context,
            Fact(fact) => return Origin::Fact { fact },
            ContextDrift if self.settings().model.uses_new_words() => {
                let strongest =
                    preparer.lexicon.as_ref().and_then(|l| l.strongest(&preparer.utterance(example), word));
                strongest.map(|(from, _)| from)
            }
            ContextDrift | FactDrift => {
                let topics = preparer.topics(example, None);
                let mut sides = [topics.context.topic_words, topics.facts.topic_words];
                sides.rotate_left(usize::from(origin == FactDrift));
                let (neighbours, settings) = (preparer.neighbours.as_ref(), &self.settings().topics);
                let brings = |&topic: &WordId| {
                    neighbours.is_some_and(|all| all.brought_by(topic, settings).contains(&word))
                };
                sides.into_iter().flatten().find(brings)
            }
        };
        Origin::Drift { from: self.encoder().spell(&from, example).concat() }
    }
}

/// A language model copies nothing, so all that can be told is which of its words were offered.
fn offered_origins(sample: &Sample) -> Vec<wadai_models::Origin> {
    let origin = |word| match (sample.context_drift.contains(word), sample.fact_drift.contains(word)) {
        (true, _) => wadai_models::Origin::ContextDrift,
        (_, true) => wadai_models::Origin::FactDrift,
        _ => wadai_models::Origin::Vocabulary,
    };
    sample.reply.iter().map(origin).collect()
}

/// The reply's text, cut after each word. A word that the text has in another form joins the next piece.
fn pieces(Reply { text, words, .. }: &Reply) -> Vec<String> {
    let mut rest = text.as_str();
    let piece = |word: &String| {
        let mut ends = rest.char_indices().map(|(start, letter)| start + letter.len_utf8());
        let end = ends.find(|&end| rest[..end].to_lowercase().ends_with(word.as_str()));
        let piece;
        (piece, rest) = rest.split_at(end.unwrap_or(0));
        piece.to_owned()
    };
    let mut pieces = Vec::from_iter(words.iter().map(piece));
    pieces.last_mut().into_iter().for_each(|last| last.push_str(rest));
    pieces
}
