use ndarray::{Array2, array, s};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use wadai_corpus::WordId;
use wadai_topic_drift::{Error, Neighbours, TableError, WordVectors};

use crate::on_threads;

/// Random vectors of uneven length. Words whose id is a multiple of 7 have none.
fn random_vectors(size: usize, dimension: usize) -> WordVectors {
    let mut rng = Pcg64Mcg::seed_from_u64(size as u64);
    let value = |(word, _)| (word % 7) as f32 * rng.random_range(-1.0..1.0);
    WordVectors::from_matrix(Array2::from_shape_fn((size, dimension), value)).unwrap()
}

fn cosine(vectors: &WordVectors, a: WordId, b: WordId) -> f32 {
    let [a, b] = [a, b].map(|word| ndarray::aview1(vectors.get(word).unwrap()));
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()
}

#[test]
fn matches_a_full_sort_within_and_across_tiles() {
    for (size, dimension, count) in [(9, 3, 5), (40, 1, 3), (230, 300, 1), (500, 17, 5), (240, 8, 200)] {
        let vectors = random_vectors(size, dimension);
        let neighbours = Neighbours::new(&vectors, count);
        for word in vectors.words() {
            let others = vectors.words().filter(|&other| other != word);
            let mut expected: Vec<f32> = others.map(|other| cosine(&vectors, word, other)).collect();
            expected.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(neighbours.of(word).len(), count.min(expected.len()));
            for (&other, expected) in neighbours.of(word).iter().zip(expected) {
                assert!(other != word && (cosine(&vectors, word, other) - expected).abs() < 1e-5);
            }
        }
        for word in [WordId::PAD, WordId::SEP, WordId(7), WordId(size as u32), WordId(u32::MAX)] {
            assert_eq!(neighbours.of(word), []);
        }
        assert_eq!(Neighbours::from_bytes(&neighbours.to_bytes()).unwrap(), neighbours);
    }
}

#[test]
fn ties_go_to_the_lower_id_on_any_number_of_threads() {
    let vectors = WordVectors::from_matrix(Array2::ones((700, 4))).unwrap();
    for threads in [1, 3] {
        let neighbours = on_threads(threads, || Neighbours::new(&vectors, 2));
        assert_eq!(neighbours.of(WordId(5)), [WordId(6), WordId(7)]);
        assert!((7..700).all(|word| neighbours.of(WordId(word)) == [WordId(5), WordId(6)]));
    }
}

#[test]
fn a_table_may_be_empty() {
    for (size, count) in [(0, 5), (6, 5), (20, 0)] {
        let neighbours = Neighbours::new(&random_vectors(size, 4), count);
        assert_eq!((neighbours.vocabulary_size(), neighbours.of(WordId(5))), (size, &[][..]));
        assert_eq!(Neighbours::from_bytes(&neighbours.to_bytes()).unwrap(), neighbours);
    }
}

#[test]
fn any_finite_scale_is_accepted() {
    let mut matrix = Array2::zeros((8, 2));
    matrix.slice_mut(s![5.., ..]).assign(&array![[1e38, 0.0], [0.0, 1.0], [1e-30, 1e-31]]);
    let neighbours = Neighbours::new(&WordVectors::from_matrix(matrix.clone()).unwrap(), 1);
    assert_eq!(neighbours.of(WordId(5)), [WordId(7)]);

    matrix[(6, 0)] = f32::NAN;
    assert!(matches!(WordVectors::from_matrix(matrix), Err(Error::NotFinite(6))));
}

#[test]
fn damage_is_named() {
    let bytes = Neighbours::new(&random_vectors(9, 3), 1).to_bytes();
    let tampered = |old: &[u8], new: &[u8]| {
        let mut bytes = bytes.clone();
        let place = bytes.windows(old.len()).position(|window| window == old).unwrap();
        bytes[place..][..new.len()].copy_from_slice(new);
        Neighbours::from_bytes(&bytes)
    };
    assert!(matches!(tampered(b":\"1\"", b":\"2\""), Err(TableError::Version { .. })));
    assert!(matches!(tampered(b"wadai", b"other"), Err(TableError::NotATable)));
    assert!(matches!(tampered(b"U32", b"F32"), Err(TableError::Damaged(_))));
    // For the last word: a special token, a word with no vector, itself, and an id out of range.
    for id in [3_u32, 7, 8, 9] {
        let bytes = [&bytes[..bytes.len() - 4], &id.to_le_bytes()].concat();
        assert!(matches!(Neighbours::from_bytes(&bytes), Err(TableError::Damaged(_))));
    }
    assert!((0..bytes.len()).all(|length| Neighbours::from_bytes(&bytes[..length]).is_err()));
}
