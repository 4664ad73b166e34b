//! Replies from a pretrained language model, steered by a corpus's topic words, drift words and PMI lexicon.

#[cfg(not(feature = "pretrained"))]
mod absent;
#[cfg(feature = "pretrained")]
mod prompt;
#[cfg(feature = "pretrained")]
mod rules;
mod settings;
#[cfg(feature = "pretrained")]
mod speaker;

#[cfg(not(feature = "pretrained"))]
pub(crate) use absent::Pretrained;
pub use settings::PretrainedSettings;
pub(crate) use settings::resolved;
#[cfg(feature = "pretrained")]
pub(crate) use speaker::Pretrained;
#[cfg(feature = "pretrained")]
pub use speaker::load_language_model;
