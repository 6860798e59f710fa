//! One function over whole tensors: the checks of a call, and the call as a chain.

use super::{Application, Function, run_chain};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::layout::{PerAxis, broadcast};
use crate::parallel::Execution;
use crate::tensor::{InputView, Tensor, ViewMut};

#[inline]
fn check_dtypes(function: Function, x: Dtype, name: &str, other: Dtype) -> Result<()> {
    if x.is_complex() || x.is_integer() && !function.takes_integers() {
        let wanted = if function.takes_integers() { "real" } else { "float32, float64, float16 or bfloat16" };
        refuse!(Dtype, "x is {x}, but must be {wanted}");
    }
    if other != x {
        refuse!(Dtype, "{name} is {other}, but must be {x} like x");
    }
    Ok(())
}

/// Checks the dtypes and sizes of `x` and, if there are such, of `y` and the mask. Gives the sizes of the result.
pub fn check_operands(function: Function, operands: &[(Dtype, &[usize])]) -> Result<PerAxis> {
    let (x, y) = (operands[0], *operands.get(1).unwrap_or(&operands[0]));
    check_dtypes(function, x.0, "y", y.0)?;
    let sizes = broadcast(x.1, y.1).map_err(|error| error.about("x and y"))?;
    let Some(&(mask, mask_sizes)) = operands.get(2) else { return Ok(sizes) };
    if mask != x.0 && mask != Dtype::Uint8 {
        refuse!(Dtype, "mask is {mask}, but must be uint8, or {} like x", x.0);
    }
    broadcast(mask_sizes, &sizes).map_err(|error| error.about("mask, beside x and y"))
}

/// Checks the tensors of a call, and gives the sizes of the result. `room` holds them if they are not those of `x`.
#[inline(always)]
pub fn check_call<'a, const N: usize>(
    function: Function,
    out: &Tensor,
    operands: [&'a Tensor; N],
    room: &'a mut Option<PerAxis>,
) -> Result<&'a [usize]> {
    let x = operands[0];
    let sizes = match operands[1..].iter().all(|y| y.dtype() == x.dtype() && y.layout().has_sizes(x.sizes())) {
        true => x.sizes(),
        false => room.insert(check_operands(function, &operands.map(|tensor| (tensor.dtype(), tensor.sizes())))?),
    };
    check_dtypes(function, x.dtype(), "out", out.dtype())?;
    Ok(sizes)
}

/// Sets `out` to the `first` of the `inputs`, and then to the `second` of that, if there is one.
#[inline(always)]
pub fn apply(
    execution: Execution,
    (first, second): (Application, Option<Application>),
    out: ViewMut,
    inputs: &[InputView],
) -> Result<()> {
    let (slots, between) = (&[1, 2, 3][..inputs.len()], inputs.len() + 1);
    match second {
        None => run_chain(execution, out.dtype(), &[first.step(0, slots)], out, inputs),
        Some(second) => {
            run_chain(execution, out.dtype(), &[first.step(between, slots), second.step(0, &[between])], out, inputs)
        }
    }
}
