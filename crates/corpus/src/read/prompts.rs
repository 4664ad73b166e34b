//! Input to reply to: a prompt a line.

use std::io::Read;
use std::path::Path;

use super::{files, native};
use crate::text::is_blank;
use crate::{Dialogue, Error, ReadReport, Result};

/// Reads a prompt from each line of `input`, as it arrives. Errors call the input `name`, and `report`
/// counts what is merged or ignored.
///
/// A line is a dialogue in the native JSON form, or else plain text, which is a single turn. A blank
/// line has no turns. A line that opens like a JSON dialogue but is not one is an error.
pub fn read_prompts(
    name: &Path,
    input: impl Read,
    report: &mut ReadReport,
) -> impl Iterator<Item = Result<Dialogue>> {
    files::lines(name, input).map(move |line| {
        let (number, line) = line?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if native::is_meant_as_json(line) {
            Ok(native::parse(line).map_err(|cause| Error::line(name, number, cause))?.into_dialogue(report))
        } else {
            Ok(Dialogue::new((!is_blank(line)).then_some(line)))
        }
    })
}
