//! Text in, replies out.

use rayon::prelude::*;
use serde::Serialize;
use wadai_corpus::{Dialogue, Example, ExampleReport, WordId};
use wadai_decode::Method;
use wadai_models::{Sample, Seed};

use crate::{Error, Result, Run};

/// How replies are generated. [`Run::decoding`] gives the defaults.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Decoding {
    /// The method, and the limits on a reply.
    #[serde(flatten)]
    pub search: wadai_decode::Settings,
    /// With its prompt, decides a sampled reply.
    pub seed: Seed,
    /// The most prompts decoded at once. It changes speed and memory, not the replies.
    #[serde(skip)]
    pub batch_size: usize,
}

impl Decoding {
    /// The most hypotheses followed at once. Each holds a logit for every word, so wide beams get
    /// smaller batches.
    const MAX_ROWS: usize = 1024;

    /// Far longer than any turn that a model is trained on.
    const MAX_LENGTH: usize = 1000;

    /// Names the first impossible value, if there is one.
    pub fn validate(&self) -> Result<()> {
        if self.batch_size == 0 {
            return Err(Error::Setting("the batch size must be at least 1".into()));
        }
        if self.search.max_length > Self::MAX_LENGTH {
            return Err(Error::Setting(format!("a reply may be at most {} words long", Self::MAX_LENGTH)));
        }
        Ok(self.search.validate()?)
    }

    fn prompts_at_once(&self) -> usize {
        let rows_each = if let Method::Beam { width, .. } = self.search.method { width } else { 1 };
        self.batch_size.min(Self::MAX_ROWS / rows_each).max(1)
    }
}

/// A reply, and the words that its model was offered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// The reply as text.
    #[serde(rename = "reply")]
    pub text: String,
    /// The reply as the tokeniser's words.
    pub words: Vec<String>,
    /// The topic words of the context and then of the facts, each once. Empty for `pmi-reward`.
    pub topic_words: Vec<String>,
    /// Their neighbours, each once.
    pub drift_words: Vec<String>,
    /// The words that the PMI lexicon predicts, best first. Empty for `topic-drifter`.
    pub predicted_words: Vec<String>,
}

impl Run {
    /// The Topic Drifter paper's decoding: a draw from the best 10 words, with no bigram said twice.
    /// A reply has at least one word, and is at most as long as those trained on.
    pub fn decoding(&self) -> Decoding {
        let max_length = self.settings().corpus.turn_tokens.min(Decoding::MAX_LENGTH);
        let search = wadai_decode::Settings {
            method: Method::TopK { k: 10 },
            min_length: 1,
            max_length,
            no_repeat_ngram: Some(2),
        };
        Decoding { search, seed: self.settings().seed, batch_size: 64 }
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
            let generated = self.model.reply(&samples, &decoding.search, decoding.seed)?;
            replies.par_extend((examples, &samples, &generated).into_par_iter().map(
                |(example, sample, best)| {
                    self.describe(best.first().map_or(&[], |reply| &reply.words), example, sample)
                },
            ));
        }
        Ok(replies)
    }

    fn describe(&self, words: &[WordId], example: &Example, sample: &Sample) -> Reply {
        let (preparer, topics) = (&self.preparer, self.preparer.topics(example));
        let each_once = |sides: [Vec<WordId>; 2]| {
            let words = sides.concat();
            let firsts = words.iter().enumerate().filter(|&(at, word)| !words[..at].contains(word));
            preparer.spell(firsts.map(|(_, word)| word), example)
        };
        Reply {
            text: preparer.encoder.decode(words, example),
            words: preparer.spell(words, example),
            topic_words: each_once([topics.context.topic_words, topics.facts.topic_words]),
            drift_words: each_once([topics.context.drift_words, topics.facts.drift_words]),
            predicted_words: preparer.spell(&sample.predicted, example),
        }
    }
}
