//! DailyDialog (Li et al., 2017): a dialogue a line, with a mark after each turn.

use std::path::Path;

use super::{Collector, Probe, Reader, Record, Turn};
use crate::{Result, Split};

const END_OF_TURN: &str = "__eou__";

pub(super) struct DailyDialog;

impl Reader for DailyDialog {
    fn recognises(&self, probe: &Probe) -> bool {
        probe.opening().iter().any(|line| line.trim_end().ends_with(END_OF_TURN))
    }

    fn read(&self, path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
        collector.each_line(path, |collector, line| {
            // The set writes "I ’ m" for "I’m".
            let line = line.trim_end().replace(" ’ ", "’");
            let turns = line.split_terminator(END_OF_TURN).map(|text| Turn::new(None, text)).collect();
            collector.add(split, Record { turns, ..Record::default() });
            Ok(())
        })
    }
}
