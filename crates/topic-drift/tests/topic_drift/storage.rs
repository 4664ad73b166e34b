use wadai_topic_drift::{Neighbours, TableError, TableProblem, WordVectors};

use crate::random_vectors;

/// `bytes` with the first `old` replaced.
fn tampered(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let place = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..place], new, &bytes[place + old.len()..]].concat()
}

fn with_last_cell(bytes: &[u8], cell: [u8; 4]) -> Vec<u8> {
    [&bytes[..bytes.len() - 4], &cell].concat()
}

fn with_header(json: &str) -> Vec<u8> {
    [&(json.len() as u64).to_le_bytes(), json.as_bytes()].concat()
}

fn is_damaged<T>(result: Result<T, TableError>) -> bool {
    matches!(result, Err(TableError { problem: TableProblem::Damaged(_), .. }))
}

fn assert_checks_the_container<T>(bytes: &[u8], read: fn(&[u8]) -> Result<T, TableError>) {
    let problem = |bytes: &[u8]| read(bytes).err().unwrap().problem;
    assert!(matches!(problem(&tampered(bytes, b":\"1\"", b":\"2\"")), TableProblem::Version { .. }));
    assert!(matches!(problem(&tampered(bytes, b"wadai", b"other")), TableProblem::OtherContents));
    let nested = with_header(&format!(r#"{{"table":{{"other":{}"#, "[".repeat(10_000)));
    for bytes in (0..bytes.len()).map(|length| &bytes[..length]).chain([&nested[..], &[0xff; 64]]) {
        assert!(matches!(problem(bytes), TableProblem::Safetensors(_)));
    }
}

#[test]
fn vectors_come_back_as_they_were() {
    for (size, dimension) in [(0, 3), (5, 1), (40, 7)] {
        let vectors = random_vectors(size, dimension);
        assert_eq!(WordVectors::from_bytes(&vectors.to_bytes()).unwrap(), vectors);
    }
}

#[test]
fn damage_to_vectors_is_named() {
    let bytes = random_vectors(9, 3).to_bytes();
    assert_checks_the_container(&bytes, WordVectors::from_bytes);
    assert!(is_damaged(WordVectors::from_bytes(&tampered(&bytes, b"F32", b"U32"))));
    assert!(is_damaged(WordVectors::from_bytes(&with_last_cell(&bytes, f32::NAN.to_le_bytes()))));
    let only_special = random_vectors(5, 3).to_bytes();
    assert!(is_damaged(WordVectors::from_bytes(&with_last_cell(&only_special, 1_f32.to_le_bytes()))));
}

#[test]
fn an_absurd_shape_with_no_cells_is_refused() {
    for shape in [[1 << 50, 0], [0, 1 << 50], [u64::MAX, 0], [0, u64::MAX]] {
        let tensor = format!(r#"{{"dtype":"F32","shape":{shape:?},"data_offsets":[0,0]}}"#);
        let header = format!(r#"{{"__metadata__":{{"wadai-word-vectors":"1"}},"vectors":{tensor}}}"#);
        assert!(is_damaged(WordVectors::from_bytes(&with_header(&header))));
    }
}

#[test]
fn damage_to_neighbours_is_named() {
    let bytes = Neighbours::new(&random_vectors(9, 3), 1).to_bytes();
    assert_checks_the_container(&bytes, Neighbours::from_bytes);
    assert!(is_damaged(Neighbours::from_bytes(&tampered(&bytes, b"U32", b"F32"))));
    // For the last word: a special token, a word with no vector, itself, and an id out of range.
    for id in [3_u32, 7, 8, 9] {
        assert!(is_damaged(Neighbours::from_bytes(&with_last_cell(&bytes, id.to_le_bytes()))));
    }
}
