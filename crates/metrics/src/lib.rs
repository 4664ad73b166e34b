//! Scores for generated text: corpus BLEU as sacreBLEU computes it, dist-n and mean length.
//!
//! In go lines of text, never word ids, so an unknown word cannot match another. Out come scores, each
//! with the counts behind it and a signature of the settings used.
//!
//! ```
//! use wadai_metrics::{Bleu, Dist, Tokeniser, mean_length};
//!
//! let replies = ["the cat sat on the mat", ""];
//! let references = ["the cat sat on the mat", "it was very warm"];
//!
//! let bleu = Bleu::default().score(&replies, &[references])?;
//! assert_eq!(format!("{:.2}", bleu.score), "51.34");
//! assert!(bleu.signature.starts_with("nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|"));
//!
//! assert_eq!(Dist::new(1).score(&replies)?.score, 5.0 / 6.0);
//! assert_eq!(mean_length(&replies, Tokeniser::None)?, 3.0);
//! # Ok::<(), wadai_metrics::Error>(())
//! ```

#![forbid(unsafe_code)]

mod bleu;
mod confusion;
mod diversity;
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
mod tally;
mod tokeniser;
mod trigrams;
mod word_use;

pub use bleu::{Bleu, BleuCounts, BleuScore};
pub use confusion::Confusion;
pub use diversity::{Denominator, Dist, DistScore, Diversity, DiversityCounts};
pub use error::Error;
pub use estimate::{Difference, Estimate};
pub use length::{lengths, mean_length};
pub use nist::{Nist, NistCounts};
pub use ratings::{Judgement, Ratings};
pub use resample::{Replicates, Resampler};
pub use tally::Tally;
pub use tokeniser::{Case, Tokeniser};
pub use trigrams::Trigrams;
pub use word_use::WordUse;

/// The longest n-grams that a score can count.
pub const MAX_ORDER: usize = 8;
