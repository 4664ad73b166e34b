//! An inverted index from an utterance word to the replies that followed it.

use std::borrow::Borrow;
use std::hint::black_box;

use wadai_corpus::WordId;

/// Pairs are indexed in blocks small enough to number them in 16 bits. That halves the index, and only
/// one block's utterances are ever held.
const BLOCK_PAIRS: usize = 1 << u16::BITS;
/// How many replies are fetched from memory at once.
const FETCHED_REPLIES: usize = 64;
const WORDS_PER_CACHE_LINE: usize = 64 / size_of::<WordId>();

pub(crate) struct PairIndex {
    blocks: Vec<Block>,
    pub utterances: Side,
    pub replies: Side,
}

impl PairIndex {
    pub fn new<U, R>(vocabulary_size: usize, pairs: impl IntoIterator<Item = (U, R)>) -> Self
    where
        U: IntoIterator<Item: Borrow<WordId>>,
        R: IntoIterator<Item: Borrow<WordId>>,
    {
        let side = || Side::new(vocabulary_size);
        let mut index = Self { blocks: Vec::new(), utterances: side(), replies: side() };
        let mut pairs = pairs.into_iter().peekable();
        let (mut utterances, mut replies) = (Lists::new(), Lists::new());
        while pairs.peek().is_some() {
            for (utterance, reply) in pairs.by_ref().take(BLOCK_PAIRS) {
                index.utterances.count(utterance, &mut utterances);
                index.replies.count(reply, &mut replies);
            }
            index
                .blocks
                .push(Block { pairs_by_word: utterances.invert(vocabulary_size), replies: replies.clone() });
            utterances.clear();
            replies.clear();
        }
        index
    }

    /// Visits the distinct words of each reply whose utterance holds `word`.
    pub fn each_reply_to(&self, word: usize, mut visit: impl FnMut(&[WordId])) {
        let mut batch = Vec::new();
        for block in &self.blocks {
            for pairs in block.pairs_by_word.get(word).chunks(FETCHED_REPLIES) {
                batch.extend(pairs.iter().map(|&pair| block.replies.get(pair.into())));
                if batch.len() >= FETCHED_REPLIES {
                    fetch(&batch);
                    batch.drain(..).for_each(&mut visit);
                }
            }
        }
        fetch(&batch);
        batch.into_iter().for_each(visit);
    }
}

/// Brings replies into cache. They lie far apart, and a loop over their words would wait for each in turn,
/// whereas these reads overlap.
fn fetch(replies: &[&[WordId]]) {
    for reply in replies {
        let Some(last) = reply.len().checked_sub(1) else { continue };
        black_box([0, WORDS_PER_CACHE_LINE.min(last), last].map(|place| reply[place]));
    }
}

struct Block {
    pairs_by_word: Lists<u16>,
    replies: Lists<WordId>,
}

/// How many texts on one side of the pairs hold each word.
pub(crate) struct Side {
    pub texts: usize,
    pub texts_holding: Vec<usize>,
    /// The latest text, counting from 1, that held each word.
    last_seen_in: Vec<usize>,
}

impl Side {
    fn new(vocabulary_size: usize) -> Self {
        Self { texts: 0, texts_holding: vec![0; vocabulary_size], last_seen_in: vec![0; vocabulary_size] }
    }

    /// Counts each word of `text` once, and appends those words to `distinct` as one list.
    fn count(&mut self, text: impl IntoIterator<Item: Borrow<WordId>>, distinct: &mut Lists<WordId>) {
        self.texts += 1;
        for word in text {
            let word = *word.borrow();
            if word.is_vocabulary_word(self.last_seen_in.len())
                && self.last_seen_in[word.index()] != self.texts
            {
                self.last_seen_in[word.index()] = self.texts;
                self.texts_holding[word.index()] += 1;
                distinct.items.push(word);
            }
        }
        distinct.bounds.push(distinct.items.len());
    }
}

/// Many short lists in one allocation.
#[derive(Clone)]
struct Lists<T> {
    /// List `i` is `items[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<usize>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    fn new() -> Self {
        Self { bounds: vec![0], items: Vec::new() }
    }

    fn clear(&mut self) {
        self.bounds.truncate(1);
        self.items.clear();
    }

    fn get(&self, list: usize) -> &[T] {
        &self.items[self.bounds[list]..self.bounds[list + 1]]
    }
}

impl Lists<WordId> {
    /// For each word, the lists that hold it, by a counting sort.
    fn invert(&self, vocabulary_size: usize) -> Lists<u16> {
        let mut bounds = vec![0; vocabulary_size + 1];
        for word in &self.items {
            bounds[word.index()] += 1;
        }
        for word in 1..bounds.len() {
            bounds[word] += bounds[word - 1];
        }
        // Each bound is now its word's end. Filling backwards moves it to the start.
        let mut items = vec![0; self.items.len()];
        for list in (0..self.bounds.len() - 1).rev() {
            for word in self.get(list) {
                bounds[word.index()] -= 1;
                items[bounds[word.index()]] = list as u16;
            }
        }
        Lists { bounds, items }
    }
}
