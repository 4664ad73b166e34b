//! The lexicon for callers who have text, not ids.

use rayon::prelude::*;
use wadai_corpus::{Dialogue, Encoder, Settings, WordId};

use crate::Lexicon;

/// A [`Lexicon`] with the tokenizer and vocabulary that let it take English or Japanese text.
///
/// To choose those yourself, or to load a saved one, fill in the two fields.
#[derive(Clone, Debug, PartialEq)]
pub struct TextLexicon {
    /// Turns text into ids. It is saved with serde.
    pub encoder: Encoder,
    /// Counted over those ids. It is saved by [`Lexicon::to_bytes`].
    pub lexicon: Lexicon,
}

impl TextLexicon {
    /// Counts (utterance, reply) pairs, keeping the words that met in at least `min_count` of them.
    ///
    /// The language is told from the text, and the vocabulary is its 30,000 most frequent tokens. Fails if
    /// there is no word at all.
    pub fn fit(
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
        min_count: u32,
    ) -> Result<Self, wadai_corpus::Error> {
        let pairs = Vec::from_iter(
            pairs.into_iter().map(|(utterance, reply)| Dialogue::new([utterance.as_ref(), reply.as_ref()])),
        );
        let encoder = Encoder::fit(&pairs, &Settings { min_dialogues: 1, ..Settings::default() })?;
        let ids = |pair: &Dialogue| (encoder.ids(&pair.turns[0]), encoder.ids(&pair.turns[1]));
        let pairs: Vec<_> = pairs.par_iter().map(ids).collect();
        Ok(Self { lexicon: Lexicon::count(encoder.vocabulary().len(), pairs, min_count), encoder })
    }

    /// [`Lexicon::pmi`] of two words, in any letter case. `None` too if either is not one word.
    pub fn pmi(&self, utterance_word: &str, reply_word: &str) -> Option<f32> {
        self.lexicon.pmi(self.id(utterance_word)?, self.id(reply_word)?)
    }

    /// [`Lexicon::predict`]: at most `k` words for a reply to `utterance`, best first, in lower case.
    pub fn predict(&self, utterance: &str, k: usize) -> Vec<&str> {
        let predicted = self.lexicon.predict(self.encoder.ids(utterance), k);
        predicted.into_iter().filter_map(|word| self.encoder.vocabulary().word(word)).collect()
    }

    /// [`Lexicon::coherence`]: the mean, over the words of `reply`, of their largest PMI with a word of `source`.
    pub fn coherence(&self, source: &str, reply: &str) -> f32 {
        self.lexicon.coherence(&self.encoder.ids(source), &self.encoder.ids(reply))
    }

    /// [`Lexicon::specificity`]: what the distinct words of `reply` owe to `utterance`, for reranking.
    pub fn specificity(&self, utterance: &str, reply: &str) -> f32 {
        self.lexicon.specificity(&self.encoder.ids(utterance), &self.encoder.ids(reply))
    }

    fn id(&self, word: &str) -> Option<WordId> {
        let [id] = self.encoder.ids(word)[..] else { return None };
        Some(id)
    }
}
