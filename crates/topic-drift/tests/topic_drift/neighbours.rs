use ndarray::{Array2, array, s};
use wadai_corpus::WordId;
use wadai_topic_drift::{Error, Neighbours, WordVectors};

use crate::{cosine, on_threads, random_vectors};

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
