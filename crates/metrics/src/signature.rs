//! Fields that all signatures share.

use crate::{Case, Tokeniser};

pub(crate) const VERSION: &str = concat!("wadai-", env!("CARGO_PKG_VERSION"));

/// How the words were made, and by which version.
pub(crate) fn words(tokeniser: Tokeniser, case: Case) -> String {
    format!("case:{}|tok:{tokeniser}|version:{VERSION}", tokeniser.case(case))
}
