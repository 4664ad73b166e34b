//! Words back to text.

use super::CLITICS;

/// Which neighbours a token is written against, with no space.
#[derive(Clone, Copy)]
enum Touches {
    Neither,
    Previous,
    Next,
    Both,
}

pub(in crate::text) fn join(words: &[&str]) -> String {
    let mut text = String::new();
    let mut quotes = Quotes { last_single: words.iter().rposition(|word| *word == "'"), ..Quotes::default() };
    let mut space_is_due = false;
    for (position, &word) in words.iter().enumerate() {
        let touches = quotes.touches(word, position).unwrap_or_else(|| touches(word));
        if space_is_due && (matches!(touches, Touches::Neither | Touches::Next) || dots_meet(&text, word)) {
            text.push(' ');
        }
        text.push_str(word);
        space_is_due = matches!(touches, Touches::Neither | Touches::Previous);
    }
    text
}

fn touches(word: &str) -> Touches {
    match word {
        "," | "!" | "?" | ";" | ":" | ")" | "]" | "}" | "%" | "n't" => Touches::Previous,
        "(" | "[" | "{" | "$" | "£" | "€" | "#" | "@" => Touches::Next,
        "/" | "_" => Touches::Both,
        _ if word.starts_with('.') || CLITICS.contains(&word) => Touches::Previous,
        _ => Touches::Neither,
    }
}

/// "." and "..." written together would read as one token.
fn dots_meet(text: &str, word: &str) -> bool {
    text.ends_with('.') && word.starts_with('.')
}

/// Straight quotes look the same at both ends, so they are told apart by turns.
#[derive(Default)]
struct Quotes {
    in_double: bool,
    in_single: bool,
    last_single: Option<usize>,
}

impl Quotes {
    fn touches(&mut self, word: &str, position: usize) -> Option<Touches> {
        let inside = match word {
            "\"" => &mut self.in_double,
            // One that nothing would close is an apostrophe, as in "the kids' toys".
            "'" if !self.in_single && self.last_single == Some(position) => return Some(Touches::Previous),
            "'" => &mut self.in_single,
            _ => return None,
        };
        *inside = !*inside;
        Some(if *inside { Touches::Next } else { Touches::Previous })
    }
}
