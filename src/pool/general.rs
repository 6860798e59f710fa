//! General pooling on tensors: checks the operands against the window, and borrows them.
//!
//! Each function is `unsafe` as [`borrow`](crate::tensor::borrow) is: no other thread uses an output or writes an
//! input.

#![allow(clippy::missing_safety_doc, reason = "the one contract is stated above")]

use super::cache::{Arguments, Checked, Pooling, with_windows};
use super::plan::Operation;
use super::shape::{CallerSizes, Geometry, Mode, NO_TAP, Window};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{Layout, PerAxis, Sizes};
use crate::parallel::Execution;
use crate::reduce::{Extremum, Quantization};
use crate::tensor::{Input, Output, Tensor};

/// The sizes of the output, one for each axis of the input.
pub fn sizes(input: &Tensor, window: &Window) -> Result<CallerSizes> {
    let sizes = Checked::new(Arguments::Other, window.over(input.sizes())?).output_sizes;
    Layout::contiguous(0, &sizes).map_err(|error| error.about("output"))?;
    Ok(sizes)
}

/// Runs `body` on the checked windows over a tensor with the sizes of `input`.
#[inline(always)]
fn over(window: &Window, input: &Tensor, body: impl FnOnce(&Pooling) -> Result<()>) -> Result<()> {
    with_windows(
        |arguments| match arguments {
            Arguments::General(kept, sizes) => input.layout().has_sizes(sizes) && *kept == *window,
            _ => false,
        },
        || {
            Ok(Checked::new(
                Arguments::General(*window, PerAxis::from_slice(input.sizes())),
                window.over(input.sizes())?,
            ))
        },
        body,
    )
}

/// As [`over`], between an unpooled tensor and its `indices`. Int64 ones need no kernel.
fn unpooling(
    window: &Window,
    unpooled: &Tensor,
    pooled: &Tensor,
    indices: &Tensor,
    body: impl FnOnce(&Pooling) -> Result<()>,
) -> Result<()> {
    let body =
        |pooling: &Pooling| check_index_type(indices, window, &pooling.checked.geometry).and_then(|()| body(pooling));
    if indices.dtype() == Dtype::Uint8 {
        return over(window, unpooled, body);
    }
    with_windows(
        |_| false,
        || Ok(Checked::new(Arguments::Other, window.between(unpooled.sizes(), pooled.sizes())?)),
        body,
    )
}

pub unsafe fn extreme(
    execution: Execution,
    extremum: Extremum,
    output: &Tensor,
    indices: Option<&Tensor>,
    input: &Tensor,
    window: &Window,
) -> Result<()> {
    let Some(indices) = indices else {
        // SAFETY: the contracts are the same.
        return unsafe { values(execution, Operation::Extreme(extremum), output, input, window) };
    };
    over(window, input, |pooling| {
        let (Checked { geometry, output_sizes: sizes, .. }, operation) =
            (pooling.checked, Operation::IndexedExtreme(extremum));
        check_index_type(indices, window, geometry)?;
        let outputs =
            [like("output", output, sizes, ("input", input))?, Output { name: "indices", tensor: indices, sizes }];
        // SAFETY: the contracts are the same.
        unsafe { pooling.run_on_tensors(execution, operation, outputs, [Input { name: "input", tensor: input }]) }
    })
}

/// A forward `operation` with no indices.
#[inline]
pub unsafe fn values(
    execution: Execution,
    operation: Operation,
    output: &Tensor,
    input: &Tensor,
    window: &Window,
) -> Result<()> {
    over(window, input, |pooling| {
        if let Operation::Lp(p) = operation {
            check_lp(input, p)?;
        }
        let output = like("output", output, &pooling.checked.output_sizes, ("input", input))?;
        // SAFETY: the contracts are the same.
        unsafe { pooling.run_on_tensors(execution, operation, [output], [Input { name: "input", tensor: input }]) }
    })
}

/// A tensor whose element `q` stands for `scale * (q - zero)`.
#[derive(Clone, Copy)]
pub struct Quantized<'a> {
    pub tensor: &'a Tensor,
    pub scale: f64,
    pub zero: i32,
}

