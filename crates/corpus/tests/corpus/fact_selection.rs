use std::collections::BTreeSet;

use proptest::prelude::*;
use wadai_corpus::{Dialogue, Encoder, Settings, WordId};

use crate::seeded;

/// `a` is commoner than `b`, and `b` than `c` and `d`. Other words are unknown, and so the rarest.
fn encoder(facts: usize) -> Encoder {
    let train = [["a b c", "a d", "a b"], ["a b c", "a b d", "a"], ["a", "a", "other"]].map(Dialogue::new);
    Encoder::fit(&train, &Settings { facts, ..Settings::default() }).unwrap()
}

fn selected(encoder: &Encoder, turns: [&str; 2], facts: &[impl AsRef<str>]) -> Vec<String> {
    let dialogue = Dialogue::new(turns).with_facts(facts.iter().map(AsRef::as_ref));
    let (examples, _) = encoder.examples(&[dialogue]);
    examples[0].facts().iter().map(|fact| encoder.decode(fact, &examples[0])).collect()
}

#[test]
fn rare_shared_words_count_most_and_only_once() {
    assert_eq!(selected(&encoder(3), ["a b b b c", "."], &["a", "b b b b", "d", "c"]), ["c", "b b b b", "a"]);
}

#[test]
fn unknown_words_match_by_spelling() {
    assert_eq!(selected(&encoder(1), ["zorblax c", "."], &["quux", "c", "zorblax"]), ["zorblax"]);
}

#[test]
fn the_reply_is_no_input_and_ties_keep_the_documents_order() {
    assert_eq!(selected(&encoder(2), ["hello", "d"], &["b", "b", "c", "d"]), ["b", "c"]);
}

#[test]
fn no_facts_are_taken_when_none_are_wanted() {
    assert!(selected(&encoder(0), ["a", "b"], &["a"]).is_empty());
}

/// The definition, with no index. Sums of so few `f32` values are exact in `f64`.
fn plain_selection(encoder: &Encoder, context: &str, mut facts: Vec<String>) -> Vec<String> {
    let score = |fact: &str| -> f64 {
        let shared: BTreeSet<_> =
            fact.split(' ').filter(|word| context.split(' ').any(|other| other == *word)).collect();
        shared
            .iter()
            .map(|word| f64::from(encoder.idf(encoder.vocabulary().id(word).unwrap_or(WordId::UNK))))
            .sum()
    };
    let mut seen = BTreeSet::new();
    facts.retain(|fact| seen.insert(fact.clone()));
    facts.sort_by(|left, right| score(right).partial_cmp(&score(left)).unwrap());
    facts.truncate(encoder.settings().facts);
    facts
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_index_agrees_with_the_definition(
        context in "[a-g]( [a-g]){0,5}",
        facts in prop::collection::vec("[a-g]( [a-g]){0,4}", 0..12),
    ) {
        let encoder = encoder(4);
        prop_assert_eq!(selected(&encoder, [&context, "."], &facts), plain_selection(&encoder, &context, facts));
    }
}
