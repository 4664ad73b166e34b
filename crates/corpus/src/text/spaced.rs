//! Text that is already tokenised.

use super::normalize;
use crate::vocabulary::SPECIAL_TOKENS;

/// Normalises each word alone, because NFKC can make a space, which must not split one.
pub(super) fn normalize_words(text: &str) -> String {
    let mut normal = String::with_capacity(text.len() + 1);
    for word in text.split_whitespace() {
        normal.extend(normalize(word).split_whitespace());
        normal.push(' ');
    }
    normal
}

/// A word that spells a special token is the only kind to be split further.
pub(super) fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for word in text.split_whitespace() {
        if SPECIAL_TOKENS.contains(&word) {
            words.extend(["<", word.trim_matches(['<', '>']), ">"]);
        } else {
            words.push(word);
        }
    }
    words
}
