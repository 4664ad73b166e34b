//! Finding the sentences that share the most weight of words with a context.
//!
//! The search is MaxScore (Turtle and Flood, 1995), a window of sentences at a time. Once some good sentences
//! are known, the common words, which have most of the index and little weight, are no longer walked: they
//! are looked up only for a sentence that its other words have brought within reach. The result is exact.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::passage::Passage;
use crate::WordId;

/// Sentences scored at once, so that their scores stay in the nearest cache. Tests want many windows.
const WINDOW: u32 = if cfg!(test) { 4 } else { 2048 };
/// The words that are only looked up weigh at most one part in this many of a score worth keeping. With more
/// of them, too many sentences come within reach.
const LIGHT_PARTS: u64 = 3;

/// For each word, the sentences of a document that hold it.
#[derive(Debug)]
pub(super) struct Index {
    sentences: u32,
    /// Each word's stretch of `holders`, which is in ascending order.
    words: FxHashMap<WordId, Range<usize>>,
    holders: Vec<u32>,
}

impl Index {
    pub fn new(sentences: &[Passage]) -> Self {
        let mut pairs: Vec<(WordId, u32)> = (sentences.iter().zip(0..))
            .flat_map(|(sentence, place)| sentence.0.iter().map(move |token| (token.id(), place)))
            .collect();
        pairs.sort_unstable_by_key(|&(word, place)| u64::from(word.0) << 32 | u64::from(place));
        pairs.dedup();
        let stretches = pairs.chunk_by(|a, b| a.0 == b.0).scan(0, |end, stretch| {
            *end += stretch.len();
            Some((stretch[0].0, *end - stretch.len()..*end))
        });
        let holders = pairs.iter().map(|&(_, place)| place).collect();
        Self { sentences: sentences.len() as u32, words: stretches.collect(), holders }
    }

    pub fn holders(&self, word: WordId) -> &[u32] {
        self.words.get(&word).map_or(&[], |stretch| &self.holders[stretch.clone()])
    }

    /// Offers `ranking` every sentence that could enter it, in order and numbered from `first`. A sentence
    /// scores the weights of those of the distinct `words` that it holds.
    pub fn rank(&self, words: &[WordId], weight: impl Fn(WordId) -> u64, first: u32, ranking: &mut Ranking) {
        let held = words.iter().map(|&word| (word, self.holders(word))).filter(|held| !held.1.is_empty());
        let mut terms: Vec<_> = held.map(|(word, holders)| Term { weight: weight(word), holders }).collect();
        terms.sort_unstable_by_key(|term| term.weight);
        let most: u64 = terms.iter().map(|term| term.weight).sum();

        let mut scores = vec![0; self.sentences.min(WINDOW) as usize];
        let (mut light, mut slack) = (0, 0);
        for start in (0..self.sentences).step_by(WINDOW as usize) {
            if most < ranking.bar {
                return;
            }
            while let Some(term) = terms.get(light).filter(|t| slack + t.weight < ranking.bar / LIGHT_PARTS) {
                (light, slack) = (light + 1, slack + term.weight);
            }
            let (light, heavy) = terms.split_at_mut(light);
            let window = start..self.sentences.min(start + WINDOW);
            heavy.iter_mut().for_each(|term| term.add_to(&mut scores, &window));
            for (place, score) in window.zip(&mut scores) {
                let most = std::mem::take(score) + slack;
                if let Some(score) = settle(most, light, place, ranking.bar) {
                    ranking.admit(score, first + place);
                }
            }
        }
    }
}

/// A word of the context, and the sentences still to come that hold it.
struct Term<'a> {
    weight: u64,
    holders: &'a [u32],
}

impl Term<'_> {
    fn add_to(&mut self, scores: &mut [u64], window: &Range<u32>) {
        let mut passed = 0;
        for place in self.holders.iter().take_while(|&&place| place < window.end) {
            scores[(place - window.start) as usize] += self.weight;
            passed += 1;
        }
        self.holders = &self.holders[passed..];
    }
}

/// The score of the sentence at `place`, if it reaches `bar`, given the `most` that it has if it holds every
/// `light` word.
fn settle(most: u64, light: &[Term], place: u32, bar: u64) -> Option<u64> {
    let reaching = |score| (score >= bar).then_some(score);
    let mut missing = light.iter().rev().filter(|term| term.holders.binary_search(&place).is_err());
    missing.try_fold(reaching(most)?, |most, term| reaching(most - term.weight))
}

/// The best sentences so far. Of equal scores, the first to come stays ahead.
pub(super) struct Ranking {
    count: usize,
    /// Scores and places, best first.
    best: Vec<(u64, u32)>,
    /// The least score that gets in.
    bar: u64,
}

impl Ranking {
    pub fn new(count: usize) -> Self {
        Self { count, best: Vec::new(), bar: 0 }
    }

    pub fn places(self) -> Vec<u32> {
        self.best.into_iter().map(|(_, place)| place).collect()
    }

    fn admit(&mut self, score: u64, place: u32) {
        self.best.insert(self.best.partition_point(|&(other, _)| other >= score), (score, place));
        self.best.truncate(self.count);
        if self.best.len() == self.count {
            self.bar = self.best.last().map_or(u64::MAX, |&(least, _)| least + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::passage::Token;
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        /// Small weights, 0 among them, make many ties. The document is in two parts, as with a background.
        #[test]
        fn skipping_changes_no_choice(
            sentences in vec(vec(0..12_u32, 1..8), 0..60),
            words in btree_set(0..12_u32, 0..10),
            weights in vec(0..9_u64, 12),
            count in 0..6_usize,
            first_part in 0..20_usize,
        ) {
            let score = |place: u32| -> u64 {
                let shared = words.iter().filter(|word| sentences[place as usize].contains(word));
                shared.map(|&word| weights[word as usize]).sum()
            };
            let mut expected: Vec<u32> = (0..sentences.len() as u32).collect();
            expected.sort_by_key(|&place| Reverse(score(place)));
            expected.truncate(count);

            let passage = |ids: &Vec<u32>| Passage(ids.iter().map(|&id| Token::new(WordId(id), false)).collect());
            let passages: Vec<_> = sentences.iter().map(passage).collect();
            let (own, background) = passages.split_at(first_part.min(passages.len()));
            let words: Vec<_> = words.iter().copied().map(WordId).collect();
            let mut ranking = Ranking::new(count);
            for (part, first) in [(own, 0), (background, own.len() as u32)] {
                Index::new(part).rank(&words, |word| weights[word.index()], first, &mut ranking);
            }
            prop_assert_eq!(ranking.places(), expected);
        }
    }
}
