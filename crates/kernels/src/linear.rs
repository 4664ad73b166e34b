//! A dense layer.

use candle_core::{Result, Tensor, bail};

use crate::support::graph::{read, record, zeros_from};
use crate::support::matmul::{matrix, multiply, multiply_add};
use crate::support::simd::sum_of;
use crate::{Backend, Form, Precision};

impl Backend {
    /// `input · weightᵀ + bias`: `[row, in]`, `[out, in]`, `[out]` -> `[row, out]`.
    pub fn linear(&self, input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        let (outputs, inputs) = weight.dims2()?;
        if input.dims2()?.1 != inputs || outputs * inputs == 0 || bias.is_some_and(|b| b.dims() != [outputs])
        {
            bail!(
                "linear: input {:?} and bias {bias:?} do not fit weight {:?}",
                input.shape(),
                weight.shape()
            );
        }
        match &self.form {
            Form::Fused(_) => fused(input, weight, bias, self.precision_for(weight)),
            #[cfg(feature = "cuda")]
            Form::Cuda(gpu) => crate::cuda::linear(gpu, input, weight, bias, self.precision_for(weight)),
            Form::Plain => plain(input, weight, bias),
        }
    }
}

fn plain(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    if input.dim(0)? == 0 {
        return zeros_from(&[input, weight, bias.unwrap_or(weight)], (0, weight.dim(0)?));
    }
    let product = input.contiguous()?.matmul(&weight.t()?)?;
    bias.map_or(Ok(product.clone()), |bias| product.broadcast_add(bias))
}

fn fused(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>, precision: Precision) -> Result<Tensor> {
    let (rows, (outputs, inputs)) = (input.dim(0)?, weight.dims2()?);
    let mut result = match bias {
        Some(bias) => read([bias], |[bias]| Ok(bias.repeat(rows)))?,
        None => vec![0.; rows * outputs],
    };
    read([input, weight], |[input, weight]| {
        multiply_add(
            &mut result,
            matrix(input, inputs),
            &*precision.factor(matrix(weight, inputs).transposed()),
        )
    })?;

    let (input_tracked, has_bias) = (input.track_op(), bias.is_some());
    record(
        [input, weight, bias.unwrap_or(weight)],
        result,
        (rows, outputs),
        move |[input, weight, _], _, d_result| {
            let d_bias = has_bias.then(|| sum_of(d_result.chunks(outputs), outputs));
            let d_result = matrix(d_result, outputs);
            let mut d_weight = vec![0.; weight.len()];
            multiply(&mut d_weight, d_result.transposed(), &*precision.factor(matrix(input, inputs)))?;
            let mut d_input = input_tracked.then(|| vec![0.; input.len()]);
            if let Some(d_input) = &mut d_input {
                multiply(d_input, d_result, &*precision.factor(matrix(weight, inputs)))?;
            }
            Ok([d_input, Some(d_weight), d_bias])
        },
    )
}
