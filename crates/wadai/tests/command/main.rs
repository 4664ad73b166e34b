//! The command, from outside.

mod errors;
mod runs;
mod support;
mod working;
