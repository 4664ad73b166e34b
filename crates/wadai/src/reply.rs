//! Text in, replies out.

use rayon::prelude::*;
use serde::Serialize;
use wadai_corpus::{Dialogue, Example, ExampleReport, WordId};
use wadai_decode::Scored;
use wadai_models::Sample;

use crate::mmi::{Candidate, best};
use crate::prepare::spell_topics;
use crate::{Decoding, Error, ModelName, Result, Run};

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
    /// Their neighbours, each once.
    pub drift_words: Vec<String>,
    /// The words that the PMI lexicon predicts, best first, from a model that is rewarded for them.
    pub predicted_words: Vec<String>,
}

impl Run {
    /// The Topic Drifter paper's decoding: a draw from the best 10 words, with no bigram said twice.
    /// A reply has at least one word, and is at most as long as those trained on.
    pub fn decoding(&self) -> Decoding {
        Decoding::new(self.settings())
    }

    /// A reply to each dialogue's last turn, and a count of what was cut from the dialogues. One with no
    /// [background](Dialogue::background) gets that of the training data.
    pub fn reply(&self, dialogues: &[Dialogue], decoding: &Decoding) -> Result<(Vec<Reply>, ExampleReport)> {
        let (prompts, report) = self.preparer.encoder.prompts(&self.with_background(dialogues));
        Ok((self.reply_to_examples(&prompts, decoding)?, report))
    }

    pub(crate) fn reply_to_examples(&self, examples: &[Example], decoding: &Decoding) -> Result<Vec<Reply>> {
        decoding.validate()?;
        let mut replies = Vec::with_capacity(examples.len());
        for examples in examples.chunks(decoding.prompts_at_once()) {
            let samples = self.preparer.samples(examples.par_iter());
            let lists = self.search(examples, &samples, decoding)?;
            let describe = |(example, sample, list): (_, _, &Vec<_>)| {
                self.describe(best(list, decoding.mmi), example, sample)
            };
            replies.par_extend((examples, &samples, &lists).into_par_iter().map(describe));
        }
        Ok(replies)
    }

    /// All that the search gives for each example, before any reranking.
    pub(crate) fn n_best(&self, examples: &[Example], decoding: &Decoding) -> Result<Vec<Vec<Candidate>>> {
        decoding.validate()?;
        let mut lists = Vec::with_capacity(examples.len());
        for examples in examples.chunks(decoding.prompts_at_once()) {
            lists.extend(self.search(examples, &self.preparer.samples(examples.par_iter()), decoding)?);
        }
        Ok(lists)
    }

    fn search(
        &self,
        examples: &[Example],
        samples: &[Sample],
        decoding: &Decoding,
    ) -> Result<Vec<Vec<Candidate>>> {
        if self.settings().model == ModelName::Reverse {
            return Err(Error::Setting(
                "a reverse model does not reply; give it to another run as --reverse".into(),
            ));
        }
        let candidate = |reply: wadai_models::Reply| Candidate {
            forward: Scored {
                log_prob: reply.log_prob,
                tokens: reply.words.len() + usize::from(reply.ended),
            },
            backward: None,
            words: reply.words,
        };
        let generated = self.model.reply(samples, &decoding.search, decoding.seed)?;
        let mut lists =
            Vec::from_iter(generated.into_iter().map(|list| list.into_iter().map(candidate).collect()));
        if decoding.mmi.is_some() {
            self.score_backward(examples, &mut lists)?;
        }
        Ok(lists)
    }

    fn describe(&self, words: &[WordId], example: &Example, sample: &Sample) -> Reply {
        let encoder = self.encoder();
        let [topic_words, drift_words] = spell_topics(&self.preparer.topics(example), example, encoder);
        Reply {
            text: encoder.decode(words, example),
            words: encoder.spell(words, example),
            topic_words,
            drift_words,
            predicted_words: encoder.spell(&sample.predicted, example),
        }
    }
}
