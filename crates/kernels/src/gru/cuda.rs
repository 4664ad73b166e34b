//! The GRU on a GPU: one launch for all steps, and one more for their gradients.

#![allow(unsafe_code)]

use candle_core::{Result, Tensor};

use super::Job;
use crate::cuda::{Array, Gpu, Grid, MOST_THREADS, Matrix, Upload, arguments};

/// Each unit needs a thread.
pub(super) const MOST_HIDDEN: usize = MOST_THREADS;

/// What the backward pass needs of each step, by direction and token.
struct Kept {
    records: Array,
    /// The state before the step, then a one, which multiplies the bias.
    previous: Array,
}

struct Run {
    job: Job,
    /// Each token's word, and where each sequence starts.
    tables: Upload<2>,
}

pub(super) fn gru(gpu: &Gpu, job: Job, tensors: [&Tensor; 3]) -> Result<Tensor> {
    let tensors = [&tensors[0].contiguous()?, &tensors[1].contiguous()?, &tensors[2].contiguous()?];
    let words = Vec::from_iter(job.words.iter().map(|&word| word as usize));
    let run = Run { tables: gpu.upload([&words[..], job.sequences.starts()])?, job };
    if !tensors.iter().any(|tensor| tensor.track_op()) {
        return Ok(run.forward(gpu, tensors, None)?.into_tensor());
    }
    let steps = run.job.directions * words.len();
    let kept = Kept {
        records: gpu.array((steps, 4 * run.job.hidden))?,
        previous: gpu.array((steps, run.previous_stride()))?,
    };
    run.forward(gpu, tensors, Some(&kept))?
        .record(tensors, move |gpu, tensors, _, d_states| run.backward(gpu, tensors, &kept, d_states))
}

impl Run {
    fn grid(&self) -> Grid {
        Grid([self.job.sequences.count(), self.job.directions], MOST_THREADS)
    }

    /// Tensor cores need rows that start at a multiple of 16 bytes.
    fn previous_stride(&self) -> usize {
        (self.job.hidden + 1).next_multiple_of(4)
    }

    fn forward(&self, gpu: &Gpu, tensors: [&Tensor; 3], kept: Option<&Kept>) -> Result<Array> {
        let Job { directions, hidden, ref words, .. } = self.job;
        let states = gpu.array((words.len(), directions * hidden))?;
        let ([inputs, recurrent, initial], [words, starts]) = (gpu.views(tensors)?, self.tables.views());
        let [records, previous] =
            kept.map(|kept| [kept.records.view(), kept.previous.view()]).unwrap_or_default();
        let stride = self.previous_stride();
        let arguments =
            arguments![inputs, words, starts, recurrent, initial, hidden, &states, records, previous, stride];
        // SAFETY: the job was checked against the tensors, and the rest is allocated from the job.
        unsafe { gpu.launch("gru", self.grid(), arguments) }?;
        Ok(states)
    }

    fn backward(
        &self,
        gpu: &Gpu,
        [inputs, recurrent, initial]: [&Tensor; 3],
        Kept { records, previous }: &Kept,
        d_states: &Tensor,
    ) -> Result<[Option<Array>; 3]> {
        let Job { directions, hidden, ref words, .. } = self.job;
        let (tokens, gates, stride) = (words.len(), 3 * hidden, self.previous_stride());
        let transposed = recurrent.detach().narrow(1, 0, hidden)?.t()?.contiguous()?;
        let [transposed, d_states] = gpu.views([&transposed, d_states])?;
        let (d_from_input, d_from_state) =
            (gpu.array((tokens, directions, gates))?, gpu.array((directions, tokens, gates))?);
        let (d_recurrent, d_initial) = (gpu.zeros(recurrent.shape())?, gpu.array(initial.shape())?);
        let [_, starts] = self.tables.views();
        let arguments = arguments![
            starts,
            transposed,
            records,
            previous,
            stride,
            d_states,
            hidden,
            &d_from_input,
            &d_from_state,
            &d_initial
        ];
        // SAFETY: as in the forward pass. Each matrix is one direction's part of its array.
        unsafe {
            gpu.launch("gru_backward", self.grid(), arguments)?;
            for direction in 0..directions {
                let part = |array, shape @ [rows, _]: [usize; 2], stride| {
                    Matrix::new(Array::view(array).skip(direction * rows * stride), shape, stride)
                };
                let (states, d_gates) = (
                    part(previous, [tokens, hidden + 1], stride),
                    part(&d_from_state, [tokens, gates], gates),
                );
                gpu.multiply(
                    part(&d_recurrent, [hidden + 1, gates], gates),
                    0.,
                    states.t(),
                    d_gates,
                    self.job.precision,
                )?;
            }
            Ok([
                Some(gpu.sum_rows(d_from_input.view(), words, inputs.shape())?),
                Some(d_recurrent),
                Some(d_initial),
            ])
        }
    }
}
