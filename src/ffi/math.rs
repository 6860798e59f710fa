//! The elementwise functions. `build/math.rs` writes an export for each row of their list.

use super::arguments::required;
use super::boundary::boundary;
use super::{ndpool_state, ndpool_status, ndpool_tensor};
use crate::math::{self, Function, Second};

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
        let second = match argument {
            Argument::Nothing => Second::Nothing,
            Argument::Tensor(y) => Second::Tensor(required(y, "y")?),
            Argument::Scalar(value) => Second::Scalar(value),
        };
        math::apply(settings.execution(), function, out, x, second)
    })
}

include!(concat!(env!("OUT_DIR"), "/math.rs"));
