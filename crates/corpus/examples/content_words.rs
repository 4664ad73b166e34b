//! Scores content words (NOUN, PROPN, ADJ and VERB as one class) against a treebank in CoNLL-U.
//!
//! `cargo run --release -p wadai-corpus --example content_words -- FILE.conllu`

use std::error::Error;
use std::fmt;

use wadai_corpus::Tokenizer;

const CONTENT_TAGS: [&str; 4] = ["NOUN", "PROPN", "ADJ", "VERB"];

#[derive(Default)]
struct Sentence<'a> {
    text: &'a str,
    words: Vec<String>,
    is_content: Vec<bool>,
}

#[derive(Default)]
struct Score {
    found: usize,
    wanted: usize,
    right: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: content_words FILE.conllu")?;
    let treebank = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
    let (mut tagging, mut end_to_end) = (Score::default(), Score::default());
    for sentence in sentences(&treebank) {
        tagging.add_tagging(&sentence);
        end_to_end.add_end_to_end(&sentence);
    }
    if tagging.wanted == 0 {
        return Err(format!("{path}: no tagged content words: is it CoNLL-U?").into());
    }
    println!("the treebank's words: {tagging}\nraw text:             {end_to_end}");
    Ok(())
}

fn sentences(treebank: &str) -> Vec<Sentence<'_>> {
    let mut sentences: Vec<Sentence> = Vec::new();
    for line in treebank.lines() {
        if let Some(text) = line.strip_prefix("# text = ") {
            sentences.push(Sentence { text, ..Sentence::default() });
        } else if let [id, form, _lemma, tag, ..] = line.split('\t').collect::<Vec<_>>()[..]
            && id.parse::<u32>().is_ok() // Ranges such as 1-2 and empty nodes such as 8.1 are not words.
            && let Some(sentence) = sentences.last_mut()
        {
            sentence.words.push(Tokenizer::English.tokenize(form).concat());
            sentence.is_content.push(CONTENT_TAGS.contains(&tag));
        }
    }
    sentences
}

impl Score {
    /// Given the treebank's own words, each is right or wrong in its place.
    fn add_tagging(&mut self, sentence: &Sentence) {
        let found = Tokenizer::English.content_words(&sentence.words);
        for (found, &wanted) in found.into_iter().zip(&sentence.is_content) {
            self.found += usize::from(found);
            self.wanted += usize::from(wanted);
            self.right += usize::from(found && wanted);
        }
    }

    /// From raw text, a word is right if the sentence has an unclaimed content word spelt the same.
    fn add_end_to_end(&mut self, sentence: &Sentence) {
        let words = Tokenizer::English.tokenize(sentence.text);
        let mut wanted = chosen(&sentence.words, &sentence.is_content);
        self.wanted += wanted.len();
        for word in chosen(&words, &Tokenizer::English.content_words(&words)) {
            self.found += 1;
            if let Some(place) = wanted.iter().position(|other| *other == word) {
                wanted.swap_remove(place);
                self.right += 1;
            }
        }
    }
}

fn chosen<'a>(words: &'a [String], is_content: &[bool]) -> Vec<&'a String> {
    words.iter().zip(is_content).filter_map(|(word, &is_content)| is_content.then_some(word)).collect()
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [found, wanted, right] = [self.found, self.wanted, self.right].map(|count| count as f64);
        let (precision, recall, f1) = (right / found, right / wanted, 2.0 * right / (found + wanted));
        write!(
            formatter,
            "precision {precision:.3}, recall {recall:.3}, F1 {f1:.3} on {wanted} content words"
        )
    }
}
