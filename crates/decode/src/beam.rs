//! A group of one prompt's replies, growing and finished. Greedy search and a sample are beams of one.

use std::cmp::Ordering;

use crate::{BeamSearch, Candidate, Effects, Settings, Stopping, TokenId};

/// A finished reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Hypothesis {
    /// Its tokens, without the end token.
    pub tokens: Vec<TokenId>,
    /// The number of its tokens, plus one if it took an end token.
    pub steps: usize,
    /// The sum of its steps' log-probabilities under the model alone, with no temperature, boost or penalty.
    pub log_prob: f32,
    /// The sum with its boosts and penalties, over `steps^length_penalty`, by which replies are ranked.
    /// Greedy search and sampling use a length penalty of 1.
    pub score: f32,
    /// Whether an end token or a stop ended it. If not, it reached the maximum length, was cancelled or
    /// had no token left to take.
    pub ended: bool,
}

/// A reply that is still growing: a row of the next step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Branch {
    pub parent: usize,
    pub tokens: Vec<TokenId>,
    log_prob: f32,
    /// `log_prob` with boosts and penalties.
    total: f32,
}

/// What a branch may take, and the row in which it asked.
pub(crate) struct Next<'a> {
    pub row: usize,
    pub candidates: &'a [Candidate],
    pub effects: &'a Effects,
}

/// A branch and a token that could follow it.
struct Extension {
    branch: usize,
    row: usize,
    /// The token's place among its branch's candidates.
    place: usize,
    token: TokenId,
    log_prob: f32,
    total: f32,
    stops: bool,
}

impl Extension {
    fn best_first(&self, other: &Self) -> Ordering {
        other.total.total_cmp(&self.total).then((self.branch, self.place).cmp(&(other.branch, other.place)))
    }
}

/// The settings that all beams of a search share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules<'a> {
    search: BeamSearch,
    /// The width of one group.
    width: usize,
    max_length: usize,
    end: &'a [TokenId],
}

impl<'a> Rules<'a> {
    pub fn new(settings: &Settings, end: &'a [TokenId]) -> Self {
        let search = settings.method.as_beam();
        Self { search, width: search.width / search.groups, max_length: settings.max_length, end }
    }

    fn score(&self, total: f32, steps: usize) -> f32 {
        total / (steps.max(1) as f32).powf(self.search.length_penalty)
    }

    /// Adds `branch` to a list of the best `width`, after any that it ties with.
    fn keep(&self, best: &mut Vec<Hypothesis>, branch: Branch, ended: bool) {
        let Branch { mut tokens, log_prob, total, .. } = branch;
        let (steps, score) = (tokens.len(), self.score(total, tokens.len()));
        tokens.pop_if(|last| self.end.contains(last));
        let place = best.partition_point(|kept| kept.score >= score);
        best.insert(place, Hypothesis { tokens, steps, log_prob, score, ended });
        best.truncate(self.width);
    }
}

/// One group's search. Each list is in order, best first.
#[derive(Clone, Debug)]
pub(crate) struct Beam<'a> {
    rules: Rules<'a>,
    live: Vec<Branch>,
    finished: Vec<Hypothesis>,
    /// Replies with no token left to take. They may be too short and have not paid for an end token, so
    /// they are returned only if nothing finishes.
    dead_ends: Vec<Hypothesis>,
}

impl<'a> Beam<'a> {
    pub fn new(prompt: usize, rules: Rules<'a>) -> Self {
        let live = vec![Branch { parent: prompt, ..Branch::default() }];
        Self { rules, live, finished: Vec::new(), dead_ends: Vec::new() }
    }

    /// The branches that need another step; none once the search is over.
    pub fn live(&self) -> &[Branch] {
        &self.live
    }

    /// The tokens of every reply that may yet be returned.
    pub fn contenders(&self) -> impl Iterator<Item = &[TokenId]> {
        let done = if self.finished.is_empty() { &self.dead_ends } else { &self.finished };
        let done = done.iter().take(self.rules.search.n_best).map(|hypothesis| &hypothesis.tokens[..]);
        done.chain(self.live.iter().map(|branch| &branch.tokens[..]))
    }

