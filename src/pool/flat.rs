//! Owl's flat pooling on tensors: checks the handles against the ints, and borrows them.

use super::cache::{Arguments, Checked, Pooling, with_windows};
use super::plan;
pub use super::shape::flat_output_size as output_size;
use super::shape::{CallerSizes, FlatWindow};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{PerAxis, Sizes};
use crate::parallel::Execution;
use crate::reduce::Extremum::Max;
use crate::tensor::{Input, Output, Tensor};

/// What a flat function does, and its handles.
#[derive(Clone, Copy)]
pub enum Operation<'a> {
    Max { input: &'a Tensor, output: &'a Tensor },
    Average { input: &'a Tensor, output: &'a Tensor },
    Argmax { input: &'a Tensor, output: &'a Tensor, argmax: &'a Tensor },
    MaxBackward { input: &'a Tensor, grad_output: &'a Tensor, grad_input: &'a Tensor },
    AverageBackward { grad_input: &'a Tensor, grad_output: &'a Tensor },
}

/// # Safety
/// As for [`borrow`](crate::tensor::borrow): no other thread uses an output or writes an input.
pub unsafe fn run(execution: Execution, dtype: Dtype, operation: Operation, window: &FlatWindow) -> Result<()> {
    let (Operation::Max { input, .. }
    | Operation::Average { input, .. }
    | Operation::Argmax { input, .. }
    | Operation::MaxBackward { input, .. }
    | Operation::AverageBackward { grad_output: input, .. }) = operation;
    window.check_dilations(input.layout().count())?;
    let (batches, channels) = (window.batches, window.channels);
    let axes = std::array::from_fn(|axis| window.axes.get(axis).copied());
    with_windows(
        |arguments| matches!(arguments, Arguments::Flat(kept) if *kept == (batches, channels, axes)),
        || Ok(Checked::new(Arguments::Flat((batches, channels, axes)), window.check()?)),
        // SAFETY: the contracts are the same.
        |pooling| unsafe { run_checked(execution, dtype, operation, pooling) },
    )
}

/// # Safety
/// As for [`run`].
#[inline]
unsafe fn run_checked(execution: Execution, dtype: Dtype, operation: Operation, pooling: &Pooling) -> Result<()> {
    let (whole, pooled) =
        (Shape { sizes: &pooling.checked.input_sizes, dtype }, Shape { sizes: &pooling.checked.output_sizes, dtype });
    let (mut kept, mut kept_too) = (PerAxis::new(), PerAxis::new());
    // SAFETY: the contracts are the same.
    unsafe {
        match operation {
            Operation::Max { input, output } | Operation::Average { input, output } => {
                let (input, output) = (whole.input("input", input)?, pooled.output("output", output, &mut kept)?);
                let is_max = matches!(operation, Operation::Max { .. });
                pooling.run_on_tensors(
                    execution,
                    if is_max { plan::Operation::Extreme(Max) } else { plan::Operation::Average },
                    [output],
                    [input],
                )
            }
            Operation::Argmax { input, output, argmax } => {
                let (input, indices) = (whole.input("input", input)?, Shape { dtype: Dtype::Int64, ..pooled });
                let outputs =
                    [pooled.output("output", output, &mut kept)?, indices.output("argmax", argmax, &mut kept_too)?];
                pooling.run_on_tensors(execution, plan::Operation::IndexedExtreme(Max), outputs, [input])
            }
            Operation::MaxBackward { input, grad_output, grad_input } => {
                let (input, source) = (whole.input("input", input)?, pooled.input("grad_output", grad_output)?);
                let target = whole.output("grad_input", grad_input, &mut kept)?;
                pooling.run_on_tensors(execution, plan::Operation::ExtremeBackward(Max), [target], [source, input])
            }
            Operation::AverageBackward { grad_input, grad_output } => {
                let (target, source) =
                    (whole.output("grad_input", grad_input, &mut kept)?, pooled.input("grad_output", grad_output)?);
                pooling.run_on_tensors(execution, plan::Operation::AverageBackward, [target], [source])
            }
        }
    }
}

/// What the ints say that a handle is.
#[derive(Clone, Copy)]
struct Shape<'s> {
    sizes: &'s CallerSizes,
    dtype: Dtype,
}

impl Shape<'_> {
    #[inline]
    fn check_dtype(&self, name: &str, tensor: &Tensor) -> Result<()> {
        if tensor.dtype() != self.dtype {
            refuse!(Dtype, "{name} is {}, but must be {}", tensor.dtype(), self.dtype);
        }
        Ok(())
    }

    #[inline]
    fn input<'a>(&self, name: &'a str, tensor: &'a Tensor) -> Result<Input<'a>> {
        self.check_dtype(name, tensor)?;
        let (layout, count) = (tensor.layout(), self.sizes.iter().product::<usize>());
        if !(layout.has_sizes(self.sizes) || layout.is_contiguous() && layout.count() == count) {
            let sizes = Sizes(self.sizes);
            refuse!(Shape, "{name} is {layout}, but the ints need {sizes}, or {count} contiguous elements");
        }
        Ok(Input { name, tensor })
    }

    /// One with no axes is resized. One with other sizes keeps them, copied to `kept` since the handle may change.
    #[inline]
    fn output<'a>(&'a self, name: &'a str, tensor: &'a Tensor, kept: &'a mut PerAxis) -> Result<Output<'a>> {
        if tensor.sizes().is_empty() || tensor.layout().has_sizes(self.sizes) {
            return self.check_dtype(name, tensor).map(|()| Output { name, tensor, sizes: self.sizes });
        }
        kept.extend_from_slice(self.input(name, tensor)?.tensor.sizes());
        Ok(Output { name, tensor, sizes: kept })
    }
}
