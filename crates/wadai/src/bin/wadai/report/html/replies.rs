//! The systems' replies side by side.

use maud::{Markup, html};
use unicode_width::UnicodeWidthChar;
use wadai::compare::{Comparison, Example, Kind, Row};
use wadai::{Origin, Said, Why, evenly_spaced};

use crate::report::REFERENCES;
use crate::report::contents::{counted, shown};
use crate::report::table::one_line;

const EXAMPLES: usize = Comparison::EXPLAINED;

pub fn side_by_side(comparison: &Comparison) -> Markup {
    let mut rows = Vec::from_iter(shown(comparison));
    rows.sort_by_key(|row| row.name != REFERENCES);
    let all = &comparison.examples;
    html! {
        @if !all.is_empty() {
            h2 { "Replies" }
            p.note {
                (all.len().min(EXAMPLES)) " of " (counted(all.len(), "example"))
                ", evenly spaced, as the first seed replied. "
                mark.topic { "Topic words" } " and " mark.drift { "drift words" } " are marked. In a model's reply, a word that was copied is underlined as "
                span.context { "from the conversation" } ", " span.fact { "from a fact" } " or "
                span.drifted { "from its drift words" } "; point at it to see which."
            }
            @for each in evenly_spaced(all, EXAMPLES) { (example(each, &rows)) }
        }
    }
}

fn example(example: &Example, rows: &[&Row]) -> Markup {
    let words = |words: &[String]| one_line(&words.join(", "));
    let replies = rows.iter().filter_map(|row| Some((row, example.replies.get(&row.name)?)));
    html! {
        article {
            div {
                @for turn in &example.turns { p.turn { (marked(turn, example)) } }
                @if !example.facts.is_empty() {
                    ol.facts { @for fact in &example.facts { li { (marked(fact, example)) } } }
                }
                @if !example.topic_words.is_empty() {
                    details {
                        summary {
                            (counted(example.topic_words.len(), "topic word")) ", "
                            (counted(example.drift_words.len(), "drift word"))
                        }
                        p { mark.topic { "Topic" } " " (words(&example.topic_words)) }
                        p { mark.drift { "Drift" } " " (words(&example.drift_words)) }
                    }
                }
            }
            dl {
                @for (row, reply) in replies {
                    @let is_real = row.name == REFERENCES;
                    div.real[is_real].yardsticks[!is_real && row.kind == Kind::Yardstick] {
                        dt { (one_line(&row.name)) }
                        dd {
                            @match example.whys.get(&row.name) {
                                Some(why) => (explained(why, example)),
                                None => (marked(reply, example)),
                            }
                        }
                    }
                }
            }
        }
    }
}

fn explained(Why { drift_probability, origins }: &Why, example: &Example) -> Markup {
    let class = |origin: &Origin| match origin {
        Origin::Vocabulary => None,
        Origin::Context => Some("context"),
        Origin::Fact { .. } => Some("fact"),
        Origin::Drift { .. } => Some("drifted"),
    };
    html! {
        @for Said { text, origin } in origins {
            @let word = text.trim_start();
            (&text[..text.len() - word.len()])
            @match class(origin) {
                Some(class) => span class=(class) title=(one_line(&origin.to_string())) { (marked(word, example)) },
                None => (marked(word, example)),
            }
        }
        @if let Some(p) = drift_probability { " " small.note { (format!("p_td {p:.2}")) } }
    }
}

fn marked(text: &str, example: &Example) -> Markup {
    let text = one_line(text);
    html! {
        @for (piece, class) in pieces(&text, example) {
            @match class {
                Some(class) => mark class=(class) { (piece) },
                None => (piece),
            }
        }
    }
}

/// `text` cut at its topic and drift words, each with its class. The longest word wins, and then a topic word.
fn pieces<'a>(text: &'a str, example: &Example) -> Vec<(&'a str, Option<&'static str>)> {
    let lists = [(&example.drift_words, "drift"), (&example.topic_words, "topic")];
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (start, _) in text.char_indices().filter(|&(start, _)| may_end_word(text, start)) {
        let end_of = |word: &String| {
            let end = start + word.len();
            let is_same = text.get(start..end)?.chars().flat_map(char::to_lowercase).eq(word.chars());
            (is_same && end > start && may_end_word(text, end)).then_some(end)
        };
        let found = lists
            .iter()
            .flat_map(|&(words, class)| words.iter().filter_map(end_of).map(move |end| (end, class)));
        if let Some((end, class)) = found.max_by_key(|&(end, _)| end).filter(|_| start >= done) {
            pieces.extend([(&text[done..start], None), (&text[start..end], Some(class))]);
            done = end;
        }
    }
    pieces.push((&text[done..], None));
    pieces
}

/// Scripts of wide letters, as Japanese is, put no spaces between words, so there one may end anywhere.
fn may_end_word(text: &str, at: usize) -> bool {
    let is_spaced_letter = |letter: char| letter.is_alphanumeric() && letter.width() == Some(1);
    !(text[..at].ends_with(is_spaced_letter) && text[at..].starts_with(is_spaced_letter))
}
