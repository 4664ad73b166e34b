//! pmi-lexicon
