//! A GRU over whole sequences, in one direction or both.

mod cell;
#[cfg(feature = "cuda")]
mod cuda;
mod fused;
mod plain;

use std::ops::Range;

use candle_core::{Result, Tensor, bail};

use crate::{Backend, Form, Precision, Segments};

impl Backend {
    /// Every token's state, `[token, direction × hidden]`. The second direction reads backwards.
    ///
    /// - `inputs`, `[word, direction × 3 × hidden]`: each distinct word's input projection, bias
    ///   included. The gates are in PyTorch's order: reset, update, new.
    /// - `words`: each token's row of `inputs`.
    /// - `recurrent`, `[direction, hidden + 1, 3 × hidden]`: the recurrent weights, with their bias
    ///   as the last row.
    /// - `initial`, `[sequence, direction × hidden]`: the state before each sequence.
    pub fn gru(
        &self,
        inputs: &Tensor,
        words: &[u32],
        sequences: &Segments,
        recurrent: &Tensor,
        initial: &Tensor,
    ) -> Result<Tensor> {
        let (directions, rows, gates) = recurrent.dims3()?;
        let (known_words, width) = inputs.dims2()?;
        let hidden = gates / 3;
        let fits = (1..=2).contains(&directions)
            && hidden > 0
            && (rows, gates, width) == (hidden + 1, 3 * hidden, directions * gates)
            && initial.dims() == [sequences.count(), directions * hidden];
        if !fits {
            bail!("gru: inputs {inputs:?} and initial state {initial:?} do not fit weights {recurrent:?}");
        }
        if words.len() != sequences.total() || words.iter().any(|&word| word as usize >= known_words) {
            bail!("gru: every token needs a row among the {known_words} inputs");
        }
        let job = Job {
            words: words.to_vec(),
            sequences: sequences.clone(),
            directions,
            hidden,
            precision: self.precision_for(recurrent),
        };
        match &self.form {
            Form::Fused(pool) => fused::gru(pool, job, inputs, recurrent, initial),
            #[cfg(feature = "cuda")]
            Form::Cuda(gpu) if hidden <= cuda::MOST_HIDDEN => {
                cuda::gru(gpu, job, [inputs, recurrent, initial])
            }
            _ => plain::gru(&job, inputs, recurrent, initial),
        }
    }
}

/// What a GRU reads, already checked against its tensors.
struct Job {
    words: Vec<u32>,
    sequences: Segments,
    directions: usize,
    hidden: usize,
    precision: Precision,
}

/// The order in which one direction visits the tokens of some sequences.
struct Schedule {
    /// The sequences, longest first, so that those still running are always the first few.
    sequences: Vec<usize>,
    /// The tokens of the first step, then those of the second, and so on.
    tokens: Vec<usize>,
    /// Where each step lies in `tokens`.
    steps: Segments,
}

impl Job {
    fn schedule(&self, sequences: Range<usize>, direction: usize) -> Schedule {
        let len = |sequence: usize| self.sequences.rows(sequence).len();
        let mut sequences: Vec<usize> = sequences.collect();
        sequences.sort_by_key(|&sequence| std::cmp::Reverse(len(sequence)));

        let longest = sequences.first().map_or(0, |&sequence| len(sequence));
        let steps =
            Segments::from_lengths((0..longest).map(|step| sequences.partition_point(|&s| len(s) > step)));
        let mut tokens = Vec::with_capacity(steps.total());
        for (step, running) in steps.iter().enumerate() {
            tokens.extend(sequences[..running.len()].iter().map(|&sequence| {
                let rows = self.sequences.rows(sequence);
                if direction == 0 { rows.start + step } else { rows.end - 1 - step }
            }));
        }
        Schedule { sequences, tokens, steps }
    }
}
