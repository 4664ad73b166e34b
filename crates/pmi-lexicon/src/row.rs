//! The PMI of one utterance word with every reply word that it met.

use std::ops::Deref;
use std::sync::OnceLock;

use wadai_corpus::WordId;

/// Adding one association to a score costs about as much as adding this many consecutive numbers.
const SPARSE_COST: usize = 4;

/// A reply word, and its PMI with the utterance word whose row it is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Association {
    pub word: WordId,
    pub pmi: f32,
}

/// Associations, sorted by word.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    associations: Box<[Association]>,
    /// Made when the row first predicts, so that loading a lexicon does not pay for it.
    head: OnceLock<Head>,
}

/// A word has met nearly all the frequent words, which have the low ids. So the start of its row is also laid
/// out with a place for every word, and is added by vector instructions.
#[derive(Clone, Debug)]
struct Head {
    positive_pmi: Box<[f32]>,
    /// How many associations it stands for.
    len: usize,
}

impl Row {
    /// Adds max(PMI, 0) to the score of each word.
    pub fn add_positive_to(&self, scores: &mut [f32]) {
        let head = self.head.get_or_init(|| Head::new(self));
        scores.iter_mut().zip(&head.positive_pmi).for_each(|(score, pmi)| *score += pmi);
        for association in &self[head.len..] {
            scores[association.word.index()] += association.pmi.max(0.0);
        }
    }
}

impl Head {
    /// The start of `row` that saves the most.
    fn new(row: &[Association]) -> Self {
        let width = |len: usize| row[..len].last().map_or(0, |last| last.word.index() + 1);
        let cost = |&len: &usize| width(len) + SPARSE_COST * (row.len() - len);
        let len = (0..=row.len()).min_by_key(cost).unwrap_or(0);
        let mut positive_pmi = vec![0.0; width(len)];
        for association in &row[..len] {
            positive_pmi[association.word.index()] = association.pmi.max(0.0);
        }
        Self { positive_pmi: positive_pmi.into(), len }
    }
}

impl Deref for Row {
    type Target = [Association];

    fn deref(&self) -> &[Association] {
        &self.associations
    }
}

impl From<Vec<Association>> for Row {
    fn from(associations: Vec<Association>) -> Self {
        Self { associations: associations.into(), head: OnceLock::new() }
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        self.associations == other.associations
    }
}
