//! The output layer as one graph node: three matrix products, and the logits as its only large store.

use candle_core::{Result, Tensor};
use rayon::prelude::*;
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::Exp;

use super::gumbel::perturb;
use super::logits::{BLOCK, BlockedLogits, block_words};
use super::sample::Columns;
use super::{GradientSlot, Pick, Softmax};
use crate::gradient::Values;
use crate::support::graph::{read, record};
use crate::support::matmul::{matrix, multiply, multiply_add};
use crate::support::pool::{Buffer, Kind, Pool};
use crate::support::rows::{row, span};
use crate::support::simd::{for_lanes, sum_of};
use crate::{Gradient, Precision, Segments};

/// The features' gradient is summed over this many ranges of words at most, each in its own task.
/// The number is fixed so that the order of the sums does not depend on the threads.
const STRIPES: usize = 8;
/// The row stride of a block's gradient. It is also read by columns, and a power of two would put a whole
/// column in the same few sets of the cache.
const PADDED_BLOCK: usize = BLOCK + 16;

/// With a `step`, and if `precision` allows, only that step's sample of the words is projected.
pub(super) fn log_probs(
    pool: &Pool,
    [features, weight]: [&Tensor; 2],
    mut softmaxes: Vec<Softmax>,
    (precision, step): (Precision, Option<usize>),
    slot: GradientSlot,
) -> Result<Tensor> {
    let (rows, shape @ (words, width)) = (features.dim(0)?, weight.dims2()?);
    let sample = step
        .filter(|_| precision == Precision::Fast)
        .and_then(|step| Columns::sampled(words, step, &mut softmaxes));
    let gathered = sample.as_ref().map(|sample| gather(pool, weight, &sample.words)).transpose()?;
    let columns = sample.unwrap_or_else(|| Columns::all(words));

    let gumbels = softmaxes.iter().map(|softmax| Some((softmax.gumbel.as_ref()?, &columns.words[..])));
    let logits = read([features, weight], |[features, weight]| {
        let weight = gathered.as_deref().unwrap_or(weight);
        BlockedLogits::new(pool, (rows, columns.words.len()), &Vec::from_iter(gumbels), |words, block| {
            let weight = matrix(&weight[span(&words, width)], width).transposed();
            multiply(block, matrix(features, width), &*precision.factor(weight))?;
            columns.weigh(words, block);
            Ok(())
        })
    })?;
    let normalisers =
        |softmax| (0..rows).into_par_iter().map(|row| logits.log_normaliser_of(softmax, row)).collect();
    let normalisers = (0..softmaxes.len()).map(normalisers).collect();
    let layer = Layer { pool: pool.clone(), precision, rows, columns, width, logits, normalisers, softmaxes };

    let (count, values) = (layer.picks().total(), layer.picked());
    record([features, weight], values, count, move |[features, weight], _, d_picked| {
        let (d_features, d_weight) =
            layer.backward(features, gathered.as_deref().unwrap_or(weight), d_picked)?;
        let rows = layer.columns.is_sample().then_some(layer.columns.words);
        slot.fill(Gradient { shape: shape.into(), rows, values: Values::Buffer(d_weight) });
        Ok([Some(d_features), None])
    })
}

fn gather(pool: &Pool, weight: &Tensor, words: &[u32]) -> Result<Buffer> {
    let width = weight.dim(1)?;
    let mut gathered = pool.take(Kind::WeightGradient, words.len() * width);
    read([weight], |[weight]| {
        let rows = gathered.par_chunks_mut(width).zip(words);
        rows.for_each(|(copy, &word)| copy.copy_from_slice(row(weight, word as usize, width)));
        Ok(())
    })?;
    Ok(gathered)
}

struct Layer {
    pool: Pool,
    precision: Precision,
    rows: usize,
    /// The picks' words are places among these.
    columns: Columns,
    width: usize,
    softmaxes: Vec<Softmax>,
    logits: BlockedLogits,
    /// `[softmax][row]`
    normalisers: Vec<Vec<f32>>,
}

/// The gradient of the logits, in the two parts that a log-softmax gives it.
struct LogitGradient {
    /// `[softmax][row]`: every word gets this multiple of its probability.
    spread: Vec<Vec<f32>>,
    /// `[block]`: a picked word gets this as well.
    picked: Vec<Vec<(Pick, f32)>>,
}

impl Layer {
    fn picks(&self) -> Segments {
        Segments::from_lengths(self.softmaxes.iter().map(|softmax| softmax.picks.len()))
    }

