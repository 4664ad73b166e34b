//! Scores for generated text, with intervals and paired tests. No model is needed.
//!
//! In go lines of text, never word ids, so an unknown word cannot match another. Out comes a [`Tally`]: a
//! score that remembers what each line gave to it. A [`Resampler`] turns any tally into an [`Estimate`] with
//! its interval, and two into a [`Difference`]. Settings have a signature to quote beside the score.
//!
//! | Against | Measures |
//! |---|---|
//! | references | [`Bleu`] as sacreBLEU's, [`Nist`] as mteval's, and all of [`Dstc7`]'s |
//! | nothing | dist-n and entropy-n ([`Diversity`]), and [`lengths`] with their [`TTest`] |
//! | training data | perplexity under [`Trigrams`], and `Coherence` |
//! | offered words and labels | [`WordUse`], [`Confusion`] |
//! | people's judgements | [`Ratings`] |
//!
//! `Coherence` and the Japanese [`Tokeniser`] are the default features `coherence` and `japanese`.
//!
//! ```
//! use wadai_metrics::{Bleu, Dist, Resampler, Tokeniser, mean_length};
//!
//! let replies = ["the cat sat on the mat", ""];
//! let references = ["the cat sat on the mat", "it was very warm"];
//!
//! let counts = Bleu::default().count(&replies, &[references])?;
//! assert_eq!(format!("{:.2}", counts.score().score), "51.34");
//! assert!(counts.score().signature.starts_with("nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|"));
//!
//! // Two lines tell little.
//! let bleu = Resampler::by_line(2, 0).replicates(&counts.cumulative(4)?)?.estimate();
//! assert_eq!(bleu.interval.unwrap().map(f64::round), [0.0, 100.0]);
//!
//! assert_eq!(Dist::new(1).score(&replies)?.score, 5.0 / 6.0);
//! assert_eq!(mean_length(&replies, Tokeniser::None)?, 3.0);
//! # Ok::<(), wadai_metrics::Error>(())
//! ```

#![forbid(unsafe_code)]

mod bleu;
#[cfg(feature = "coherence")]
mod coherence;
mod confusion;
mod diversity;
mod dstc7;
mod error;
mod estimate;
mod frequencies;
mod length;
mod mteval;
mod ngrams;
mod nist;
mod ratings;
mod resample;
mod signature;
mod t_test;
mod tally;
mod tokeniser;
mod trigrams;
mod word_use;

pub use bleu::{Bleu, BleuCounts, BleuScore};
#[cfg(feature = "coherence")]
pub use coherence::Coherence;
pub use confusion::Confusion;
pub use diversity::{Denominator, Dist, DistScore, Diversity, DiversityCounts};
pub use dstc7::Dstc7;
pub use error::Error;
pub use estimate::{Difference, Estimate};
pub use length::{lengths, mean_length};
pub use nist::{Nist, NistCounts};
pub use ratings::{Judgement, Ratings};
pub use resample::{Replicates, Resampler};
pub use t_test::TTest;
pub use tally::Tally;
pub use tokeniser::{Case, Tokeniser};
pub use trigrams::Trigrams;
pub use word_use::WordUse;

/// The longest n-grams that a score can count.
pub const MAX_ORDER: usize = 8;
