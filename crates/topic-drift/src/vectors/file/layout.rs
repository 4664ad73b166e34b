//! Telling what kind of file a path holds.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::text_row;
use crate::{Error, RowProblem};

/// Enough for a header and the widest row of text.
const HEAD_BYTES: u64 = 1 << 17;
const GZIP: &[u8] = b"\x1f\x8b";

/// Files that are published as word vectors but cannot be read: (offset, signature, what to do).
const OTHER_FORMATS: [(usize, &[u8], &str); 7] = [
    (0, b"\xba\x16\x4f\x2f", "a fastText model: use its `.vec` file instead"),
    (0, b"PK\x03\x04", "a zip archive: unpack it and name the file of vectors inside"),
    (257, b"ustar\0", "a tar archive: unpack it and name the file of vectors inside"),
    (257, b"ustar  \0", "a tar archive: unpack it and name the file of vectors inside"),
    (4, b"1AY&SY", "compressed with bzip2: unpack it first"),
    (0, b"\xfd7zXZ\0", "compressed with xz: unpack it first"),
    (0, b"\x80\x04\x95", "a Python pickle: export a gensim model with `save_word2vec_format`"),
];

/// How a row's numbers are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// In decimal, a row to a line.
    Text,
    /// As little-endian `f32`, after the word and one space.
    Binary,
}

impl Layout {
    /// Fills `vector` from a row's `numbers`, which are known to be as many.
    pub fn parse(self, numbers: &[u8], vector: &mut [f32]) -> Result<(), RowProblem> {
        if self == Self::Text {
            return text_row::parse_values(numbers, vector);
        }
        vector.iter_mut().zip(numbers.as_chunks().0).try_for_each(|(value, &bytes)| {
            *value = f32::from_le_bytes(bytes);
            if value.is_finite() { Ok(()) } else { Err(RowProblem::Number(value.to_string())) }
        })
    }
}

/// The layout of a file and its contents, unpacked and, if they are text, as UTF-8.
pub(super) fn open(path: &Path) -> Result<(Layout, Box<dyn Read>), Error> {
    let (head, contents) = unpacked(path).map_err(|cause| Error::reading(path, cause))?;
    for (offset, signature, advice) in OTHER_FORMATS {
        if head.get(offset..).is_some_and(|bytes| bytes.starts_with(signature)) {
            return Err(Error::OtherFormat { path: path.into(), advice });
        }
    }
    if is_binary(path, &head) {
        return Ok((Layout::Binary, contents));
    }
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(contents);
    Ok((Layout::Text, Box::new(text)))
}

fn unpacked(path: &Path) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let (head, contents) = peek(File::open(path)?)?;
    if head.starts_with(GZIP) { peek(MultiGzDecoder::new(contents)) } else { Ok((head, contents)) }
}

/// The first bytes of `reader`, and all of it. Nothing seeks, so a pipe will do.
fn peek(mut reader: impl Read + 'static) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut head = Vec::new();
    reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

/// Both of word2vec's layouts open with the same header. A first row that is not text may only be a
/// malformed one, so it takes a name or control bytes as well to call the file binary.
fn is_binary(path: &Path, head: &[u8]) -> bool {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let Some((_, dimension)) = lines.next().and_then(text_row::header) else { return false };
    let first_row = lines.find(|line| !line.is_empty()).unwrap_or_default();
    let name = path.to_string_lossy().to_lowercase();
    let is_named_binary = name.trim_end_matches(".gz").ends_with(".bin");
    let has_control_bytes = head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    text_row::count_numbers(first_row) != dimension && (is_named_binary || has_control_bytes)
}
