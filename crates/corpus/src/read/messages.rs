//! Chat logs as JSON Lines: `{"messages": [{"role": "user", "content": "Hi."}, ...]}`.

use std::path::Path;

use serde_json::Value;

use super::json_lines::JsonLines;
use super::native::{self, fields, label, mismatch, string};
use super::{Collector, Probe, Reader, Record, Turn};
use crate::{Result, Split};

const ASSISTANT: &str = "assistant";

/// Each line says for itself whether it has `turns` or `messages`, so the two formats are read alike.
pub(super) struct Messages;

impl Reader for Messages {
    fn recognises(&self, probe: &Probe) -> bool {
        let is_chat = |line: &String| native::parse(line).is_ok_and(|record| record.replier.is_some());
        JsonLines.recognises(probe) && probe.opening().first().is_some_and(is_chat)
    }

    fn read(&self, path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
        JsonLines.read(path, split, collector)
    }
}

pub(super) fn add(message: Value, record: &mut Record) -> Result<(), String> {
    let Value::Object(message) = message else {
        return Err(mismatch("it", &message, "an object with \"role\" and \"content\""));
    };
    let [role, content, weight] = fields(message, ["role", "content", "weight"], &mut record.ignored_keys)?;
    let role = label("\"role\"", role)?.ok_or("\"role\" is missing or blank")?;
    let turn = Turn::new(Some(role), text(content, record)?);
    match turn.speaker.as_deref() {
        Some("system" | "developer") => record.system_messages.push(turn.text),
        Some("tool" | "function") => record.tool_messages += 1,
        _ => record.turns.push(Turn { is_context_only: weight.as_f64() == Some(0.0), ..turn }),
    }
    record.replier = Some(ASSISTANT);
    Ok(())
}

fn text(content: Value, record: &mut Record) -> Result<String, String> {
    let parts = match content {
        Value::String(text) => return Ok(text),
        // A message that only calls a tool.
        Value::Null => Vec::new(),
        Value::Array(parts) => parts,
        other => return Err(mismatch("\"content\"", &other, "a string or a list of parts")),
    };
    let mut texts = Vec::new();
    for part in parts {
        let [text] = match part {
            Value::Object(part) => fields(part, ["text"], &mut Vec::new())?,
            other => [other],
        };
        match text {
            Value::Null => record.non_text_parts += 1,
            text => texts.push(string("a part's text", text)?),
        }
    }
    Ok(texts.join("\n"))
}
