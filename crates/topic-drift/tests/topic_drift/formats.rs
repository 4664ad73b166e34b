use ndarray::array;
use wadai_corpus::Vocabulary;
use wadai_topic_drift::{BrokenWords, Error, RowProblem, WordVectors};

use crate::{binary, file, gzip, problem, rows};

const PETS: [(&str, [f32; 2]); 3] = [("cat", [1.0, -0.5]), ("emu", [3.0, 3.0]), ("犬", [0.25, 2.0])];

#[test]
fn every_format_gives_the_same_rows_under_any_name() {
    let glove = "cat 1 -0.5\nemu 3 3\n犬 0.25 2\n";
    let fast_text = "3 2\ncat 1 -0.5 \nemu 3 3 \n犬 0.25 2 \n";
    for bytes in [glove.into(), fast_text.into(), binary(&PETS, "\n"), binary(&PETS, "")] {
        let in_two_members = [gzip(&bytes[..9]), gzip(&bytes[9..])].concat();
        for bytes in [gzip(&bytes), in_two_members, bytes] {
            for name in ["", ".txt", ".vec.gz", ".bin", ".BIN.GZ"] {
                assert_eq!(rows(file(name, &bytes), &["犬", "cat"]).unwrap(), array![[0.25, 2.], [1., -0.5]]);
            }
        }
    }
}

#[test]
fn binary_numbers_may_look_like_text() {
    let [spaces, line_ends] = [*b"    ", *b"\n\n\n\n"].map(f32::from_le_bytes);
    let bytes = binary(&[("cat", [spaces, line_ends]), ("dog", [line_ends, spaces])], "");
    let expected = array![[spaces, line_ends], [line_ends, spaces]];
    assert_eq!(rows(file(".bin", &bytes), &["cat", "dog"]).unwrap(), expected);
    assert!(rows(file(".txt", &bytes), &["cat", "dog"]).is_err());
}

#[test]
fn malformed_text_is_not_taken_for_binary() {
    // Eight bytes follow the word, just as in a binary row.
    assert_eq!(problem("1 2\ncat 0,5 0,25\n"), (2, RowProblem::Number("0,5".into())));
}

#[test]
fn a_malformed_binary_row_is_named() {
    let whole = binary(&PETS, "");
    assert_eq!(problem(&whole[..whole.len() - 1]), (4, RowProblem::CutShort));
    assert_eq!(
        problem(binary(&[("dog", [1.0]), ("cat", [f32::NAN])], "")),
        (3, RowProblem::Number("NaN".into()))
    );

    let broken = binary(&[(&b"caf\xE2"[..], [1.0]), (b"cat", [2.0])], "\n");
    assert_eq!(problem(&broken), (2, RowProblem::Encoding));
    let vocabulary = Vocabulary::from_words(["cat"]).unwrap();
    let (_, report) = WordVectors::read(file("", broken), &vocabulary, BrokenWords::Skip).unwrap();
    assert_eq!(report.skipped_lines, [2]);
}

#[test]
fn every_truncation_of_a_binary_or_gzipped_file_is_an_error() {
    for bytes in [binary(&PETS, ""), gzip(binary(&PETS, "\n")), gzip("cat 1 0\ndog 0 1\n")] {
        for length in 0..bytes.len() {
            assert!(rows(file(".bin", &bytes[..length]), &["cat"]).is_err(), "{length} of {bytes:?}");
        }
    }
}

#[test]
fn a_broken_download_is_called_cut_short() {
    let bytes = gzip("cat 1 0\ndog 0 1\n");
    assert!(matches!(rows(file(".gz", &bytes[..14]), &["cat"]), Err(Error::CutShort { .. })));
}

#[test]
fn a_model_or_an_archive_is_refused_with_advice() {
    let fast_text = [793_712_314_i32, 12, 300].map(i32::to_le_bytes).concat();
    for (bytes, advice) in
        [(gzip(&fast_text), "`.vec`"), (fast_text, "`.vec`"), (b"PK\x03\x04".into(), "unpack")]
    {
        let error = rows(file(".bin", bytes), &["cat"]).unwrap_err();
        assert!(matches!(error, Error::OtherFormat { .. }) && error.to_string().contains(advice), "{error}");
    }
}
