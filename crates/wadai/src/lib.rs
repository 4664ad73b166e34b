//! Dialogues in, a trained model and its scored replies out: wadai's stages joined into one pipeline.
//!
//! [`Run::train`] takes a [`Corpus`](corpus::Corpus) through every stage that its model needs, each a
//! crate of its own:
//!
//! 1. [`corpus`]: tokens, a vocabulary, and an example for each reply, with the facts that match it.
//! 2. [`topic_drift`] or [`pmi_lexicon`]: each example's drift words or predicted words.
//! 3. [`models`]: the network and its training.
//!
//! A [`Run`] then [replies](Run::reply) through [`decode`], is [scored](Run::evaluate) through
//! [`metrics`], and can be trained into a [folder](RunFolder) and [loaded](Run::load) from it.
//! [`compare`] does all of that for many systems at once.
//! [`Compute`] chooses the device, and many processes can [train together](RunFolder::lead). Without its
//! default `cli` feature this crate has none of the command's dependencies.
//!
//! ```
//! use wadai::corpus::{Corpus, Dialogue};
//! use wadai::{Run, Settings};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/dialogues.jsonl");
//! let corpus = Corpus::read(path)?;
//! let mut settings = Settings::default();
//! settings.training.max_steps = Some(2);
//! let run = Run::train(&corpus, &settings, |_| {})?;
//!
//! let prompt = Dialogue::new(["I love the violin."]);
//! let (replies, _cuts) = run.reply(&[prompt], &run.decoding())?;
//! assert_eq!(replies[0].topic_words, ["violin"]);
//! assert!(!replies[0].text.is_empty());
//! # Ok::<(), wadai::Error>(())
//! ```

#![forbid(unsafe_code)]

mod cache;
mod choices;
pub mod compare;
mod compute;
mod decoding;
mod error;
mod evaluate;
mod explain;
pub mod hub;
mod judge;
mod material;
mod measure;
mod mmi;
mod model_name;
mod new_words;
mod overrides;
mod prepare;
mod reply;
mod rerank;
mod run;
mod seen;
mod settings;
mod steer;
mod store;
mod train;
#[cfg(feature = "mpi")]
mod world;

pub use cache::Cache;
pub use choices::{DecodingChoices, MethodName};
pub use compute::Compute;
pub use decoding::Decoding;
pub use error::{Error, Result};
pub use evaluate::{Evaluation, Exchange, Scores};
pub use explain::{Explanation, Origin, Said, Why};
pub use judge::Judge;
pub use measure::{Measure, Measures};
pub use model_name::ModelName;
pub use new_words::PmiDrifterSettings;
pub use overrides::Overrides;
pub use reply::Reply;
pub use rerank::Reranking;
pub use run::Run;
pub use settings::{LexiconSettings, Settings};
pub use steer::{Drift, Steering};
pub use store::RunFolder;
pub use train::Progress;
#[cfg(feature = "mpi")]
pub use world::World;
pub use {
    wadai_corpus as corpus, wadai_decode as decode, wadai_metrics as metrics, wadai_models as models,
    wadai_pmi_lexicon as pmi_lexicon, wadai_topic_drift as topic_drift,
};

/// Up to `count` of `items`, each from the middle of its share.
pub fn evenly_spaced<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    let count = count.min(items.len());
    (0..count).map(move |at| &items[(2 * at + 1) * items.len() / (2 * count)])
}
