//! Normalised text to words and punctuation.

use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use super::CLITICS;

/// Words whose contractions stay whole, as "it's" and "we'll" do.
const CONTRACTING: [&str; 23] = [
    "i", "you", "he", "she", "it", "we", "they", "that", "there", "here", "what", "who", "where", "when",
    "why", "how", "let", "could", "would", "should", "might", "must", "this",
];

const EMOTICONS: [&str; 11] = [":)", ":(", ";)", ":d", ":p", ":/", "=)", ":-)", ":-(", ";-)", "<3"];

/// Angle brackets are never part of a word, so no text can spell a special token.
pub(in crate::text) fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::with_capacity(text.len() / 4);
    for chunk in text.split_whitespace() {
        if chunk.bytes().all(|byte| byte.is_ascii_alphanumeric()) || EMOTICONS.contains(&chunk) {
            words.push(chunk);
            continue;
        }
        let mut rest = chunk;
        while !rest.is_empty() {
            let (word, after) = rest.split_at(token_len(rest));
            words.push(word);
            rest = after;
        }
    }
    words
}

/// The length in bytes of the token that `text` opens with.
fn token_len(text: &str) -> usize {
    if text.starts_with(is_word_character) {
        return address_len(text).or_else(|| initials_len(text)).unwrap_or_else(|| word_len(text));
    }
    if let Some(clitic) = CLITICS.iter().find(|clitic| opens_with_whole(text, clitic)) {
        return clitic.len();
    }
    match text.as_bytes() {
        [mark @ (b'.' | b'-'), ..] => text.bytes().take_while(|byte| byte == mark).count(),
        _ if text.is_char_boundary(1) && text.as_bytes().get(1).is_none_or(u8::is_ascii) => 1,
        // An emoji can be many characters.
        _ => text.graphemes(true).next().map_or(text.len(), str::len),
    }
}

/// A word runs on through the marks inside "sci-fi", "don't", "9.5", "10,000" and "8:30".
fn word_len(text: &str) -> usize {
    let mut end = 0;
    loop {
        end += text[end..].find(|character| !is_word_character(character)).unwrap_or(text.len() - end);
        let (word, rest) = text.split_at(end);
        let runs_on = match rest.as_bytes() {
            [b'.' | b',' | b':', next, ..] => {
                next.is_ascii_digit() && word.ends_with(|last: char| last.is_ascii_digit())
            }
            [b'\'', ..] if CLITICS.iter().any(|clitic| opens_with_whole(rest, clitic)) => {
                CONTRACTING.contains(&word)
            }
            [b'\'' | b'-', ..] => rest[1..].starts_with(is_word_character),
            _ => false,
        };
        if !runs_on {
            return end;
        }
        end += 1;
    }
}

/// A web or mail address, without the punctuation that follows it.
fn address_len(text: &str) -> Option<usize> {
    let end = if ["http://", "https://", "www."].iter().any(|start| text.starts_with(start)) {
        text.find(['<', '>', '"']).unwrap_or(text.len())
    } else {
        mail_len(text)?
    };
    Some(text[..end].trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', ')', ']']).len())
}

fn mail_len(text: &str) -> Option<usize> {
    // The limit is the standard's, and keeps a long run of marks from being scanned once per token.
    const LONGEST_PART: usize = 64;
    let part_len = |text: &str| {
        text.bytes()
            .take(LONGEST_PART)
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(byte))
            .count()
    };
    let name = part_len(text);
    let rest = text[name..].strip_prefix('@')?;
    let host = &rest[..part_len(rest)];
    host.trim_end_matches('.').contains('.').then_some(name + 1 + host.len())
}

/// Two or more letters that each have a full stop, as in "u.s." and "e.g.".
fn initials_len(text: &str) -> Option<usize> {
    let is_initial = |pair: &&[u8]| pair[0].is_ascii_alphabetic() && pair[1] == b'.';
    let initials = text.as_bytes().chunks_exact(2).take_while(is_initial).count();
    (initials >= 2).then_some(2 * initials)
}

fn opens_with_whole(text: &str, word: &str) -> bool {
    text.strip_prefix(word).is_some_and(|rest| !rest.starts_with(is_word_character))
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || (!character.is_ascii() && is_combining_mark(character))
}
