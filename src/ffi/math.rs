//! The elementwise functions. `build/math.rs` writes an export for each row of their list.

use std::array::from_fn;

use super::arguments::required;
use super::boundary::boundary;
use super::{ndpool_state, ndpool_status, ndpool_tensor};
use crate::error::Result;
use crate::math::{Function, apply, check_call, with_numbers};
use crate::parallel::Execution;
use crate::tensor::{Input, Output, Tensor, borrow_in_place};

/// The names of a function's tensors or expressions, in the order of its formula's operands.
pub(super) const OPERANDS: [&str; 3] = ["x", "y", "mask"];

#[inline(never)]
unsafe fn elementwise<const N: usize>(
    state: *mut ndpool_state,
    name: &str,
    out: *mut ndpool_tensor,
    function: Function,
    operands: [*const ndpool_tensor; N],
    numbers: &[f64],
) -> ndpool_status {
    boundary(state, name, |settings| {
        let out = required(out, "out")?;
        for (operand, name) in operands.into_iter().zip(OPERANDS) {
            required(operand, name)?;
        }
        compute::<N>(settings.execution(), function, out, from_fn(|index| &*operands[index]), numbers)
    })
}

/// Sets `out` to `function` of the `operands`, and of the `numbers` that stand in for its others.
#[inline(always)]
pub(super) unsafe fn compute<const N: usize>(
    execution: Execution,
    function: Function,
    out: &Tensor,
    operands: [&Tensor; N],
    numbers: &[f64],
) -> Result<()> {
    let mut room = None;
    let sizes = check_call(function, out, operands, &mut room)?;
    let applications = with_numbers(function, out.dtype(), if N == 1 { numbers } else { &[] })?;
    // Inlining the body keeps the views in registers, which a small call feels.
    borrow_in_place::<N>(
        execution,
        Output { name: "out", tensor: out, sizes },
        from_fn(|index| Input { name: OPERANDS[index], tensor: operands[index] }),
        inlined!(|out, inputs| apply(execution, applications, out, inputs)),
    )
}

include!(concat!(env!("OUT_DIR"), "/math.rs"));
