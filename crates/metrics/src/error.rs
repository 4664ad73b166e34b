//! Why no score can be given.

use crate::MAX_ORDER;

/// Input or settings that cannot be scored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no lines.
    #[error("there are no hypotheses to score")]
    NoHypotheses,
    /// There is no set of references.
    #[error("BLEU needs at least one set of references")]
    NoReferences,
    /// A set of references does not have a line for each hypothesis.
    #[error("the line counts differ: {hypotheses} in the hypotheses, {references} in reference set {}", set + 1)]
    LineCounts {
        /// The number of hypotheses.
        hypotheses: usize,
        /// The number of lines in the set.
        references: usize,
        /// The set's index. The message counts from 1.
        set: usize,
    },
    /// The n-gram order is out of range.
    #[error("the n-gram order must be from 1 to {MAX_ORDER}, not {0}")]
    Order(usize),
    /// No tokeniser has this name.
    #[error("unknown tokeniser `{0}`; choose 13a, none or char")]
    UnknownTokeniser(String),
}

pub(crate) fn check_order(order: usize) -> Result<(), Error> {
    if (1..=MAX_ORDER).contains(&order) { Ok(()) } else { Err(Error::Order(order)) }
}

pub(crate) fn check_not_empty<T>(hypotheses: &[T]) -> Result<(), Error> {
    if hypotheses.is_empty() { Err(Error::NoHypotheses) } else { Ok(()) }
}
