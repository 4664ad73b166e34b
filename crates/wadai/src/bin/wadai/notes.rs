//! What the user should know that is not a result.

use std::fmt::Display;
use std::io::{self, Write};

use wadai::corpus::{ExampleReport, ReadReport};

/// Writes a line to stderr. Messages quote users' files, so control characters are escaped, and a
/// closed stderr is no reason to stop.
pub fn note(message: impl Display) {
    let mut line = String::new();
    for character in message.to_string().chars() {
        match character {
            '\n' | '\t' => line.push(character),
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    _ = writeln!(io::stderr(), "{line}");
}

/// A count of something, and what happened to it.
pub type Count = (usize, String);

/// Notes the counts that are not zero.
pub fn note_counts(counts: impl IntoIterator<Item = Count>) {
    counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .for_each(|(count, what)| note(format_args!("note: {what}: {count}")));
}

/// What reading dropped or passed over.
pub fn dropped(report: &ReadReport) -> Vec<Count> {
    let counts = [
        (report.blank_turns, "turns dropped as blank"),
        (report.short_dialogues, "dialogues dropped for having no reply"),
        (report.splits.dropped_from_train, "dialogues dropped from train because valid or test has them"),
        (report.splits.dropped_from_valid, "dialogues dropped from valid because test has them"),
    ];
    let keys = report
        .ignored_keys
        .iter()
        .map(|(key, &count)| (count, format!("values ignored under the unknown key {key:?}")));
    counts.into_iter().map(|(count, what)| (count, what.into())).chain(keys).collect()
}

/// What encoding cut to the settings' limits, over all `reports`.
pub fn cut(reports: &[ExampleReport]) -> [Count; 2] {
    let total = |count: fn(&ExampleReport) -> usize| reports.iter().map(count).sum();
    [
        (total(|report| report.cut_turns), "turns cut to `turn_tokens`".into()),
        (total(|report| report.cut_fact_sentences), "facts cut to `fact_tokens`".into()),
    ]
}
