//! e(x), for the words of one batch.

use candle_core::Tensor;
use wadai_corpus::WordId;
use wadai_kernels::{Backend, Lookup};

use crate::Result;
use crate::batch::known;

pub(crate) struct Embeddings {
    pub lookup: Lookup,
    vocabulary: usize,
}

/// The embeddings of some texts' distinct words, so that a layer sees each word once.
pub(super) struct Distinct<const N: usize> {
    /// `[word, embedding]`
    pub embedded: Tensor,
    /// For each text, each token's row of `embedded`.
    pub rows: [Vec<u32>; N],
}

impl Embeddings {
    /// Gathers `words` from `table`, `[vocabulary, embedding]`.
    pub(super) fn new(
        backend: &Backend,
        table: &Tensor,
        words: impl Iterator<Item = WordId>,
    ) -> Result<Self> {
        let vocabulary = table.dim(0)?;
        Ok(Self { lookup: backend.lookup(table, words.map(|word| known(word, vocabulary).0))?, vocabulary })
    }

    /// `[token, embedding]`
    pub(super) fn of(&self, words: &[WordId]) -> Result<Tensor> {
        Ok(self.lookup.get(&words.iter().map(|&word| known(word, self.vocabulary).0).collect::<Vec<_>>())?)
    }

    pub(super) fn distinct<const N: usize>(&self, texts: [&[WordId]; N]) -> Result<Distinct<N>> {
        let mut words = texts.concat();
        words.sort_unstable();
        words.dedup();
        let rows =
            texts.map(|text| text.iter().map(|word| words.partition_point(|w| w < word) as u32).collect());
        Ok(Distinct { embedded: self.of(&words)?, rows })
    }
}
