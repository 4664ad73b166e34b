//! The crate from outside, on probability tables small enough to check by eye.

mod best;
mod edge_cases;
mod errors;
mod laws;
mod models;
mod sampling;
