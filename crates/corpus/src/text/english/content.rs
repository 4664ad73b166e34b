//! Nouns, names, adjectives and main verbs, against everything else.
//!
//! Everything else is nearly a closed set, so a word list does most of the work. A few common words are on
//! both sides, and their neighbours decide.

use super::lexicon::Class::{self, *};
use super::lexicon::class_of;

/// How many adverbs may stand between a verb and its auxiliary or subject, as in "has not yet even begun".
const ADVERB_RUN: usize = 3;

const ADJECTIVE_ENDINGS: [&str; 13] =
    ["ful", "ous", "ive", "able", "ible", "ant", "ent", "al", "ic", "ed", "ing", "ar", "y"];

pub(in crate::text) fn content_words(words: &[&str]) -> Vec<bool> {
    let words: Vec<Word> = words.iter().map(|&text| Word { text, class: class_of(text) }).collect();
    (0..words.len())
        .map(|at| is_content(words[at], Around { before: &words[..at], after: &words[at + 1..] }))
        .collect()
}

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    class: Class,
}

impl Word<'_> {
    const EDGE: Self = Self { text: "", class: Mark };

    fn is_open(self) -> bool {
        matches!(self.class, Open | Participle | PlainVerb)
    }

    fn is_participle(self) -> bool {
        self.class == Participle || self.text == "been" || self.text == "had" || self.ends_in(&["ed", "en"])
    }

    fn ends_in(self, endings: &[&str]) -> bool {
        self.is_open()
            && endings.iter().any(|ending| self.text.len() > ending.len() + 1 && self.text.ends_with(ending))
    }
}

/// The words on each side of one word.
#[derive(Clone, Copy)]
struct Around<'a> {
    before: &'a [Word<'a>],
    after: &'a [Word<'a>],
}

impl<'a> Around<'a> {
    fn previous(self) -> Word<'a> {
        self.before.last().copied().unwrap_or(Word::EDGE)
    }

    fn next(self) -> Word<'a> {
        self.after.first().copied().unwrap_or(Word::EDGE)
    }

    fn previous_past_adverbs(self) -> Word<'a> {
        first_past_adverbs(self.before.iter().rev())
    }

    fn next_past_adverbs(self) -> Word<'a> {
        first_past_adverbs(self.after.iter())
    }
}

fn first_past_adverbs<'a>(words: impl Iterator<Item = &'a Word<'a>>) -> Word<'a> {
    words.take(ADVERB_RUN + 1).find(|word| word.class != Adverb).copied().unwrap_or(Word::EDGE)
}

fn is_content(word: Word, around: Around) -> bool {
    is_content_here(word.text, around).unwrap_or_else(|| match word.class {
        Have => is_main_have(around),
        Do => is_main_do(around),
        // In "there is a shark" it means "exists".
        Be => around.previous().text == "there",
        _ => word.is_open(),
    })
}

/// The verdict on a word that has common uses on both sides.
fn is_content_here(word: &str, around: Around) -> Option<bool> {
    let (previous, next) = (around.previous(), around.next());
    let after_article = previous.class == Article;
    Some(match word {
        "like" => {
            let before = around.previous_past_adverbs();
            matches!(before.class, Subject | Modal | Do) || before.text == "to"
        }
        "can" | "will" | "might" | "must" | "us" | "back" | "well" | "inside" | "outside" | "only"
        | "being" => after_article,
        "may" => matches!(previous.text, "in" | "of") || previous.class == Number || next.class == Number,
        "am" => previous.class == Number,
        "one" => {
            (after_article || previous.is_open() || matches!(previous.text, "this" | "that" | "which" | "no"))
                && !next.is_open()
                && next.text != "of"
        }
        "pretty" => !next.is_open() && next.class != Adverb,
        "more" | "less" => !next.ends_in(&ADJECTIVE_ENDINGS) && next.class != Adverb,
        "most" => {
            next.text == "of" || (!after_article && next.is_open() && !next.ends_in(&ADJECTIVE_ENDINGS))
        }
        "much" => next.text == "of" || (next.is_open() && !next.ends_in(&["er"]) && next.text != "more"),
        "enough" => !previous.is_open() || next.is_open(),
        "right" => !matches!(next.text, "now" | "away" | "here" | "there" | "after" | "before" | "next"),
        "long" | "longer" => !matches!(previous.text, "how" | "as" | "no" | "any"),
        "first" => after_article || next.is_open() || matches!(previous.text, "at" | "'s"),
        "home" => {
            !matches!(previous.text, "go" | "going" | "went" | "come" | "came" | "get" | "got" | "back")
        }
        "course" => previous.text != "of",
        "such" => next.text != "a" && next.text != "an",
        _ => return None,
    })
}

/// "have" is an auxiliary before a participle, when it opens a question, and when it stands for one.
fn is_main_have(around: Around) -> bool {
    let next = around.next_past_adverbs();
    let opens_question = next.class == Subject && !matches!(around.previous().class, Subject | Modal);
    let is_negated = matches!(around.next().text, "not" | "n't");
    !(next.is_participle() || opens_question || is_negated)
}

/// "do" is an auxiliary before "not", a subject or another verb, unless one already stands before it.
fn is_main_do(around: Around) -> bool {
    let (previous, next) = (around.previous_past_adverbs(), around.next_past_adverbs());
    if matches!(around.next().text, "not" | "n't") {
        return false;
    }
    if previous.class == Modal || previous.text == "to" {
        return true;
    }
    let opens_question = previous.class == Mark || matches!(previous.text, "what" | "who");
    !(opens_question || matches!(next.class, Subject | PlainVerb | Have) || next.text == "like")
}
