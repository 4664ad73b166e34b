//! The lists of words, inflected and ready to search.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::grammar::Entry;
use super::lexicon::{self, List};

pub(super) static WORDS: LazyLock<Table> = LazyLock::new(|| Table::new(lexicon::WORDS));
pub(super) static ENDINGS: LazyLock<Table> = LazyLock::new(|| Table::new(lexicon::ENDINGS));

/// A trie, whose root is node 0.
pub(super) struct Table {
    children: FxHashMap<(usize, char), usize>,
    entries: Vec<Vec<Entry>>,
}

impl Table {
    fn new(lists: &[List]) -> Self {
        let mut table = Self { children: FxHashMap::default(), entries: vec![Vec::new()] };
        for &List { follows, inflection, cost, is_content, words } in lists {
            for (spelling, form) in words.split_whitespace().flat_map(|word| inflection.forms(word)) {
                table.insert(&spelling, Entry { follows, form, cost, is_content });
            }
        }
        table
    }

    fn insert(&mut self, spelling: &str, entry: Entry) {
        let mut node = 0;
        for character in spelling.chars() {
            node = *self.children.entry((node, character)).or_insert_with(|| {
                self.entries.push(Vec::new());
                self.entries.len() - 1
            });
        }
        self.entries[node].push(entry);
    }

    /// Offers the length and each entry of every spelling that `text` opens with, the empty one included.
    pub fn prefixes(&self, text: &[char], offer: &mut impl FnMut(usize, Entry)) {
        let (mut node, mut len) = (Some(&0), 0);
        while let Some(&here) = node {
            self.entries[here].iter().for_each(|&entry| offer(len, entry));
            node = text.get(len).and_then(|&next| self.children.get(&(here, next)));
            len += 1;
        }
    }
}
