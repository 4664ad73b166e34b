//! How much replies take up of the words offered to them.

use crate::Tally;

/// Each reply's uses of its own drift words or predicted words. A word counts each time it is said.
#[derive(Clone, Debug)]
pub struct WordUse(Vec<Reply>);

#[derive(Clone, Copy, Debug)]
struct Reply {
    uses: usize,
    words: usize,
}

impl WordUse {
    /// From each reply's words, and the words that it was offered.
    pub fn new<W: PartialEq>(replies: impl IntoIterator<Item = (impl AsRef<[W]>, impl AsRef<[W]>)>) -> Self {
        let count = |words: &[W], offered: &[W]| Reply {
            uses: words.iter().filter(|word| offered.contains(word)).count(),
            words: words.len(),
        };
        Self(replies.into_iter().map(|(words, offered)| count(words.as_ref(), offered.as_ref())).collect())
    }

    /// The mean number of uses in a reply.
    pub fn per_reply(&self) -> Tally {
        Tally::mean(self.0.iter().map(|reply| reply.uses as f64))
    }

    /// The share of all the replies' words that were offered.
    pub fn share_of_tokens(&self) -> Tally {
        Tally::ratio(self.0.iter().map(|reply| (reply.uses as f64, reply.words as f64)))
    }

    /// The share of replies that use any.
    pub fn share_of_replies(&self) -> Tally {
        Tally::mean(self.0.iter().map(|reply| f64::from(reply.uses > 0)))
    }
}
