use ndarray::Array2;
use wadai_corpus::WordId;
use wadai_topic_drift::{BrokenWords, Error, Nearest, Neighbours, WordVectors, nearest_in_file};

use crate::{binary, cosine, file, random_vectors};

const PETS: &str = "Cat 0 1\nnothing 0 0\ncat 2 0\nstone -1 0\ndog 4 3\nwolf 8 6\ncat 1 1\n";

fn nearest(word: &str, count: usize) -> Result<Nearest, Error> {
    nearest_in_file(file("", PETS), word, count, BrokenWords::Refuse)
}

#[test]
fn one_word_has_the_neighbours_that_the_table_gives_it() {
    let vectors = random_vectors(90, 6);
    for count in [0, 1, 7, usize::MAX] {
        let table = Neighbours::new(&vectors, count);
        for word in (0..92).map(WordId) {
            let (words, cosines): (Vec<_>, Vec<_>) = vectors.nearest(word, count).into_iter().unzip();
            assert_eq!(words, table.of(word));
            for (other, found) in words.into_iter().zip(cosines) {
                assert!((found - cosine(&vectors, word, other)).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn ties_go_to_the_lower_id() {
    let vectors = WordVectors::from_matrix(Array2::ones((70, 4))).unwrap();
    assert_eq!(vectors.nearest(WordId(6), 2), [(WordId(5), 1.0), (WordId(7), 1.0)]);
}

#[test]
fn a_file_is_ranked_without_the_word_itself_or_rows_of_zeros() {
    let expected = [("dog", 0.8), ("wolf", 0.8), ("Cat", 0.0), ("stone", -1.0)];
    let expected = expected.map(|(word, cosine)| (word.to_owned(), cosine));
    for count in 0..6 {
        let found = nearest("cat", count).unwrap();
        assert_eq!(found.neighbours, expected[..count.min(4)]);
        assert_eq!(found.report.rows, 7);
    }
}

#[test]
fn an_exact_spelling_wins_and_then_the_first() {
    for (asked, found) in [("cat", "cat"), ("Cat", "Cat"), ("CAT", "Cat"), ("ＤＯＧ", "dog")] {
        assert_eq!(nearest(asked, 1).unwrap().word, found);
    }
}

#[test]
fn a_word_with_no_vector_is_an_error() {
    for absent in ["emu", "nothing", ""] {
        assert!(matches!(nearest(absent, 1), Err(Error::WordAbsent { word, .. }) if word == absent));
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(nearest_in_file(&folder, "cat", 1, BrokenWords::Refuse), Err(Error::NotAFile { .. })));
}

#[test]
fn skipped_rows_are_reported_once() {
    let bytes = binary(&[(&b"caf\xE2"[..], [1.0, 0.0]), (b"cat", [1.0, 0.0]), (b"dog", [3.0, 4.0])], "");
    let found = nearest_in_file(file(".bin", bytes), "cat", 5, BrokenWords::Skip).unwrap();
    assert_eq!((found.neighbours, found.report.skipped_lines), (vec![("dog".into(), 0.6)], vec![2]));
}
