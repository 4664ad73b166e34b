//! Whatever is done to a file, it is refused or gives something that is safe to use.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use wadai_corpus::{Vocabulary, WordId};
use wadai_topic_drift::{BrokenWords, Neighbours, WordVectors, nearest_in_file};

use crate::{binary, file, gzip, random_vectors};

/// One of `originals`, with a few bytes replaced, inserted or removed.
fn damaged(originals: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = || prop_oneof![select(&b" \t\r\n\x0c\0\x7f\xff-.e0123456789"[..]), any::<u8>()];
    let replacement = byte().prop_map(|byte| (1, vec![byte]));
    let edit = (any::<Index>(), prop_oneof![replacement, (0..6_usize, vec(byte(), 0..4))]);
    (select(originals), vec(edit, 1..4)).prop_map(|(mut bytes, edits)| {
        for (place, (removed, inserted)) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + removed), inserted);
        }
        bytes
    })
}

fn vector_files() -> Vec<Vec<u8>> {
    let text = "cat 1 -0.5\n. . . 3e2 3\n犬 0.25 2\n";
    let rows = [("cat", [1.0, -0.5]), ("emu", [3e38, 3.0]), ("犬", [0.25, 2.0])];
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        text.into(),
        format!("3 2\n{text}").into(),
        utf16,
        gzip(text),
        binary(&rows, ""),
        binary(&rows, "\n"),
    ]
}

fn assert_usable(vectors: &WordVectors) {
    assert!(vectors.matrix().iter().all(|value| value.is_finite()));
    for word in vectors.words() {
        assert!(!word.is_special());
        assert!(vectors.nearest(word, 3).iter().all(|(_, cosine)| cosine.abs() <= 1.0));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_vector_file(
        bytes in damaged(vector_files()),
        name in select(&[".txt", ".bin"][..]),
        broken_words in select(&[BrokenWords::Refuse, BrokenWords::Skip][..]),
    ) {
        let file = file(name, bytes);
        match WordVectors::read(&file, &Vocabulary::from_words(["cat", "emu", "犬"])?, broken_words) {
            Ok((vectors, _)) => assert_usable(&vectors),
            Err(error) => prop_assert!(error.to_string().starts_with(file.path().to_str().unwrap())),
        }
        if let Ok(found) = nearest_in_file(&file, "cat", 2, broken_words) {
            prop_assert!(found.neighbours.iter().all(|(_, cosine)| cosine.abs() <= 1.0));
        }
    }

    #[test]
    fn stored_vectors(bytes in damaged(vec![random_vectors(20, 3).to_bytes()])) {
        if let Ok(vectors) = WordVectors::from_bytes(&bytes) {
            assert_usable(&vectors);
        }
    }

    #[test]
    fn stored_neighbours(bytes in damaged(vec![Neighbours::new(&random_vectors(20, 3), 2).to_bytes()])) {
        if let Ok(table) = Neighbours::from_bytes(&bytes) {
            let mut listed = (0..30).flat_map(|word| table.of(WordId(word)));
            prop_assert!(listed.all(|word| !word.is_special() && word.index() < table.vocabulary_size()));
        }
    }
}
