//! Calls that write tensors, for the unit tests. Each test has its tensors alone, and holds no view across a call.

use std::ptr::{from_ref, null_mut};
use std::sync::Arc;

use super::constants::NDPOOL_OK;
use super::pool::{AVERAGE_FLAGS, ndpool_window, tensor_avg_pool, tensor_max_pool, tensor_min_pool, window_of};
use crate::error::Result;
use crate::expr::{Evaluator, Expr, PoolingKind, Schedule};
use crate::math::Function;
use crate::parallel::Execution;
use crate::pool::Window;
use crate::reduce::Extremum;
use crate::tensor::testing::execution;
use crate::tensor::{self, Input, InputView, Output, Tensor, View, ViewMut};

pub(crate) fn fill(tensor: &Tensor, value: f64) {
    // SAFETY: the test has the tensor alone.
    unsafe { super::tensor_values::fill(execution(), "tensor", tensor, value) }.unwrap();
}

pub(crate) fn eager(
    execution: Execution,
    function: Function,
    out: &Tensor,
    x: &Tensor,
    y: Option<&Tensor>,
    scalar: Option<f64>,
) {
    // SAFETY: the test has the tensors alone.
    let outcome = unsafe {
        match y {
            Some(y) => super::math::compute(execution, function, out, [x, y], &[]),
            None => super::math::compute(execution, function, out, [x], scalar.as_slice()),
        }
    };
    outcome.unwrap();
}

/// For a function of any operands and numbers.
pub(crate) fn computed<const N: usize>(
    execution: Execution,
    function: Function,
    operands: [&Tensor; N],
    numbers: &[f64],
) -> Tensor {
    let out = Tensor::new(operands[0].dtype());
    // SAFETY: the test has the tensors alone.
    unsafe { super::math::compute(execution, function, &out, operands, numbers) }.unwrap();
    out
}

pub(crate) fn checked_window(window: &ndpool_window) -> Window {
    // SAFETY: a reference is a valid pointer.
    unsafe { window_of(window, AVERAGE_FLAGS) }.unwrap()
}

pub(crate) fn pool(kind: PoolingKind, out: &Tensor, x: &Tensor, window: &ndpool_window) {
    let out = from_ref(out).cast_mut();
    // SAFETY: the test has the tensors alone.
    let status = unsafe {
        match kind {
            PoolingKind::Extreme(Extremum::Max) => tensor_max_pool(null_mut(), out, null_mut(), x, window),
            PoolingKind::Extreme(Extremum::Min) => tensor_min_pool(null_mut(), out, null_mut(), x, window),
            PoolingKind::Average => tensor_avg_pool(null_mut(), out, x, window),
        }
    };
    assert_eq!(status, NDPOOL_OK);
}

pub(crate) fn write(device: &dyn Evaluator, out: &Tensor, x: &Arc<Expr>) -> Result<()> {
    // SAFETY: the test has the tensors alone.
    unsafe { super::expr::write(device, execution(), out, &Schedule::of(x)?) }
}

pub(crate) fn borrow<const O: usize, const I: usize>(
    outputs: [Output; O],
    inputs: [Input; I],
    body: impl FnOnce([ViewMut; O], [View; I]) -> Result<()>,
) -> Result<()> {
    // SAFETY: the test has the tensors alone.
    unsafe { tensor::borrow(execution(), outputs, inputs, body) }
}

pub(crate) fn borrow_in_place<const I: usize>(
    output: Output,
    inputs: [Input; I],
    body: impl FnOnce(ViewMut, &[InputView; I]) -> Result<()>,
) -> Result<()> {
    // SAFETY: the test has the tensors alone.
    unsafe { tensor::borrow_in_place(execution(), output, inputs, body) }
}
