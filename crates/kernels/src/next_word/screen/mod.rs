//! Every logit estimated from four-bit weights, and the few that matter computed in full.

mod product;
mod quantise;
mod rescore;

pub use quantise::Layout;
pub use rescore::Rescorer;

use candle_core::Result;
use rayon::prelude::*;
use rten_simd::SimdOp;

use crate::output::logits::{BLOCK, BlockedLogits};
use crate::support::pool::Pool;
use product::Product;
use quantise::{Block, QuantiseFeatures, QuantiseWeights, Scale};

/// An estimate is trusted to within this many standard deviations of the coarsest word in its block.
const DEVIATIONS: f32 = 5.;

/// Output weights in an eighth of their size.
pub struct Screen {
    layout: Layout,
    words: usize,
    blocks: Vec<Block>,
}

/// Some rows' estimated logits.
pub struct Estimates<'a> {
    screen: &'a Screen,
    pub logits: BlockedLogits,
    /// `[row, part]`
    scales: Vec<Scale>,
}

impl Screen {
    /// `weights` is `[word, width]`.
    pub fn new(weights: &[f32], layout: Layout) -> Self {
        let blocks = weights.par_chunks(BLOCK * layout.width());
        let blocks = blocks.map(|weights| QuantiseWeights(weights, layout).dispatch()).collect();
        Self { layout, words: weights.len() / layout.width(), blocks }
    }

    /// `features` is `[row, width]`.
    pub fn estimate(&self, pool: &Pool, features: &[f32]) -> Result<Estimates<'_>> {
        let (layout, rows) = (self.layout, features.len() / self.layout.width());
        let features = QuantiseFeatures(features, layout).dispatch();
        let logits = BlockedLogits::new(pool, (rows, self.words), &[None], |words, logits| {
            Product { layout, features: &features, block: &self.blocks[words.start / BLOCK], logits }
                .dispatch();
            Ok(())
        })?;
        Ok(Estimates { screen: self, logits, scales: features.scales })
    }
}

impl Estimates<'_> {
    /// For each block, how far one row's estimates may be from its logits.
    fn slacks(&self, row: usize) -> Vec<f32> {
        let scales = &self.scales[row * self.screen.layout.parts..];
        let variance = |block: &Block| -> f32 {
            block.largest_steps.iter().zip(scales).map(|(step, scale)| step * step * scale.variance).sum()
        };
        self.screen.blocks.iter().map(|block| DEVIATIONS * variance(block).sqrt()).collect()
    }
}
