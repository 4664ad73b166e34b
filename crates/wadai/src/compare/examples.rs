//! The examples as text: for other systems to reply to, and with every row's replies.

use std::fmt::Write;
use std::fs::File;

use serde_json::{Map, json};
use wadai_corpus::{Dialogue, Encoding, read_lines};

use super::{CompareFolder, Example, External};
use crate::judge::{Exam, Item, Words};
use crate::prepare::spell_topics;
use crate::{Error, Result};

pub(super) const PROMPTS: &str = "prompts.jsonl";
const REFERENCES: &str = "references.txt";

/// Each item of the `exam` on `dialogues`, with no replies yet.
pub(super) fn describe(exam: &Exam, dialogues: &[Dialogue]) -> Vec<Example> {
    let encoder = exam.judge.encoder();
    let describe = |item: &Item| {
        let (example, dialogue) = (&item.example, item.example.dialogue());
        let turns = example.turn().saturating_sub(encoder.settings().context_turns)..example.turn();
        let [topic_words, drift_words] = spell_topics(&item.topics, example, encoder);
        Example {
            dialogue,
            turns: dialogues[dialogue].turns[turns].iter().map(ToString::to_string).collect(),
            facts: example.facts().iter().map(|fact| encoder.decode(fact, example)).collect(),
            topic_words,
            drift_words,
            replies: Default::default(),
            whys: Default::default(),
        }
    };
    exam.items.iter().map(describe).collect()
}

/// Writes a prompt a line, as `wadai reply` reads them, and a real reply a line.
pub(super) fn export(
    folder: &CompareFolder,
    exam: &Exam,
    dialogues: &[Dialogue],
    examples: &[Example],
) -> Result<()> {
    let (mut prompts, mut references) = (String::new(), String::new());
    for (item, Example { dialogue, turns, facts, .. }) in exam.items.iter().zip(examples) {
        let reference = dialogues[*dialogue].turns[item.example.turn()].split_whitespace();
        _ = writeln!(prompts, "{}", json!({"turns": turns, "facts": facts}));
        _ = writeln!(references, "{}", Vec::from_iter(reference).join(" "));
    }
    folder.write(PROMPTS, prompts)?;
    folder.write(REFERENCES, references)
}

impl External {
    /// Its replies as the judge's words. A line is text, or a JSON object with a `reply`.
    pub(super) fn read(&self, exam: &Exam, encoding: Option<Encoding>) -> Result<Vec<Words>> {
        let file = File::open(&self.replies).map_err(Error::file(&self.replies))?;
        let mut lines = read_lines(&self.replies, file, encoding)?;
        let expected = exam.items.len();
        while lines.len() > expected && lines.pop_if(|line| line.trim().is_empty()).is_some() {}
        if lines.len() != expected {
            let cause =
                format!("it has {} lines, but {PROMPTS} has {expected}, and each needs one", lines.len());
            return Err(Error::file(&self.replies)(cause));
        }
        let words = |(number, line): (usize, &String)| {
            let object = serde_json::from_str::<Map<_, _>>(line).ok();
            let text = object.as_ref().map_or(Some(&line[..]), |object| object.get("reply")?.as_str());
            let lacking = || {
                Error::file(&self.replies)(format!("line {number} is JSON, but has no text under \"reply\""))
            };
            Ok(exam.judge.encoder().tokenizer().tokenize(text.ok_or_else(lacking)?))
        };
        (1..).zip(&lines).map(words).collect()
    }
}