impl Quantized<'_> {
    #[inline]
    fn check(&self, name: &str) -> Result<()> {
        let (Quantized { scale, zero, .. }, dtype) = (*self, self.tensor.dtype());
        if !matches!(dtype, Dtype::Int8 | Dtype::Uint8) {
            refuse!(Dtype, "{name} is {dtype}, but must be int8 or uint8");
        }
        if !(scale > 0.0 && scale.is_finite()) {
            refuse!(Argument, "{name}_scale is {scale:?}, but must be positive and finite");
        }
        let [least, greatest] = dtype.limits();
        if !(least..=greatest).contains(&zero.into()) {
            refuse!(Range, "{name}_zero is {zero}, but must be from {least} to {greatest} for {dtype}");
        }
        Ok(())
    }
}

pub unsafe fn quantized_average(
    execution: Execution,
    output: Quantized,
    input: Quantized,
    window: &Window,
) -> Result<()> {
    input.check("input")?;
    output.check("output")?;
    let quantization = Quantization::new(input.scale / output.scale, input.zero, output.zero);
    over(window, input.tensor, |pooling| {
        let output = Output { name: "output", tensor: output.tensor, sizes: &pooling.checked.output_sizes };
        let input = Input { name: "input", tensor: input.tensor };
        // SAFETY: the contracts are the same.
        unsafe { pooling.run_on_tensors(execution, Operation::QuantizedAverage(quantization), [output], [input]) }
    })
}

/// The operands that every backward pass has.
#[derive(Clone, Copy)]
pub struct Gradients<'a> {
    pub grad_input: &'a Tensor,
    pub grad_output: &'a Tensor,
    pub input: &'a Tensor,
}

impl<'a> Gradients<'a> {
    /// Checks them, and gives `body` the windows, `grad_input` and `grad_output`.
    fn checked(&self, window: &Window, body: impl FnOnce(&Pooling, Output, Input<'a>) -> Result<()>) -> Result<()> {
        over(window, self.input, |pooling| {
            let grad_output = pooled("grad_output", self.grad_output, pooling.checked)?;
            check_gradient(self.grad_output)?;
            body(
                pooling,
                like("grad_input", self.grad_input, &pooling.checked.input_sizes, ("grad_output", self.grad_output))?,
                grad_output,
            )
        })
    }

    fn input(&self) -> Result<Input<'a>> {
        same_dtype(("input", self.input), ("grad_output", self.grad_output))?;
        Ok(Input { name: "input", tensor: self.input })
    }

    pub unsafe fn extreme(
        &self,
        execution: Execution,
        extremum: Extremum,
        indices: Option<&Tensor>,
        window: &Window,
    ) -> Result<()> {
        self.checked(window, |pooling, grad_input, grad_output| {
            let (mut operation, mut winners) = (Operation::ExtremeBackward(extremum), self.input()?);
            if let Some(indices) = indices {
                check_index_type(indices, window, &pooling.checked.geometry)?;
                (operation, winners) = (Operation::IndexedBackward, pooled("indices", indices, pooling.checked)?);
            }
            // SAFETY: the contracts are the same.
            unsafe { pooling.run_on_tensors(execution, operation, [grad_input], [grad_output, winners]) }
        })
    }

    pub unsafe fn average(&self, execution: Execution, window: &Window) -> Result<()> {
        // SAFETY: the contracts are the same.
        self.checked(window, |pooling, grad_input, grad_output| unsafe {
            pooling.run_on_tensors(execution, Operation::AverageBackward, [grad_input], [grad_output])
        })
    }

    pub unsafe fn lp(&self, execution: Execution, window: &Window, p: f64) -> Result<()> {
        check_lp(self.input, p)?;
        // SAFETY: the contracts are the same.
        self.checked(window, |pooling, grad_input, grad_output| unsafe {
            pooling.run_on_tensors(execution, Operation::LpBackward(p), [grad_input], [grad_output, self.input()?])
        })
    }
}

