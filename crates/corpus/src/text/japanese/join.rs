//! Words back to text.

use super::is_japanese;

pub(in crate::text) fn join(words: &[&str]) -> String {
    let mut text = String::new();
    for (place, &word) in words.iter().enumerate() {
        if needs_space(&words[..place], word) {
            text.push(' ');
        }
        // NFKC made these marks narrow, which is not how Japanese is written.
        let is_wide = text.ends_with(|last| is_japanese(last) || "」』！？～".contains(last));
        text.push_str(match word {
            "!" if is_wide => "！",
            "?" if is_wide => "？",
            "~" if is_wide => "～",
            _ => word,
        });
    }
    text
}

/// Only Latin words and numbers are kept apart, as in "star wars" and "hello, world".
pub(super) fn needs_space(before: &[&str], word: &str) -> bool {
    let is_spaced = |character: char| character.is_alphanumeric() && !is_japanese(character);
    match before {
        [.., last, "," | "." | "!" | "?" | ":" | ";"] | [.., last] => {
            last.ends_with(is_spaced) && word.starts_with(is_spaced)
        }
        [] => false,
    }
}
