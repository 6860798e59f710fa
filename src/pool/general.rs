//! General pooling on tensors: checks the operands against the window, and borrows them.
//!
//! Each function is `unsafe` as [`borrow`] is: no other thread uses an output or writes an input.

#![allow(clippy::missing_safety_doc, reason = "the one contract is stated above")]

use super::backward::{self, Winners};
use super::forward;
use super::kernels::Extremum;
use super::recent::{Request, with_recent};
use super::select::NO_TAP;
use super::shape::{CallerSizes, Geometry, Mode, Window};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{Layout, Sizes};
use crate::parallel::Execution;
use crate::pool::raw::borrow;
use crate::tensor::{InPlace, Input, Output, Tensor};

/// The sizes of the output, one for each axis of the input.
pub fn sizes(input: &Tensor, window: &Window) -> Result<CallerSizes> {
    let sizes = output_sizes(&window.over(input.sizes())?);
    Layout::contiguous(0, &sizes).map_err(|error| error.about("output"))?;
    Ok(sizes)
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
        return unsafe { values(execution, Some(extremum), output, input, window) };
    };
    let geometry = &window.over(input.sizes())?;
    check_index_type(indices, window, geometry)?;
    let sizes = output_sizes(geometry);
    let outputs =
        [like("output", output, &sizes, ("input", input))?, Output { name: "indices", tensor: indices, sizes: &sizes }];
    // SAFETY: the contracts are the same, and `borrow` gives views as the pass needs them.
    unsafe {
        borrow(
            execution,
            outputs,
            [Input { name: "input", tensor: input }],
            InPlace::Never,
            |[output, indices], [input]| forward::extreme(execution, geometry, extremum, output, Some(indices), input),
        )
    }
}

/// The extreme of each window, or with no `extremum` its average.
#[inline]
pub unsafe fn values(
    execution: Execution,
    extremum: Option<Extremum>,
    output: &Tensor,
    input: &Tensor,
    window: &Window,
) -> Result<()> {
    let matches = |request: &Request| matches!(request, Request::General(last, sizes) if last == window && input.layout().has_sizes(sizes));
    let check = || {
        let geometry = window.over(input.sizes())?;
        Ok((Request::General(*window, geometry.for_caller(geometry.input_sizes())), geometry))
    };
    with_recent(matches, check, |recent| {
        let sizes = recent.output_sizes;
        let (output, input) =
            (like("output", output, &sizes, ("input", input))?, Input { name: "input", tensor: input });
        // SAFETY: the contracts are the same, and `borrow` gives views as the pass needs them.
        unsafe {
            borrow(execution, [output], [input], InPlace::Never, |[output], [input]| {
                recent.pool(execution, extremum, output, input)
            })
        }
    })
}

pub unsafe fn lp(execution: Execution, output: &Tensor, input: &Tensor, window: &Window, p: f64) -> Result<()> {
    let geometry = &window.over(input.sizes())?;
    check_lp(input, p)?;
    let sizes = output_sizes(geometry);
    let (output, input) = (like("output", output, &sizes, ("input", input))?, Input { name: "input", tensor: input });
    // SAFETY: the contracts are the same, and `borrow` gives views as the pass needs them.
    unsafe {
        borrow(execution, [output], [input], InPlace::Never, |[output], [input]| {
            forward::lp(execution, geometry, p, output, input)
        })
    }
}

/// The operands that every backward pass has.
#[derive(Clone, Copy)]
pub struct Gradients<'a> {
    pub grad_input: &'a Tensor,
    pub grad_output: &'a Tensor,
    pub input: &'a Tensor,
}

