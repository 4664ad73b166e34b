//! Examples as the networks read them: end to end, with no padding.

use std::ops::Range;

use wadai_corpus::WordId;
use wadai_kernels::Segments;

use crate::{Error, Evidence, Result, Sample};

/// Sequences of words, end to end.
pub(crate) struct Text {
    pub words: Vec<WordId>,
    pub sequences: Segments,
}

impl Text {
    pub fn new<'a>(sequences: impl Iterator<Item = &'a [WordId]> + Clone) -> Self {
        let words = sequences.clone().flatten().copied().collect();
        Self { words, sequences: Segments::from_lengths(sequences.map(<[_]>::len)) }
    }
}

/// What a batch of examples replies to. Every text but the facts has a sequence for each example.
pub(crate) struct Sources {
    pub context: Text,
    pub facts: Text,
    /// Each example's range of the facts.
    pub facts_of: Segments,
    pub context_drift: Text,
    pub fact_drift: Text,
    /// For each word of those two.
    pub evidence: [Vec<Evidence>; 2],
}

impl Sources {
    /// The place in [`Self::texts`] from which they are drift words.
    pub const FIRST_DRIFT: usize = 2;

    pub fn new(samples: &[Sample]) -> Result<Self> {
        if samples.is_empty() {
            return Err(Error::NoSamples);
        }
        let contexts =
            samples.iter().map(|s| if s.context.is_empty() { &[WordId::SEP][..] } else { &s.context });
        let facts = samples
            .iter()
            .map(|sample| sample.facts.iter().map(Vec::as_slice).filter(|fact| !fact.is_empty()));
        let mut evidence = [Vec::new(), Vec::new()];
        for sample in samples {
            let mut given = sample.drift_evidence.iter().copied();
            for (side, words) in evidence.iter_mut().zip([&sample.context_drift, &sample.fact_drift]) {
                side.extend(words.iter().map(|_| given.next().unwrap_or_default()));
            }
        }
        Ok(Self {
            evidence,
            context: Text::new(contexts),
            facts: Text::new(facts.clone().flatten()),
            facts_of: Segments::from_lengths(facts.map(Iterator::count)),
            context_drift: Text::new(samples.iter().map(|sample| &sample.context_drift[..])),
            fact_drift: Text::new(samples.iter().map(|sample| &sample.fact_drift[..])),
        })
    }

    pub fn examples(&self) -> usize {
        self.facts_of.count()
    }

    /// The texts, in the order of a mixture's copies.
    pub fn texts(&self) -> [&Text; 4] {
        [&self.context, &self.facts, &self.context_drift, &self.fact_drift]
    }

    /// Each example's range of the facts' words.
    pub fn fact_words(&self) -> Segments {
        Segments::from_lengths(self.facts_of.iter().map(|facts| self.facts.sequences.rows_of(facts).len()))
    }

    /// Each example's range of words, in each of [`Self::texts`].
    pub fn words_by_example(&self) -> [Segments; 4] {
        let [context, _, context_drift, fact_drift] = self.texts().map(|text| text.sequences.clone());
        [context, self.fact_words(), context_drift, fact_drift]
    }
}

/// Examples with their replies.
pub(crate) struct Batch {
    pub sources: Sources,
    pub replies: Text,
}

impl Batch {
    pub fn new(samples: &[Sample]) -> Result<Self> {
        if samples.iter().any(|sample| sample.reply.is_empty()) {
            return Err(Error::NoReply);
        }
        Ok(Self { sources: Sources::new(samples)?, replies: Text::new(samples.iter().map(|s| &s.reply[..])) })
    }

    /// Makes every unknown word `<unk>`, so that copying any of them counts as predicting it.
    pub fn fold_unknown_words(&mut self, vocabulary: usize) {
        let Sources { context, facts, context_drift, fact_drift, .. } = &mut self.sources;
        for text in [context, facts, context_drift, fact_drift, &mut self.replies] {
            text.words.iter_mut().for_each(|word| *word = known(*word, vocabulary));
        }
    }

    /// The step itself, if `word` is its target.
    pub fn target_slot(&self, step: usize, word: WordId) -> Option<usize> {
        (self.replies.words[step] == word).then_some(step)
    }

    /// y_{t-1} for each y_t of the replies.
    pub fn previous_words(&self) -> Vec<WordId> {
        let before = |reply: Range<usize>| &self.replies.words[reply.start..reply.end - 1];
        self.replies
            .sequences
            .iter()
            .flat_map(|reply| [WordId::SOS].iter().chain(before(reply)))
            .copied()
            .collect()
    }
}

/// `word`, or `<unk>` if it is outside the vocabulary.
pub(crate) fn known(word: WordId, vocabulary: usize) -> WordId {
    if word.index() < vocabulary { word } else { WordId::UNK }
}
