//! The crate from outside, a module for each stage.

mod corpus_vectors;
mod damage;
mod finder;
mod formats;
mod nearest;
mod neighbours;
mod storage;
mod text_files;
mod topics;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use ndarray::{Array2, s};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use tempfile::NamedTempFile;
use wadai_corpus::{Vocabulary, WordId};
use wadai_topic_drift::{BrokenWords, Error, RowProblem, WordVectors};

/// A temporary file whose name ends in `suffix`.
fn file(suffix: &str, bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(suffix).unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

/// The rows that `file` gives to `words`, in order.
fn rows(file: NamedTempFile, words: &[&str]) -> Result<Array2<f32>, Error> {
    let vocabulary = Vocabulary::from_words(words.iter().copied()).unwrap();
    let (vectors, _) = WordVectors::read(file, &vocabulary, BrokenWords::Refuse)?;
    Ok(vectors.matrix().slice(s![WordId::SPECIAL_COUNT.., ..]).to_owned())
}

/// The line at which a file is refused, and why.
fn problem(bytes: impl AsRef<[u8]>) -> (usize, RowProblem) {
    match rows(file("", bytes), &["cat", "dog"]) {
        Err(Error::Row { line, problem, .. }) => (line, problem),
        other => panic!("{other:?}"),
    }
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// word2vec's binary format. The original program has a `row_end` of one line feed, and gensim has none.
fn binary<const N: usize>(rows: &[(impl AsRef<[u8]>, [f32; N])], row_end: &str) -> Vec<u8> {
    let mut bytes = format!("{} {N}\n", rows.len()).into_bytes();
    for (word, vector) in rows {
        bytes.extend(
            [word.as_ref(), b" ", vector.map(f32::to_le_bytes).as_flattened(), row_end.as_bytes()].concat(),
        );
    }
    bytes
}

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

/// Runs `work` on a pool of `threads`.
fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn the_types_can_be_shared_between_threads() {
    use wadai_topic_drift::*;
    fn shareable<T: Send + Sync>() {}
    shareable::<(TopicFinder, WordVectors, Neighbours, Error, TableError)>();
}
