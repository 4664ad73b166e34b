//! The command, from outside.

mod data;
mod errors;
mod resuming;
mod runs;
mod stored;
mod support;
mod working;
