//! Which words follow which in dialogue.
//!
//! In go (utterance, reply) pairs of word ids. Out comes a [`Lexicon`] of pointwise mutual information,
//! Eq. (P1), which predicts the words of a reply, Eq. (P2), and scores a reply's coherence, Eq. (19).
//!
//! Special tokens and ids past the end of the vocabulary may appear anywhere. They are never counted
//! and never predicted. No result depends on the number of threads.
//!
//! ```
//! use wadai_corpus::WordId;
//! use wadai_pmi_lexicon::Lexicon;
//!
//! let [rain, sun, umbrella, hat, a] = [5, 6, 7, 8, 9].map(WordId);
//! let (vocabulary_size, min_count) = (10, 1);
//! let pairs = [([rain], [a, umbrella]), ([sun], [a, hat])];
//! let lexicon = Lexicon::count(vocabulary_size, pairs, min_count);
//!
//! assert_eq!(lexicon.pmi(rain, umbrella), Some(1.0));
//! assert_eq!(lexicon.pmi(rain, a), Some(0.0)); // It follows everything, so it says nothing.
//! assert_eq!(lexicon.pmi(rain, hat), None);
//! assert_eq!(lexicon.predict([rain], 3), [umbrella]);
//! assert_eq!(lexicon.coherence(&[rain], &[a, umbrella]), 0.5);
//! assert_eq!(lexicon.specificity(&[rain], &[umbrella, a, umbrella]), 1.0);
//! ```

#![forbid(unsafe_code)]

mod count;
mod index;
mod lexicon;
mod predict;
mod row;
mod storage;

pub use lexicon::Lexicon;
pub use predict::Predictor;
pub use storage::Error;
