//! The command, from outside.

mod cache;
mod compare;
mod data;
mod errors;
mod export;
#[cfg(feature = "hub")]
mod hub;
mod manners;
mod mmi;
#[cfg(feature = "mpi")]
mod ranks;
mod rating;
mod resuming;
mod runs;
mod score;
mod steering;
mod stored;
mod support;
mod tuning;
mod working;
