//! The lexicon against a naive count, on awkward input, and through storage.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use wadai_corpus::WordId;
use wadai_pmi_lexicon::{Error, Lexicon, TextLexicon};

type Pair = (Vec<WordId>, Vec<WordId>);

const RAIN: WordId = WordId(5);
const SUN: WordId = WordId(6);
const UMBRELLA: WordId = WordId(7);
const HAT: WordId = WordId(8);
/// In the vocabulary, but in no pair.
const ZEBRA: WordId = WordId(9);

fn weather() -> Lexicon {
    Lexicon::count(10, [([RAIN], [UMBRELLA]), ([SUN], [HAT])], 1)
}

#[test]
fn a_word_never_counted_scores_zero() {
    for word in [ZEBRA, WordId::UNK, WordId(10), WordId(u32::MAX)] {
        assert_eq!(weather().coherence(&[word], &[HAT]), 0.0);
        assert_eq!(weather().coherence(&[SUN], &[HAT, word]), 0.5);
        assert_eq!(weather().predict([word], 5), []);
    }
}

#[test]
fn words_that_never_met_score_zero_and_are_not_predicted() {
    assert_eq!(weather().coherence(&[RAIN], &[HAT]), 0.0);
    assert_eq!(weather().coherence(&[RAIN], &[UMBRELLA]), 1.0);
    assert_eq!(weather().predict([RAIN], usize::MAX), [UMBRELLA]);
}

#[test]
fn a_negative_pmi_lowers_coherence_and_predicts_nothing() {
    let pairs = [([RAIN], [HAT]), ([RAIN], [UMBRELLA]), ([SUN], [HAT]), ([SUN], [HAT])];
    let lexicon = Lexicon::count(10, pairs, 1);
    assert_eq!(lexicon.coherence(&[RAIN, ZEBRA], &[HAT]), (2.0_f64 / 3.0).log2() as f32);
    assert_eq!(lexicon.predict([RAIN], 5), [UMBRELLA]);
}

#[test]
fn nothing_in_gives_nothing_out() {
    for size in [0, 10] {
        let lexicon = Lexicon::count(size, Vec::<Pair>::new(), 0);
        assert_eq!(lexicon.association_count(), 0);
        assert_eq!(lexicon.predict([RAIN], 5), []);
        assert_eq!(Lexicon::from_bytes(&lexicon.to_bytes()).unwrap(), lexicon);
    }
    assert_eq!(weather().coherence(&[RAIN], &[]), 0.0);
    assert_eq!(weather().coherence(&[], &[HAT]), 0.0);
}

#[test]
fn text_is_counted_as_its_words_are() {
    let pairs = [("Rain!", "An umbrella."), ("Sun!", "A hat.")].map(|(x, y)| (x.to_owned(), y.to_owned()));
    let lexicon = TextLexicon::fit(pairs.clone(), 1).unwrap();
    assert_eq!(lexicon.pmi("RAIN", "umbrella"), Some(1.0));
    assert_eq!(lexicon.pmi("rain", "hat"), None);
    assert_eq!(lexicon.pmi("rain sun", "umbrella"), None);
    assert_eq!(lexicon.predict("zebra", 5), [""; 0]);
    assert_eq!(lexicon.coherence("rain", "zebra umbrella"), 0.5);
    assert_eq!(lexicon.specificity("rain", "umbrella umbrella"), 1.0);

    // A repeated pair counts each time.
    assert_eq!(TextLexicon::fit(pairs.clone(), 2).unwrap().predict("sun", 5), [""; 0]);
    assert_eq!(TextLexicon::fit([pairs.clone(), pairs].concat(), 2).unwrap().predict("sun", 5), ["a", "hat"]);
    assert!(TextLexicon::fit([("", " ")], 1).is_err());
}

#[test]
fn japanese_text_is_split_into_words() {
    let lexicon = TextLexicon::fit([("雨です", "傘です"), ("雪です", "スキーです")], 1).unwrap();
    assert_eq!(lexicon.predict("今日は雨です", 5), ["傘"]);
}

#[test]
fn counts_add_up_across_blocks_of_pairs() {
    let pair = |n: u32| if n.is_multiple_of(4) { ([RAIN], [UMBRELLA]) } else { ([SUN], [HAT]) };
    let count = |min_count| Lexicon::count(10, (0..200_000).map(pair), min_count);
    assert_eq!(count(50_000).pmi(RAIN, UMBRELLA), Some(2.0));
    assert_eq!(count(50_001).pmi(RAIN, UMBRELLA), None);
    assert_eq!(count(1).association_count(), 2);
}

/// The weather lexicon's bytes, with the first `old` replaced.
fn tampered(old: &[u8], new: &[u8]) -> Result<Lexicon, Error> {
    let mut bytes = weather().to_bytes();
    let place = bytes.windows(old.len()).position(|window| window == old).unwrap();
    bytes[place..][..new.len()].copy_from_slice(new);
    Lexicon::from_bytes(&bytes)
}

