//! A draw from a whole dense row, without sorting it.
//!
//! A token is drawn as if there were no top-p, and kept if the tokens ahead of it hold less than top-p.
//! If not, the nucleus lies among those tokens, and the draw is made again from them alone. A round is
//! one vectorised pass, and a rejection halves the probability in play on average.

use std::borrow::Cow;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::sampling::pick;
use crate::simd::{Weights, max};
use crate::{Row, Sampling, TokenId};

/// Tokens weighed together. A draw picks a block, then a token in it.
const BLOCK: usize = 512;

/// A token and its boosted logit, or `None` if every token is banned or impossible.
pub(crate) fn draw(
    logits: &[f32],
    row: &Row<'_>,
    sampling: Sampling,
    mut stream: Pcg64Mcg,
) -> Option<(TokenId, f32)> {
    let mut stream = Pcg64Mcg::seed_from_u64(stream.random());
    let row = Tempered::new(logits, row, sampling.temperature);
    let mut cut = Cut::at_least(row.max + sampling.temperature * sampling.min_p.ln());
    if !row.max.is_finite() {
        return row.first_at_max();
    }
    let mut masses = row.masses(cut);
    let nucleus = (sampling.top_p < 1.0).then(|| {
        let whole = if sampling.min_p > 0.0 { &row.masses(Cut::at_least(f32::MIN)) } else { &masses };
        f64::from(sampling.top_p) * whole.iter().sum::<f64>()
    });
    loop {
        cut = row.draw(cut, &masses, &mut stream)?;
        let is_outside = nucleus.is_some_and(|nucleus| {
            masses = row.masses(cut);
            masses.iter().sum::<f64>() >= nucleus
        });
        if !is_outside {
            return Some((TokenId(cut.id as u32), cut.logit));
        }
    }
}

/// A place in the order of tokens, which is by falling logit and then by rising id.
#[derive(Clone, Copy)]
struct Cut {
    logit: f32,
    id: usize,
}

impl Cut {
    fn at_least(logit: f32) -> Self {
        Self { logit, id: usize::MAX }
    }

    fn is_behind(self, logit: f32, id: usize) -> bool {
        logit > self.logit || (logit == self.logit && id < self.id)
    }
}

/// A row after its bans and boosts. Only the blocks that they touch are copied.
struct Tempered<'a> {
    blocks: Vec<Cow<'a, [f32]>>,
    maxima: Vec<f32>,
    max: f32,
    scale: f32,
}

impl<'a> Tempered<'a> {
    fn new(logits: &'a [f32], row: &Row<'_>, temperature: f32) -> Self {
        let mut blocks: Vec<_> = logits.chunks(BLOCK).map(Cow::Borrowed).collect();
        let bans = row.bans.iter().map(|&token| (token, f32::NEG_INFINITY));
        for (token, change) in row.boosts.iter().copied().chain(bans) {
            if token.index() < logits.len() {
                blocks[token.index() / BLOCK].to_mut()[token.index() % BLOCK] += change;
            }
        }
        let maxima: Vec<_> = blocks.iter().map(|block| max(block)).collect();
        Self { max: max(&maxima), blocks, maxima, scale: temperature.recip() }
    }

    /// The token whose boost overflowed, if one did, for the search to report.
    fn first_at_max(&self) -> Option<(TokenId, f32)> {
        let id =
            self.blocks.iter().flat_map(|block| block.iter()).position(|&logit| logit == f32::INFINITY)?;
        Some((TokenId(id as u32), f32::INFINITY))
    }

    /// The weight of each block's tokens that are ahead of `cut`.
    fn masses(&self, cut: Cut) -> Vec<f64> {
        let mass = |(index, (block, &block_max)): (usize, (&Cow<'_, [f32]>, &f32))| {
            if block_max < cut.logit {
                return 0.0;
            }
            let (before, after) = block.split_at(cut.id.saturating_sub(index * BLOCK).min(block.len()));
            let weights = Weights { max: self.max, scale: self.scale };
            f64::from(weights.sum(before, cut.logit) + weights.sum(after, cut.logit.next_up()))
        };
        self.blocks.iter().zip(&self.maxima).enumerate().map(mass).collect()
    }

    /// One of the tokens ahead of `cut`, whose [`masses`](Self::masses) are given.
    fn draw(&self, cut: Cut, masses: &[f64], stream: &mut Pcg64Mcg) -> Option<Cut> {
        let index = pick(masses.iter().copied(), masses.iter().sum(), stream)?;
        let (block, first_id) = (&self.blocks[index], index * BLOCK);
        let weight = |(&logit, id): (&f32, usize)| {
            if cut.is_behind(logit, id) { f64::from((logit - self.max) * self.scale).exp() } else { 0.0 }
        };
        let place = pick(block.iter().zip(first_id..).map(weight), masses[index], stream)?;
        Some(Cut { logit: block[place], id: first_id + place })
    }
}
