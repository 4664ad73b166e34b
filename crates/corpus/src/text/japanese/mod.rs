//! Japanese, by rule or with a MeCab dictionary. Words are near to UniDic's short units.

mod join;
#[cfg_attr(not(feature = "mecab"), path = "mecab/absent.rs")]
mod mecab;
mod rules;
mod script;
mod sentences;

pub(super) use join::join;
pub(super) use mecab::Dictionary;
pub(super) use script::is_japanese;
pub(super) use sentences::sentences;
use unicode_normalization::char::is_combining_mark;

use super::english;

/// The most characters analysed at once, which bounds the lattice and its sums of costs.
const LONGEST_PIECE: usize = 1024;

/// What an analyser says of one character.
#[derive(Clone, Copy, Default)]
struct Mark {
    starts_word: bool,
    is_content: bool,
}

impl Mark {
    fn word(marks: &mut [Self], is_content: bool) {
        for (place, mark) in marks.iter_mut().enumerate() {
            *mark = Self { starts_word: place == 0, is_content };
        }
    }
}

/// The words of normalised text, and whether each is a content word.
///
/// The analyser sees everything, since a number or a name decides what follows it, but only its verdict on
/// kana and kanji is used. The rest is split as English is, so addresses, numbers and emoji stay whole.
pub(super) fn words<'a>(text: &'a str, dictionary: Option<&Dictionary>) -> (Vec<&'a str>, Vec<bool>) {
    let characters: Vec<char> = text.chars().collect();
    let marks = analyse(&characters, dictionary);
    let (mut words, mut flags) = (Vec::new(), Vec::new());
    let (mut rest, mut place) = (text, 0);
    while let Some(&first) = characters.get(place) {
        let goes_on = |&next: &usize| match is_japanese(characters[next]) {
            true => is_japanese(first) && !marks[next].starts_word,
            false => !is_japanese(first) || is_combining_mark(characters[next]),
        };
        let end = (place + 1..characters.len()).find(|next| !goes_on(next)).unwrap_or(characters.len());
        let (run, after) = rest.split_at(characters[place..end].iter().map(|each| each.len_utf8()).sum());
        if is_japanese(first) {
            words.push(run);
            flags.push(marks[place].is_content && can_be_content(run));
        } else {
            let foreign = english::words(run);
            let tagged = foreign.iter().zip(english::content_words(&foreign));
            flags.extend(tagged.map(|(word, is_content)| is_content && can_be_content(word)));
            words.extend(foreign);
        }
        (rest, place) = (after, end);
    }
    (words, flags)
}

/// For words that were split by other means: one is a content word if it holds the start of one.
pub(super) fn content_words(given: &[&str], dictionary: Option<&Dictionary>) -> Vec<bool> {
    let mut text = String::new();
    let mut spans = Vec::with_capacity(given.len());
    for (place, word) in given.iter().enumerate() {
        if join::needs_space(&given[..place], word) {
            text.push(' ');
        }
        spans.push(text.len()..text.len() + word.len());
        text.push_str(word);
    }
    let (found, flags) = words(&text, dictionary);
    let mut starts_content = vec![false; text.len()];
    for (word, is_content) in found.into_iter().zip(flags) {
        starts_content[word.as_ptr().addr() - text.as_ptr().addr()] = is_content;
    }
    spans.into_iter().map(|span| starts_content[span].contains(&true)).collect()
}

/// Written laughter and drawn-out sounds pass for nouns with any analyser.
fn can_be_content(word: &str) -> bool {
    !word.chars().all(|character| matches!(character, 'w' | '笑' | 'ー' | 'っ' | 'ッ'))
}

fn analyse(characters: &[char], dictionary: Option<&Dictionary>) -> Vec<Mark> {
    let mut marks = vec![Mark::default(); characters.len()];
    let mut start = 0;
    for sentence in characters.split_inclusive(|&character| character == '。' || character.is_whitespace()) {
        for piece in sentence.chunks(LONGEST_PIECE) {
            let marks = &mut marks[start..start + piece.len()];
            match dictionary {
                _ if !piece.iter().copied().any(is_japanese) => {}
                Some(dictionary) => dictionary.analyse(piece, marks),
                None => rules::analyse(piece, marks),
            }
            start += piece.len();
        }
    }
    marks
}
