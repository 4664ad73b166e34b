//! Disjoint sets of dialogues.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A union-find forest over the places of dialogues.
#[derive(Clone)]
pub(super) struct Sets {
    parents: Vec<usize>,
}

impl Sets {
    pub fn singletons(len: usize) -> Self {
        Self { parents: (0..len).collect() }
    }

    /// The first member of the set that holds `member`.
    pub fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    pub fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.parents[one.max(other)] = one.min(other);
    }

    /// Joins all the members that have a key in common.
    pub fn join_by_key<K: Eq + Hash>(&mut self, keyed: impl IntoIterator<Item = (usize, K)>) {
        let mut firsts = FxHashMap::default();
        for (member, key) in keyed {
            self.join(member, *firsts.entry(key).or_insert(member));
        }
    }

    /// Every member's root.
    pub fn roots(&mut self) -> Vec<usize> {
        (0..self.parents.len()).map(|member| self.root(member)).collect()
    }
}
