//! What rating needs from a comparison's folder.

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use wadai::compare::Example;

use super::in_file;
use crate::report::REFERENCES;

#[derive(Deserialize)]
struct Report {
    rows: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    name: String,
    kind: String,
}

pub fn examples(folder: &Path) -> Result<Vec<Example>> {
    let path = folder.join("all-replies.jsonl");
    let parse = |(line, number)| {
        serde_json::from_str(line).map_err(|cause| anyhow!("{}:{number}: {cause}", path.display()))
    };
    let examples: Vec<_> = text(&path)?.lines().zip(1..).map(parse).collect::<Result<_>>()?;
    ensure!(!examples.is_empty(), "{}: there are no replies to rate", path.display());
    Ok(examples)
}

/// The models, the external systems and the real replies.
pub fn usual_systems(folder: &Path) -> Result<Vec<String>> {
    let path = folder.join("report.json");
    let Report { rows } = serde_json::from_str(&text(&path)?).map_err(in_file(&path))?;
    let is_usual = |row: &Row| matches!(row.kind.as_str(), "model" | "external") || row.name == REFERENCES;
    Ok(rows.into_iter().filter(is_usual).map(|row| row.name).collect())
}

fn text(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|cause| {
        anyhow!("{}: {cause}; give the folder of a finished `wadai compare`", path.display())
    })
}
