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
        let place = row.binary_search_by_key(&reply_word, |association| association.word).ok()?;
        Some(row[place].pmi)
    }

    /// Eq. (19), Coh: the mean, over the words of `reply`, of their largest PMI with a word of `source`.
    ///
    /// A word that met none of `source` scores 0, and so does an empty reply. Every id of `reply` is
    /// part of the mean, so leave `<eos>` out. The published measure counts with a `min_count` of 1,
    /// and takes the context and facts together as the utterance.
    pub fn coherence(&self, source: &[WordId], reply: &[WordId]) -> f32 {
        let best_pmi = |&y| source.iter().filter_map(|&x| self.pmi(x, y)).reduce(f32::max).unwrap_or(0.0);
        reply.iter().map(best_pmi).fold(0.0, |sum, pmi| sum + pmi) / reply.len().max(1) as f32
    }
}
