//! The report as Markdown, laid out to be read as source too.

use unicode_width::UnicodeWidthStr;
use wadai::compare::Comparison;

use super::contents::Report;
use super::table::{Cell, Table};

/// Its headings start at the second level, so that it can be pasted into a page.
pub fn markdown(comparison: &Comparison) -> String {
    let report = Report::new(comparison);
    let mut blocks = vec![format!("## {}", escaped(&report.title)), escaped(&report.opening)];
    for parts in report.paged() {
        let Table { title, note, .. } = &parts[0];
        blocks.push(format!("### {}", escaped(title)));
        blocks.extend((!note.is_empty()).then(|| escaped(note)));
        blocks.extend(parts.iter().map(table));
    }
    if !report.signatures.is_empty() {
        blocks.push("### BLEU signature".into());
        blocks.extend(report.signatures.iter().map(|signature| format!("    {signature}")));
    }
    blocks.join("\n\n") + "\n"
}

/// Markdown has no rule within a table, so the yardsticks get a line that names them.
fn table(table: &Table) -> String {
    const LABEL: &str = "*Yardsticks*";
    let mut grid = table.aligned(|cell| match cell {
        Cell::Text(text) => escaped(text),
        other => other.inline(),
    });
    let systems = table.lines.iter().position(|line| line.is_yardstick).filter(|&systems| systems > 0);
    if let Some(systems) = systems {
        let mut label = Vec::from_iter(grid[0].iter().map(|heading| " ".repeat(heading.width())));
        label[0] = LABEL.into();
        grid.insert(1 + systems, label);
        let width = grid[0][0].width().max(LABEL.len());
        for name in grid.iter_mut().map(|cells| &mut cells[0]) {
            *name += &" ".repeat(width.saturating_sub(name.width()));
        }
    }
    let rule = grid[0].iter().enumerate().map(|(column, heading)| {
        "-".repeat(heading.width() + 1) + if table.is_numeric(column) { ":" } else { "-" }
    });
    let rule = format!("|{}|", Vec::from_iter(rule).join("|"));
    let mut lines = Vec::from_iter(grid.iter().map(|cells| format!("| {} |", cells.join(" | "))));
    lines.insert(1, rule);
    lines.join("\n")
}

/// For text that does not open a line. An underscore within a word is no markup, and is left as it is.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        let is_within_word = || {
            text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric)
        };
        if r"\`*[]<|&~$#".contains(character) || character == '_' && !is_within_word() {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
