//! Holding out speakers or documents ("keys") when they are all connected through their dialogues.
//!
//! Holding out a twentieth of the speakers at random would put a four-hundredth of the dialogues between two
//! of them, and lose a tenth. So a circle is grown instead, from those who talk most to its members.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::{HELD_OUT_ONE_IN, Split};

/// A held-out split may take this many times its share from train, counting the dialogues dropped for it.
const MOST_COST: usize = 3;

/// A conversation, which ties its keys together.
pub(super) struct Knot {
    dialogues: usize,
    keys: BTreeSet<u128>,
}

impl Knot {
    pub fn new(dialogues: usize, keys: impl Iterator<Item = u128>) -> Self {
        Self { dialogues, keys: keys.collect() }
    }
}

/// A split for each knot such that no key is in two, or none where the knot's keys are on different sides.
pub(super) fn homes(knots: &[Knot]) -> Vec<Option<Split>> {
    let share = knots.iter().map(|knot| knot.dialogues).sum::<usize>().div_ceil(HELD_OUT_ONE_IN);
    let mut homes = vec![Some(Split::Train); knots.len()];
    for split in [Split::Valid, Split::Test] {
        let free: Vec<usize> = (0..knots.len()).filter(|&place| homes[place] == Some(Split::Train)).collect();
        let circle = circle(&free.iter().map(|&place| &knots[place]).collect::<Vec<_>>(), share);
        for place in free {
            let keys = &knots[place].keys;
            if keys.iter().any(|key| circle.contains(key)) {
                homes[place] = keys.is_subset(&circle).then_some(split);
            }
        }
    }
    homes
}

/// Keys whose knots among themselves come to about `share` dialogues, if that does not cost too much.
fn circle(knots: &[&Knot], share: usize) -> BTreeSet<u128> {
    let mut ties = BTreeMap::<u128, Ties>::new();
    for (place, knot) in knots.iter().enumerate() {
        for &key in &knot.keys {
            let ties = ties.entry(key).or_default();
            ties.knots.push(place);
            ties.dialogues += knot.dialogues;
        }
    }
    let half = knots.iter().map(|knot| knot.dialogues).sum::<usize>() / 2;
    let mut candidates: BinaryHeap<_> = ties.keys().map(|&key| (0, key)).collect();
    let (mut members, mut keys_inside) = (BTreeSet::new(), vec![0; knots.len()]);
    let (mut held_out, mut cost) = (0, 0);
    while let Some((_, key)) = candidates.pop().filter(|_| held_out < share) {
        let budget = if held_out == 0 { half } else { half.min(MOST_COST * share) };
        let more = ties[&key].dialogues - ties[&key].reached;
        if cost + more > budget || !members.insert(key) {
            continue;
        }
        cost += more;
        for place in ties[&key].knots.clone() {
            let Knot { dialogues, keys } = knots[place];
            keys_inside[place] += 1;
            held_out += if keys_inside[place] == keys.len() { *dialogues } else { 0 };
            if keys_inside[place] == 1 {
                candidates
                    .extend(keys.iter().map(|&key| (ties.entry(key).or_default().reach(*dialogues), key)));
            }
        }
    }
    // A member with no knot wholly inside would only cost.
    let inside = knots.iter().zip(keys_inside).filter(|(knot, inside)| knot.keys.len() == *inside);
    inside.flat_map(|(knot, _)| knot.keys.iter().copied()).collect()
}

/// The knots of one key.
#[derive(Default)]
struct Ties {
    knots: Vec<usize>,
    dialogues: usize,
    /// Those of `dialogues` that have a key in the circle.
    reached: usize,
}

impl Ties {
    /// Notes that the circle reaches more of its dialogues, and gives the part now reached, in thousandths.
    fn reach(&mut self, dialogues: usize) -> usize {
        self.reached += dialogues;
        1000 * self.reached / self.dialogues
    }
}
