//! The crate as its users call it, one stage to a file.

mod cmu_dog;
mod contamination;
mod encoding;
mod fact_selection;
mod formats;
mod reading;
mod splits;
mod tables;
mod text;
mod turn_facts;
#[cfg(feature = "xlsx")]
mod workbooks;

use std::fs;

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use wadai_corpus::{Corpus, Result};

fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn read_folder(files: &[(&str, impl AsRef<[u8]>)]) -> Result<Corpus> {
    Corpus::read(folder(files).path())
}

fn read_file(content: impl AsRef<[u8]>) -> Result<Corpus> {
    Corpus::read(folder(&[("chat.jsonl", content)]).path().join("chat.jsonl"))
}

#[track_caller]
fn assert_fails_with<T: std::fmt::Debug>(result: Result<T, impl ToString + std::fmt::Debug>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

#[test]
fn the_types_can_be_shared_between_threads() {
    use wadai_corpus::*;
    fn shareable<T: Send + Sync>() {}
    shareable::<(Corpus, Document, Encoder, Example, Table, Tokenizer, Error)>();
}
