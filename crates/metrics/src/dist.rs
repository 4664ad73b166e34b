//! dist-n (Li et al. 2016): how varied the whole output is.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::error::{check_not_empty, check_order};
use crate::signature::{VERSION, case};
use crate::{Error, Tokeniser};

/// What the number of distinct n-grams is divided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denominator {
    /// All n-grams, as in the Topic Drifter paper and DSTC7.
    #[default]
    Ngrams,
    /// All tokens, as in Li et al. 2016.
    Tokens,
}

/// dist-n's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dist {
    /// The n of dist-n.
    pub order: usize,
    /// What the number of distinct n-grams is divided by.
    pub denominator: Denominator,
    /// How lines are split into words.
    pub tokeniser: Tokeniser,
    /// Whether lines are lowercased first.
    pub lowercase: bool,
}

impl Dist {
    /// DSTC7's settings: over n-grams, split on whitespace, case kept.
    pub fn new(order: usize) -> Self {
        Self { order, denominator: Denominator::Ngrams, tokeniser: Tokeniser::None, lowercase: false }
    }

    /// Scores all lines together. An n-gram never crosses from one line to the next.
    pub fn score(&self, hypotheses: &[impl AsRef<str>]) -> Result<DistScore, Error> {
        check_order(self.order)?;
        check_not_empty(hypotheses)?;
        let lines = self.as_ids(hypotheses);
        let all_ngrams = || lines.iter().flat_map(|line| line.windows(self.order));
        let distinct = all_ngrams().collect::<FxHashSet<_>>().len() as u64;
        let ngrams = all_ngrams().count() as u64;
        let tokens = lines.iter().map(|line| line.len() as u64).sum();
        let (over, denominator) = match self.denominator {
            Denominator::Ngrams => ("ngrams", ngrams),
            Denominator::Tokens => ("tokens", tokens),
        };
        let (order, case, tokeniser) = (self.order, case(self.lowercase), self.tokeniser);
        let signature = format!("order:{order}|over:{over}|case:{case}|tok:{tokeniser}|version:{VERSION}");
        Ok(DistScore {
            score: distinct as f64 / denominator.max(1) as f64,
            distinct,
            ngrams,
            tokens,
            signature,
        })
    }

    /// Each line's words, numbered by first appearance.
    fn as_ids(&self, hypotheses: &[impl AsRef<str>]) -> Vec<Vec<u32>> {
        let prepare = |line| self.tokeniser.prepare(line, self.lowercase);
        let prepared: Vec<_> = hypotheses.iter().map(|line| prepare(line.as_ref())).collect();
        let mut vocabulary = FxHashMap::default();
        let mut lines = vec![Vec::new(); prepared.len()];
        for (line, ids) in prepared.iter().zip(&mut lines) {
            line.for_each_word(|word| {
                let unused = vocabulary.len() as u32;
                ids.push(*vocabulary.entry(word).or_insert(unused));
            });
        }
        lines
    }
}

/// A dist-n score and its counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DistScore {
    /// From 0 to 1; 0 when there is no n-gram.
    pub score: f64,
    /// The number of distinct n-grams.
    pub distinct: u64,
    /// The number of n-grams.
    pub ngrams: u64,
    /// The number of tokens. The score falls as this grows, so compare outputs of a similar size only.
    pub tokens: u64,
    /// The settings used, such as `order:2|over:ngrams|case:mixed|tok:none|version:wadai-0.1.0`.
    pub signature: String,
}

impl fmt::Display for DistScore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "dist = {:.4} (tokens = {}) {}", self.score, self.tokens, self.signature)
    }
}