/// `output` keeps its sizes. For uint8 indices, the window must pool those to the sizes of `input`.
pub unsafe fn unpool(
    execution: Execution,
    output: &Tensor,
    input: &Tensor,
    indices: &Tensor,
    window: &Window,
) -> Result<()> {
    if output.sizes().len() != input.sizes().len() {
        refuse!(
            Shape,
            "output is {}, but the caller must size it, with as many axes as input {}",
            output.layout(),
            input.layout()
        );
    }
    unpooling(window, output, input, indices, |pooling| {
        let inputs = [pooled("input", input, pooling.checked)?, pooled("indices", indices, pooling.checked)?];
        let output = like("output", output, &pooling.checked.input_sizes, ("input", input))?;
        // SAFETY: the contracts are the same.
        unsafe { pooling.run_on_tensors(execution, Operation::Unpool, [output], inputs) }
    })
}

/// `grad_output` has the sizes that were unpooled to.
pub unsafe fn unpool_backward(
    execution: Execution,
    grad_input: &Tensor,
    grad_output: &Tensor,
    indices: &Tensor,
    window: &Window,
) -> Result<()> {
    if grad_output.sizes().len() != indices.sizes().len() {
        refuse!(
            Shape,
            "grad_output is {}, but must have as many axes as indices {}",
            grad_output.layout(),
            indices.layout()
        );
    }
    check_gradient(grad_output)?;
    unpooling(window, grad_output, indices, indices, |pooling| {
        let inputs = [Input { name: "grad_output", tensor: grad_output }, pooled("indices", indices, pooling.checked)?];
        let output = like("grad_input", grad_input, &pooling.checked.output_sizes, ("grad_output", grad_output))?;
        // SAFETY: the contracts are the same.
        unsafe { pooling.run_on_tensors(execution, Operation::UnpoolBackward, [output], inputs) }
    })
}

fn check_gradient(grad_output: &Tensor) -> Result<()> {
    if grad_output.dtype().is_integer() {
        refuse!(Dtype, "grad_output is {}, but a gradient must be floating or complex", grad_output.dtype());
    }
    Ok(())
}

#[inline]
fn same_dtype((name, tensor): (&str, &Tensor), (model_name, model): (&str, &Tensor)) -> Result<()> {
    if tensor.dtype() != model.dtype() {
        refuse!(Dtype, "{name} is {}, but must be {} like {model_name}", tensor.dtype(), model.dtype());
    }
    Ok(())
}

/// An output with the dtype of `model`.
#[inline]
fn like<'a>(name: &'a str, tensor: &'a Tensor, sizes: &'a [usize], model: (&str, &Tensor)) -> Result<Output<'a>> {
    same_dtype((name, tensor), model).map(|()| Output { name, tensor, sizes })
}

/// An input with one element for each window.
fn pooled<'a>(name: &'a str, tensor: &'a Tensor, checked: &Checked) -> Result<Input<'a>> {
    let Checked { input_sizes, output_sizes, .. } = checked;
    if !tensor.layout().has_sizes(output_sizes) {
        refuse!(
            Shape,
            "{name} is {}, but the window pools {} to {}",
            tensor.layout(),
            Sizes(input_sizes),
            Sizes(output_sizes)
        );
    }
    Ok(Input { name, tensor })
}

fn check_index_type(indices: &Tensor, window: &Window, geometry: &Geometry) -> Result<()> {
    match indices.dtype() {
        Dtype::Int64 => Ok(()),
        Dtype::Uint8 if window.mode == Mode::Adaptive => {
            refuse!(Dtype, "indices is uint8, but must be int64 for an adaptive window")
        }
        Dtype::Uint8 if geometry.kernel_taps() > NO_TAP.into() => {
            let kernel = Sizes(&window.kernel[..window.rank]);
            refuse!(
                Dtype,
                "indices is uint8, which numbers up to {NO_TAP} taps, so must be int64 for a kernel of {kernel}"
            )
        }
        Dtype::Uint8 => Ok(()),
        other => refuse!(Dtype, "indices is {other}, but must be int64 or uint8"),
    }
}

fn check_lp(input: &Tensor, p: f64) -> Result<()> {
    if p.is_nan() || p <= 0.0 {
        refuse!(Argument, "p is {p}, but must be positive");
    }
    if input.dtype().is_integer() || input.dtype().is_complex() {
        refuse!(Dtype, "input is {}, but Lp pooling needs a real floating type", input.dtype());
    }
    Ok(())
}
