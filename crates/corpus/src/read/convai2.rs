//! ConvAI2 and PersonaChat (Zhang et al., 2018): numbered lines of personas and exchanges.

use std::path::Path;

use super::{Collector, Probe, Reader, Record, Turn};
use crate::{Document, Result, Split};

/// The speaker who has "your persona", and whose replies are the set's labels.
const SELF: &str = "self";
const PARTNER: &str = "partner";
/// Stands for the partner's turn when they did not open the conversation.
const SILENCE: &str = "__SILENCE__";

pub(super) struct ConvAi2;

impl Reader for ConvAi2 {
    fn recognises(&self, probe: &Probe) -> bool {
        let is_line = |line: &String| {
            numbered(line).is_some_and(|(_, rest)| persona(rest).is_some() || rest.contains('\t'))
        };
        let lines = probe.opening();
        lines.first().is_some_and(|line| matches!(numbered(line), Some((1, _))))
            && lines.iter().take(2).all(is_line)
    }

    fn read(&self, path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
        let mut episode: Option<Episode> = None;
        collector.each_line(path, |collector, line| {
            let (number, rest) =
                numbered(line).ok_or("a ConvAI2 line must start with its number and a space")?;
            if let Some(ended) = episode.take_if(|episode| number <= episode.last_line) {
                collector.add(split, ended.into_record());
            }
            episode.get_or_insert_default().add(number, rest)
        })?;
        episode.into_iter().for_each(|last| collector.add(split, last.into_record()));
        Ok(())
    }
}

#[derive(Default)]
struct Episode {
    last_line: u64,
    turns: Vec<Turn>,
    own_persona: Vec<String>,
    partner_persona: Vec<String>,
}

impl Episode {
    fn add(&mut self, number: u64, line: &str) -> Result<(), String> {
        self.last_line = number;
        match persona(line) {
            Some((SELF, fact)) => self.own_persona.push(fact.to_owned()),
            Some((_, fact)) => self.partner_persona.push(fact.to_owned()),
            None => {
                let (message, rest) = line
                    .split_once('\t')
                    .ok_or("this is neither a persona nor a message, a tab and its reply")?;
                // Any further fields are a reward and the candidates for ranking.
                let reply = rest.split('\t').next().unwrap_or_default();
                self.turns.push(Turn::new(Some(PARTNER.to_owned()), message.replace(SILENCE, "")));
                self.turns.push(Turn::new(Some(SELF.to_owned()), reply));
            }
        }
        Ok(())
    }

    fn into_record(self) -> Record {
        Record {
            turns: self.turns,
            facts: Document::new(self.own_persona),
            personas: vec![(PARTNER.to_owned(), Document::new(self.partner_persona))],
            replier: Some(SELF),
            ..Record::default()
        }
    }
}

fn numbered(line: &str) -> Option<(u64, &str)> {
    let (number, rest) = line.trim_start().split_once(' ')?;
    Some((number.parse().ok()?, rest))
}

/// Whose persona a line is part of, and its fact.
fn persona(line: &str) -> Option<(&'static str, &str)> {
    let (label, fact) = line.split_once(':')?;
    match label.trim().to_lowercase().as_str() {
        "your persona" => Some((SELF, fact.trim())),
        "partner's persona" | "partner’s persona" => Some((PARTNER, fact.trim())),
        _ => None,
    }
}
