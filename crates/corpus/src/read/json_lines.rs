//! The native format: a dialogue a line.

use std::path::Path;

use rayon::prelude::*;

use super::{Collector, Probe, Reader, files, native};
use crate::{Error, Result, Split};

/// How much text is parsed in parallel at a time. A document repeated on every line is shared as it is
/// collected, so the file is never in memory whole.
const BATCH_BYTES: usize = 1 << 20;

pub(super) struct JsonLines;

impl Reader for JsonLines {
    fn recognises(&self, probe: &Probe) -> bool {
        probe.is_file_of(&["jsonl", "ndjson", "json"])
    }

    fn read(&self, path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for line in files::lines(path, files::open(path)?, collector.options.encoding) {
            let (number, line) = line?;
            // Files joined end to end keep their byte order marks.
            let json = line.trim_start_matches('\u{feff}').trim();
            if json.is_empty() {
                collector.report.blank_lines += 1;
                continue;
            }
            bytes += json.len();
            batch.push((number, json.to_owned()));
            if bytes >= BATCH_BYTES {
                collect(path, &batch, split, collector)?;
                (batch, bytes) = (Vec::new(), 0);
            }
        }
        collect(path, &batch, split, collector)
    }
}

fn collect(
    path: &Path,
    lines: &[(usize, String)],
    split: Option<Split>,
    collector: &mut Collector,
) -> Result<()> {
    let records: Vec<_> = lines.par_iter().map(|(_, line)| native::parse(line)).collect();
    for ((number, _), record) in lines.iter().zip(records) {
        collector.add(split, record.map_err(|cause| Error::line(path, *number, cause))?);
    }
    Ok(())
}
