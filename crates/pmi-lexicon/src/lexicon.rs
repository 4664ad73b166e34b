//! The table of pointwise mutual information, and looking words up in it.

use wadai_corpus::WordId;

use crate::row::Row;

/// PMI(x, y) for the words x of utterances and y of their replies, kept only for words that met.
#[derive(Clone, Debug, PartialEq)]
pub struct Lexicon {
    /// A row for each x in the vocabulary.
    pub(crate) rows: Vec<Row>,
}

impl Lexicon {
    /// The size of the vocabulary that was counted, special tokens included.
    pub fn vocabulary_size(&self) -> usize {
        self.rows.len()
    }

    /// How many pairs of words have a PMI.
    pub fn association_count(&self) -> usize {
        self.rows.iter().map(|row| row.len()).sum()
    }

    /// Eq. (P1), in bits, or `None` if the words never met or met fewer than `min_count` times.
    ///
    /// Such a pair is evidence of nothing: prediction and coherence both skip it, and a word left
    /// with no pair scores 0.
    pub fn pmi(&self, utterance_word: WordId, reply_word: WordId) -> Option<f32> {
        let row = self.rows.get(utterance_word.index())?;
        // No word stands later than its id, so a common one is found in the row's first few lines of cache.
        let row = &row[..row.len().min(reply_word.index() + 1)];
        let place = row.binary_search_by_key(&reply_word, |association| association.word).ok()?;
        Some(row[place].pmi)
    }

    /// Eq. (19), Coh: the mean, over the words of `reply`, of their largest PMI with a word of `source`.
    ///
    /// A word that met none of `source` scores 0, and so does an empty reply. Every id of `reply` is
    /// part of the mean, so leave `<eos>` out. The published measure counts with a `min_count` of 1,
    /// and takes the context and facts together as the utterance.
    pub fn coherence(&self, source: &[WordId], reply: &[WordId]) -> f32 {
        let scores = reply.iter().map(|&word| self.strongest(source, word).map_or(0.0, |(_, pmi)| pmi));
        scores.fold(0.0, |sum, pmi| sum + pmi) / reply.len().max(1) as f32
    }

    /// A sentence-level PMI, for reranking: what the distinct words of `reply` owe to `utterance`, in bits.
    ///
    /// It is the sum of their largest PMI with a word of `utterance`, where that is positive. Unlike
    /// [`coherence`](Self::coherence) it gains nothing from a repeat, and loses nothing by function words.
    pub fn specificity(&self, utterance: &[WordId], reply: &[WordId]) -> f32 {
        let distinct = reply.iter().enumerate().filter(|&(at, word)| !reply[..at].contains(word));
        distinct
            .filter_map(|(_, &word)| self.strongest(utterance, word))
            .fold(0.0, |sum, (_, pmi)| sum + pmi.max(0.0))
    }

    /// The word of `utterance` that has the largest PMI with `reply_word`, the first on a tie, and that PMI.
    pub fn strongest(&self, utterance: &[WordId], reply_word: WordId) -> Option<(WordId, f32)> {
        let met = utterance.iter().filter_map(|&word| Some((word, self.pmi(word, reply_word)?)));
        met.reduce(|best, next| if next.1 > best.1 { next } else { best })
    }
}
