//! The words that each prompt can copy.

use wadai_corpus::WordId;

use crate::batch::Sources;

pub(super) struct Copyable {
    /// Each prompt's distinct source words, ascending.
    words: Vec<Vec<WordId>>,
    /// For each position of each source, where its word stands in its prompt's `words`.
    slots: [Vec<u32>; 4],
}

impl Copyable {
    pub fn new(sources: &Sources) -> Self {
        let mut slots = [const { Vec::new() }; 4];
        let words_of = |prompt| {
            let parts = sources
                .texts()
                .into_iter()
                .zip(sources.ranges(prompt))
                .map(|(text, range)| &text.words[range]);
            let mut words: Vec<_> = parts.clone().flatten().copied().collect();
            words.sort_unstable();
            words.dedup();
            for (slots, part) in slots.iter_mut().zip(parts) {
                slots.extend(part.iter().map(|word| words.partition_point(|other| other < word) as u32));
            }
            words
        };
        Self { words: (0..sources.examples()).map(words_of).collect(), slots }
    }

    /// For a network that does not copy.
    pub fn nothing(sources: &Sources) -> Self {
        Self { words: vec![Vec::new(); sources.examples()], slots: Default::default() }
    }

    pub fn words(&self, prompt: usize) -> &[WordId] {
        &self.words[prompt]
    }

    pub fn slot(&self, source: usize, position: usize) -> usize {
        self.slots[source][position] as usize
    }

    /// One more than the largest id.
    pub fn ids_needed(&self) -> usize {
        self.words.iter().filter_map(|words| words.last()).map(|word| word.index() + 1).max().unwrap_or(0)
    }
}
