//! The elementwise functions. `build/math.rs` writes an export for each row of their list.

use super::arguments::required;
use super::boundary::boundary;
use super::{ndpool_state, ndpool_status, ndpool_tensor};
use crate::error::Result;
use crate::math::{Function, apply, check_call};
use crate::parallel::Execution;
use crate::tensor::{Input, Output, Tensor, borrow_in_place};

/// What an export gets after `x`.
#[derive(Clone, Copy)]
enum Argument {
    Nothing,
    Tensor(*const ndpool_tensor),
    Scalar(f64),
}

#[inline(never)]
unsafe fn elementwise(
    state: *mut ndpool_state,
    name: &str,
    function: Function,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    argument: Argument,
) -> ndpool_status {
    boundary(state, name, |settings| {
        let (out, x) = (required(out, "out")?, required(x, "x")?);
        let (y, scalar) = match argument {
            Argument::Nothing => (None, None),
            Argument::Tensor(y) => (Some(required(y, "y")?), None),
            Argument::Scalar(value) => (None, Some(value)),
        };
        compute(settings.execution(), function, out, x, y, scalar)
    })
}

/// Sets `out` to `function` of `x` and, if it is binary, of `y` or else the `scalar`.
#[inline(always)]
pub(super) unsafe fn compute(
    execution: Execution,
    function: Function,
    out: &Tensor,
    x: &Tensor,
    y: Option<&Tensor>,
    scalar: Option<f64>,
) -> Result<()> {
    let mut room = None;
    let out = Output { name: "out", tensor: out, sizes: check_call(out, x, y, &mut room)? };
    let x = Input { name: "x", tensor: x };
    // Inlining the bodies keeps the views in registers, which a small call feels.
    match y {
        Some(y) => borrow_in_place(
            execution,
            out,
            [x, Input { name: "y", tensor: y }],
            #[inline(always)]
            |out, inputs| apply(execution, function, out, inputs, None),
        ),
        None => borrow_in_place(
            execution,
            out,
            [x],
            #[inline(always)]
            |out, inputs| apply(execution, function, out, inputs, scalar),
        ),
    }
}

include!(concat!(env!("OUT_DIR"), "/math.rs"));
