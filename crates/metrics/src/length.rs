//! How long replies are.

use crate::error::check_not_empty;
use crate::{Error, Tokeniser};

/// The mean number of words in a line. A blank line counts as 0 words.
pub fn mean_length(hypotheses: &[impl AsRef<str>], tokeniser: Tokeniser) -> Result<f64, Error> {
    check_not_empty(hypotheses)?;
    let mut words = 0_u64;
    for line in hypotheses {
        tokeniser.prepare(line.as_ref(), false).for_each_word(|_| words += 1);
    }
    Ok(words as f64 / hypotheses.len() as f64)
}
