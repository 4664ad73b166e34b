//! Finding the dialogues that are copies or parts of one conversation.
//!
//! Text links two dialogues only where it is unambiguous. "Yes" answers many utterances, so a pair that
//! starts with it could continue any of them, and following every such link would make the corpus one set.

use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Entry;
use super::sets::Sets;
use crate::text::normalize;

/// A turn with more distinct replies than this is a stock phrase, not a point in one conversation.
const MOST_BRANCHES: usize = 32;

pub(super) struct Conversations {
    pub sets: Sets,
    pub fingerprints: Vec<u128>,
    /// For each dialogue, the place of the first with the same text.
    pub originals: Vec<usize>,
    /// Distinct dialogues that are in a set with another.
    pub chained: usize,
}

/// A distinct dialogue: its place, and a hash of each turn.
type Outline<'a> = (usize, &'a [u64]);

pub(super) fn find(entries: &[Entry]) -> Conversations {
    let (fingerprints, turns): (Vec<u128>, Vec<Vec<u64>>) = entries
        .par_iter()
        .map(|Entry { dialogue, .. }| {
            (dialogue.fingerprint(), dialogue.turns.iter().map(|turn| hash_turn(turn)).collect())
        })
        .unzip();
    let mut sets = Sets::singletons(entries.len());
    sets.join_by_key(fingerprints.iter().enumerate());
    let originals = sets.roots();
    let distinct: Vec<Outline> = (0..entries.len())
        .filter(|&place| originals[place] == place)
        .map(|place| (place, &*turns[place]))
        .collect();

    join_pairs(&distinct, &mut sets);
    join_continuations(&distinct, &mut sets);
    join_threads(&threads(entries, &turns), &fingerprints, &mut sets);

    let mut sizes = vec![0; entries.len()];
    distinct.iter().for_each(|&(place, _)| sizes[sets.root(place)] += 1);
    let chained = sizes.into_iter().filter(|&size| size > 1).sum();
    Conversations { sets, fingerprints, originals, chained }
}

fn hash_turn(turn: &str) -> u64 {
    xxh3_64(normalize(turn).split_whitespace().collect::<String>().as_bytes())
}

/// Joins a pair to the one pair whose reply is its utterance, in whatever order they come.
fn join_pairs(dialogues: &[Outline], sets: &mut Sets) {
    let pairs = || dialogues.iter().filter(|(_, turns)| turns.len() == 2);
    let earlier = sole_values(pairs().map(|&(place, turns)| (turns[1], place)));
    let mut branches = FxHashMap::<u64, usize>::default();
    pairs().for_each(|(_, turns)| *branches.entry(turns[0]).or_default() += 1);
    for &(place, turns) in pairs() {
        if let Some(&earlier) = earlier.get(&turns[0]).filter(|_| branches[&turns[0]] <= MOST_BRANCHES) {
            sets.join(earlier, place);
        }
    }
}

/// Joins a dialogue to those that open with the whole of it, if they all go on in the same way and it is more
/// than stock phrases: one of its turns must be found nowhere else.
fn join_continuations(dialogues: &[Outline], sets: &mut Sets) {
    let wholes: FxHashMap<u64, Outline> =
        dialogues.iter().filter_map(|&outline| Some((openings(outline.1).last()?, outline))).collect();
    let mut continuations = FxHashMap::<u64, Vec<(usize, u64)>>::default();
    for &(longer, turns) in dialogues {
        for (opening, &next_turn) in openings(turns).zip(turns.iter().skip(1)) {
            if wholes.contains_key(&opening) {
                continuations.entry(opening).or_default().push((longer, next_turn));
            }
        }
    }
    let mut uses: FxHashMap<u64, usize> =
        continuations.keys().flat_map(|opening| wholes[opening].1).map(|&turn| (turn, 0)).collect();
    for &turn in dialogues.iter().flat_map(|(_, turns)| *turns) {
        uses.entry(turn).and_modify(|uses| *uses += 1);
    }
    for (opening, longer) in continuations {
        let (shorter, turns) = wholes[&opening];
        let is_distinctive = turns.iter().any(|turn| uses[turn] == longer.len() + 1);
        if is_distinctive && longer.iter().all(|&(_, next_turn)| next_turn == longer[0].1) {
            longer.iter().for_each(|&(longer, _)| sets.join(shorter, longer));
        }
    }
}

/// Hashes of the first turn, the first two, and so on.
fn openings(turns: &[u64]) -> impl Iterator<Item = u64> {
    turns.iter().scan(0, |hash, turn| {
        *hash = xxh3_64_with_seed(&turn.to_le_bytes(), *hash);
        Some(*hash)
    })
}

/// For each dialogue, the place of the first of its thread: the one that the data names, or else a run of
/// adjacent pairs in which each reply is the next utterance, however common a turn it is.
fn threads(entries: &[Entry], turns: &[Vec<u64>]) -> Vec<usize> {
    let mut threads = Sets::singletons(entries.len());
    threads.join_by_key(entries.iter().enumerate().filter_map(|(place, entry)| Some((place, entry.thread?))));
    for place in 1..entries.len() {
        let (last, this) = (&entries[place - 1], &entries[place]);
        let follows = matches!((&*turns[place - 1], &*turns[place]), ([_, reply], [utterance, _]) if reply == utterance);
        if follows && last.given == this.given && this.thread.is_none() {
            threads.join(place - 1, place);
        }
    }
    threads.roots()
}

/// Joins the dialogues of each thread, but for those that other threads have too, such as two greetings.
fn join_threads(threads: &[usize], fingerprints: &[u128], sets: &mut Sets) {
    // A thread is known by what it holds, so that its copy is not taken for another thread.
    let mut contents = FxHashMap::<usize, u128>::default();
    for (&thread, &fingerprint) in threads.iter().zip(fingerprints) {
        let content = contents.entry(thread).or_default();
        *content = content.wrapping_add(fingerprint);
    }
    let members = || {
        let all = threads.iter().enumerate().map(|(place, thread)| (place, contents[thread]));
        all.filter(|&(place, content)| content != fingerprints[place])
    };
    let unshared = sole_values(members().map(|(place, content)| (fingerprints[place], content)));
    sets.join_by_key(members().filter(|&(place, _)| unshared.contains_key(&fingerprints[place])));
}

/// The keys that only ever come with one value.
fn sole_values<K: Copy + Eq + Hash, V: Copy + Eq>(pairs: impl Iterator<Item = (K, V)>) -> FxHashMap<K, V> {
    let (mut values, mut ambiguous) = (FxHashMap::default(), FxHashSet::default());
    for (key, value) in pairs {
        if *values.entry(key).or_insert(value) != value {
            ambiguous.insert(key);
        }
    }
    values.retain(|key, _| !ambiguous.contains(key));
    values
}
