//! A document to its sentences. Capitals are not needed, since many corpora come lowercased.

/// Words whose full stop seldom ends a sentence.
const ABBREVIATIONS: [&str; 40] = [
    "mr", "mrs", "ms", "dr", "prof", "st", "jr", "sr", "vs", "mt", "lt", "col", "gen", "capt", "sgt", "cmdr",
    "rev", "sen", "gov", "inc", "ltd", "co", "corp", "bros", "dept", "vol", "fig", "approx", "cf", "al",
    "jan", "feb", "apr", "aug", "sep", "sept", "oct", "nov", "dec", "ave",
];

/// Words whose full stop ends a sentence unless a small letter or a digit follows.
const FINAL_ABBREVIATIONS: [&str; 2] = ["etc", "no"];

const CLOSERS: [char; 6] = ['"', '\'', '”', '’', ')', ']'];

pub(in crate::text) fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    let mut rest = text.trim_start();
    while let Some((word, after)) = rest.find(char::is_whitespace).map(|end| rest.split_at(end)) {
        rest = after.trim_start();
        let gap = &after[..after.len() - rest.len()];
        if ends_line(gap, rest) || ends_sentence(word, rest) {
            let end = text.len() - rest.len();
            sentences.push(text[start..end].trim());
            start = end;
        }
    }
    sentences.push(text[start..].trim());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

/// A line break ends a heading or a list item, but one before a small letter only wraps a paragraph.
fn ends_line(gap: &str, next: &str) -> bool {
    match gap.matches('\n').count() {
        0 => false,
        1 => !next.starts_with(char::is_lowercase),
        _ => true,
    }
}

fn ends_sentence(word: &str, next: &str) -> bool {
    let bare = word.trim_end_matches(CLOSERS);
    if !bare.ends_with(['.', '!', '?', '…']) || next.starts_with(['.', '…']) {
        return false;
    }
    // `"Run!" she says` and `it was ... fine` both go on.
    if bare.len() < word.len() || bare.ends_with("..") || bare.ends_with('…') {
        return !next.starts_with(char::is_lowercase);
    }
    let Some(stem) = bare.strip_suffix('.') else { return true };
    let stem = stem.trim_start_matches(|character: char| !character.is_alphanumeric());
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(stem));
    if is_among(&FINAL_ABBREVIATIONS) {
        return next.starts_with(char::is_uppercase);
    }
    !is_among(&ABBREVIATIONS) && !is_initials(stem)
}

/// "J" or "U.S", before their last full stop.
fn is_initials(stem: &str) -> bool {
    stem.split('.').all(|part| matches!(part.as_bytes(), [letter] if letter.is_ascii_alphabetic()))
}
