//! From plain text to topic words and drift words.

use wadai_corpus::{Dialogue, Encoder};
use wadai_topic_drift::{Error, Settings, TopicFinder};

use crate::{file, random_vectors};

const GLOVE: &str = "the 1 1\n<unk> 1 0\nFilm 0 1\nfilm 1 0\nshark 1 0\nmovie 0.1 1\nwhale 1 0.1\nbroken\n";

fn settings() -> Settings {
    Settings { neighbours: 1, topic_share: 1.0, ..Settings::default() }
}

fn topics(finder: &TopicFinder, text: &str) -> Vec<String> {
    finder.find(text).iter().map(|topic| format!("{}: {}", topic.word, topic.drift_words.join(" "))).collect()
}

#[test]
fn a_file_alone_ranks_its_later_words_higher() {
    let finder = TopicFinder::from_file(file("", GLOVE), 5, &settings()).unwrap();
    assert_eq!(topics(&finder, "The film has a SHARK and a zebra."), ["shark: whale", "film: movie"]);
    assert_eq!(topics(&finder, "A film, a film and a shark"), ["film: movie", "shark: whale"]);
    assert!(finder.find("").is_empty());

    let further = TopicFinder::from_file(file("", GLOVE), 5, &Settings { distance: 1, ..settings() });
    assert_eq!(topics(&further.unwrap(), "shark"), ["shark: the"]);
}

#[test]
fn a_file_is_read_only_as_far_as_the_words_asked_for() {
    let first = |words| TopicFinder::from_file(file("", GLOVE), words, &settings());
    assert!(first(0).unwrap().find("shark").is_empty());
    assert_eq!(topics(&first(3).unwrap(), "a shark, a whale"), ["shark: the"]);
    assert!(matches!(first(6), Err(Error::Row { line: 8, .. })));
}

#[test]
fn a_japanese_file_brings_the_japanese_tokenizer() {
    let finder =
        TopicFinder::from_file(file("", "3 2\nが 0 1\n猫 1 0\n犬 1 0.1\n"), 100, &settings()).unwrap();
    assert_eq!(topics(&finder, "私は猫が好きです"), ["猫: 犬"]);
}

#[test]
fn impossible_input_is_an_error() {
    assert!(matches!(TopicFinder::fit(["no word", "comes twice"], &settings()), Err(Error::Text(_))));
    let no_share = Settings { topic_share: 0.0, ..settings() };
    assert!(matches!(TopicFinder::from_file(file("", GLOVE), 5, &no_share), Err(Error::Setting { .. })));

    let encoder = Encoder::fit(&[Dialogue::new(["a cat"]), Dialogue::new(["a dog"])], &Default::default());
    let mismatched = TopicFinder::new(&encoder.unwrap(), &random_vectors(9, 2), &settings());
    assert!(matches!(mismatched, Err(Error::OtherVocabulary { rows: 9, ids: 6 })));
}
