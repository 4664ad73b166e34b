//! A context and its facts, as a language model reads them.

use wadai_corpus::{Dialogue, Encoder, Example};
use wadai_decode::TokenId;
use wadai_pretrained::{Message, Result, Tokenizer};

/// Chat templates want the user to speak first.
const OPENING: &str = "Hello.";

pub(super) struct Scene {
    facts: Vec<String>,
    /// Oldest first, as they were written.
    pub turns: Vec<String>,
}

impl Scene {
    /// The turns and facts that `example` has of `dialogue`.
    pub fn new(encoder: &Encoder, tokenizer: &Tokenizer, dialogue: &Dialogue, example: &Example) -> Self {
        let said =
            dialogue.turns[..example.turn()].iter().rev().map(|turn| tokenizer.plain(&kept(encoder, turn)));
        let mut turns =
            Vec::from_iter(said.filter(|turn| !turn.is_empty()).take(encoder.settings().context_turns));
        turns.reverse();
        let facts =
            example.facts().iter().map(|fact| tokenizer.plain(&encoder.decode(fact, example))).collect();
        Self { facts, turns }
    }

    /// Drops the oldest turn, or else the worst fact, or else the end of the only turn. False if nothing is left.
    pub fn shorten(&mut self) -> bool {
        if self.turns.len() > 1 {
            self.turns.remove(0);
        } else if self.facts.pop().is_none() {
            let Some(turn) = self.turns.first_mut().filter(|turn| !turn.is_empty()) else { return false };
            turn.truncate(turn.floor_char_boundary(turn.len() * 3 / 4));
        }
        true
    }

    /// The prompt for the next turn, which asks for any `words`.
    pub fn prompt(&self, tokenizer: &Tokenizer, instructions: &str, words: &[&str]) -> Result<Vec<TokenId>> {
        let mut notes = self.facts.clone();
        if !tokenizer.has_chat_template() {
            notes.extend((!words.is_empty()).then(|| format!("Keywords: {}", words.join(", "))));
            return tokenizer.encode(&self.transcript(&notes));
        }
        notes.insert(0, instructions.into());
        notes.extend(
            (!words.is_empty())
                .then(|| format!("Use some of these words in your reply: {}.", words.join(", "))),
        );
        let (notes, mut conversation) = (notes.join("\n"), self.conversation());
        tokenizer.chat(&[&[Message::System(notes.clone())], &conversation[..]].concat()).or_else(|_| {
            // Some templates have no place for instructions.
            if let Some(Message::User(first)) = conversation.first_mut() {
                *first = format!("{notes}\n\n{first}");
            }
            tokenizer.chat(&conversation)
        })
    }

    /// The last turn is the user's.
    fn conversation(&self) -> Vec<Message> {
        let opening = self.turns.len().is_multiple_of(2).then(|| OPENING.to_owned());
        let roles = [Message::User, Message::Assistant].into_iter().cycle();
        roles
            .zip(opening.into_iter().chain(self.turns.iter().cloned()))
            .map(|(role, turn)| role(turn))
            .collect()
    }

    fn transcript(&self, notes: &[String]) -> String {
        let speaker = |turn: usize| ["A", "B"][turn % 2];
        let turns = self.turns.iter().enumerate().map(|(turn, text)| format!("{}: {text}", speaker(turn)));
        let gap = (!notes.is_empty()).then(String::new);
        let lines =
            notes.iter().cloned().chain(gap).chain(turns).chain([format!("{}:", speaker(self.turns.len()))]);
        Vec::from_iter(lines).join("\n")
    }
}

/// As much of `turn` as an example keeps, on one line.
fn kept(encoder: &Encoder, turn: &str) -> String {
    let (tokenizer, limit) = (encoder.tokenizer(), encoder.settings().turn_tokens);
    let words = tokenizer.tokenize(turn);
    if words.len() > limit { tokenizer.detokenize(&words[..limit]) } else { one_line(turn) }
}

pub(super) fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_takes_the_next_turn() {
        let scene = |turns: &[&str]| Scene {
            facts: Vec::new(),
            turns: turns.iter().map(|&turn| turn.into()).collect(),
        };
        let [user, assistant] =
            [Message::User, Message::Assistant].map(|role| move |text: &str| role(text.into()));
        assert_eq!(scene(&["One."]).conversation(), [user("One.")]);
        assert_eq!(scene(&["One.", "Two."]).conversation(), [user(OPENING), assistant("One."), user("Two.")]);
        assert_eq!(
            scene(&["One.", "Two."]).transcript(&["A fact.".into()]),
            "A fact.\n\nA: One.\nB: Two.\nA:"
        );
        assert_eq!(scene(&[]).transcript(&[]), "A:");
    }
}
