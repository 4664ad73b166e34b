//! The text that word vectors are computed from.

use rayon::prelude::*;

use super::{Encoder, distinct, facts};
use crate::{Dialogue, WordId};

/// About 12 million words of English, in which the 30,000th most frequent still occurs some twenty times.
const MOST_TEXT_BYTES: usize = 64 << 20;

impl Encoder {
    /// The text as ids, to compute word vectors from: every turn uncut, then the sentences of each distinct
    /// document once. Words outside the vocabulary are [`WordId::UNK`].
    ///
    /// Of more than 64 MiB of text, it gives that much: whole dialogues and documents, evenly spread.
    pub fn sequences(&self, dialogues: &[Dialogue]) -> Vec<Vec<WordId>> {
        self.sequences_within(dialogues, MOST_TEXT_BYTES)
    }

    fn sequences_within(&self, dialogues: &[Dialogue], most_bytes: usize) -> Vec<Vec<WordId>> {
        let mut documents = distinct(
            dialogues.iter().flat_map(|dialogue| dialogue.documents().chain([&dialogue.background])),
        );
        let turns_len = |dialogue: &Dialogue| dialogue.turns.iter().map(|turn| turn.len()).sum::<usize>();
        let bytes: usize =
            dialogues.iter().map(turns_len).chain(documents.iter().map(|document| document.text_len())).sum();

        let mut sample = Sample { share: most_bytes as f64 / bytes as f64, seen: 0, taken: 0 };
        let dialogues: Vec<_> =
            dialogues.iter().filter(|dialogue| sample.takes(turns_len(dialogue))).collect();
        documents.retain(|document| sample.takes(document.text_len()));

        let turns =
            dialogues.par_iter().flat_map_iter(|dialogue| dialogue.turns.iter().map(|turn| self.ids(turn)));
        let sentences = documents.par_iter().flat_map_iter(|document| {
            let mut sentences = Vec::new();
            facts::each_sentence(document, &self.tokenizer, |sentence| sentences.push(self.ids(sentence)));
            sentences
        });
        turns.chain(sentences).filter(|ids| !ids.is_empty()).collect()
    }

    /// The words of `text` as ids, uncut. Those outside the vocabulary are [`WordId::UNK`].
    pub fn ids(&self, text: &str) -> Vec<WordId> {
        let id = |word: &&str| self.vocabulary.id(word).unwrap_or(WordId::UNK);
        self.tokenizer.with_words(text, |words| words.iter().map(id).collect())
    }
}

/// Takes a text whenever it has no more than its share of the bytes so far.
struct Sample {
    share: f64,
    seen: usize,
    taken: usize,
}

impl Sample {
    fn takes(&mut self, bytes: usize) -> bool {
        let is_due = self.taken as f64 <= self.share * self.seen as f64;
        self.seen += bytes;
        self.taken += if is_due { bytes } else { 0 };
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    #[test]
    fn too_much_text_is_thinned_evenly_in_turns_and_documents() {
        let dialogue = |n| Dialogue::new([format!("t{n}")]).with_facts([format!("d{n}")]);
        let dialogues: Vec<_> = (0..8).map(dialogue).collect();
        let encoder =
            Encoder::fit(&dialogues, &Settings { min_dialogues: 1, ..Settings::default() }).unwrap();
        let within = |bytes| {
            let ids = encoder.sequences_within(&dialogues, bytes).concat();
            ids.into_iter().filter_map(|id| encoder.vocabulary.word(id)).collect::<Vec<_>>()
        };
        assert_eq!(within(8), ["t0", "t4", "d0", "d4"]);
        assert_eq!(within(32).len(), 16);
    }
}
