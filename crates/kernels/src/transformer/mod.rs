//! The two costly parts of running a transformer on the CPU. They work on slices, and have no gradient.
//!
//! A row's result has the same bits whatever the other rows and the number of threads.

mod attention;
mod panels;
mod product;

pub use attention::{Heads, Memory, Query};
pub use panels::Panels;
