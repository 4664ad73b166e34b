//! A document to its sentences.

use super::is_japanese;

const STOPS: [char; 8] = ['。', '｡', '．', '.', '！', '？', '!', '?'];
const CLOSERS: [char; 6] = ['」', '｣', '』', '）', ')', '】'];
const OPENERS: [char; 6] = ['「', '｢', '『', '（', '(', '【'];

/// A bracket that is still open after this many characters is taken for a slip or part of an emoticon.
const LONGEST_QUOTE: usize = 200;

pub(in crate::text) fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    for mut line in text.split(['\n', '\r']) {
        while !line.is_empty() {
            let (sentence, rest) = line.split_at(sentence_len(line));
            sentences.push(sentence.trim());
            line = rest;
        }
    }
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

/// The length in bytes of the sentence that `line` opens with.
fn sentence_len(line: &str) -> usize {
    let mut end = 0;
    while let Some(character) = line[end..].chars().next() {
        let before = &line[..end];
        end += character.len_utf8();
        if let Some(kind) = OPENERS.iter().position(|&opener| opener == character) {
            end += quote_len(&line[end..], CLOSERS[kind]).unwrap_or(0);
        } else if ends_sentence(before, character, &line[end..]) {
            let trails = |next| is_stop(next) || CLOSERS.contains(&next);
            return line.len() - line[end..].trim_start_matches(trails).len();
        }
    }
    end
}

fn quote_len(text: &str, closer: char) -> Option<usize> {
    let (place, _) = text.char_indices().take(LONGEST_QUOTE).find(|&(_, character)| character == closer)?;
    Some(place + closer.len_utf8())
}

/// Marks that Latin text shares, as in "3.5" and "Yahoo!", count only after Japanese.
fn ends_sentence(before: &str, mark: char, after: &str) -> bool {
    let follows_japanese = || before.ends_with(|last| is_japanese(last) || CLOSERS.contains(&last));
    match mark {
        '。' | '｡' | '！' | '？' => true,
        '.' | '．' => follows_japanese() && !after.starts_with(mark),
        _ => is_stop(mark) && follows_japanese(),
    }
}

fn is_stop(character: char) -> bool {
    STOPS.contains(&character)
}
