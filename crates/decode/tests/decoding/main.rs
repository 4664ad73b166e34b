//! The crate from outside, on probability tables small enough to check by eye.

mod best;
mod errors;
mod laws;
mod models;
mod pitfalls;
