//! Words with no dictionary: the cheapest path through listed words and guesses made from the script.
//!
//! Grammar is written in hiragana and is a short list. The open classes show in their spelling: a run of
//! katakana, one or two kanji, or kanji with an inflected ending. Each word says which forms it can follow.

mod grammar;
mod lexicon;
mod table;

use grammar::{ANY, Entry, FREE, Form, NOMINAL};
use table::{ENDINGS, WORDS};

use super::Mark;
use super::script::{is_hiragana, is_japanese, is_kanji, is_katakana};

const NUMERALS: &str = "〇一二三四五六七八九十百千万億兆";
const LONGEST_KANA_GUESS: usize = 6;

/// The last word of the cheapest path to some place and form.
#[derive(Clone, Copy)]
struct Step {
    cost: u32,
    start: u16,
    previous: u8,
    is_content: bool,
}

const UNREACHED: Step = Step { cost: u32::MAX, start: 0, previous: 0, is_content: false };

pub(super) fn analyse(text: &[char], marks: &mut [Mark]) {
    let mut best = vec![[UNREACHED; Form::COUNT]; text.len() + 1];
    best[0][Form::Edge as usize].cost = 0;
    for start in 0..text.len() {
        let here = best[start];
        candidates(&text[start..], &mut |len, entry| {
            let allowed = (0..Form::COUNT).filter(|&form| entry.follows & (1 << form) != 0);
            let Some(previous) = allowed.min_by_key(|&form| here[form].cost) else { return };
            let cost = here[previous].cost.saturating_add(entry.cost);
            let step = &mut best[start + len][entry.form as usize];
            if cost < step.cost {
                *step = Step {
                    cost,
                    start: start as u16,
                    previous: previous as u8,
                    is_content: entry.is_content,
                };
            }
        });
    }
    let mut end = text.len();
    let finals = (0..Form::COUNT).filter(|&form| FREE & (1 << form) != 0);
    let mut form = finals.min_by_key(|&form| best[end][form].cost).unwrap_or_default();
    while end > 0 {
        let step = best[end][form];
        Mark::word(&mut marks[step.start.into()..end], step.is_content);
        (end, form) = (step.start.into(), step.previous.into());
    }
}

/// Offers the length and the entry of every word that `text` may open with.
fn candidates(text: &[char], offer: &mut impl FnMut(usize, Entry)) {
    let first = text[0];
    // So that there is always a path.
    offer(1, Entry::function(ANY, Form::Edge, 40));
    WORDS.prefixes(text, offer);
    if is_kanji(first) {
        kanji_words(text, offer);
    } else if is_katakana(first) && first != 'ー' {
        offer(run_len(text, is_katakana), Entry::content(FREE, Form::Noun, 10));
    } else if is_hiragana(first) {
        kana_nouns(text, offer);
    } else if !is_japanese(first) {
        let form = match first {
            '0'..='9' => Form::Number,
            _ if first.is_alphabetic() || "」』)】>\"%".contains(first) => Form::Noun,
            _ => Form::Edge,
        };
        offer(1, Entry::function(FREE, form, 0));
    }
}

fn kanji_words(text: &[char], offer: &mut impl FnMut(usize, Entry)) {
    let numerals = run_len(text, |character| NUMERALS.contains(character));
    if numerals > 0 {
        offer(numerals, Entry::function(FREE, Form::Number, 9));
    }
    offer(1, Entry::content(FREE, Form::Noun, 14));
    // Of three kanji, the last is more often an affix than the first.
    offer(1, Entry::content(NOMINAL | Form::Particle.bit(), Form::Noun, 13));
    let mut inflected = |stem: usize, extra: u32| {
        ENDINGS.prefixes(&text[stem..], &mut |len, entry| {
            offer(stem + len, Entry { cost: entry.cost + extra, ..entry });
        });
    };
    inflected(1, 0);
    match *text {
        [_, second, ..] if is_kanji(second) => {
            inflected(2, 9);
            offer(2, Entry::content(FREE, Form::Noun, 12));
        }
        // Compound verbs, such as 取り組む and 引っ越す.
        [_, 'き' | 'し' | 'ち' | 'び' | 'み' | 'り' | 'っ', third, ..] if is_kanji(third) => {
            inflected(3, 9)
        }
        _ => {}
    }
}

/// A letter of a guess costs more than a particle, so that the guess does not swallow the particle.
fn kana_nouns(text: &[char], offer: &mut impl FnMut(usize, Entry)) {
    if "ぁぃぅぇぉっゃゅょん".contains(text[0]) {
        return;
    }
    let text = &text[..text.len().min(LONGEST_KANA_GUESS)];
    for len in 2..=run_len(text, |character| is_hiragana(character) && character != 'を') {
        offer(len, Entry::content(FREE, Form::Noun, 10 + 9 * len as u32));
    }
}

fn run_len(text: &[char], belongs: impl Fn(char) -> bool) -> usize {
    text.iter().take_while(|&&character| belongs(character)).count()
}