    fn picked(&self) -> Vec<f32> {
        let mut values = Vec::new();
        for (softmax, normalisers) in self.softmaxes.iter().zip(&self.normalisers) {
            values.par_extend(softmax.picks.par_iter().map(|&Pick { row, word }| {
                let logit = self.logits.logit(row, word);
                perturb(softmax.gumbel.as_ref(), row, &[self.columns.words[word]], &[logit], &mut [0.])[0]
                    - normalisers[row]
            }));
        }
        values
    }

    fn backward(&self, features: &[f32], weight: &[f32], d_picked: &[f32]) -> Result<(Vec<f32>, Buffer)> {
        let (rows, width, words) = (self.rows, self.width, self.columns.words.len());
        let gradient = self.logit_gradient(d_picked);
        let packed_features = self.precision.packed(matrix(features, width));
        let blocks_per_stripe = words.div_ceil(BLOCK).div_ceil(STRIPES);
        let mut d_weight = self.pool.take(Kind::WeightGradient, weight.len());

        let stripes = d_weight.par_chunks_mut(blocks_per_stripe * BLOCK * width).enumerate();
        let parts = stripes.map(|(stripe, d_weight)| {
            let (mut d_features, mut scratch) = (
                self.pool.take(Kind::Scratch, features.len()),
                self.pool.take(Kind::Scratch, rows * PADDED_BLOCK),
            );
            d_features.fill(0.);
            for (block, d_weight) in (stripe * blocks_per_stripe..).zip(d_weight.chunks_mut(BLOCK * width)) {
                let words = block_words(block, words);
                self.fill_block(&gradient, block, &mut scratch);
                let d_logits = matrix(&scratch, PADDED_BLOCK).slice((.., ..words.len()));
                multiply(d_weight, d_logits.transposed(), &*packed_features)?;
                let weight = self.precision.factor(matrix(&weight[span(&words, width)], width));
                multiply_add(&mut d_features, d_logits, &*weight)?;
            }
            Ok(d_features)
        });
        let parts = parts.collect::<Result<Vec<_>>>()?;
        Ok((sum_of(parts.iter().map(|part| &part[..]), features.len()), d_weight))
    }

    fn logit_gradient(&self, d_picked: &[f32]) -> LogitGradient {
        let mut spread = vec![vec![0.; self.rows]; self.softmaxes.len()];
        let mut picked = vec![Vec::new(); self.columns.words.len().div_ceil(BLOCK)];
        for ((softmax, picks), spread) in self.softmaxes.iter().zip(self.picks().iter()).zip(&mut spread) {
            let temperature = softmax.gumbel.as_ref().map_or(1., |gumbel| gumbel.temperature);
            for (&pick, d_pick) in softmax.picks.iter().zip(&d_picked[picks]) {
                spread[pick.row] -= d_pick / temperature;
                picked[pick.word / BLOCK].push((pick, d_pick / temperature));
            }
        }
        LogitGradient { spread, picked }
    }

    /// Writes the gradient of one block's logits, `[row, PADDED_BLOCK]`.
    fn fill_block(&self, gradient: &LogitGradient, block: usize, d_logits: &mut [f32]) {
        let (words, mut scratch) = (block_words(block, self.columns.words.len()), [0.; BLOCK]);
        let ids = &self.columns.words[words.clone()];
        for (row, sum) in d_logits.chunks_mut(PADDED_BLOCK).enumerate() {
            let (sum, logits) = (&mut sum[..words.len()], self.logits.in_block(block, row));
            sum.fill(0.);
            for ((softmax, spread), normalisers) in
                self.softmaxes.iter().zip(&gradient.spread).zip(&self.normalisers)
            {
                let logits = perturb(softmax.gumbel.as_ref(), row, ids, logits, &mut scratch);
                AddProbabilities { sum, scale: spread[row], logits, normaliser: normalisers[row] }.dispatch();
            }
        }
        for (pick, d_pick) in &gradient.picked[block] {
            d_logits[pick.row * PADDED_BLOCK + pick.word - words.start] += d_pick;
        }
    }
}

/// `sum += scale * exp(logits - normaliser)`
struct AddProbabilities<'a> {
    sum: &'a mut [f32],
    scale: f32,
    logits: &'a [f32],
    normaliser: f32,
}

impl SimdOp for AddProbabilities<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let (scale, normaliser) = (ops.splat(self.scale), ops.splat(self.normaliser));
        for_lanes!(isa, self.sum.len(), |lanes| {
            let probability = Exp::apply(isa, ops.sub(lanes.load(self.logits), normaliser));
            lanes.add_to(ops.mul(scale, probability), self.sum);
        });
    }
}
