//! Which tokens may not come next.

use crate::{Settings, SpecialTokens, TokenId};

/// The tokens banned after `tokens`, sorted and distinct.
pub(crate) fn bans_after(
    tokens: &[TokenId],
    settings: &Settings,
    special: SpecialTokens<'_>,
) -> Vec<TokenId> {
    let mut bans = special.banned.to_vec();
    if tokens.len() < settings.min_length {
        bans.push(special.end);
    }
    if let Some(order) = settings.no_repeat_ngram {
        bans.extend(ngram_repeats(tokens, order));
    }
    bans.sort_unstable();
    bans.dedup();
    bans
}

/// The tokens that would complete an n-gram already in `tokens`. `order` is at least 1.
fn ngram_repeats(tokens: &[TokenId], order: usize) -> impl Iterator<Item = TokenId> {
    tokens.windows(order).filter_map(|ngram| {
        let (&last, prefix) = ngram.split_last()?;
        tokens.ends_with(prefix).then_some(last)
    })
}
