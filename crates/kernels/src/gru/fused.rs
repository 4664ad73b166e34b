//! The GRU as one graph node. Bundles of sequences run side by side, each through all its steps.

use std::ops::Range;
use std::slice::Chunks;

use candle_core::{Result, Tensor};
use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_tensor::Matrix;

use super::cell::{self, RECORD_PARTS};
use super::{Job, Schedule};
use crate::support::graph::{InputGradients, read, record};
use crate::support::matmul::{Factor, matrix, multiply, multiply_add};
use crate::support::pool::{Buffer, Kind, Pool};
use crate::support::rows::{row, row_mut, span, split};
use crate::support::simd::{add, sum_of};

/// Sequences to a task: enough to pay for each pass over the recurrent weights.
const BUNDLE: usize = 16;

pub(super) fn gru(
    pool: &Pool,
    job: Job,
    inputs: &Tensor,
    recurrent: &Tensor,
    initial: &Tensor,
) -> Result<Tensor> {
    let shape = (job.words.len(), job.directions * job.hidden);
    let mut run = Run::new(pool, job);
    let states = read([inputs, recurrent, initial], |tensors| run.forward(tensors))?;
    record([inputs, recurrent, initial], states, shape, move |tensors, _, d_states| {
        run.backward(tensors, d_states)
    })
}

/// One direction over one bundle.
struct Pass {
    direction: usize,
    schedule: Schedule,
    /// Its rows in the run's `previous` and `records`, in the schedule's order.
    rows: Range<usize>,
}

struct Run {
    job: Job,
    pool: Pool,
    passes: Vec<Pass>,
    /// The state before each step, then a one, which multiplies the bias.
    previous: Buffer,
    records: Buffer,
}

impl Run {
    fn new(pool: &Pool, job: Job) -> Self {
        let (count, mut rows) = (job.sequences.count(), 0..0);
        let mut passes = Vec::new();
        for first in (0..count).step_by(BUNDLE) {
            for direction in 0..job.directions {
                let schedule = job.schedule(first..count.min(first + BUNDLE), direction);
                rows = rows.end..rows.end + schedule.tokens.len();
                passes.push(Pass { direction, schedule, rows: rows.clone() });
            }
        }
        let records = pool.take(Kind::GruRecords, rows.end * RECORD_PARTS * job.hidden);
        Self {
            previous: pool.take(Kind::GruStates, rows.end * (job.hidden + 1)),
            records,
            pool: pool.clone(),
            passes,
            job,
        }
    }

    fn forward(&mut self, [inputs, recurrent, initial]: [&[f32]; 3]) -> Result<Vec<f32>> {
        let Self { job, passes, previous, records, .. } = self;
        let hidden = job.hidden;
        let weights = job.per_direction(recurrent).map(|weights| matrix(weights, 3 * hidden));
        // Packing pays from the second use of the weights.
        let weights: Vec<_> = match &passes[..] {
            [only] if only.schedule.steps.count() == 1 => {
                weights.map(|weights| job.precision.factor(weights)).collect()
            }
            _ => weights.map(|weights| job.precision.packed(weights)).collect(),
        };
        let rows = || passes.iter().map(|pass| pass.rows.clone());

        // Each pass writes its own direction of its own tokens.
        let mut states = vec![0.; job.words.len() * job.directions * hidden];
        let mut slots: Vec<_> = states.chunks_mut(hidden).map(Some).collect();
        let mut outputs_of = |pass: &Pass| -> Vec<_> {
            let tokens = pass.schedule.tokens.iter();
            tokens.filter_map(|token| slots[token * job.directions + pass.direction].take()).collect()
        };
        let outputs: Vec<_> = passes.iter().map(&mut outputs_of).collect();

        let (previous, records) =
            (split(previous, rows(), hidden + 1), split(records, rows(), RECORD_PARTS * hidden));
        (&*passes, previous, records, outputs).into_par_iter().try_for_each(
            |(pass, previous, records, outputs)| {
                let saved = Saved { previous, records };
                pass.forward(job, [inputs, initial], &*weights[pass.direction], saved, outputs)
            },
        )?;
        Ok(states)
    }

    fn backward(
        &self,
        [inputs, recurrent, initial]: [&[f32]; 3],
        d_states: &[f32],
    ) -> Result<InputGradients<3>> {
        let Job { directions, hidden, .. } = self.job;
        let without_bias = ..hidden * 3 * hidden;
        let weights =
            self.job.per_direction(recurrent).map(|weights| matrix(&weights[without_bias], 3 * hidden));
        let weights: Vec<_> =
            weights.map(|weights| self.job.precision.packed(weights.transposed())).collect();

        let mut d_records = self.pool.take(Kind::Largest, self.records.len());
        let parts =
            split(&mut d_records, self.passes.iter().map(|pass| pass.rows.clone()), RECORD_PARTS * hidden);
        let results = (&self.passes, parts)
            .into_par_iter()
            .map(|(pass, d_records)| pass.backward(self, &*weights[pass.direction], d_states, d_records))
            .collect::<Result<Vec<_>>>()?;

        let d_recurrent = (0..directions).flat_map(|direction| {
            let parts = results.iter().skip(direction).step_by(directions);
            sum_of(parts.map(|result| &result.d_weights[..]), recurrent.len() / directions)
        });
        let mut d_initial = vec![0.; initial.len()];
        for (pass, result) in self.passes.iter().zip(&results) {
            for (sequence, d_state) in pass.schedule.sequences.iter().zip(result.d_initial.chunks(hidden)) {
                row_mut(&mut d_initial, sequence * directions + pass.direction, hidden)
                    .copy_from_slice(d_state);
            }
        }
        Ok([Some(self.sum_by_word(&d_records, inputs.len())), Some(d_recurrent.collect()), Some(d_initial)])
    }

