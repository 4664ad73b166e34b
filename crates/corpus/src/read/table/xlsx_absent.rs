//! What stands for workbooks in a build without the `xlsx` feature.

use std::path::{Path, PathBuf};

use super::Row;
use crate::read::Collector;
use crate::{Error, Result, Split};

pub(super) fn read(path: &Path, _: Option<Split>, _: &mut Collector) -> Result<()> {
    visible_sheets(path).map(drop)
}

pub(super) fn visible_sheets(path: &Path) -> Result<Vec<(PathBuf, Vec<Row>)>> {
    Err(Error::layout(path, "this build lacks the `xlsx` feature: save the sheet as CSV"))
}
