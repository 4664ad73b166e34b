use std::ops::Range;

use wadai_corpus::{Corpus, Dialogue, Split, SplitMethod};

use crate::{assert_fails_with, read_file, read_folder};

fn lines(numbers: Range<usize>) -> String {
    numbers.map(|number| format!("{{\"turns\": [\"Question {number}?\", \"Answer.\"]}}\n")).collect()
}

fn sizes(corpus: &Corpus) -> [usize; 3] {
    Split::ALL.map(|split| corpus.split(split).len())
}

#[test]
fn the_fingerprint_never_changes() {
    // XXH3-128 of "seenjaws?yes.", from the reference implementation.
    assert_eq!(
        Dialogue::new(["Seen Jaws?", "Yes."]).fingerprint(),
        0xe731_b10f_2698_e606_646c_f81f_9275_4977
    );
}

#[test]
fn a_hash_holds_out_a_tenth_and_more_data_moves_no_dialogue() {
    let (small, large) = (read_file(lines(0..1000)).unwrap(), read_file(lines(0..2000)).unwrap());
    assert_eq!(large.report().splits.method, SplitMethod::Hashed);
    let [_, valid, test] = sizes(&large);
    assert!((70..130).contains(&valid) && (70..130).contains(&test), "{valid}, {test}");
    for split in Split::ALL {
        assert!(large.split(split).starts_with(small.split(split)));
    }
}

#[test]
fn repeats_stay_together_under_any_id_case_or_spacing() {
    let repeats = lines(0..200).replace("Question ", "ＱＵＥＳＴＩＯＮ   ").replace('{', "{\"id\": \"x\", ");
    let (once, twice) = (read_file(lines(0..200)).unwrap(), read_file(lines(0..200) + &repeats).unwrap());
    assert_eq!(sizes(&twice), sizes(&once).map(|size| 2 * size));
    assert_eq!(twice.report().splits.repeated, 200);
}

#[test]
fn overlap_leaves_train_first_then_valid() {
    let files = [("train.jsonl", lines(0..10)), ("Dev.JSONL", lines(7..12)), ("test.jsonl", lines(9..11))];
    let corpus = read_folder(&files).unwrap();
    let report = &corpus.report().splits;
    assert_eq!(sizes(&corpus), [7, 3, 2]);
    assert_eq!(
        (report.method, report.dropped_from_train, report.dropped_from_valid),
        (SplitMethod::Given, 3, 2)
    );
}

#[test]
fn a_missing_valid_split_comes_from_train_and_never_from_test() {
    for train in [2, 3, 200] {
        let corpus =
            read_folder(&[("train.jsonl", lines(0..train)), ("test.jsonl", lines(500..505))]).unwrap();
        let [kept, valid, test] = sizes(&corpus);
        assert!(kept >= valid && valid > 0);
        assert_eq!((kept + valid, test), (train, 5));
        assert_eq!(corpus.report().splits.method, SplitMethod::ValidFromTrain);
    }
}

#[test]
fn a_tiny_corpus_still_has_a_valid_split() {
    for first in 0..30 {
        assert_eq!(sizes(&read_file(lines(first..first + 2)).unwrap()), [1, 1, 0]);
    }
    assert_eq!(sizes(&read_file(lines(0..1).repeat(3)).unwrap()), [3, 0, 0]);
}

#[test]
fn a_training_split_that_only_repeats_the_test_is_an_error() {
    let files = [("train.jsonl", lines(0..4)), ("test.jsonl", lines(0..4))];
    assert_fails_with(read_folder(&files), "all 4 were dropped because they are also in valid or test");
}
