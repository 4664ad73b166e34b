//! A bonus for saying certain words, however many tokens they take.

use std::collections::BTreeMap;

use crate::sequences::completion;
use crate::{Constraint, Effects, History, TokenId};

/// A word, or any sequence of tokens, and what a reply gains by it.
#[derive(Clone, Debug, PartialEq)]
pub struct Boost {
    /// The ways to write it, such as with and without a capital.
    pub spellings: Vec<Vec<TokenId>>,
    /// Added to the log-probability of a reply that says it.
    pub bonus: f32,
    /// Whether only its first use is rewarded, as in Eq. (P4).
    pub once: bool,
}

/// Words that a reply is drawn towards, or away from.
///
/// The bonus is advanced on a word's first token, and taken back if the reply leaves the word unfinished.
/// So each later token is preferred by the same bonus, and yet a word earns it once whatever its length.
/// Words that begin alike share the largest of their advances. A negative bonus falls on the last token.
///
/// A word that is rewarded [`once`](Boost::once) gets no advance on a first token that the reply already
/// has. Otherwise a reply could keep starting a word that the model will not finish.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Boosts(pub Vec<Boost>);

impl Constraint for Boosts {
    fn apply(&self, History { reply, .. }: History<'_>, next: &mut Effects) {
        if let Some((last, before)) = reply.split_last() {
            next.boost_all(-self.offers(before).get(last).map_or(0.0, Offer::advance));
        }
        for (token, offer) in self.offers(reply) {
            next.boost(token, offer.earned + offer.advance());
        }
    }
}

/// What a token would bring.
#[derive(Default)]
struct Offer {
    /// The bonuses of the words that it completes.
    earned: f32,
    /// The largest bonus of those that it leaves unfinished.
    promised: f32,
}

impl Offer {
    /// A word that also begins a longer one draws no harder than either.
    fn advance(&self) -> f32 {
        (self.promised - self.earned.max(0.0)).max(0.0)
    }
}

impl Boosts {
    fn offers(&self, reply: &[TokenId]) -> BTreeMap<TokenId, Offer> {
        let mut sorted = reply.to_vec();
        sorted.sort_unstable();
        let has = |token: TokenId| sorted.binary_search(&token).is_ok();
        // Most words fail on their first token, and so cost no scan of the reply.
        let is_said = |spelling: &Vec<TokenId>| {
            spelling.first().is_some_and(|&first| has(first))
                && reply.windows(spelling.len()).any(|window| window == spelling)
        };
        let mut offers = BTreeMap::new();
        for word in self.0.iter().filter(|word| !(word.once && word.spellings.iter().any(is_said))) {
            word.offer(reply, |first| !(word.once && has(first)), &mut offers);
        }
        offers
    }
}

impl Boost {
    fn offer(
        &self,
        reply: &[TokenId],
        may_open: impl Fn(TokenId) -> bool,
        offers: &mut BTreeMap<TokenId, Offer>,
    ) {
        let mut last_tokens = Vec::new();
        for spelling in &self.spellings {
            let parts = (1..spelling.len()).filter(|&length| length > 1 || may_open(spelling[0]));
            for token in parts.filter_map(|length| completion(reply, &spelling[..length])) {
                let offer = offers.entry(token).or_default();
                offer.promised = offer.promised.max(self.bonus);
            }
            if let Some(token) = completion(reply, spelling).filter(|token| !last_tokens.contains(token)) {
                offers.entry(token).or_default().earned += self.bonus;
                last_tokens.push(token);
            }
        }
    }
}
