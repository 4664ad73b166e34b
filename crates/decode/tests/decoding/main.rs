//! The crate from outside, on probability tables small enough to check by eye.

mod beams;
mod best;
#[cfg(feature = "candle")]
mod candle;
mod constraints;
mod edge_cases;
mod errors;
mod laws;
mod models;
mod reranking;
mod sampling;
mod streaming;

#[test]
fn the_types_can_be_shared_between_threads() {
    use wadai_decode::*;
    fn shareable<T: Send + Sync>() {}
    shareable::<(Search<'_>, Prompt<'_>, Hypothesis, Logits, Boosts, SearchError<std::io::Error>)>();
}
