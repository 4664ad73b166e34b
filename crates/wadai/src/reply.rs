//! Text in, replies out.

use rayon::prelude::*;
use serde::Serialize;
use wadai_corpus::{Dialogue, Example, ExampleReport, WordId};
use wadai_decode::{Constraint, Scored};

use crate::prepare::spell_topics;
use crate::rerank::{Candidate, best};
use crate::{Decoding, DecodingChoices, ModelName, Reranking, Result, Run};

/// A reply, and the words that its model was offered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// The reply as text.
    #[serde(rename = "reply")]
    pub text: String,
    /// The reply as the tokeniser's words.
    pub words: Vec<String>,
    /// The topic words of the context and then of the facts, each once, from a model that drifts.
    pub topic_words: Vec<String>,
    /// The words that it may drift to, each once.
    pub drift_words: Vec<String>,
    /// The words that the PMI lexicon predicts, best first, from a model that is rewarded for them.
    pub predicted_words: Vec<String>,
}

impl Run {
    /// The model's own decoding: for `pmi-drifter` the most specific of several draws, and for the others the
    /// Topic Drifter paper's draw from the best 10 words. A reply has at least one word and no bigram twice, and
    /// is at most as long as those trained on. [`DecodingChoices`] makes others by name.
    pub fn decoding(&self) -> Decoding {
        DecodingChoices::default().unchecked(self.settings())
    }

    /// Names the first thing in `decoding` that is impossible, or that this run cannot do.
    pub fn check(&self, decoding: &Decoding) -> Result<()> {
        decoding.validate()?;
        decoding.check_model(self.settings())?;
        decoding.steering.check(self.encoder())
    }

    /// A reply to each dialogue's last turn, and a count of what was cut from the dialogues. One with no
    /// [background](Dialogue::background) gets that of the training data.
    pub fn reply(&self, dialogues: &[Dialogue], decoding: &Decoding) -> Result<(Vec<Reply>, ExampleReport)> {
        let (prompts, report) = self.preparer.encoder.prompts(&self.with_background(dialogues));
        Ok((self.describe_all(&self.best_words(&prompts, decoding)?, &prompts), report))
    }

    pub(crate) fn best_words(&self, examples: &[Example], decoding: &Decoding) -> Result<Vec<Vec<WordId>>> {
        self.search(examples, decoding, |list| best(&list, decoding.reranking).to_vec())
    }

    /// All that the search gives for each example, before any reranking.
    pub(crate) fn n_best(&self, examples: &[Example], decoding: &Decoding) -> Result<Vec<Vec<Candidate>>> {
        self.search(examples, decoding, |list| list)
    }

    fn search<T>(
        &self,
        examples: &[Example],
        decoding: &Decoding,
        keep: impl Fn(Vec<Candidate>) -> T,
    ) -> Result<Vec<T>> {
        self.check(decoding)?;
        let mut kept = Vec::with_capacity(examples.len());
        for examples in examples.chunks(decoding.prompts_at_once()) {
            kept.extend(self.search_batch(examples, decoding)?.into_iter().map(&keep));
        }
        Ok(kept)
    }

    fn search_batch(&self, examples: &[Example], decoding: &Decoding) -> Result<Vec<Vec<Candidate>>> {
        let (Decoding { search, steering, seed, .. }, preparer) = (decoding, &self.preparer);
        let samples = preparer.samples(examples.par_iter());
        let rules = examples
            .iter()
            .zip(&samples)
            .map(|(example, sample)| steering.rules(preparer, example, sample, *seed));
        let rules = Vec::from_iter(rules);
        let rules = Vec::from_iter(rules.iter().map(|rules| rules as &dyn Constraint));
        let generated = self.model.reply_under(&samples, &rules, search, *seed)?;

        let wants_pmi = matches!(decoding.reranking, Some(Reranking::Specific { .. }));
        let lexicon = preparer.lexicon.as_ref().filter(|_| wants_pmi);
        let candidates = |(example, list): (_, Vec<wadai_models::Reply>)| {
            let utterance = preparer.utterance(example);
            Vec::from_iter(list.into_iter().map(|reply| Candidate {
                forward: Scored {
                    log_prob: reply.log_prob,
                    tokens: reply.words.len() + usize::from(reply.ended),
                },
                backward: None,
                specificity: lexicon.map_or(0., |lexicon| lexicon.specificity(&utterance, &reply.words)),
                words: reply.words,
            }))
        };
        let mut lists = Vec::from_iter(examples.iter().zip(generated).map(candidates));
        if decoding.mmi().is_some() {
            self.score_backward(examples, &mut lists)?;
        }
        Ok(lists)
    }

    pub(crate) fn describe_all(&self, replies: &[Vec<WordId>], examples: &[Example]) -> Vec<Reply> {
        (replies, examples).into_par_iter().map(|(words, example)| self.describe(words, example)).collect()
    }

    pub(crate) fn describe(&self, words: &[WordId], example: &Example) -> Reply {
        let (encoder, preparer) = (self.encoder(), &self.preparer);
        let [topic_words, drift_words] = spell_topics(&preparer.topics(example, None), example, encoder);
        let is_rewarded = self.settings().model == ModelName::PmiReward;
        Reply {
            text: encoder.decode(words, example),
            words: encoder.spell(words, example),
            topic_words,
            drift_words,
            predicted_words: encoder
                .spell(&if is_rewarded { preparer.predicted(example) } else { Vec::new() }, example),
        }
    }
}
