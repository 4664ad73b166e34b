//! The one way to say what may come next.

use crate::TokenId;

/// A rule on the next token. It keeps no state, so replies can fork freely; a closure is one.
///
/// A prompt's constraints compose in any order: bans and stops accumulate, boosts add up, and a ban
/// outranks the rest.
///
/// ```
/// use wadai_decode::{Effects, History, Prompt, TokenId};
///
/// let sooner_or_later = |history: History<'_>, next: &mut Effects| {
///     next.boost(TokenId(0), 0.1 * history.reply.len() as f32);
/// };
/// let prompt = Prompt { constraints: vec![&sooner_or_later], ..Prompt::default() };
/// ```
pub trait Constraint: Sync {
    /// Says what holds for the token that follows `history`.
    fn apply(&self, history: History<'_>, next: &mut Effects);
}

impl<F: Fn(History<'_>, &mut Effects) + Sync> Constraint for F {
    fn apply(&self, history: History<'_>, next: &mut Effects) {
        self(history, next);
    }
}

/// What came before the next token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct History<'a> {
    /// The tokens generated so far.
    pub reply: &'a [TokenId],
    /// The prompt's [`prefix`](crate::Prompt::prefix), and then the reply.
    pub text: &'a [TokenId],
}

/// What the constraints have said about one next token. A token that the model lacks is ignored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    pub(crate) bans: Vec<TokenId>,
    pub(crate) boosts: Vec<(TokenId, f32)>,
    /// Added to every token, so the model need not know of it.
    pub(crate) shared_boost: f32,
    pub(crate) stops: Vec<TokenId>,
    /// Tokens under the repetition penalty, which become boosts once their logits are known.
    pub(crate) repeats: Vec<TokenId>,
}

impl Effects {
    /// `token` may not come next.
    pub fn ban(&mut self, token: TokenId) {
        self.bans.push(token);
    }

    /// Adds a finite `amount`, of either sign, to the log-probability of `token`.
    pub fn boost(&mut self, token: TokenId, amount: f32) {
        self.boosts.push((token, amount));
    }

    /// Boosts every token alike. The choice is the same, but the reply's score against its rivals is not.
    pub fn boost_all(&mut self, amount: f32) {
        self.shared_boost += amount;
    }

    /// If `token` comes next, it is the reply's last.
    pub fn stop(&mut self, token: TokenId) {
        self.stops.push(token);
    }

    /// Makes each list sorted and distinct, and drops the stops that cannot be taken.
    pub(crate) fn tidy(&mut self) {
        for tokens in [&mut self.bans, &mut self.stops, &mut self.repeats] {
            tokens.sort_unstable();
            tokens.dedup();
        }
        self.stops.retain(|token| self.bans.binary_search(token).is_err());
        self.tidy_boosts();
    }

    pub(crate) fn tidy_boosts(&mut self) {
        self.boosts.sort_by_key(|&(token, _)| token);
        self.boosts.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                earlier.1 += later.1;
            }
            same
        });
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.shared_boost.is_finite() && self.boosts.iter().all(|boost| boost.1.is_finite())
    }

    pub(crate) fn boost_of(&self, token: TokenId) -> f32 {
        self.boosts.binary_search_by_key(&token, |boost| boost.0).map_or(0.0, |at| self.boosts[at].1)
    }

    pub(crate) fn stops_at(&self, token: TokenId) -> bool {
        self.stops.binary_search(&token).is_ok()
    }
}
