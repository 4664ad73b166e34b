//! Fields that all signatures share.

pub(crate) const VERSION: &str = concat!("wadai-", env!("CARGO_PKG_VERSION"));

/// sacreBLEU's names for the treatment of letter case.
pub(crate) fn case(lowercase: bool) -> &'static str {
    if lowercase { "lc" } else { "mixed" }
}
