//! Prints the words that an utterance predicts for its reply, from a corpus in any format that wadai reads.
//!
//! `cargo run --release -p wadai-pmi-lexicon --example predict_words -- DATA UTTERANCE`

use std::error::Error;

use wadai_pmi_lexicon::TextLexicon;
use wadai_pmi_lexicon::corpus::Corpus;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, data, utterance] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: predict_words DATA UTTERANCE".into());
    };
    let corpus = Corpus::read(data)?;
    let pairs = corpus.dialogues().iter().flat_map(|dialogue| {
        dialogue.replies().map(|reply| (&dialogue.turns[reply - 1], &dialogue.turns[reply]))
    });
    println!("{}", TextLexicon::fit(pairs, 5)?.predict(utterance, 10).join(" "));
    Ok(())
}
