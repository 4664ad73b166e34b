//! Scores content words (NOUN, PROPN, ADJ and VERB as one class) against a treebank in CoNLL-U.
//!
//! `cargo run --release -p wadai-corpus --example content_words -- FILE.conllu [DICTIONARY]`

use std::error::Error;
use std::fmt;

use wadai_corpus::{Dialogue, Settings, Tokenizer};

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
    let path = std::env::args().nth(1).ok_or("usage: content_words FILE.conllu [DICTIONARY]")?;
    let treebank = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
    let sentences = sentences(&treebank);
    let settings = Settings { dictionary: std::env::args_os().nth(2).map(Into::into), ..Settings::default() };
    let tokenizer =
        Tokenizer::new(&[Dialogue::new(sentences.iter().map(|sentence| sentence.text))], &settings)?;
    let [mut tagging, mut by_word, mut by_character] = <[Score; 3]>::default();
    for sentence in &sentences {
        tagging.add_in_place(&tokenizer.content_words(&sentence.words), &sentence.is_content);
        let (words, is_content): (Vec<_>, Vec<_>) = tokenizer.tag(sentence.text).into_iter().unzip();
        let (found, wanted) = (chosen(&words, &is_content), chosen(&sentence.words, &sentence.is_content));
        by_word.add_by_spelling(found, wanted);
        by_character
            .add_in_place(&spread(&words, &is_content), &spread(&sentence.words, &sentence.is_content));
    }
    if tagging.wanted == 0 {
        return Err(format!("{path}: no tagged content words: is it CoNLL-U?").into());
    }
    println!("{tokenizer}");
    println!("the treebank's words:   {tagging} words");
    println!("raw text, by word:      {by_word} words");
    println!("raw text, by character: {by_character} characters");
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
            sentence.words.push(Tokenizer::english().tokenize(form).concat());
            sentence.is_content.push(CONTENT_TAGS.contains(&tag));
        }
    }
    sentences
}

impl Score {
    /// Each word or character is right or wrong in its place.
    fn add_in_place(&mut self, found: &[bool], wanted: &[bool]) {
        for place in 0..found.len().max(wanted.len()) {
            let [found, wanted] = [found, wanted].map(|flags| flags.get(place) == Some(&true));
            self.found += usize::from(found);
            self.wanted += usize::from(wanted);
            self.right += usize::from(found && wanted);
        }
    }

    /// From raw text, a word is right if the sentence has an unclaimed content word spelt the same.
    fn add_by_spelling(&mut self, found: Vec<&String>, mut wanted: Vec<&String>) {
        self.wanted += wanted.len();
        for word in found {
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

/// For each character, whether it is in a content word.
fn spread(words: &[String], is_content: &[bool]) -> Vec<bool> {
    words
        .iter()
        .zip(is_content)
        .flat_map(|(word, &is_content)| word.chars().map(move |_| is_content))
        .collect()
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [found, wanted, right] = [self.found, self.wanted, self.right].map(|count| count as f64);
        let (precision, recall, f1) = (right / found, right / wanted, 2.0 * right / (found + wanted));
        write!(formatter, "precision {precision:.3}, recall {recall:.3}, F1 {f1:.3} on {wanted}")
    }
}
