//! The scores of labels and of offered words.

use std::iter::repeat_n;

use wadai_metrics::{Confusion, Tally, WordUse};

use crate::assert_near;

/// F1, accuracy, balanced accuracy and Matthews, from hits, false alarms, misses and rejections.
#[track_caller]
fn assert_scores(counts: [usize; 4], expected: [f64; 4]) {
    let outcomes = [(true, true), (true, false), (false, true), (false, false)];
    let confusion =
        Confusion::new(outcomes.into_iter().zip(counts).flat_map(|(pair, count)| repeat_n(pair, count)));
    let tallies = [confusion.f1(), confusion.accuracy(), confusion.balanced_accuracy(), confusion.matthews()];
    tallies.iter().zip(expected).for_each(|(tally, expected)| assert_near(tally.value(), expected, 5e-5));
}

#[test]
fn each_score_follows_its_formula() {
    assert_scores([6, 1, 2, 3], [0.8, 0.75, 0.75, 16.0 / 1120_f64.sqrt()]);
    assert_scores([0, 2, 3, 0], [0.0, 0.0, 0.0, -1.0]);
}

#[test]
fn a_constant_prediction_has_a_high_f1_and_no_correlation() {
    assert_scores([2549, 7451, 0, 0], [0.40625, 0.2549, 0.5, 0.0]);
    assert_scores([7451, 2549, 0, 0], [0.85393, 0.7451, 0.5, 0.0]);
}

#[test]
fn a_class_that_never_occurs_is_left_out() {
    assert_scores([0, 1, 0, 3], [0.0, 0.75, 0.75, 0.0]);
    assert_scores([0; 4], [0.0; 4]);
}

#[test]
fn a_reply_is_counted_against_its_own_offered_words() {
    let usage =
        WordUse::new([(vec!["a", "a", "b"], vec!["a", "c"]), (vec!["a"], vec!["b"]), (vec![], vec!["a"])]);
    let tallies = [usage.per_reply(), usage.share_of_tokens(), usage.share_of_replies()];
    assert_eq!(tallies.map(|tally| tally.value()), [2.0 / 3.0, 0.5, 1.0 / 3.0]);
}

#[test]
fn tallies_weigh_lines_by_their_denominators() {
    assert_eq!(Tally::ratio([(1.0, 1.0), (0.0, 3.0)]).value(), 0.25);
    assert_near(Tally::perplexity([(-(2_f64.ln()), 1), (-3.0 * 32_f64.ln(), 3)]).value(), 16.0, 1e-12);
    assert_eq!([Tally::mean([]).value(), Tally::ratio([(1.0, 0.0)]).value()], [0.0; 2]);
}
