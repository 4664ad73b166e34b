//! Words and parts of speech from a MeCab dictionary.

mod source;
mod tag;

use std::path::Path;

use tag::Tag;
use xxhash_rust::xxh3::xxh3_64;

use super::Mark;
use crate::text::TokenizerError;

/// Stored bytes are this, the version, a checksum of the rest, and vibrato's own form of the dictionary.
const MAGIC: &[u8] = b"wadai dictionary";
const VERSION: u32 = 1;

/// MeCab's own limit on a word guessed from a run of one script.
const LONGEST_GUESS: usize = 24;

/// A compiled dictionary, which keeps of each word's features only its [`Tag`].
pub(in crate::text) struct Dictionary {
    tokenizer: vibrato::Tokenizer,
    checksum: u64,
}

impl Dictionary {
    pub fn compile(folder: &Path) -> crate::Result<Self> {
        let dictionary = source::compile(folder)?;
        let checksum = xxh3_64(&body(&dictionary));
        Ok(Self::new(dictionary, checksum))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TokenizerError> {
        use TokenizerError::{DamagedDictionary, DictionaryVersion};
        let rest = bytes.strip_prefix(MAGIC).ok_or(DamagedDictionary)?;
        let (&version, rest) = rest.split_first_chunk().ok_or(DamagedDictionary)?;
        let found = u32::from_le_bytes(version);
        if found != VERSION {
            return Err(DictionaryVersion { found, supported: VERSION });
        }
        let (&checksum, body) = rest.split_first_chunk().ok_or(DamagedDictionary)?;
        // vibrato trusts the lengths that it reads, so it must never see damaged bytes.
        let checksum = u64::from_le_bytes(checksum);
        if checksum != xxh3_64(body) {
            return Err(DamagedDictionary);
        }
        Ok(Self::new(vibrato::Dictionary::read(body).map_err(|_| DamagedDictionary)?, checksum))
    }

    fn new(dictionary: vibrato::Dictionary, checksum: u64) -> Self {
        Self { tokenizer: vibrato::Tokenizer::new(dictionary).max_grouping_len(LONGEST_GUESS), checksum }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let body = body(self.tokenizer.dictionary());
        [MAGIC, &VERSION.to_le_bytes(), &self.checksum.to_le_bytes(), &body].concat()
    }

    pub fn checksum(&self) -> u64 {
        self.checksum
    }

    pub(super) fn analyse(&self, text: &[char], marks: &mut [Mark]) {
        let mut worker = self.tokenizer.new_worker();
        worker.reset_sentence(text.iter().copied().map(widen).collect::<String>());
        worker.tokenize();
        let mut previous = Tag::Function;
        for token in worker.token_iter() {
            let tag = Tag::from_code(token.feature());
            Mark::word(&mut marks[token.range_char()], tag.is_content_after(previous));
            previous = tag;
        }
    }
}

fn body(dictionary: &vibrato::Dictionary) -> Vec<u8> {
    let mut bytes = Vec::new();
    dictionary.write(&mut bytes).expect("writing to memory cannot fail");
    bytes
}

/// IPADIC lists punctuation at full width only, and would take a narrow "!" for a noun.
fn widen(character: char) -> char {
    const TO_FULL_WIDTH: u32 = '！' as u32 - '!' as u32;
    match char::from_u32(character as u32 + TO_FULL_WIDTH) {
        Some(wide) if character.is_ascii_punctuation() => wide,
        _ => character,
    }
}
