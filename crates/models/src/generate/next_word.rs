//! Eq. (15) for one row, searched without being built.

use wadai_corpus::WordId;
use wadai_decode::{Candidate, Row, Shortlist, TokenId};
use wadai_kernels::BlockedLogits;

use super::token;

/// P(y) = l_v P^v(y), plus a copied probability for the few words of the sources.
pub(super) struct NextWord<'a> {
    pub logits: &'a BlockedLogits,
    pub row: usize,
    pub vocabulary: usize,
    /// Turns a logit into `log (l_v P^v(y))`.
    pub offset: f32,
    /// The sources' words, ascending, and the probability of copying each.
    pub copyable: &'a [WordId],
    pub copied: &'a [f32],
}

impl NextWord<'_> {
    /// Writes every possible word's log-probability.
    pub fn fill(&self, log_probs: &mut [f32]) {
        for block in self.logits.blocks(self.row) {
            let places = log_probs[block.first_word..].iter_mut();
            places.zip(block.logits).for_each(|(log_prob, logit)| *log_prob = logit + self.offset);
        }
        for (&word, &copied) in self.copyable.iter().zip(self.copied) {
            log_probs[word.index()] = self.log_prob(word, copied);
        }
    }

    /// The best `k` words under `row`'s bans and boosts. Copyable and boosted words are scored one by
    /// one. The rest rank by their logits, so most blocks are passed over whole.
    pub fn best(&self, row: &Row, k: usize) -> Vec<Candidate> {
        let mut shortlist = Shortlist::new(k);
        let allowed = |token: TokenId| row.bans.binary_search(&token).is_err();
        let unboosted =
            |token: TokenId| row.boosts.binary_search_by_key(&token, |&(token, _)| token).is_err();
        let slot = |token: TokenId| self.copyable.binary_search(&WordId(token.0)).ok();

        for &(token, boost) in row.boosts.iter().filter(|&&(token, _)| allowed(token)) {
            let copied = slot(token).map_or(0., |slot| self.copied[slot]);
            shortlist.offer(Candidate { token, log_prob: self.log_prob(WordId(token.0), copied) + boost });
        }
        for (&word, &copied) in self.copyable.iter().zip(self.copied) {
            if allowed(token(word)) && unboosted(token(word)) {
                shortlist.offer(Candidate { token: token(word), log_prob: self.log_prob(word, copied) });
            }
        }
        let mut threshold = shortlist.threshold();
        for block in self.logits.blocks(self.row) {
            if block.max + self.offset < threshold {
                continue;
            }
            for (word, logit) in (block.first_word as u32..).zip(block.logits) {
                let (token, log_prob) = (TokenId(word), logit + self.offset);
                if log_prob < threshold || !allowed(token) || !unboosted(token) || slot(token).is_some() {
                    continue;
                }
                shortlist.offer(Candidate { token, log_prob });
                threshold = shortlist.threshold();
            }
        }
        shortlist.into_sorted()
    }

    fn log_prob(&self, word: WordId, copied: f32) -> f32 {
        if word.index() >= self.vocabulary {
            return copied.ln();
        }
        let generated = self.logits.logit(self.row, word.index()) + self.offset;
        if copied == 0. { generated } else { (generated.exp() + copied).ln() }
    }
}
