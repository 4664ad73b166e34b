use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use wadai_corpus::WordId;
use wadai_topic_drift::{Error, Neighbours, Settings, WordVectors};

use crate::on_threads;

/// Each text draws on one topic of ten words, the ids that share a tens digit.
fn texts_on_topics(topics: u32) -> Vec<Vec<WordId>> {
    let mut rng = Pcg64Mcg::seed_from_u64(1);
    let mut text = |topic: u32| (0..12).map(|_| WordId(10 * topic + rng.random_range(0..10))).collect();
    (0..20 * topics).map(|n| text(1 + n % topics)).collect()
}

#[test]
fn words_of_one_topic_are_neighbours() {
    for (topics, dimension) in [(3, 300), (30, 40)] {
        let size = 10 * (topics + 1);
        let settings = Settings { dimension, ..Settings::default() };
        let vectors = WordVectors::from_corpus(size as usize, texts_on_topics(topics), &settings, 0).unwrap();
        assert_eq!(vectors.matrix().dim(), (size as usize, dimension));
        assert!(vectors.words().eq((10..size).map(WordId)));

        let neighbours = Neighbours::new(&vectors, 5);
        for word in vectors.words() {
            assert!(neighbours.of(word).iter().all(|other| other.0 / 10 == word.0 / 10), "{word:?}");
        }
    }
}

#[test]
fn the_seed_decides_the_vectors_and_the_threads_do_not() {
    let settings = Settings { dimension: 130, ..Settings::default() };
    let vectors = |seed| WordVectors::from_corpus(610, texts_on_topics(60), &settings, seed).unwrap();
    let alone = on_threads(1, || vectors(0));
    assert!(alone == on_threads(3, || vectors(0)));
    assert!(alone != vectors(1));
}

#[test]
fn a_word_that_meets_no_counted_word_has_no_vector() {
    let texts = [vec![5, 6], vec![7], vec![4, 8, 9, u32::MAX]];
    let texts = texts.map(|text| text.into_iter().map(WordId));
    let vectors = WordVectors::from_corpus(9, texts, &Settings::default(), 0).unwrap();
    assert!(vectors.words().eq([WordId(5), WordId(6)]));
    assert_eq!(vectors.get(WordId(9)), None);

    let vectors = WordVectors::from_corpus(9, [[WordId(5)]], &Settings::default(), 0).unwrap();
    assert_eq!(vectors.words().count(), 0);
}

#[test]
fn a_setting_out_of_range_is_named() {
    for (name, value) in
        [("topic_share", 0), ("topic_share", 10), ("neighbours", 1001), ("dimension", 5000), ("window", 0)]
    {
        let settings: Settings = serde_json::from_str(&format!(r#"{{"{name}": {value}}}"#)).unwrap();
        let error = WordVectors::from_corpus(9, [[WordId(5)]], &settings, 0).unwrap_err();
        assert!(matches!(error, Error::Setting { name: named, .. } if named == name));
    }
    assert!(serde_json::from_str::<Settings>(r#"{"windw": 5}"#).is_err());
}