    /// Takes a step, given what each live branch may take. `taken` holds the tokens with which earlier
    /// groups went on, sorted, and gains this group's.
    pub fn advance<'n>(&mut self, next: impl Iterator<Item = Next<'n>>, taken: &mut Vec<TokenId>) {
        let branches = std::mem::take(&mut self.live);
        let extensions = self.extensions(&branches, next, taken);
        for (rank, extension) in best_in_order(extensions, self.rules.width).iter().enumerate() {
            let is_followed = self.follow(&branches[extension.branch], extension, rank);
            if is_followed && !extension.stops && self.rules.search.groups > 1 {
                taken.insert(taken.partition_point(|&token| token < extension.token), extension.token);
            }
        }
        if self.is_done() {
            self.live.clear();
        }
    }

    pub fn cut_off(&mut self) {
        for branch in self.live.drain(..) {
            self.rules.keep(&mut self.finished, branch, false);
        }
    }

    /// The best finished replies, with any that were live, and the best dead ends.
    pub fn into_lists(mut self) -> (Vec<Hypothesis>, Vec<Hypothesis>) {
        self.cut_off();
        self.finished.truncate(self.rules.search.n_best);
        self.dead_ends.truncate(self.rules.search.n_best);
        (self.finished, self.dead_ends)
    }

    /// Every way to go on. A branch with none is set aside as a dead end.
    fn extensions<'n>(
        &mut self,
        branches: &[Branch],
        next: impl Iterator<Item = Next<'n>>,
        taken: &[TokenId],
    ) -> Vec<Extension> {
        let times_taken =
            |token| taken.partition_point(|&t| t <= token) - taken.partition_point(|&t| t < token);
        let mut extensions = Vec::with_capacity(branches.len() * (self.rules.width + 1));
        for (index, (branch, Next { row, candidates, effects })) in branches.iter().zip(next).enumerate() {
            if candidates.is_empty() {
                self.rules.keep(&mut self.dead_ends, branch.clone(), false);
            }
            extensions.extend(candidates.iter().enumerate().map(
                |(place, &Candidate { token, log_prob })| {
                    let sameness = self.rules.search.diversity * times_taken(token) as f32;
                    Extension {
                        branch: index,
                        row,
                        place,
                        token,
                        log_prob: branch.log_prob + (log_prob - effects.boost_of(token)),
                        total: branch.total + (log_prob + effects.shared_boost - sameness),
                        stops: effects.stops_at(token),
                    }
                },
            ));
        }
        extensions
    }

    /// A reply finishes only from among the step's best `width`; the next best take its place in the beam.
    /// Returns whether there was room for it.
    fn follow(&mut self, branch: &Branch, extension: &Extension, rank: usize) -> bool {
        let &Extension { row, token, log_prob, total, stops, .. } = extension;
        let finishes = stops || branch.tokens.len() + 1 == self.rules.max_length;
        if (if finishes { rank } else { self.live.len() }) >= self.rules.width {
            return false;
        }
        let longer = Branch { parent: row, tokens: [&branch.tokens[..], &[token]].concat(), log_prob, total };
        if finishes {
            self.rules.keep(&mut self.finished, longer, stops);
        } else {
            self.live.push(longer);
        }
        true
    }

    fn is_done(&self) -> bool {
        let (Some(worst), Some(best)) = (self.finished.get(self.rules.width - 1), self.live.first()) else {
            return false;
        };
        let loses_at = |steps| self.rules.score(best.total, steps) <= worst.score;
        match self.rules.search.stopping {
            Stopping::Early => true,
            Stopping::Likely => loses_at(best.tokens.len()),
            Stopping::Certain => loses_at(best.tokens.len()) && loses_at(self.rules.max_length),
        }
    }
}

/// Enough of the best extensions to refill a beam of `width`, however many of them stop.
fn best_in_order(mut extensions: Vec<Extension>, width: usize) -> Vec<Extension> {
    let count = width + extensions.iter().filter(|extension| extension.stops).count();
    if extensions.len() > count {
        extensions.select_nth_unstable_by(count, Extension::best_first);
        extensions.truncate(count);
    }
    extensions.sort_unstable_by(Extension::best_first);
    extensions
}
