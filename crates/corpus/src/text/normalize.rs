//! One spelling for text that reads the same, in any language.

use unicode_normalization::UnicodeNormalization;

/// NFKC and lower case, with straight quotes, no invisible marks, and spaces for control characters.
pub(crate) fn normalize(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.to_ascii_lowercase();
    }
    text.chars().filter_map(plain).nfkc().collect::<String>().to_lowercase()
}

/// Whether `text` has nothing to read.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().filter_map(plain).all(char::is_whitespace)
}

/// Runs before NFKC, which would turn the acute accent of "don´t" into a space and a combining mark.
fn plain(character: char) -> Option<char> {
    match character {
        '‘' | '’' | 'ʼ' | '´' => Some('\''),
        '“' | '”' | '„' => Some('"'),
        '\u{2010}' | '\u{2011}' => Some('-'),
        // Likewise the spacing voicing marks, so that "か゛" is "が".
        '゛' => Some('\u{3099}'),
        '゜' => Some('\u{309a}'),
        // The soft hyphen, zero-width space, direction marks, word joiner and byte order mark.
        '\u{ad}'
        | '\u{200b}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'
        | '\u{feff}' => None,
        _ if character.is_control() => Some(' '),
        _ => Some(character),
    }
}
