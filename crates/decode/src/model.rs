//! What a search asks of a model: one more step.

use serde::{Deserialize, Serialize};

use crate::Logits;

/// A token, as its column in the model's [`Logits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TokenId(pub u32);

impl TokenId {
    /// The id as a position in a slice.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A token that could come next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// The token.
    pub token: TokenId,
    /// Its natural log-probability, normalised over all tokens before bans, plus its boost.
    pub log_prob: f32,
}

/// An unfinished reply that needs its next token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<'a> {
    /// Which prompt of the batch it answers. Rows come sorted by prompt.
    pub prompt: usize,
    /// The row of the previous step that it continues; at first, the prompt's index, in its only row.
    /// Several rows may share a parent, and a row that finished has no child.
    pub parent: usize,
    /// The tokens generated so far. All rows of a step have the same number.
    pub tokens: &'a [TokenId],
    /// Tokens that may not come next, sorted and distinct. A ban outranks a boost.
    pub bans: &'a [TokenId],
    /// Amounts added to log-probabilities, sorted by token and distinct.
    pub boosts: &'a [(TokenId, f32)],
}

/// A model that scores the next token of a batch of replies.
///
/// Exactly one of the two methods is called per step, and never with no rows, so either may advance
/// the model's state.
pub trait Model {
    /// Why a step can fail.
    type Error;

    /// One step: dense logits, a row for each of `rows`, with `-inf` for an impossible token.
    /// Bans and boosts are left to the caller.
    fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Self::Error>;

    /// One step: each row's best `k` tokens that are possible and not banned, best first, the lower id
    /// first on a tie.
    ///
    /// The default selects them from [`logits`](Self::logits). Override it, with a
    /// [`Shortlist`](crate::Shortlist), when the model can answer without the whole distribution.
    fn best(&mut self, rows: &[Row<'_>], k: usize) -> Result<Vec<Vec<Candidate>>, Self::Error> {
        Ok(self.logits(rows)?.best(rows, k))
    }
}
