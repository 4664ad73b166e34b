use ndarray::{Array2, array, s};
use wadai_corpus::Vocabulary;
use wadai_topic_drift::{BrokenWords, Error, FileReport, RowProblem, WordVectors};

use crate::{file, gzip, problem, rows};

fn read(bytes: impl AsRef<[u8]>, words: &[&str]) -> Result<Array2<f32>, Error> {
    rows(file(".txt", bytes), words)
}

#[test]
fn a_word_with_spaces_is_kept_whole() {
    for dots in [". . .", ".\u{a0}.\u{a0}."] {
        for text in [format!("cat 1 0\n{dots} 0 1\n"), format!("{dots} 0 1\ncat 1 0\n")] {
            assert_eq!(read(text, &["cat", ".", dots]).unwrap(), array![[1., 0.], [0., 0.], [0., 1.]]);
        }
    }
}

#[test]
fn a_broken_word_is_named_by_line_and_can_be_skipped() {
    let bytes = b"cat 1 0\ncaf\xE2 1 1\ndog 0 1\n";
    assert_eq!(problem(bytes), (2, RowProblem::Encoding));

    let vocabulary = Vocabulary::from_words(["cat", "dog"]).unwrap();
    let (vectors, report) = WordVectors::read(file("", bytes), &vocabulary, BrokenWords::Skip).unwrap();
    assert_eq!(vectors.matrix().slice(s![5.., ..]), array![[1., 0.], [0., 1.]]);
    assert_eq!(report, FileReport { rows: 3, skipped_lines: vec![2] });
}

#[test]
fn a_file_in_another_encoding_is_not_skipped_wholesale() {
    let shift_jis = file("", [&b"cat 1 0\n"[..], &b"\x94\x4c 0 1\n".repeat(10_001)].concat());
    let result = WordVectors::read(shift_jis, &Vocabulary::from_words(["cat"]).unwrap(), BrokenWords::Skip);
    assert!(matches!(result, Err(Error::Row { line: 10_002, problem: RowProblem::TooManySkipped, .. })));
}

#[test]
fn a_header_and_ways_of_saving_change_nothing() {
    let utf16 = "\u{feff}cat 1 0 0\ndog 0 1 0\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "cat 1 0 0\ndog 0 1 0\n",
        "2 3\ncat 1 0 0\ndog 0 1 0",
        "\u{feff}2 3\r\ncat 1 0 0 \r\n\r\ndog 0 1 0 \r\n",
        "\n cat\t1\t0\t0\ndog  0.0   1e0 +0\n\n",
    ];
    for bytes in texts.map(Vec::from).into_iter().chain([utf16]) {
        assert_eq!(read(bytes, &["cat", "dog"]).unwrap(), array![[1., 0., 0.], [0., 1., 0.]]);
    }
}

#[test]
fn a_number_can_be_a_word() {
    assert_eq!(read("1975 1 0\nnan 0 1", &["1975", "nan"]).unwrap(), array![[1., 0.], [0., 1.]]);
}

#[test]
fn long_rows_are_read_whole() {
    let text = format!("dog{}\ncat{}", " 1".repeat(700), " -0.25".repeat(700));
    assert_eq!(read(text, &["cat"]).unwrap(), Array2::from_elem((1, 700), -0.25));
}

#[test]
fn an_exact_match_wins_and_then_the_first() {
    let text = "Cat 1\ncat 2\nCAT 3\ncat 4\nÉTÉ 5\nÉté 6\n";
    assert_eq!(read(text, &["cat", "été"]).unwrap(), array![[2.], [5.]]);

    let text = "ＤＶＤ 1\nﾈｺ 2\nネコ 3\nカ\u{3099}ス 4\n";
    assert_eq!(read(text, &["dvd", "ネコ", "ガス"]).unwrap(), array![[1.], [3.], [4.]]);
}

#[test]
fn a_malformed_row_is_named_by_line() {
    assert_eq!(problem("cat 1 0\n\nemu 1"), (3, RowProblem::Length { expected: 2, found: 1 }));
    assert_eq!(problem("cat 1 0\ndog 1 0 0"), (2, RowProblem::Length { expected: 2, found: 3 }));
    assert_eq!(problem("1 3\ncat 1 0"), (2, RowProblem::Length { expected: 3, found: 2 }));
    assert_eq!(problem("cat 1 0\ndog 1 x"), (2, RowProblem::Number("x".into())));
    assert_eq!(problem("cat 1 NaN"), (1, RowProblem::Number("NaN".into())));
    assert_eq!(problem("cat 1 0\rdog 0 1\r"), (1, RowProblem::LineEnds));
    assert_eq!(problem("cat 0,5 0,1"), (1, RowProblem::NoNumbers));
}

#[test]
fn an_absurd_header_or_line_is_refused_at_once() {
    for huge in ["99999999999", "99999999999999999999999999"] {
        assert_eq!(problem(format!("2 {huge}\ncat 1 0")), (1, RowProblem::Dimension));
        assert_eq!(problem(format!("{huge} 2\ncat 1 0")), (1, RowProblem::TooManyRows));
    }
    assert_eq!(problem("2 0\ncat\ndog"), (1, RowProblem::Dimension));

    let gigabyte = gzip(vec![b'x'; 1 << 20]).repeat(1 << 10);
    assert_eq!(problem(&gigabyte), (1, RowProblem::TooLong));
    assert_eq!(problem([gzip(b"2 1\ncat \0\0\0\0"), gigabyte].concat()), (3, RowProblem::TooLong));
}

#[test]
fn a_file_that_is_cut_short_useless_or_missing_is_an_error() {
    assert!(matches!(read("3 2\ncat 1 0", &["cat"]), Err(Error::RowCount { promised: 3, found: 1, .. })));
    assert!(matches!(read("emu 1 0\n<unk> 0 1", &["cat"]), Err(Error::NoSharedWord { rows: 2, .. })));
    assert!(matches!(read("", &["cat"]), Err(Error::Empty { .. })));

    let error =
        WordVectors::read("missing.txt", &Vocabulary::from_words(["cat"]).unwrap(), BrokenWords::Refuse);
    assert!(error.unwrap_err().to_string().starts_with("missing.txt: "));
}

#[test]
fn a_long_file_keeps_each_words_best_row_and_reports_its_first_fault() {
    let row = |word: &str, value: usize| format!("{word}{}\n", format!(" {value}.5").repeat(2000));
    let words: Vec<_> = (0..300).map(|number| format!("w{number}")).collect();
    let folded = words.iter().map(|word| row(&word.to_uppercase(), 0));
    let text: String = folded.chain(words.iter().zip(1..).map(|(word, value)| row(word, value))).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let matrix = rows(file("", text), &words).unwrap();
    assert!(matrix.indexed_iter().all(|((word, _), &value)| value == word as f32 + 1.5));

    assert_eq!(problem("emu 1 2\nCat 1 2x\ndog y 2\nemu 1\n"), (2, RowProblem::Number("2x".into())));
}
