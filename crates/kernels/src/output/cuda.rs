//! The output layer on a GPU: three matrix products, and one pass over the logits each way for each softmax.

#![allow(unsafe_code)]

use candle_core::{Result, Tensor};

use super::{GradientSlot, Noise, Softmax};
use crate::cuda::{Argument, Array, Gpu, Grid, Groups, Upload, View, arguments, halves};
use crate::{Precision, Segments};

/// A softmax, as its kernels read it.
struct Sent {
    /// The seeds, where each row's picks start, the picks by row, and each pick's word.
    tables: Upload<4>,
    seeded: bool,
    given: Option<Tensor>,
    scale: f32,
    normalisers: Array,
    /// Where its picks start among all.
    first_value: usize,
}

/// The picked values of all the `softmaxes`, which lie as `picks` says.
pub(super) fn log_probs(
    gpu: &Gpu,
    [features, weight]: [&Tensor; 2],
    (softmaxes, picks): (Vec<Softmax>, &Segments),
    precision: Precision,
    slot: GradientSlot,
) -> Result<Tensor> {
    let (features, weight) = (&features.contiguous()?, &weight.contiguous()?);
    let shape = [features.dim(0)?, weight.dim(0)?];
    let logits = gpu.product(gpu.matrix(features)?, gpu.matrix(weight)?.t(), precision)?;
    let (values, mut all_sent) = (gpu.array(picks.total())?, Vec::new());
    for (softmax, picks) in softmaxes.iter().zip(picks.iter()) {
        let sent = Sent::new(gpu, softmax, features, shape, picks.start)?;
        // SAFETY: `values` has a place for each pick.
        unsafe {
            sent.launch(gpu, "softmax_picks", (&logits, shape), arguments![values.view().skip(picks.start)])
        }?;
        all_sent.push(sent);
    }

    values.record([features, weight], move |gpu, [features, weight], _, d_values| {
        let d_logits = gpu.array(&shape)?;
        for (before, sent) in all_sent.iter().enumerate() {
            let arguments = arguments![gpu.view(d_values)?.skip(sent.first_value), before.min(1), &d_logits];
            // SAFETY: the gradients have the shapes of the values and the logits.
            unsafe { sent.launch(gpu, "softmax_picks_backward", (&logits, shape), arguments) }?;
        }
        let d_logits = d_logits.matrix()?;
        slot.fill(gpu.product(d_logits.t(), gpu.matrix(features)?, precision)?.into_tensor().into());
        Ok([Some(gpu.product(d_logits, gpu.matrix(weight)?, precision)?), None])
    })
}

impl Sent {
    fn new(
        gpu: &Gpu,
        softmax: &Softmax,
        like: &Tensor,
        [rows, words]: [usize; 2],
        first_value: usize,
    ) -> Result<Self> {
        let (mut seeds, mut given) = (Vec::new(), None);
        match softmax.gumbel.as_ref().map(|gumbel| &gumbel.noise) {
            Some(Noise::Seeded(seeded)) => seeds.extend(seeded.iter().copied().flat_map(halves)),
            Some(noise) => given = Some(noise.to_tensor(rows, words, like.device())?),
            None => {}
        }
        let Groups { starts, members } = Groups::new(softmax.picks.iter().map(|pick| pick.row), rows);
        Ok(Self {
            seeded: !seeds.is_empty(),
            tables: gpu.upload([
                seeds,
                starts,
                members,
                softmax.picks.iter().map(|pick| pick.word).collect(),
            ])?,
            given,
            scale: softmax.gumbel.as_ref().map_or(1., |gumbel| gumbel.temperature.recip()),
            normalisers: gpu.array(rows)?,
            first_value,
        })
    }

    /// # Safety
    ///
    /// As for [`Gpu::launch`], for the `rest` of the arguments. The picks must lie within the logits' shape.
    unsafe fn launch(
        &self,
        gpu: &Gpu,
        kernel: &str,
        (logits, [rows, words]): (&Array, [usize; 2]),
        rest: &[Argument],
    ) -> Result<()> {
        let [seeds, starts, picks, picked_words] = self.tables.views();
        let seeds = if self.seeded { seeds } else { View::default() };
        let given = self.given.as_ref().map(|given| gpu.view(given)).transpose()?.unwrap_or_default();
        let own = arguments![
            logits,
            words,
            seeds,
            given,
            self.scale,
            starts,
            picks,
            picked_words,
            &self.normalisers
        ];
        // SAFETY: the caller's promise.
        unsafe { gpu.launch(kernel, Grid([rows, 1], 512), &[own, rest].concat()) }
    }
}
