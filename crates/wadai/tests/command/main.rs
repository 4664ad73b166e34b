//! The command, from outside.

mod cache;
mod data;
mod errors;
#[cfg(feature = "mpi")]
mod ranks;
mod resuming;
mod runs;
mod stored;
mod support;
mod working;