#[test]
fn damage_is_named() {
    assert!(matches!(tampered(b":\"1\"", b":\"2\""), Err(Error::Version(version)) if version == "2"));
    assert!(matches!(tampered(b"wadai", b"other"), Err(Error::NotALexicon)));
    assert!(matches!(tampered(b"words", b"sword"), Err(Error::Safetensors(_))));
    let lengths = |a: u32, b: u32| [a, b].map(u32::to_le_bytes).concat();
    for result in [
        tampered(b"F32", b"I32"),
        tampered(&lengths(1, 1), &lengths(1, u32::MAX)),
        tampered(&HAT.0.to_le_bytes(), &[10]),
        tampered(&HAT.0.to_le_bytes(), &[3]),
        tampered(&1_f32.to_le_bytes(), &f32::NAN.to_le_bytes()),
    ] {
        assert!(matches!(result, Err(Error::Damaged(_))), "{result:?}");
    }
}

#[test]
fn every_truncation_is_an_error() {
    let bytes = weather().to_bytes();
    assert!((0..bytes.len()).all(|length| Lexicon::from_bytes(&bytes[..length]).is_err()));
}

#[test]
fn an_absurd_header_is_an_error() {
    let nested = format!(r#"{{"words":{{"other":{}"#, "[".repeat(10_000));
    for length in [nested.len() as u64, 1 << 30, u64::MAX] {
        assert!(Lexicon::from_bytes(&[&length.to_le_bytes(), nested.as_bytes()].concat()).is_err());
    }
}

const SIZE: u32 = 70;
/// Past the vocabulary, so that texts hold unknown words as well as special tokens.
const IDS: u32 = SIZE + 4;

fn naive_pmi(pairs: &[Pair], min_count: u32, x: WordId, y: WordId) -> Option<f32> {
    let count = |holds: &dyn Fn(&Pair) -> bool| pairs.iter().filter(|pair| holds(pair)).count() as f64;
    let together = count(&|(q, r)| q.contains(&x) && r.contains(&y));
    let apart = count(&|(q, _)| q.contains(&x)) * count(&|(_, r)| r.contains(&y));
    let counted = [x, y].iter().all(|word| !word.is_special() && word.0 < SIZE);
    (counted && together >= f64::from(min_count.max(1)))
        .then(|| (together * pairs.len() as f64 / apart).log2() as f32)
}

fn naive_prediction(lexicon: &Lexicon, utterance: &[WordId], k: usize) -> Vec<WordId> {
    let distinct = || (0..IDS).map(WordId).filter(|x| utterance.contains(x));
    let score = |y| distinct().filter_map(|x| lexicon.pmi(x, y)).map(|pmi| pmi.max(0.0)).sum::<f32>();
    let mut words: Vec<WordId> = (0..IDS).map(WordId).filter(|&y| score(y) > 0.0).collect();
    words.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
    words.truncate(k);
    words
}

fn pairs() -> impl Strategy<Value = Vec<Pair>> {
    let text = || vec((0..IDS).prop_map(WordId), 0..25);
    vec((text(), text()), 0..30)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn pmi_matches_a_naive_count(pairs in pairs(), min_count in 0..4_u32) {
        let lexicon = Lexicon::count(SIZE as usize, pairs.clone(), min_count);
        for (x, y) in (0..IDS * IDS).map(|n| (WordId(n / IDS), WordId(n % IDS))) {
            prop_assert_eq!(lexicon.pmi(x, y), naive_pmi(&pairs, min_count, x, y));
        }
    }

    #[test]
    fn predictions_match_a_full_sort(pairs in pairs(), min_count in 1..3_u32, k in 0..12_usize) {
        let lexicon = Lexicon::count(SIZE as usize, pairs.clone(), min_count);
        let utterances: Vec<_> = pairs.into_iter().map(|(utterance, _)| utterance).collect();
        let expected: Vec<_> = utterances.iter().map(|words| naive_prediction(&lexicon, words, k)).collect();
        prop_assert_eq!(lexicon.predict_all(&utterances, k), expected);
    }

    #[test]
    fn storage_loses_nothing(pairs in pairs()) {
        let lexicon = Lexicon::count(SIZE as usize, pairs, 1);
        prop_assert_eq!(Lexicon::from_bytes(&lexicon.to_bytes())?, lexicon);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn damaged_bytes_are_refused_or_safe_to_use(
        edits in vec((any::<Index>(), prop_oneof![0..12_u8, b'0'..=b'9', any::<u8>()]), 1..4),
    ) {
        let mut bytes = weather().to_bytes();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Ok(lexicon) = Lexicon::from_bytes(&bytes) {
            let words: Vec<WordId> = (0..12).map(WordId).collect();
            prop_assert!(lexicon.predict(&words, 12).iter().all(|word| word.index() < lexicon.vocabulary_size()));
            prop_assert!(!lexicon.coherence(&words, &words).is_nan());
        }
    }
}

#[test]
fn the_types_can_be_shared_between_threads() {
    use wadai_pmi_lexicon::*;
    fn shareable<T: Send + Sync>() {}
    shareable::<(TextLexicon, Predictor<'_>, Error)>();
}
