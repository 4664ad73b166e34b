//! One hypothesis's n-grams, matched against its references.

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::MAX_ORDER;
use crate::tokeniser::Prepared;

/// Room for a typical line, so that most never reallocate.
const TYPICAL_WORDS: usize = 48;

/// What one line gives to BLEU.
pub(super) struct Line {
    pub length: u32,
    /// That of the reference closest in length, the shorter on a tie.
    pub reference_length: u32,
    pub matches: [u32; MAX_ORDER],
}

pub(super) fn count_line<'a>(
    hypothesis: &Prepared<'_>,
    references: impl Iterator<Item = Prepared<'a>>,
    max_order: usize,
) -> Line {
    let mut matcher = Matcher::new(hypothesis, max_order);
    let length = matcher.length();
    let lengths = references.map(|reference| matcher.add_reference(&reference));
    let closest = lengths.min_by_key(|&other| (other.abs_diff(length), other));
    Line {
        length: length as u32,
        reference_length: closest.unwrap_or(0) as u32,
        matches: matcher.clipped_matches(),
    }
}

/// An n-gram of the hypothesis, as its index in [`Matcher::counts`].
type Ngram = u32;

/// How often an n-gram occurs.
#[derive(Clone, Copy, Default)]
struct Counts {
    order: u32,
    in_hypothesis: u32,
    in_this_reference: u32,
    most_in_a_reference: u32,
}

/// A trie of the hypothesis's n-grams. A word's text is hashed once, and a longer n-gram is a pair of ids.
pub(crate) struct Matcher<'a> {
    max_order: usize,
    length: usize,
    words: FxHashMap<&'a str, Ngram>,
    /// From an n-gram and the word after it to the n-gram that they make.
    longer: FxHashMap<(Ngram, Ngram), Ngram>,
    counts: Vec<Counts>,
}

impl<'a> Matcher<'a> {
    pub fn new(hypothesis: &'a Prepared<'_>, max_order: usize) -> Self {
        let mut words = Vec::with_capacity(TYPICAL_WORDS);
        hypothesis.for_each_word(|word| words.push(word));
        let length = words.len();
        let mut matcher = Self {
            max_order,
            length,
            words: FxHashMap::with_capacity_and_hasher(length, FxBuildHasher),
            longer: FxHashMap::with_capacity_and_hasher(length * (max_order - 1), FxBuildHasher),
            counts: Vec::with_capacity(length * max_order),
        };
        let ids: Vec<_> = words.into_iter().map(|word| matcher.add_word(word)).collect();
        for (start, &first) in ids.iter().enumerate() {
            let rest = ids[start + 1..].iter().take(max_order - 1);
            rest.fold(first, |prefix, &word| matcher.add_longer(prefix, word));
        }
        matcher
    }

    /// The hypothesis's number of words.
    pub fn length(&self) -> usize {
        self.length
    }

    /// Counts the n-grams that `reference` shares with the hypothesis, and returns its number of words.
    pub fn add_reference(&mut self, reference: &Prepared<'_>) -> usize {
        let mut ids = Vec::with_capacity(TYPICAL_WORDS);
        reference.for_each_word(|word| ids.push(self.words.get(word).copied()));
        for start in 0..ids.len() {
            let mut rest = ids[start + 1..].iter().take(self.max_order - 1);
            let longer = |&prefix: &Ngram| self.longer.get(&(prefix, (*rest.next()?)?)).copied();
            for ngram in std::iter::successors(ids[start], longer) {
                self.counts[ngram as usize].in_this_reference += 1;
            }
        }
        for counts in &mut self.counts {
            counts.most_in_a_reference = counts.most_in_a_reference.max(counts.in_this_reference);
            counts.in_this_reference = 0;
        }
        ids.len()
    }

    /// The matches of each order, an n-gram counting no more often than it occurs in any one reference.
    pub fn clipped_matches(&self) -> [u32; MAX_ORDER] {
        let mut matches = [0; MAX_ORDER];
        for counts in self.counts.iter().filter(|counts| counts.most_in_a_reference > 0) {
            matches[counts.order as usize - 1] += counts.in_hypothesis.min(counts.most_in_a_reference);
        }
        matches
    }

    fn add_word(&mut self, word: &'a str) -> Ngram {
        let ngram = *self.words.entry(word).or_insert(self.counts.len() as Ngram);
        self.count(ngram, 1)
    }

    fn add_longer(&mut self, prefix: Ngram, word: Ngram) -> Ngram {
        let ngram = *self.longer.entry((prefix, word)).or_insert(self.counts.len() as Ngram);
        self.count(ngram, self.counts[prefix as usize].order + 1)
    }

    fn count(&mut self, ngram: Ngram, order: u32) -> Ngram {
        match self.counts.get_mut(ngram as usize) {
            Some(counts) => counts.in_hypothesis += 1,
            None => self.counts.push(Counts { order, in_hypothesis: 1, ..Counts::default() }),
        }
        ngram
    }
}
