//! Eq. (P4) at decoding time: a bonus for each word that a reply says, once, and only as a whole word.
//!
//! A reply has a *credit*: the bonuses that it has earned, and an advance on the word that it is in the middle of.
//! A token's boost is the change in credit that it would bring, so a reply's boosts add up to its credit.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use wadai_decode::{Constraint, Effects, History, TokenId};

/// Words that a reply is drawn towards, or with a negative bonus away from. It comes from
/// [`Tokenizer::word_bonus`](crate::Tokenizer::word_bonus).
///
/// As in [`Boosts`](wadai_decode::Boosts), a bonus is advanced on a word's first token, unless the reply already
/// has that token, and taken back if the word is left unfinished. Unlike there, it is also taken back if the word
/// runs on, as `cat` does into `catalogue`, and is not offered within another word, as in `bobcat`.
#[derive(Clone, Debug)]
pub struct WordBonus<'a> {
    edges: &'a Edges,
    bonuses: Vec<f32>,
    /// A trie of the spellings, whose root comes first.
    nodes: Vec<Node>,
}

const ROOT: usize = 0;

#[derive(Clone, Debug, Default)]
struct Node {
    children: BTreeMap<TokenId, usize>,
    /// The word that is spelt here.
    word: Option<usize>,
    /// The words that it leaves unfinished.
    longer: Vec<usize>,
}

/// How far a reply has come.
#[derive(Default)]
struct Progress {
    node: usize,
    /// The credit for being at that node.
    advance: f32,
    /// Whether the text ends in a letter or digit.
    is_open: bool,
    said: FxHashSet<usize>,
    seen: FxHashSet<TokenId>,
}

/// Where a token leads.
struct Move {
    node: usize,
    advance: f32,
    /// The word that it shows to have ended.
    earned: Option<usize>,
}

impl<'a> WordBonus<'a> {
    pub(crate) fn new(edges: &'a Edges) -> Self {
        Self { edges, bonuses: Vec::new(), nodes: vec![Node::default()] }
    }

    /// A spelling that several words share belongs to the first.
    pub(crate) fn add(&mut self, spellings: &[Vec<TokenId>], bonus: f32) {
        let new = Vec::from_iter(spellings.iter().filter(|spelling| self.word_spelt(spelling).is_none()));
        let word = self.bonuses.len();
        self.bonuses.extend((!new.is_empty()).then_some(bonus));
        for spelling in new {
            let mut node = ROOT;
            for &token in spelling {
                let fresh = self.nodes.len();
                self.nodes[node].longer.push(word);
                node = *self.nodes[node].children.entry(token).or_insert(fresh);
                self.nodes.resize_with(fresh.max(node + 1), Node::default);
            }
            self.nodes[node].word = Some(word);
        }
    }

    /// Whether the reply has said every word, or has just come to the end of the last.
    pub fn is_fulfilled(&self, history: History<'_>) -> bool {
        let progress = self.progress(history);
        progress.said.len() + usize::from(self.unsaid_at(progress.node, &progress).is_some())
            == self.bonuses.len()
    }

    /// Applies the constraint with every bonus times `scale`, which may change from step to step.
    pub fn apply_scaled(&self, history: History<'_>, scale: f32, next: &mut Effects) {
        let progress = self.progress(history);
        let gain = |Move { advance, earned, .. }| advance + earned.map_or(0., |word| self.bonuses[word]);
        // Most tokens leave the trie, and end the word that stands.
        let standing = self.unsaid_at(progress.node, &progress).map_or(0., |word| self.bonuses[word]);
        next.boost_all(scale * (standing - progress.advance));

        let (onward, opening) = (&self.nodes[progress.node].children, &self.nodes[ROOT].children);
        let in_trie = onward.keys().chain(opening.keys().filter(|token| !onward.contains_key(token)));
        for &token in in_trie {
            let boost = gain(self.after(&progress, token)) - standing;
            if boost != 0. {
                next.boost(token, scale * boost);
            }
        }
        if standing != 0. && progress.is_open {
            let others = self
                .edges
                .joining
                .iter()
                .filter(|token| !onward.contains_key(token) && !opening.contains_key(token));
            others.for_each(|&token| next.boost(token, -scale * standing));
        }
    }

    fn progress(&self, History { reply, text }: History<'_>) -> Progress {
        let before = text[..text.len().saturating_sub(reply.len())].last();
        let mut progress =
            Progress { is_open: before.is_some_and(|&token| self.edges.of(token).1), ..Progress::default() };
        for &token in reply {
            let Move { node, advance, earned } = self.after(&progress, token);
            (progress.node, progress.advance, progress.is_open) = (node, advance, self.edges.of(token).1);
            progress.said.extend(earned);
            progress.seen.insert(token);
        }
        progress
    }

    fn after(&self, progress: &Progress, token: TokenId) -> Move {
        let runs_on = progress.is_open && self.edges.of(token).0;
        let earned = self.unsaid_at(progress.node, progress).filter(|_| !runs_on);
        let child = |node: usize| self.nodes[node].children.get(&token).copied();
        let onward = child(progress.node).filter(|_| progress.node != ROOT);
        let Some(node) = onward.or_else(|| child(ROOT).filter(|_| !runs_on)) else {
            return Move { node: ROOT, advance: 0., earned };
        };
        let unsaid = |word: &usize| !progress.said.contains(word) && Some(*word) != earned;
        let own = self.nodes[node].word.filter(unsaid).map_or(0., |word| self.bonuses[word]);
        // Otherwise a reply could keep starting a word that the model will not finish.
        let may_promise = onward.is_some() || !progress.seen.contains(&token);
        let promises = self.nodes[node].longer.iter().filter(|word| may_promise && unsaid(word));
        let promised = promises.map(|&word| self.bonuses[word]).fold(0., f32::max);
        Move { node, advance: if promised > 0. { promised.max(own) } else { own }, earned }
    }

    fn unsaid_at(&self, node: usize, progress: &Progress) -> Option<usize> {
        self.nodes[node].word.filter(|word| !progress.said.contains(word))
    }

    fn word_spelt(&self, spelling: &[TokenId]) -> Option<usize> {
        self.nodes
            [spelling.iter().try_fold(ROOT, |node, token| self.nodes[node].children.get(token).copied())?]
        .word
    }
}

impl Constraint for WordBonus<'_> {
    fn apply(&self, history: History<'_>, next: &mut Effects) {
        self.apply_scaled(history, 1., next);
    }
}

/// Which tokens start, and which end, with a character that makes one word with its neighbour.
#[derive(Debug)]
pub(crate) struct Edges {
    both: Vec<(bool, bool)>,
    /// Those that start so, ascending.
    joining: Vec<TokenId>,
}

impl Edges {
    pub fn new(tokens: usize, text: impl Fn(u32) -> String + Sync) -> Self {
        let edges = |text: String| (text.starts_with(joins), text.ends_with(joins));
        let both: Vec<_> = (0..tokens as u32).into_par_iter().map(|id| edges(text(id))).collect();
        let joining =
            (0..).map(TokenId).zip(&both).filter(|(_, edges)| edges.0).map(|(token, _)| token).collect();
        Self { both, joining }
    }

    fn of(&self, token: TokenId) -> (bool, bool) {
        self.both.get(token.index()).copied().unwrap_or_default()
    }
}

/// Thai, Lao, Burmese, Khmer, Chinese and Japanese put no spaces between words, so a word may end anywhere.
fn joins(letter: char) -> bool {
    let is_unspaced =
        matches!(letter, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}');
    letter.is_alphanumeric() && !is_unspaced
}
