//! Input to reply to: a prompt a line.

use std::io::Read;
use std::path::Path;

use super::{Encoding, files, native};
use crate::text::is_blank;
use crate::{Dialogue, Error, ReadReport, Result};

/// Reads a prompt from each line of `input`, as it arrives. Errors call the input `name`, and `report`
/// counts what is merged or ignored.
///
/// A line is a dialogue in JSON, with `turns` or `messages`, or else plain text, which is a single turn. A
/// blank line has no turns. A line that opens like a JSON dialogue but is not one is an error.
pub fn read_prompts<'a>(
    name: &'a Path,
    input: impl Read + 'a,
    encoding: Option<Encoding>,
    report: &mut ReadReport,
) -> impl Iterator<Item = Result<Dialogue>> {
    files::lines(name, input, encoding).map(move |line| {
        let (number, line) = line?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if native::is_meant_as_json(line) {
            Ok(native::parse(line)
                .map_err(|cause| Error::line(name, number, cause))?
                .into_dialogue(None, report))
        } else if line.contains('\r') {
            Err(Error::line(name, number, files::BARE_RETURNS))
        } else {
            Ok(Dialogue::new((!is_blank(line)).then_some(line)))
        }
    })
}
