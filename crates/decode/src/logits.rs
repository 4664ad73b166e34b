//! From dense logits to each row's best candidates.

use rayon::prelude::*;

use crate::normaliser::Normaliser;
use crate::{Candidate, Row, Shortlist, TokenId};

/// Logits tested against the threshold at once. Few chunks hold a candidate, so most cost one branch.
const SCAN_CHUNK: usize = 64;

/// Unnormalised log-probabilities, `[rows, width]` in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Logits {
    values: Vec<f32>,
    width: usize,
}

impl Logits {
    /// Rows of `width` tokens each, laid end to end.
    pub fn new(values: Vec<f32>, width: usize) -> Self {
        Self { values, width }
    }

    /// The number of tokens in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All rows, end to end.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// Each row's best `k` candidates, as [`Model::best`](crate::Model::best) defines them. Bans and
    /// boosts beyond the width have no effect.
    ///
    /// Logits that are not `[rows.len(), width]` give no lists, and a row with NaN or `+inf` gives one
    /// candidate that is not finite. [`search`](crate::search()) reports both as errors.
    pub fn best(&self, rows: &[Row<'_>], k: usize) -> Vec<Vec<Candidate>> {
        self.each_row(rows, |logits, normaliser, index| best_of_row(logits, normaliser, &rows[index], k))
    }

    /// The candidates that `select` finds in each row that is a distribution, given the row's index.
    pub(crate) fn each_row(
        &self,
        rows: &[Row<'_>],
        select: impl Fn(&[f32], Normaliser, usize) -> Vec<Candidate> + Sync,
    ) -> Vec<Vec<Candidate>> {
        if self.width == 0 || rows.len().checked_mul(self.width) != Some(self.values.len()) {
            return Vec::new();
        }
        let candidates = |(index, logits)| match Normaliser::of(logits) {
            Some(normaliser) => select(logits, normaliser, index),
            None => Vec::from_iter(first_broken(logits)),
        };
        self.values.par_chunks(self.width).enumerate().map(candidates).collect()
    }
}

fn first_broken(logits: &[f32]) -> Option<Candidate> {
    let id = logits.iter().position(|&logit| logit.is_nan() || logit == f32::INFINITY)?;
    Some(Candidate { token: TokenId(id as u32), log_prob: f32::NAN })
}

fn best_of_row(logits: &[f32], normaliser: Normaliser, row: &Row<'_>, k: usize) -> Vec<Candidate> {
    let mut shortlist = Shortlist::new(k);
    offer_unboosted(logits, normaliser, row, &mut shortlist);
    for &(token, boost) in row.boosts {
        if let Some(&logit) = logits.get(token.index())
            && logit > f32::NEG_INFINITY
            && row.bans.binary_search(&token).is_err()
        {
            shortlist.offer(Candidate { token, log_prob: normaliser.log_prob(logit) + boost });
        }
    }
    shortlist.into_sorted()
}

/// Ids rise through the scan, so a token that only ties with the threshold can be passed over.
fn offer_unboosted(logits: &[f32], normaliser: Normaliser, row: &Row<'_>, shortlist: &mut Shortlist) {
    let mut threshold = shortlist.threshold();
    for (chunk, first_id) in logits.chunks(SCAN_CHUNK).zip((0..).step_by(SCAN_CHUNK)) {
        // `|` instead of `any`: with no early exit, the loop is vectorised.
        if !chunk.iter().fold(false, |found, &logit| found | (normaliser.log_prob(logit) > threshold)) {
            continue;
        }
        for (&logit, id) in chunk.iter().zip(first_id..) {
            let candidate = Candidate { token: TokenId(id), log_prob: normaliser.log_prob(logit) };
            if candidate.log_prob > threshold && !is_banned_or_boosted(row, candidate.token) {
                shortlist.offer(candidate);
                threshold = shortlist.threshold();
            }
        }
    }
}

fn is_banned_or_boosted(row: &Row<'_>, token: TokenId) -> bool {
    row.bans.binary_search(&token).is_ok() || row.boosts.binary_search_by_key(&token, |boost| boost.0).is_ok()
}