impl<'a> Gradients<'a> {
    /// Checks them, and gives `body` the geometry, `grad_input` and `grad_output`.
    fn checked(&self, window: &Window, body: impl FnOnce(&Geometry, Output, Input<'a>) -> Result<()>) -> Result<()> {
        let geometry = window.over(self.input.sizes())?;
        let grad_output = pooled("grad_output", self.grad_output, &geometry)?;
        if self.grad_output.dtype().is_integer() {
            refuse!(Dtype, "grad_output is {}, but a gradient must be floating or complex", self.grad_output.dtype());
        }
        let sizes = geometry.for_caller(geometry.input_sizes());
        body(&geometry, like("grad_input", self.grad_input, &sizes, ("grad_output", self.grad_output))?, grad_output)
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
        self.checked(window, |geometry, grad_input, grad_output| {
            let mut evidence = self.input()?;
            if let Some(indices) = indices {
                check_index_type(indices, window, geometry)?;
                evidence = pooled("indices", indices, geometry)?;
            }
            // SAFETY: the contracts are the same, and `borrow` gives views as the pass needs them.
            unsafe {
                borrow(
                    execution,
                    [grad_input],
                    [grad_output, evidence],
                    InPlace::Never,
                    |[target], [source, evidence]| {
                        let winners = if indices.is_some() {
                            Winners::Saved(evidence)
                        } else {
                            Winners::Sought(extremum, evidence)
                        };
                        backward::extreme(execution, geometry, target, source, winners)
                    },
                )
            }
        })
    }

    pub unsafe fn average(&self, execution: Execution, window: &Window) -> Result<()> {
        // SAFETY: the contracts are the same, and `borrow` gives views as the pass needs them.
        self.checked(window, |geometry, grad_input, grad_output| unsafe {
            borrow(execution, [grad_input], [grad_output], InPlace::Never, |[target], [source]| {
                backward::average(execution, geometry, target, source)
            })
        })
    }

    pub unsafe fn lp(&self, execution: Execution, window: &Window, p: f64) -> Result<()> {
        check_lp(self.input, p)?;
        // SAFETY: the contracts are the same, and `borrow` gives views as the pass needs them.
        self.checked(window, |geometry, grad_input, grad_output| unsafe {
            borrow(
                execution,
                [grad_input],
                [grad_output, self.input()?],
                InPlace::Never,
                |[target], [source, input]| backward::lp(execution, geometry, p, target, source, input),
            )
        })
    }
}

/// `output` keeps its sizes, which the window must pool to those of `input`.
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
    let is_tapped = indices.dtype() == Dtype::Uint8;
    let geometry =
        &if is_tapped { window.over(output.sizes())? } else { window.between(output.sizes(), input.sizes())? };
    check_index_type(indices, window, geometry)?;
    let inputs = [pooled("input", input, geometry)?, pooled("indices", indices, geometry)?];
    let sizes = geometry.for_caller(geometry.input_sizes());
    let output = like("output", output, &sizes, ("input", input))?;
    // SAFETY: the contracts are the same, and `borrow` gives views as the pass needs them.
    unsafe {
        borrow(execution, [output], inputs, InPlace::Never, |[output], [input, indices]| {
            backward::unpool(execution, geometry, output, input, indices)
        })
    }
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
    if grad_output.dtype().is_integer() {
        refuse!(Dtype, "grad_output is {}, but a gradient must be floating or complex", grad_output.dtype());
    }
    let (whole, is_tapped) = (grad_output.sizes(), indices.dtype() == Dtype::Uint8);
    let geometry = &if is_tapped { window.over(whole)? } else { window.between(whole, indices.sizes())? };
    check_index_type(indices, window, geometry)?;
    let inputs = [Input { name: "grad_output", tensor: grad_output }, pooled("indices", indices, geometry)?];
    let sizes = output_sizes(geometry);
    let output = like("grad_input", grad_input, &sizes, ("grad_output", grad_output))?;
    // SAFETY: the contracts are the same, and `borrow` gives views as the pass needs them.
    unsafe {
        borrow(execution, [output], inputs, InPlace::Never, |[target], [source, indices]| {
            backward::unpool_backward(execution, geometry, target, source, indices)
        })
    }
}

#[inline]
fn output_sizes(geometry: &Geometry) -> CallerSizes {
    geometry.for_caller(geometry.output_sizes())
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
fn pooled<'a>(name: &'a str, tensor: &'a Tensor, geometry: &Geometry) -> Result<Input<'a>> {
    let sizes = output_sizes(geometry);
    if !tensor.layout().has_sizes(&sizes) {
        let whole = geometry.for_caller(geometry.input_sizes());
        refuse!(Shape, "{name} is {}, but the window pools {} to {}", tensor.layout(), Sizes(&whole), Sizes(&sizes));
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
