//! Corpus BLEU (Papineni et al. 2002), as sacreBLEU computes it.

use std::fmt;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{check_not_empty, check_order};
use crate::signature::{VERSION, case};
use crate::{BleuStatistics, Error, Tokeniser};

const USUAL_ORDER: usize = 4;

/// BLEU's settings. The default is sacreBLEU's: 13a, case kept, orders 1 to 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bleu {
    /// How lines are split into words.
    pub tokeniser: Tokeniser,
    /// Whether lines are lowercased first.
    pub lowercase: bool,
    /// The longest n-grams counted: 2 gives cumulative BLEU-2.
    pub max_order: usize,
}

impl Default for Bleu {
    fn default() -> Self {
        Self { tokeniser: Tokeniser::default(), lowercase: false, max_order: USUAL_ORDER }
    }
}

impl Bleu {
    /// Scores a corpus. Each of `reference_sets` has a line for every hypothesis, as a reference file does.
    pub fn score<H, R>(
        &self,
        hypotheses: &[H],
        reference_sets: &[impl AsRef<[R]>],
    ) -> Result<BleuScore, Error>
    where
        H: AsRef<str> + Sync,
        R: AsRef<str> + Sync,
    {
        let sets = reference_sets.iter().map(AsRef::as_ref).collect();
        let corpus: BleuStatistics = self.sentences(hypotheses, sets)?.sum();
        Ok(BleuScore {
            score: corpus.bleu(),
            precisions: corpus.precisions(),
            matches: corpus.matches().to_vec(),
            totals: corpus.totals().to_vec(),
            brevity_penalty: corpus.brevity_penalty(),
            hypothesis_length: corpus.hypothesis_length,
            reference_length: corpus.reference_length,
            signature: self.signature(reference_sets.len()),
        })
    }

    /// Each sentence's statistics, for scoring parts or resamples of the corpus.
    pub fn statistics<H, R>(
        &self,
        hypotheses: &[H],
        reference_sets: &[impl AsRef<[R]>],
    ) -> Result<Vec<BleuStatistics>, Error>
    where
        H: AsRef<str> + Sync,
        R: AsRef<str> + Sync,
    {
        Ok(self.sentences(hypotheses, reference_sets.iter().map(AsRef::as_ref).collect())?.collect())
    }

    fn sentences(
        self,
        hypotheses: &[impl AsRef<str> + Sync],
        sets: Vec<&[impl AsRef<str> + Sync]>,
    ) -> Result<impl IndexedParallelIterator<Item = BleuStatistics>, Error> {
        check_order(self.max_order)?;
        check_aligned(hypotheses.len(), &sets)?;
        check_not_empty(hypotheses)?;
        Ok(hypotheses.par_iter().enumerate().map(move |(line, hypothesis)| {
            let prepare = |text| self.tokeniser.prepare(text, self.lowercase);
            let references = sets.iter().map(|set| prepare(set[line].as_ref()));
            BleuStatistics::of_sentence(&prepare(hypothesis.as_ref()), references, self.max_order)
        }))
    }

    /// sacreBLEU's fields, and the order where it is not the usual one.
    fn signature(&self, sets: usize) -> String {
        let order =
            if self.max_order == USUAL_ORDER { String::new() } else { format!("|order:{}", self.max_order) };
        let (case, tokeniser) = (case(self.lowercase), self.tokeniser);
        format!("nrefs:{sets}|case:{case}|eff:no|tok:{tokeniser}|smooth:exp{order}|version:{VERSION}")
    }
}

fn check_aligned<R>(hypotheses: usize, sets: &[&[R]]) -> Result<(), Error> {
    if sets.is_empty() {
        return Err(Error::NoReferences);
    }
    match sets.iter().position(|set| set.len() != hypotheses) {
        Some(set) => Err(Error::LineCounts { hypotheses, references: sets[set].len(), set }),
        None => Ok(()),
    }
}

/// A BLEU score and what it is made of. Lists have an entry for each order, from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BleuScore {
    /// From 0 to 100.
    pub score: f64,
    /// The precision of each single order, from 0 to 100, after smoothing.
    pub precisions: Vec<f64>,
    /// The hypotheses' n-grams found in a reference, clipped.
    pub matches: Vec<u64>,
    /// All the hypotheses' n-grams.
    pub totals: Vec<u64>,
    /// From 0 to 1.
    pub brevity_penalty: f64,
    /// The number of words in the hypotheses.
    pub hypothesis_length: u64,
    /// The sum of the reference lengths closest to each hypothesis's, the shorter on a tie.
    pub reference_length: u64,
    /// The settings used, such as `nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:wadai-0.1.0`.
    pub signature: String,
}

impl fmt::Display for BleuScore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { score, brevity_penalty, hypothesis_length, reference_length, signature, .. } = self;
        let precisions =
            Vec::from_iter(self.precisions.iter().map(|precision| format!("{precision:.1}"))).join("/");
        write!(formatter, "BLEU = {score:.2} {precisions} (BP = {brevity_penalty:.3} ")?;
        write!(formatter, "hyp_len = {hypothesis_length} ref_len = {reference_length}) {signature}")
    }
}
