//! Sequences of tokens that are banned, or that stop a reply.

use crate::{Constraint, Effects, History, TokenId};

/// Sequences that are never completed, even if they began in the prompt's prefix. Only the last token is
/// banned, so a reply may begin one. An empty sequence has no effect.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BannedSequences(pub Vec<Vec<TokenId>>);

impl Constraint for BannedSequences {
    fn apply(&self, history: History<'_>, next: &mut Effects) {
        self.0
            .iter()
            .filter_map(|sequence| completion(history.text, sequence))
            .for_each(|token| next.ban(token));
    }
}

/// Sequences that end a reply once it holds one. The sequence stays in the reply. An empty one has no
/// effect.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StopSequences(pub Vec<Vec<TokenId>>);

impl Constraint for StopSequences {
    fn apply(&self, history: History<'_>, next: &mut Effects) {
        self.0
            .iter()
            .filter_map(|sequence| completion(history.reply, sequence))
            .for_each(|token| next.stop(token));
    }
}

/// The last token of `sequence`, if `tokens` end with all its others.
pub(crate) fn completion(tokens: &[TokenId], sequence: &[TokenId]) -> Option<TokenId> {
    let (&last, others) = sequence.split_last()?;
    tokens.ends_with(others).then_some(last)
}