    /// The inputs' gradient. Each thread takes some of the words, and visits their tokens in order.
    fn sum_by_word(&self, d_records: &[f32], len: usize) -> Vec<f32> {
        let Job { directions, hidden, ref words, .. } = self.job;
        let width = directions * 3 * hidden;
        let words_per_task = (len / width).div_ceil(4 * rayon::current_num_threads()).max(1);
        let mut d_inputs = vec![0.; len];
        d_inputs.par_chunks_mut(words_per_task * width).enumerate().for_each(|(task, d_inputs)| {
            let own_words = task * words_per_task..(task + 1) * words_per_task;
            for pass in &self.passes {
                for (at, &token) in pass.rows.clone().zip(&pass.schedule.tokens) {
                    let word = words[token] as usize;
                    if own_words.contains(&word) {
                        let d_record = row(d_records, at, RECORD_PARTS * hidden);
                        let place = (word - own_words.start) * directions + pass.direction;
                        let (d_gates, d_new) = row_mut(d_inputs, place, 3 * hidden).split_at_mut(2 * hidden);
                        add(d_gates, d_record);
                        add(d_new, &d_record[3 * hidden..]);
                    }
                }
            }
        });
        d_inputs
    }
}

impl Job {
    fn per_direction<'a>(&self, recurrent: &'a [f32]) -> Chunks<'a, f32> {
        recurrent.chunks(recurrent.len() / self.directions)
    }
}

/// One pass's part of what the run keeps for the backward pass.
struct Saved<'a> {
    previous: &'a mut [f32],
    records: &'a mut [f32],
}

struct PassGradients {
    d_weights: Vec<f32>,
    /// In the order of the schedule's sequences.
    d_initial: Vec<f32>,
}

impl Pass {
    fn forward(
        &self,
        job: &Job,
        [inputs, initial]: [&[f32]; 2],
        weights: &dyn Factor,
        saved: Saved,
        mut outputs: Vec<&mut [f32]>,
    ) -> Result<()> {
        let Job { directions, hidden, ref words, .. } = *job;
        let Schedule { sequences, tokens, steps } = &self.schedule;
        let mut states = vec![1.; sequences.len() * (hidden + 1)];
        for (state, sequence) in states.chunks_mut(hidden + 1).zip(sequences) {
            state[..hidden].copy_from_slice(row(initial, sequence * directions + self.direction, hidden));
        }
        let mut from_states = vec![0.; sequences.len() * 3 * hidden];
        for step in steps.iter() {
            let states = &mut states[..step.len() * (hidden + 1)];
            let from_states = &mut from_states[..step.len() * 3 * hidden];
            saved.previous[span(&step, hidden + 1)].copy_from_slice(states);
            multiply(from_states, matrix(states, hidden + 1), weights)?;
            for ((at, state), from_state) in
                step.zip(states.chunks_mut(hidden + 1)).zip(from_states.chunks(3 * hidden))
            {
                let from_input =
                    row(inputs, words[tokens[at]] as usize * directions + self.direction, 3 * hidden);
                let (state, record) =
                    (&mut state[..hidden], row_mut(saved.records, at, RECORD_PARTS * hidden));
                cell::Forward { from_input, from_state, state, record }.dispatch();
                outputs[at].copy_from_slice(state);
            }
        }
        Ok(())
    }

    fn backward(
        &self,
        run: &Run,
        weights: &dyn Factor,
        d_outputs: &[f32],
        d_records: &mut [f32],
    ) -> Result<PassGradients> {
        let Job { directions, hidden, .. } = run.job;
        let Schedule { sequences, tokens, steps } = &self.schedule;
        let record_width = RECORD_PARTS * hidden;
        let previous = &run.previous[span(&self.rows, hidden + 1)];
        let records = &run.records[span(&self.rows, record_width)];

        let mut d_states = vec![0.; sequences.len() * hidden];
        for step in (0..steps.count()).rev().map(|step| steps.rows(step)) {
            let d_states = &mut d_states[..step.len() * hidden];
            for (at, d_state) in step.clone().zip(d_states.chunks_mut(hidden)) {
                cell::Backward {
                    record: row(records, at, record_width),
                    previous: row(previous, at, hidden + 1),
                    d_output: row(d_outputs, tokens[at] * directions + self.direction, hidden),
                    d_state,
                    d_record: row_mut(d_records, at, record_width),
                }
                .dispatch();
            }
            multiply_add(d_states, d_from_states(&d_records[span(&step, record_width)], hidden), weights)?;
        }
        let mut d_weights = vec![0.; (hidden + 1) * 3 * hidden];
        multiply(
            &mut d_weights,
            matrix(previous, hidden + 1).transposed(),
            &*run.job.precision.factor(d_from_states(d_records, hidden)),
        )?;
        Ok(PassGradients { d_weights, d_initial: d_states })
    }
}

/// The gradient of the previous states' projections: the first three parts of each record's.
fn d_from_states(d_records: &[f32], hidden: usize) -> Matrix<'_> {
    matrix(d_records, RECORD_PARTS * hidden).slice((.., ..3 * hidden))
}
