//! One prompt's replies, growing and finished. Greedy search and sampling are beams of one.

use std::cmp::Ordering;

use crate::settings::MEAN_PER_STEP;
use crate::{Candidate, Method, Settings, TokenId};

/// A finished reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Hypothesis {
    /// Its tokens, without the end token.
    pub tokens: Vec<TokenId>,
    /// The sum of its steps' log-probabilities, the end token's included.
    pub log_prob: f32,
    /// `log_prob / steps^length_penalty`, by which replies are ranked. The end token counts as a step.
    /// Greedy search and sampling use a penalty of 1.
    pub score: f32,
    /// Whether the model ended it. If not, it reached the maximum length or had no token left to take.
    pub ended: bool,
}

/// A reply that is still growing: a row of the next step.
#[derive(Default)]
pub(crate) struct Prefix {
    pub parent: usize,
    pub tokens: Vec<TokenId>,
    log_prob: f32,
}

/// A prefix and a token that could follow it.
struct Extension {
    prefix: usize,
    /// The token's place among its prefix's candidates.
    place: usize,
    token: TokenId,
    log_prob: f32,
}

impl Extension {
    fn best_first(&self, other: &Self) -> Ordering {
        other
            .log_prob
            .total_cmp(&self.log_prob)
            .then((self.prefix, self.place).cmp(&(other.prefix, other.place)))
    }
}

/// The settings that all beams of a search share.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    width: usize,
    n_best: usize,
    length_penalty: f32,
    max_length: usize,
    end: TokenId,
}

impl Rules {
    pub fn new(settings: &Settings, end: TokenId) -> Self {
        let (width, n_best, length_penalty) = match settings.method {
            Method::Beam { width, n_best, length_penalty } => (width, n_best, length_penalty),
            Method::Greedy | Method::Sample(_) => (1, 1, MEAN_PER_STEP),
        };
        Self { width, n_best, length_penalty, max_length: settings.max_length, end }
    }

    fn score(&self, log_prob: f32, steps: usize) -> f32 {
        log_prob / (steps.max(1) as f32).powf(self.length_penalty)
    }

    fn hypothesis(&self, tokens: Vec<TokenId>, log_prob: f32, ended: bool) -> Hypothesis {
        let score = self.score(log_prob, tokens.len() + usize::from(ended));
        Hypothesis { tokens, log_prob, score, ended }
    }

    /// Adds `hypothesis` to a list of the best `width`, after any that it ties with.
    fn keep(&self, best: &mut Vec<Hypothesis>, hypothesis: Hypothesis) {
        best.insert(best.partition_point(|kept| kept.score >= hypothesis.score), hypothesis);
        best.truncate(self.width);
    }
}

/// One prompt's search. Each list is in order, best first.
pub(crate) struct Beam {
    rules: Rules,
    live: Vec<Prefix>,
    finished: Vec<Hypothesis>,
    /// Replies with no token left to take. They may be too short and have not paid for an end token, so
    /// they are returned only if nothing finishes.
    dead_ends: Vec<Hypothesis>,
}

impl Beam {
    pub fn new(prompt: usize, rules: Rules) -> Self {
        let live = vec![Prefix { parent: prompt, ..Prefix::default() }];
        Self { rules, live, finished: Vec::new(), dead_ends: Vec::new() }
    }

    /// The prefixes that need another step; none once the search is over.
    pub fn live(&self) -> &[Prefix] {
        &self.live
    }

    /// Takes a step, given the candidates of each live prefix, whose rows began at `first_row`.
    pub fn advance(&mut self, candidates: &[Vec<Candidate>], first_row: usize) {
        let prefixes = std::mem::take(&mut self.live);
        self.set_aside_dead_ends(&prefixes, candidates);
        // Each prefix can end once, so twice the width is enough to refill the beam.
        let extensions = best_extensions(&prefixes, candidates, 2 * self.rules.width);
        for (rank, extension) in extensions.iter().enumerate() {
            self.follow(&prefixes[extension.prefix], extension, rank, first_row);
        }
        if self.is_settled() {
            self.live.clear();
        }
    }

    pub fn into_best(self) -> Vec<Hypothesis> {
        let mut best = if self.finished.is_empty() { self.dead_ends } else { self.finished };
        best.truncate(self.rules.n_best);
        best
    }

    fn set_aside_dead_ends(&mut self, prefixes: &[Prefix], candidates: &[Vec<Candidate>]) {
        for (prefix, _) in prefixes.iter().zip(candidates).filter(|(_, next)| next.is_empty()) {
            let hypothesis = self.rules.hypothesis(prefix.tokens.clone(), prefix.log_prob, false);
            self.rules.keep(&mut self.dead_ends, hypothesis);
        }
    }

    /// A reply finishes only from among the step's best `width`; the next best take its place in the beam.
    fn follow(&mut self, prefix: &Prefix, extension: &Extension, rank: usize, first_row: usize) {
        let &Extension { token, log_prob, .. } = extension;
        let ended = token == self.rules.end;
        let tokens = || if ended { prefix.tokens.clone() } else { [&prefix.tokens[..], &[token]].concat() };
        if ended || prefix.tokens.len() + 1 == self.rules.max_length {
            if rank < self.rules.width {
                self.rules.keep(&mut self.finished, self.rules.hypothesis(tokens(), log_prob, ended));
            }
        } else if self.live.len() < self.rules.width {
            self.live.push(Prefix { parent: first_row + extension.prefix, tokens: tokens(), log_prob });
        }
    }

    /// Whether `width` replies have finished and no live prefix, scored as it stands, beats any of them.
    fn is_settled(&self) -> bool {
        match (self.finished.get(self.rules.width - 1), self.live.first()) {
            (Some(worst), Some(best)) => self.rules.score(best.log_prob, best.tokens.len()) <= worst.score,
            _ => false,
        }
    }
}

fn best_extensions(prefixes: &[Prefix], candidates: &[Vec<Candidate>], count: usize) -> Vec<Extension> {
    let mut extensions = Vec::with_capacity(candidates.iter().map(Vec::len).sum());
    for (index, (prefix, next)) in prefixes.iter().zip(candidates).enumerate() {
        extensions.extend(next.iter().enumerate().map(|(place, candidate)| Extension {
            prefix: index,
            place,
            token: candidate.token,
            log_prob: prefix.log_prob + candidate.log_prob,
        }));
    }
    if extensions.len() > count {
        extensions.select_nth_unstable_by(count, Extension::best_first);
        extensions.truncate(count);
    }
    extensions.sort_unstable_by(Extension::best_first);
    extensions
}
