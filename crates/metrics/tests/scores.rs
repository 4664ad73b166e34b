//! The scores from outside, on lines short enough to count by eye.

use wadai_metrics::{Bleu, BleuScore, Denominator, Dist, Error, Nist, Tokeniser, mean_length};

/// One hypothesis against its references.
fn score(bleu: Bleu, hypothesis: &str, references: &[&str]) -> BleuScore {
    bleu.score(&[hypothesis], &Vec::from_iter(references.iter().map(|&line| [line]))).unwrap()
}

fn with(tokeniser: Tokeniser) -> Bleu {
    Bleu { tokeniser, ..Bleu::default() }
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 0.005, "{actual} is not {expected}");
}

#[test]
fn an_empty_hypothesis_is_not_skipped() {
    let references = [["the cat sat on the mat", "it was very warm"]];
    let bleu = Bleu::default().score(&["the cat sat on the mat", ""], &references).unwrap();
    assert_close(bleu.score, 51.34);
    assert_eq!((bleu.hypothesis_length, bleu.reference_length), (6, 10));
}

#[test]
fn unequal_inputs_give_both_counts_and_no_score() {
    let error = Bleu::default().score(&["a", "b", "c"], &[vec!["a", "b", "c"], vec!["a"]]).unwrap_err();
    assert_eq!(error.to_string(), "the line counts differ: 3 in the hypotheses, 1 in reference set 2");
}

#[test]
fn a_perfect_but_short_corpus_shows_why_it_scores_zero() {
    let bleu = score(Bleu::default(), "good night", &["good night"]);
    assert_eq!(bleu.score, 0.0);
    assert!(
        bleu.to_string().starts_with("BLEU = 0.00 100.0/100.0/0.0/0.0 (BP = 1.000 hyp_len = 2 ref_len = 2) ")
    );
}

#[test]
fn unknown_does_not_match_a_rare_word() {
    assert_eq!(score(with(Tokeniser::None), "a b <unk> c d", &["a b zebra c d"]).precisions[0], 80.0);
}

#[test]
fn japanese_is_scored_by_character() {
    let bleu = score(with(Tokeniser::Char), "私は猫が好きです", &["私は犬が好きです"]);
    assert_close(bleu.score, 59.46);
    assert!(bleu.signature.contains("|tok:char|"));
}

#[test]
fn matches_are_clipped_to_the_most_in_any_one_reference() {
    let bleu = score(Bleu::default(), "a a a a b c", &["a a x b", "a a a", "b c a"]);
    assert_eq!((bleu.matches, bleu.totals), (vec![5, 3, 1, 0], vec![6, 5, 4, 3]));
    assert!(bleu.signature.starts_with("nrefs:3|"));
}

#[test]
fn the_reference_length_is_the_closest_and_the_shorter_on_a_tie() {
    let length = |references| score(Bleu::default(), "a b c", references).reference_length;
    assert_eq!(length(&["a", "a b c d"]), 4);
    assert_eq!(length(&["a b c d", "a b"]), 2);
    assert_eq!(length(&["a b", "a b c d"]), 2);
}

#[test]
fn each_order_without_a_match_halves_the_smoothing() {
    assert_eq!(score(Bleu::default(), "a b c d", &["d c b a"]).precisions, [100.0, 100.0 / 6.0, 12.5, 12.5]);
}

#[test]
fn nothing_in_common_scores_zero() {
    for (hypothesis, reference, penalty) in [("a b c d", "w x y z", 1.0), ("", "a", 0.0), ("", "", 1.0)] {
        let bleu = score(Bleu::default(), hypothesis, &[reference]);
        assert_eq!((bleu.score, bleu.precisions, bleu.brevity_penalty), (0.0, vec![0.0; 4], penalty));
    }
}

#[test]
fn bleu_2_is_cumulative_and_lowercasing_is_optional() {
    let bleu_2 = |lowercase| score(Bleu { lowercase, max_order: 2, ..Bleu::default() }, "É b c", &["é b c"]);
    assert_close(bleu_2(false).score, 100.0 * (2.0 / 3.0 * 0.5_f64).sqrt());
    assert_close(bleu_2(true).score, 100.0);
    assert!(bleu_2(true).signature.starts_with("nrefs:1|case:lc|eff:no|tok:13a|smooth:exp|order:2|version:"));
}

#[test]
fn nist_matches_in_any_reference() {
    let nist = Nist::default().tally(&["a b c d e f"], &[["a b c x y z"], ["u v w d e f"]]).unwrap();
    assert_eq!(format!("{:.4}", nist.value()), "3.5850");
}

#[test]
fn dist_is_over_the_whole_output() {
    let dist = Dist::new(1).score(&["a b", "a b"]).unwrap();
    assert_eq!((dist.score, dist.tokens), (0.5, 4));
}

#[test]
fn dist_states_its_denominator() {
    for (denominator, expected, field) in
        [(Denominator::Ngrams, 0.5, "over:ngrams"), (Denominator::Tokens, 0.25, "over:tokens")]
    {
        let dist = Dist { denominator, ..Dist::new(2) }.score(&["a b", "a b"]).unwrap();
        assert_eq!((dist.score, dist.distinct, dist.ngrams), (expected, 1, 2));
        assert!(dist.to_string().contains(field));
    }
}

#[test]
fn dist_follows_its_tokeniser_and_is_zero_without_ngrams() {
    let folded = Dist { tokeniser: Tokeniser::Mteval13a, lowercase: true, ..Dist::new(1) };
    assert_eq!(folded.score(&["Hi!", "hi !"]).unwrap().score, 0.5);
    assert_eq!(Dist::new(1).score(&["Hi!", "hi !"]).unwrap().score, 1.0);
    assert_eq!(Dist::new(2).score(&["a", ""]).unwrap().score, 0.0);
}

#[test]
fn mean_length_counts_blank_lines() {
    assert_eq!(mean_length(&["Hi, you", ""], Tokeniser::Mteval13a), Ok(1.5));
}

#[test]
fn missing_input_and_bad_orders_are_errors() {
    let (no_lines, no_sets): ([&str; 0], [[&str; 1]; 0]) = ([], []);
    assert_eq!(Bleu::default().score(&no_lines, &[no_lines]), Err(Error::NoHypotheses));
    assert_eq!(Bleu::default().score(&["a"], &no_sets), Err(Error::NoReferences));
    assert_eq!(Dist::new(1).score(&no_lines), Err(Error::NoHypotheses));
    assert_eq!(mean_length(&no_lines, Tokeniser::None), Err(Error::NoHypotheses));
    for order in [0, 9] {
        assert_eq!(
            Bleu { max_order: order, ..Bleu::default() }.score(&["a"], &[["a"]]),
            Err(Error::Order(order))
        );
        assert_eq!(Dist::new(order).score(&["a"]), Err(Error::Order(order)));
    }
}
