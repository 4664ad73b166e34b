//! The GRU in stock operations.

use candle_core::{Result, Tensor};
use candle_nn::ops::sigmoid;

use super::Job;
use crate::support::graph::{indices, zeros_from};

pub(super) fn gru(job: &Job, inputs: &Tensor, recurrent: &Tensor, initial: &Tensor) -> Result<Tensor> {
    let hidden = job.hidden;
    if job.words.is_empty() {
        return zeros_from(&[inputs, recurrent, initial], (0, job.directions * hidden));
    }
    let one_direction = |direction: usize| {
        let inputs = inputs.narrow(1, direction * 3 * hidden, 3 * hidden)?.contiguous()?;
        let initial = initial.narrow(1, direction * hidden, hidden)?.contiguous()?;
        run(job, direction, &inputs, &recurrent.get(direction)?, &initial)
    };
    Tensor::cat(&(0..job.directions).map(one_direction).collect::<Result<Vec<_>>>()?, 1)?.contiguous()
}

fn run(job: &Job, direction: usize, inputs: &Tensor, recurrent: &Tensor, initial: &Tensor) -> Result<Tensor> {
    let device = inputs.device();
    let schedule = job.schedule(0..job.sequences.count(), direction);
    let (weight, bias) = (recurrent.narrow(0, 0, job.hidden)?, recurrent.get(job.hidden)?);

    let mut state = initial.index_select(&indices(schedule.sequences, device)?, 0)?;
    let mut states = Vec::new();
    for step in schedule.steps.iter() {
        let previous = state.narrow(0, 0, step.len())?;
        let words = schedule.tokens[step].iter().map(|&token| job.words[token] as usize);
        let from_input = inputs.index_select(&indices(words, device)?, 0)?.chunk(3, 1)?;
        let from_state = previous.matmul(&weight)?.broadcast_add(&bias)?.chunk(3, 1)?;
        let reset = sigmoid(&(&from_input[0] + &from_state[0])?)?;
        let update = sigmoid(&(&from_input[1] + &from_state[1])?)?;
        let new = (&from_input[2] + (reset * &from_state[2])?)?.tanh()?;
        state = (&new + (update * (previous - &new)?)?)?;
        states.push(state.clone());
    }
    let in_token_order = Tensor::zeros((job.words.len(), job.hidden), inputs.dtype(), device)?;
    in_token_order.index_add(&indices(schedule.tokens, device)?, &Tensor::cat(&states, 0)?, 0)
}
