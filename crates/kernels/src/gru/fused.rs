//! The GRU as one graph node. Bundles of sequences run side by side, each through all its steps.
//!
//! Only the states are kept. From them the backward pass gets a bundle's gates again in one product, which
//! costs about what storing them would, and none of the memory.

use std::ops::Range;
use std::slice::Chunks;

use candle_core::{Result, Tensor};
use rayon::prelude::*;
use rten_simd::SimdOp;

use super::{Job, Schedule, cell};
use crate::support::graph::{InputGradients, read, record};
use crate::support::matmul::{Factor, matrix, multiply, multiply_add};
use crate::support::pool::{Kind, Pool};
use crate::support::rows::{row, row_mut, span, split};
use crate::support::simd::{add, sum_of};

/// Sequences to a task: enough to pay for each pass over the recurrent weights.
const BUNDLE: usize = 16;

pub(super) fn gru(pool: &Pool, job: Job, tensors: [&Tensor; 3]) -> Result<Tensor> {
    let shape = (job.words.len(), job.directions * job.hidden);
    let (run, pool) = (Run::new(job), pool.clone());
    let states = read(tensors, |tensors| run.forward(tensors))?;
    record(tensors, states, shape, move |tensors, states, d_states| {
        run.backward(&pool, tensors, [states, d_states])
    })
}

struct Run {
    job: Job,
    passes: Vec<Pass>,
}

/// One direction over one bundle.
struct Pass {
    direction: usize,
    schedule: Schedule,
    /// Where its steps lie among those of all passes, in the schedule's order.
    rows: Range<usize>,
}

struct PassGradients {
    d_weights: Vec<f32>,
    /// In the order of the schedule's sequences.
    d_initial: Vec<f32>,
}

impl Run {
    fn new(job: Job) -> Self {
        let (count, mut rows) = (job.sequences.count(), 0..0);
        let mut passes = Vec::new();
        for first in (0..count).step_by(BUNDLE) {
            for direction in 0..job.directions {
                let schedule = job.schedule(first..count.min(first + BUNDLE), direction);
                rows = rows.end..rows.end + schedule.tokens.len();
                passes.push(Pass { direction, schedule, rows: rows.clone() });
            }
        }
        Self { job, passes }
    }

    fn forward(&self, [inputs, recurrent, initial]: [&[f32]; 3]) -> Result<Vec<f32>> {
        let Self { job: job @ Job { directions, hidden, precision, .. }, passes } = self;
        let weights = job.per_direction(recurrent).map(|weights| matrix(weights, 3 * hidden));
        // Packing pays from the second use of the weights.
        let weights: Vec<_> = match &passes[..] {
            [only] if only.schedule.steps.count() == 1 => {
                weights.map(|weights| precision.factor(weights)).collect()
            }
            _ => weights.map(|weights| precision.packed(weights)).collect(),
        };

        // Each pass writes its own direction of its own tokens.
        let mut states = vec![0.; job.words.len() * directions * hidden];
        let mut slots: Vec<_> = states.chunks_mut(*hidden).map(Some).collect();
        let mut outputs_of = |pass: &Pass| -> Vec<_> {
            let tokens = pass.schedule.tokens.iter();
            tokens.filter_map(|token| slots[token * directions + pass.direction].take()).collect()
        };
        let outputs: Vec<_> = passes.iter().map(&mut outputs_of).collect();
        (passes, outputs).into_par_iter().try_for_each(|(pass, outputs)| {
            pass.forward(job, [inputs, initial], &*weights[pass.direction], outputs)
        })?;
        Ok(states)
    }

    fn backward(
        &self,
        pool: &Pool,
        [inputs, recurrent, initial]: [&[f32]; 3],
        [states, d_states]: [&[f32]; 2],
    ) -> Result<InputGradients<3>> {
        let Job { directions, hidden, precision, ref words, .. } = self.job;
        let gates = 3 * hidden;
        let both_ways = |weights: &[f32]| {
            let without_bias = matrix(&weights[..hidden * gates], gates);
            [precision.packed(matrix(weights, gates)), precision.packed(without_bias.transposed())]
        };
        let weights: Vec<_> = self.job.per_direction(recurrent).map(both_ways).collect();

        let mut d_from_inputs = pool.take(Kind::Largest, words.len() * directions * gates);
        let parts = split(&mut d_from_inputs, self.passes.iter().map(|pass| pass.rows.clone()), gates);
        let results = (&self.passes, parts).into_par_iter().map(|(pass, d_from_inputs)| {
            pass.backward(
                &self.job,
                [inputs, initial, states, d_states],
                &weights[pass.direction],
                d_from_inputs,
            )
        });
        let results = results.collect::<Result<Vec<_>>>()?;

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
        Ok([
            Some(self.sum_by_word(&d_from_inputs, inputs.len())),
            Some(d_recurrent.collect()),
            Some(d_initial),
        ])
    }

