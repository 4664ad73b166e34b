//! What a model is given.

use wadai_corpus::{Example, WordId};

use crate::Seed;

/// Three numbers near 1 in size that say how likely a drift word is to be said, such as its rarity and its PMI with
/// the context. The network learns what they mean.
pub type Evidence = [f32; 3];

/// One example. An id past the vocabulary is an unknown word of this example: it is read as `<unk>`,
/// and can be copied. Each architecture ignores the fields that it has no use for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    /// The turns so far, joined by `<sep>`. An empty context is read as one `<sep>`.
    pub context: Vec<WordId>,
    /// The facts. There may be none.
    pub facts: Vec<Vec<WordId>>,
    /// X^cr, the drift words of the context.
    pub context_drift: Vec<WordId>,
    /// X^fr, the drift words of the facts.
    pub fact_drift: Vec<WordId>,
    /// For each drift word, the context's first. It is zero where this runs out.
    pub drift_evidence: Vec<Evidence>,
    /// The reply to learn or score, ending in `<eos>` unless it was cut. Decoding does not read it.
    pub reply: Vec<WordId>,
    /// The drift label g: whether the reply leaves the topic.
    pub drifts: bool,
    /// V_pred, the distinct words that the reward is given for.
    pub predicted: Vec<WordId>,
}

impl Sample {
    /// A seed that depends on `seed`, the context and the facts, and on nothing else.
    pub fn seed(&self, seed: Seed) -> Seed {
        self.facts.iter().flatten().chain(&self.context).fold(seed, |seed, word| seed.at(word.index()))
    }
}

/// The context, facts and reply, with no drift words or predicted words.
impl From<&Example> for Sample {
    fn from(example: &Example) -> Self {
        Self { context: example.context(), facts: example.facts(), reply: example.reply(), ..Self::default() }
    }
}

/// Samples by index. Any slice or vector of them is one; a large corpus can instead build each batch
/// when it is asked for.
pub trait Dataset {
    /// Each sample's `reply.len()`, in order.
    fn reply_lengths(&self) -> Vec<usize>;

    /// The samples at `indices`, in that order.
    fn samples(&self, indices: &[usize]) -> Vec<Sample>;
}

impl<T: AsRef<[Sample]>> Dataset for T {
    fn reply_lengths(&self) -> Vec<usize> {
        self.as_ref().iter().map(|sample| sample.reply.len()).collect()
    }

    fn samples(&self, indices: &[usize]) -> Vec<Sample> {
        indices.iter().map(|&index| self.as_ref()[index].clone()).collect()
    }
}
