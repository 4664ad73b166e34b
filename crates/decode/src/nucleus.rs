//! A draw from a whole dense row, without sorting it.
//!
//! A token is drawn as if there were no top-p, and kept if the tokens ahead of it hold less than top-p.
//! If not, the nucleus lies among those tokens, and the draw is made again from them alone. A round is
//! at most one vectorised pass, and a rejection halves the probability in play on average.

use std::borrow::Cow;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::dense::DenseRow;
use crate::sampling::pick;
use crate::simd::{BLOCK, Weights, max};
use crate::{Candidate, Sampling, TokenId};

/// A candidate for each of `streams`, or none if every token is banned or impossible.
pub(crate) fn draw(
    row: &DenseRow<'_>,
    bans: &[TokenId],
    boosts: &[(TokenId, f32)],
    sampling: Sampling,
    streams: impl Iterator<Item = Pcg64Mcg>,
) -> Vec<Candidate> {
    let blocks = edited_blocks(row, bans, boosts);
    let max = blocks.iter().map(|block| block.max).fold(f32::NEG_INFINITY, f32::max);
    if max == f32::NEG_INFINITY {
        return Vec::new();
    }
    let tempered = Tempered { blocks, weights: Weights::new(max, sampling.temperature) };
    let above_min_p = tempered.ahead_of(Place::after_all(max + sampling.temperature * sampling.min_p.ln()));
    let nucleus = (sampling.top_p < 1.0).then(|| {
        // Top-p comes before min-p, so it is a share of the whole row.
        let whole = || tempered.ahead_of(Place::after_all(f32::NEG_INFINITY)).mass;
        f64::from(sampling.top_p) * if sampling.min_p > 0.0 { whole() } else { above_min_p.mass }
    });
    let candidate = |mut stream: Pcg64Mcg| {
        let mut own_stream = Pcg64Mcg::seed_from_u64(stream.random());
        let Place { logit, id } = tempered.draw_within(nucleus, &above_min_p, &mut own_stream)?;
        Some(Candidate { token: TokenId(id as u32), log_prob: row.log_prob(logit) })
    };
    streams.filter_map(candidate).collect()
}

struct Block<'a> {
    logits: Cow<'a, [f32]>,
    max: f32,
}

/// The row after its bans and boosts. Only the blocks that they touch are copied.
fn edited_blocks<'a>(row: &DenseRow<'a>, bans: &[TokenId], boosts: &[(TokenId, f32)]) -> Vec<Block<'a>> {
    let blocks = row.logits.chunks(BLOCK).zip(&row.maxima);
    let mut blocks: Vec<_> = blocks.map(|(logits, &max)| Block { logits: logits.into(), max }).collect();
    let changes = boosts.iter().copied().chain(bans.iter().map(|&token| (token, f32::NEG_INFINITY)));
    for (token, change) in changes.filter(|(token, _)| token.index() < row.logits.len()) {
        let logit = &mut blocks[token.index() / BLOCK].logits.to_mut()[token.index() % BLOCK];
        *logit = (*logit + change).min(f32::MAX);
    }
    for block in blocks.iter_mut().filter(|block| matches!(block.logits, Cow::Owned(_))) {
        block.max = max(&block.logits);
    }
    blocks
}

/// A place in the order of tokens, which is by falling logit and then by rising id.
#[derive(Clone, Copy)]
struct Place {
    logit: f32,
    id: usize,
}

impl Place {
    fn after_all(logit: f32) -> Self {
        Self { logit, id: usize::MAX }
    }

    fn is_ahead_of(self, other: Self) -> bool {
        self.logit > other.logit || (self.logit == other.logit && self.id < other.id)
    }
}

/// The tokens ahead of a place, with their weight in each block and in all.
struct Head {
    end: Place,
    masses: Vec<f64>,
    mass: f64,
}

struct Tempered<'a> {
    blocks: Vec<Block<'a>>,
    weights: Weights,
}

impl Tempered<'_> {
    fn ahead_of(&self, end: Place) -> Head {
        let mass = |(index, Block { logits, max }): (usize, &Block<'_>)| {
            if *max < end.logit {
                return 0.0;
            }
            let (before, after) = logits.split_at(end.id.saturating_sub(index * BLOCK).min(logits.len()));
            f64::from(self.weights.sum(before, end.logit) + self.weights.sum(after, end.logit.next_up()))
        };
        let masses: Vec<_> = self.blocks.iter().enumerate().map(mass).collect();
        Head { end, mass: masses.iter().sum(), masses }
    }

    /// One of the tokens of `head` that have less than `nucleus` ahead of them.
    fn draw_within(&self, nucleus: Option<f64>, head: &Head, stream: &mut Pcg64Mcg) -> Option<Place> {
        let mut drawn = self.draw(head, stream)?;
        while let Some(nucleus) = nucleus.filter(|&nucleus| head.mass > nucleus) {
            let ahead = self.ahead_of(drawn);
            if ahead.mass < nucleus {
                break;
            }
            drawn = self.draw(&ahead, stream)?;
        }
        Some(drawn)
    }

    /// Picks a block, then a token in it.
    fn draw(&self, head: &Head, stream: &mut Pcg64Mcg) -> Option<Place> {
        let index = pick(head.masses.iter().copied(), head.mass, stream)?;
        let logits = &self.blocks[index].logits;
        let place = |at: usize| Place { logit: logits[at], id: index * BLOCK + at };
        let weight = |at| if place(at).is_ahead_of(head.end) { self.weights.of(logits[at]) } else { 0.0 };
        pick((0..logits.len()).map(weight), head.masses[index], stream).map(place)
    }
}