    /// The inputs' gradient. Each thread takes some of the words, and visits their tokens in order.
    fn sum_by_word(&self, d_from_inputs: &[f32], len: usize) -> Vec<f32> {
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
                        let place = (word - own_words.start) * directions + pass.direction;
                        add(row_mut(d_inputs, place, 3 * hidden), row(d_from_inputs, at, 3 * hidden));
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

impl Pass {
    /// This direction's half of a row of `states`.
    fn state<'a>(&self, job: &Job, states: &'a [f32], index: usize) -> &'a [f32] {
        row(states, index * job.directions + self.direction, job.hidden)
    }

    /// The projection of the word that is read at place `at` of the schedule.
    fn input<'a>(&self, job: &Job, inputs: &'a [f32], at: usize) -> &'a [f32] {
        let word = job.words[self.schedule.tokens[at]] as usize;
        row(inputs, word * job.directions + self.direction, 3 * job.hidden)
    }

    fn forward(
        &self,
        job: &Job,
        [inputs, initial]: [&[f32]; 2],
        weights: &dyn Factor,
        mut outputs: Vec<&mut [f32]>,
    ) -> Result<()> {
        let (hidden, Schedule { sequences, steps, .. }) = (job.hidden, &self.schedule);
        let mut states = with_ones(sequences.iter().map(|&sequence| self.state(job, initial, sequence)));
        let mut from_states = vec![0.; sequences.len() * 3 * hidden];
        for step in steps.iter() {
            let states = &mut states[..step.len() * (hidden + 1)];
            let from_states = &mut from_states[..step.len() * 3 * hidden];
            multiply(from_states, matrix(states, hidden + 1), weights)?;
            for ((at, state), from_state) in
                step.zip(states.chunks_mut(hidden + 1)).zip(from_states.chunks(3 * hidden))
            {
                let state = &mut state[..hidden];
                cell::Forward { from_input: self.input(job, inputs, at), from_state, state }.dispatch();
                outputs[at].copy_from_slice(state);
            }
        }
        Ok(())
    }

    /// The state before each place of the schedule.
    fn previous<'a>(
        &self,
        job: &Job,
        initial: &'a [f32],
        states: &'a [f32],
    ) -> impl Iterator<Item = &'a [f32]> {
        let Schedule { sequences, tokens, steps } = &self.schedule;
        let first = sequences.iter().take(steps.iter().next().map_or(0, |step| step.len()));
        let later =
            steps.iter().zip(steps.iter().skip(1)).flat_map(|(before, step)| &tokens[before][..step.len()]);
        let first = first.map(move |&sequence| self.state(job, initial, sequence));
        first.chain(later.map(move |&token| self.state(job, states, token)))
    }

    fn backward(
        &self,
        job: &Job,
        [inputs, initial, states, d_outputs]: [&[f32]; 4],
        [weights, transposed]: &[Box<dyn Factor>; 2],
        d_from_inputs: &mut [f32],
    ) -> Result<PassGradients> {
        let (hidden, gates, Schedule { sequences, tokens, steps }) =
            (job.hidden, 3 * job.hidden, &self.schedule);
        let previous = with_ones(self.previous(job, initial, states));
        // Each step's projection, until its gradient replaces it.
        let mut from_states = vec![0.; tokens.len() * gates];
        multiply(&mut from_states, matrix(&previous, hidden + 1), &**weights)?;

        let mut d_states = vec![0.; sequences.len() * hidden];
        for step in (0..steps.count()).rev().map(|step| steps.rows(step)) {
            let d_states = &mut d_states[..step.len() * hidden];
            for (at, d_state) in step.clone().zip(d_states.chunks_mut(hidden)) {
                cell::Backward {
                    from_input: self.input(job, inputs, at),
                    from_state: row_mut(&mut from_states, at, gates),
                    previous: row(&previous, at, hidden + 1),
                    d_output: self.state(job, d_outputs, tokens[at]),
                    d_state,
                    d_from_input: row_mut(d_from_inputs, at, gates),
                }
                .dispatch();
            }
            multiply_add(d_states, matrix(&from_states[span(&step, gates)], gates), &**transposed)?;
        }
        let (mut d_weights, d_from_states) =
            (vec![0.; (hidden + 1) * gates], job.precision.factor(matrix(&from_states, gates)));
        multiply(&mut d_weights, matrix(&previous, hidden + 1).transposed(), &*d_from_states)?;
        Ok(PassGradients { d_weights, d_initial: d_states })
    }
}

/// Each state followed by a one, which multiplies the bias.
fn with_ones<'a>(states: impl Iterator<Item = &'a [f32]>) -> Vec<f32> {
    states.flat_map(|state| [state, &[1.]]).collect::<Vec<_>>().concat()
}
