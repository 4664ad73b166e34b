//! Choosing one reply from those that a search gives.

use serde::{Deserialize, Serialize};
use wadai_corpus::{Encoder, Example, WordId};
use wadai_decode::{Mmi, Scored, min_bayes_risk};

/// How one of several replies is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reranking {
    /// By Eq. (P6). It needs a [reverse model](crate::Run::with_reverse).
    Mmi(Mmi),
    /// The reply whose words and bigrams agree most with the others': minimum Bayes risk.
    Consensus,
    /// By the mean log-probability of a word, plus these. It needs a model with a PMI lexicon, unless
    /// `specificity` is 0.
    Specific {
        /// The weight of the reply's [sentence-level PMI](wadai_pmi_lexicon::Lexicon::specificity).
        specificity: f32,
        /// The weight of its mean overlap with the others, from 0 to 1, as [`Consensus`](Self::Consensus) has it.
        agreement: f32,
        /// Added for each word.
        word_reward: f32,
    },
}

/// A reply of an N-best list, with the scores that its reranking needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Candidate {
    /// A language model's words that the example has no id for are [`WordId::UNK`].
    pub words: Vec<WordId>,
    /// `log P(R | Q)`
    pub forward: Scored,
    /// `log P(Q | R)`, once a reverse model has read it.
    pub backward: Option<Scored>,
    /// Its sentence-level PMI, from a model with a lexicon.
    pub specificity: f32,
    /// From a language model, whose text cannot be had from the words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
}

/// A reply as a language model wrote it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Written {
    pub text: String,
    pub ended: bool,
}

impl Candidate {
    /// Its words, as `encoder` splits text.
    pub fn spell(&self, encoder: &Encoder, example: &Example) -> Vec<String> {
        match &self.written {
            Some(written) => encoder.tokenizer().tokenize(&written.text),
            None => encoder.spell(&self.words, example),
        }
    }

    fn has_ended(&self) -> bool {
        self.written.as_ref().map_or(self.forward.tokens > self.words.len(), |written| written.ended)
    }
}

/// The best of `list`, which is not empty: by `reranking`, or else the first.
pub(crate) fn best(list: &[Candidate], reranking: Option<Reranking>) -> &Candidate {
    let place = reranking.and_then(|reranking| match reranking {
        Reranking::Mmi(mmi) => {
            mmi.best(list.iter().map_while(|reply| Some((reply.forward, reply.backward?))))
        }
        Reranking::Consensus => {
            min_bayes_risk(&Vec::from_iter(list.iter().map(ngrams)), |a, b| overlap(a, b))
        }
        Reranking::Specific { specificity, agreement, word_reward } => {
            let all = Vec::from_iter(list.iter().map(ngrams));
            let rank = |(reply, own): (&Candidate, &Vec<_>)| {
                let fluency = reply.forward.log_prob / reply.forward.tokens.max(1) as f32;
                let others = all.iter().map(|other| overlap(own, other)).sum::<f64>() - overlap(own, own);
                let shared = others as f32 / (list.len() - 1).max(1) as f32;
                let length = reply.words.len() as f32;
                // A reply that ran into the limit on length stops in mid-sentence.
                (
                    reply.has_ended(),
                    fluency + specificity * reply.specificity + agreement * shared + word_reward * length,
                )
            };
            let ranks = Vec::from_iter(list.iter().zip(&all).map(rank));
            (0..list.len()).reduce(|best, next| if ranks[next] > ranks[best] { next } else { best })
        }
    });
    &list[place.unwrap_or(0)]
}

/// Its distinct words and bigrams, in order.
fn ngrams(reply: &Candidate) -> Vec<&[WordId]> {
    let mut ngrams = Vec::from_iter(reply.words.windows(1).chain(reply.words.windows(2)));
    ngrams.sort_unstable();
    ngrams.dedup();
    ngrams
}

/// Dice's coefficient of two sorted sets.
fn overlap(a: &[&[WordId]], b: &[&[WordId]]) -> f64 {
    2. * a.iter().filter(|ngram| b.binary_search(ngram).is_ok()).count() as f64
        / (a.len() + b.len()).max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(words: &[u32], log_prob_each: f32, specificity: f32) -> Candidate {
        let forward = Scored { log_prob: log_prob_each * (words.len() + 1) as f32, tokens: words.len() + 1 };
        Candidate {
            words: words.iter().copied().map(WordId).collect(),
            forward,
            backward: None,
            specificity,
            written: None,
        }
    }

    #[test]
    fn each_reranking_has_its_own_favourite() {
        let mut list = [
            reply(&[5], -1., 0.),
            reply(&[6, 7], -2., 4.),
            reply(&[6, 7, 8], -3., 0.),
            reply(&[7, 8, 9, 10], -4., 0.),
        ];
        let length = |list: &[_], reranking| best(list, Some(reranking)).words.len();
        let specific =
            |specificity, word_reward| Reranking::Specific { specificity, agreement: 0., word_reward };
        let all = [specific(0., 0.), specific(0.5, 0.), Reranking::Consensus, specific(0., 2.)];
        assert_eq!(all.map(|reranking| length(&list, reranking)), [1, 2, 3, 4]);
        assert_eq!(
            length(&list, Reranking::Specific { specificity: 0., agreement: 100., word_reward: 0. }),
            3
        );
        list[3].forward.tokens -= 1;
        assert_eq!(length(&list, specific(0., 5.)), 3, "the longest was cut off");
    }
}
