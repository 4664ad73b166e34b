//! The crate from outside, on probability tables small enough to check by eye.

mod beams;
mod best;
mod constraints;
mod edge_cases;
mod errors;
mod laws;
mod models;
mod reranking;
mod sampling;
mod streaming;
