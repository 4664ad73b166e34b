//! The crate from outside.

mod labels;
mod ratings;
mod resampling;
mod text;

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected}");
}

#[test]
fn the_types_can_be_shared_between_threads() {
    use wadai_metrics::*;
    fn shareable<T: Send + Sync>() {}
    shareable::<(BleuCounts, NistCounts, DiversityCounts, Tally, Trigrams, Resampler, Ratings, Error)>();
}
