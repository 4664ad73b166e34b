//! A dialogue as its file has it, and the tidying that every format shares.

use rustc_hash::FxHashMap;

use crate::dialogue::{Role, Speaker};
use crate::text::{is_blank, normalize};
use crate::{Dialogue, Document, ReadReport};

/// The speaker whose turns are facts, not things said.
const SYSTEM: &str = "system";

#[derive(Default)]
pub(crate) struct Record {
    pub id: Option<String>,
    /// A hash of the name of the conversation that it is one part of.
    pub thread: Option<u128>,
    pub turns: Vec<Turn>,
    pub facts: Document,
    /// What speakers know in place of `facts`, by name.
    pub personas: Vec<(String, Document)>,
    /// Whose turns the format means to be learnt, if not everyone's.
    pub replier: Option<&'static str>,
    pub system_messages: Vec<String>,
    pub tool_messages: usize,
    pub non_text_parts: usize,
    pub ignored_keys: Vec<String>,
}

pub(crate) struct Turn {
    pub speaker: Option<String>,
    pub text: String,
    /// Whether it is not to be learnt, whoever said it.
    pub is_context_only: bool,
}

impl Turn {
    pub fn new(speaker: Option<String>, text: impl Into<String>) -> Self {
        Self { speaker: speaker.as_deref().map(normalize), text: text.into(), is_context_only: false }
    }
}

impl Record {
    /// Makes facts of system messages, drops blank turns, then joins each speaker's consecutive turns.
    pub fn into_dialogue(mut self, replier: Option<&str>, report: &mut ReadReport) -> Dialogue {
        // Task-oriented corpora call their agent "system", and a user may ask for that speaker by name.
        if replier != Some(SYSTEM) {
            let system = self.turns.extract_if(.., |turn| turn.speaker.as_deref() == Some(SYSTEM));
            self.system_messages.extend(system.map(|turn| turn.text));
        }
        report.dialogues_read += 1;
        report.turns_read += self.turns.len() + self.system_messages.len() + self.tool_messages;
        report.system_messages += self.system_messages.len();
        report.tool_messages += self.tool_messages;
        report.non_text_parts += self.non_text_parts;
        self.ignored_keys.iter().for_each(|key| report.ignore_key(key));

        if !self.system_messages.is_empty() {
            self.facts = Document::new(self.facts.passages().iter().cloned().chain(self.system_messages));
        }
        let turns = tidy(self.turns, report);
        let (speakers, roles) = cast(&turns, &self.personas, replier.or(self.replier));
        let texts = turns.iter().map(|turn| turn.text.as_str().into()).collect();
        Dialogue { id: self.id, turns: texts, facts: self.facts, speakers, roles, ..Dialogue::default() }
    }
}

fn tidy(turns: Vec<Turn>, report: &mut ReadReport) -> Vec<Turn> {
    let mut tidy: Vec<Turn> = Vec::with_capacity(turns.len());
    for turn in turns {
        match tidy.last_mut() {
            _ if is_blank(&turn.text) => report.blank_turns += 1,
            Some(last) if turn.speaker.is_some() && turn.speaker == last.speaker => {
                report.merged_turns += 1;
                last.text.extend([" ", turn.text.trim()]);
                last.is_context_only |= turn.is_context_only;
            }
            _ => tidy.push(Turn { text: turn.text.trim().to_owned(), ..turn }),
        }
    }
    tidy
}

/// The speakers in order of first turn, and each turn's role.
fn cast(
    turns: &[Turn],
    personas: &[(String, Document)],
    replier: Option<&str>,
) -> (Box<[Speaker]>, Box<[Role]>) {
    let personas: FxHashMap<_, _> = personas.iter().map(|(name, facts)| (normalize(name), facts)).collect();
    let (mut speakers, mut places) = (Vec::new(), FxHashMap::default());
    let mut roles = Vec::with_capacity(turns.len());
    for turn in turns {
        let speaker = turn.speaker.as_ref().map(|name| {
            *places.entry(name).or_insert_with(|| {
                speakers.push(Speaker { name: name.clone(), persona: personas.get(name).copied().cloned() });
                speakers.len() as u32 - 1
            })
        });
        let is_another = replier.is_some() && turn.speaker.as_deref() != replier;
        roles.push(Role::new(speaker, turn.is_context_only || is_another));
    }
    let is_plain = roles.iter().all(|role| *role == Role::default());
    (speakers.into(), if is_plain { Box::default() } else { roles.into() })
}
