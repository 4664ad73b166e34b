//! Many systems, trained alike and scored on the same examples.

mod results;

pub use results::{Comparison, Example, Finding, Kind, Row, SweepRows, Trial, Verdict};
