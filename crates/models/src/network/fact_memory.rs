//! kgS2S's memory network (Ghazvininejad et al. 2018): the facts as bags of words, added to s_0.

use candle_core::Tensor;
use wadai_kernels::Backend;

use super::layers::{Builder, bound};
use super::{Embeddings, FACT_MEMORY, MASKED};
use crate::batch::Sources;
use crate::{Config, Result};

pub(super) struct FactMemory {
    backend: Backend,
    /// Each word's key and then its value, `[vocabulary, 2 × 2 × hidden]`.
    table: Tensor,
}

impl FactMemory {
    pub fn new(builder: &mut Builder, &Config { vocabulary, hidden, .. }: &Config) -> Result<Self> {
        let table = builder.source.weight(FACT_MEMORY, &[vocabulary, 4 * hidden], bound(2 * hidden))?;
        Ok(Self { backend: builder.backend.clone(), table })
    }

    /// The keys and values of the facts' words.
    pub fn gather(&self, sources: &Sources) -> Result<Embeddings> {
        Embeddings::new(&self.backend, &self.table, sources.facts.words.iter().copied())
    }

    /// Each context's `summary` attends over its facts' keys, and gains their weighted values:
    /// `[example, 2 × hidden]` -> the same.
    pub fn enrich(&self, sources: &Sources, words: &Embeddings, summary: &Tensor) -> Result<Tensor> {
        // Every example has as many slots. An empty one has no weight, and a value of zero.
        let (examples, width) = summary.dims2()?;
        let slots = sources.facts_of.iter().map(|facts| facts.len()).max().unwrap_or(0).max(1);
        let slot_of_fact: Vec<_> = (sources.facts_of.iter().enumerate())
            .flat_map(|(example, facts)| (0..facts.len()).map(move |place| example * slots + place))
            .collect();
        let slot_of_word = sources.facts.sequences.owners().map(|fact| slot_of_fact[fact]);
        let bags = self.backend.sum_into(&words.of(&sources.facts.words)?, slot_of_word, examples * slots)?;
        let bags = bags.reshape((examples, slots, 2 * width))?;
        let (keys, values) = (bags.narrow(2, 0, width)?, bags.narrow(2, width, width)?);

        let mask = (sources.facts_of.iter())
            .flat_map(|facts| (0..slots).map(move |place| if place < facts.len() { 0. } else { MASKED }));
        let mask = Tensor::from_vec(mask.collect(), (examples, slots), summary.device())?;
        let scores = (keys.broadcast_mul(&summary.unsqueeze(1)?)?.sum(2)? + mask)?;
        let weights = self.backend.log_gates(&scores)?.exp()?;
        Ok((summary + values.broadcast_mul(&weights.unsqueeze(2)?)?.sum(1)?)?)
    }
}
