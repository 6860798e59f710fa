//! One function over whole tensors: the checks of a call, and the call as a chain of one step.

use super::{Function, Step, run_chain};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{PerAxis, broadcast};
use crate::parallel::Execution;
use crate::tensor::{InputView, Tensor, ViewMut};

#[inline]
fn check_dtypes(x: Dtype, name: &str, other: Dtype) -> Result<()> {
    if x.is_integer() || x.is_complex() {
        refuse!(Dtype, "x is {x}, but must be float32, float64, float16 or bfloat16");
    }
    if other != x {
        refuse!(Dtype, "{name} is {other}, but must be {x} like x");
    }
    Ok(())
}

/// Checks the dtypes and sizes of `x` and of `y`, if there is one, and gives the sizes of the result.
pub fn check_operands(x: (Dtype, &[usize]), y: Option<(Dtype, &[usize])>) -> Result<PerAxis> {
    let y = y.unwrap_or(x);
    check_dtypes(x.0, "y", y.0)?;
    broadcast(x.1, y.1).map_err(|error| error.about("x and y"))
}

/// Checks the tensors of a call, and gives the sizes of the result. `room` holds them if they are not those of `x`.
#[inline(always)]
pub fn check_call<'a>(
    out: &Tensor,
    x: &'a Tensor,
    y: Option<&Tensor>,
    room: &'a mut Option<PerAxis>,
) -> Result<&'a [usize]> {
    let sizes = match y {
        Some(y) if y.dtype() != x.dtype() || !y.layout().has_sizes(x.sizes()) => {
            room.insert(check_operands((x.dtype(), x.sizes()), Some((y.dtype(), y.sizes())))?)
        }
        _ => x.sizes(),
    };
    check_dtypes(x.dtype(), "out", out.dtype())?;
    Ok(sizes)
}

/// Sets `out` to `function` of the `inputs`: `x`, and for a binary function `y`, unless a `scalar` stands in for it.
#[inline(always)]
pub fn apply(
    execution: Execution,
    function: Function,
    out: ViewMut,
    inputs: &[InputView],
    scalar: Option<f64>,
) -> Result<()> {
    run_chain(execution, &[Step { function, out: 0, x: 1, y: inputs.len(), scalar }], out, inputs)
}
