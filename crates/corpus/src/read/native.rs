//! One dialogue in the native JSON form, as corpus files and prompts both have it.
//!
//! The value is walked by hand so that keys match in any letter case and errors say which turn is wrong.

use serde_json::{Map, Value};

use super::collector::{Record, Turn};
use super::files::json_cause;
use crate::Document;

const SHAPE: &str = r#"each line must be one JSON object, like {"turns": ["Seen Jaws?", "Twice."]}"#;

/// Whether a line opens as JSON does, rather than as text that happens to start with a bracket.
pub(crate) fn is_meant_as_json(line: &str) -> bool {
    let after = |bracket| line.strip_prefix(bracket).map(str::trim_start);
    after('{').is_some_and(|rest| {
        rest.is_empty() || rest.starts_with(['"', '\'', '“']) || rest.starts_with("turns")
    }) || after('[').is_some_and(|rest| rest.starts_with(['"', '{']))
}

pub(crate) fn parse(line: &str) -> Result<Record, String> {
    serde_json::from_str(line)
        .map_err(|error| format!("{}: {SHAPE}", syntax_cause(line, &error)))
        .and_then(record)
}

fn syntax_cause(line: &str, error: &serde_json::Error) -> String {
    if line == "[" {
        "this opens a JSON array, not JSON Lines".to_owned()
    } else if line.contains("}\r") {
        "lines end in a bare carriage return, not LF or CRLF".to_owned()
    } else {
        format!("invalid JSON ({})", json_cause(error))
    }
}

fn record(value: Value) -> Result<Record, String> {
    let Value::Object(object) = value else {
        return Err(format!("this is {}, but {SHAPE}", kind(&value)));
    };
    let mut ignored_keys = Vec::new();
    let [id, turns, facts] = fields(object, ["id", "turns", "facts"], &mut ignored_keys)?;
    let turns = match turns {
        Value::Array(turns) => (1..)
            .zip(turns)
            .map(|(number, value)| {
                turn(value, &mut ignored_keys).map_err(|cause| format!("turn {number}: {cause}"))
            })
            .collect::<Result<_, _>>()?,
        Value::Null => {
            return Err(format!("there is no \"turns\" list (other keys: {ignored_keys:?}): {SHAPE}"));
        }
        other => return Err(mismatch("\"turns\"", &other, "a list")),
    };
    Ok(Record { id: label("\"id\"", id)?, turns, facts: document(facts)?, ignored_keys })
}

fn turn(value: Value, ignored_keys: &mut Vec<String>) -> Result<Turn, String> {
    let [speaker, text] = match value {
        Value::String(text) => return Ok(Turn { speaker: None, text }),
        Value::Object(object) => fields(object, ["speaker", "text"], ignored_keys)?,
        other => return Err(mismatch("it", &other, "a string, or an object with \"speaker\" and \"text\"")),
    };
    Ok(Turn { speaker: label("\"speaker\"", speaker)?, text: string("\"text\"", text)? })
}

fn document(value: Value) -> Result<Document, String> {
    match value {
        Value::Null => Ok(Document::default()),
        Value::String(text) => Ok(Document::new([text])),
        Value::Array(facts) => facts
            .into_iter()
            .map(|fact| string("a fact", fact))
            .collect::<Result<Vec<_>, _>>()
            .map(Document::new),
        other => Err(mismatch("\"facts\"", &other, "a string or a list of strings")),
    }
}

/// The values of the keys `names`, null where absent. Other keys are added to `ignored`.
fn fields<const N: usize>(
    object: Map<String, Value>,
    names: [&str; N],
    ignored: &mut Vec<String>,
) -> Result<[Value; N], String> {
    let mut values = [const { Value::Null }; N];
    for (key, value) in object {
        match names.iter().position(|name| name.eq_ignore_ascii_case(key.trim())) {
            Some(index) if values[index].is_null() => values[index] = value,
            Some(index) => return Err(format!("{:?} is given twice, spelt differently", names[index])),
            None => ignored.push(key),
        }
    }
    Ok(values)
}

/// An id or a speaker. A blank one is none, lest all turns with a blank speaker be joined.
fn label(what: &str, value: Value) -> Result<Option<String>, String> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)),
        // Data frames write 12 as 12.0.
        Value::Number(number) => Ok(Some(number.to_string().trim_end_matches(".0").to_owned())),
        other => Err(mismatch(what, &other, "a string or a number")),
    }
}

fn string(what: &str, value: Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text),
        other => Err(mismatch(what, &other, "a string")),
    }
}

fn mismatch(what: &str, found: &Value, expected: &str) -> String {
    format!("{what} is {}, but must be {expected}", kind(found))
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "missing or null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
