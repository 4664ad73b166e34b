//! The small operations on a GPU. Their callers have checked the shapes and the rows.

use candle_core::{Result, Tensor};

use super::{Array, Gpu, Grid, View, arguments};
use crate::Precision;
use crate::gradient::with_height;

pub fn linear(
    gpu: &Gpu,
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    precision: Precision,
) -> Result<Tensor> {
    let (input, weight) = (&input.contiguous()?, &weight.contiguous()?);
    let (left, right) = (gpu.matrix(input)?, gpu.matrix(weight)?.t());
    let result = match bias {
        Some(bias) => {
            let (rows, outputs) = (input.dim(0)?, weight.dim(0)?);
            let (result, bias) = (gpu.array((rows, outputs))?, bias.contiguous()?);
            let arguments = arguments![gpu.view(&bias)?, View::default(), rows, outputs, &result];
            // SAFETY: the bias is one row of the result.
            unsafe { gpu.launch("gather", Grid::over(rows * outputs), arguments) }?;
            gpu.multiply(result.matrix()?, 1., left, right, precision)?;
            result
        }
        None => gpu.product(left, right, precision)?,
    };
    let has_bias = bias.is_some();
    result.record([input, weight, bias.unwrap_or(weight)], move |gpu, [input, weight, _], _, d_result| {
        let d_result = gpu.matrix(d_result)?;
        Ok([
            input.track_op().then(|| gpu.product(d_result, gpu.matrix(weight)?, precision)).transpose()?,
            Some(gpu.product(d_result.t(), gpu.matrix(input)?, precision)?),
            has_bias.then(|| gpu.column_sums(d_result)).transpose()?,
        ])
    })
}

pub fn select(gpu: &Gpu, tensor: &Tensor, rows: Vec<u32>) -> Result<Tensor> {
    gather(gpu, tensor, &rows)?.record([tensor], move |gpu, [tensor], _, d_rows| {
        // SAFETY: the gradient has a row for each of `rows`, which are the tensor's.
        Ok([Some(unsafe { gpu.sum_rows(gpu.view(d_rows)?, &rows, tensor.shape()) }?)])
    })
}

pub fn sum_into(gpu: &Gpu, values: &Tensor, rows: Vec<u32>, count: usize) -> Result<Tensor> {
    // SAFETY: there is a value for each of `rows`, which are below `count`.
    let sums = unsafe { gpu.sum_rows(gpu.view(values)?, &rows, &with_height(values.shape(), count)) }?;
    sums.record([values], move |gpu, _, _, d_sums| Ok([Some(gather(gpu, d_sums, &rows)?)]))
}

fn gather(gpu: &Gpu, tensor: &Tensor, rows: &[u32]) -> Result<Array> {
    let (shape, width) =
        (with_height(tensor.shape(), rows.len()), tensor.dims()[1..].iter().product::<usize>());
    let (result, upload) =
        (gpu.array(&shape)?, gpu.upload([Vec::from_iter(rows.iter().map(|&row| row as usize))])?);
    let arguments = arguments![gpu.view(tensor)?, upload.views()[0], rows.len(), width, &result];
    // SAFETY: `rows` are the tensor's.
    unsafe { gpu.launch("gather", Grid::over(shape.elem_count()), arguments) }?;
    Ok(result)
}

pub fn log_gates(gpu: &Gpu, logits: &Tensor) -> Result<Tensor> {
    let (logits, (rows, choices)) = (&logits.contiguous()?, logits.dims2()?);
    let result = gpu.array((rows, choices))?;
    // SAFETY: both have this shape.
    unsafe {
        gpu.launch("log_gates", Grid::over(rows), arguments![gpu.view(logits)?, rows, choices, &result])
    }?;
    result.record([logits], move |gpu, _, result, d_result| {
        let d_logits = gpu.array((rows, choices))?;
        let arguments = arguments![gpu.view(result)?, gpu.view(d_result)?, rows, choices, &d_logits];
        // SAFETY: all three have this shape.
        unsafe { gpu.launch("log_gates_backward", Grid::over(rows), arguments) }?;
        Ok([Some(d_logits)])
    })
}
