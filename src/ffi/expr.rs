//! Lazy expressions. `build/expr.rs` writes a builder for each elementwise function.

use std::array::from_fn;
use std::ffi::c_int;
use std::sync::{Arc, OnceLock};

use super::arguments::{into_handle, release, required, shared};
use super::boundary::{boundary, builder_boundary};
use super::constants::NDPOOL_OK;
use super::device::on_device;
use super::math::OPERANDS;
use super::pool::{AVERAGE_FLAGS, EXTREME_FLAGS, ndpool_window, window_of};
use super::settings::Settings;
use super::state::ndpool_last_status;
use super::{ndpool_dtype, ndpool_state, ndpool_status, ndpool_tensor};
use crate::error::{Result, fault};
use crate::expr::{Evaluator, Expr, PoolingKind, Schedule, listed};
use crate::layout::Sizes;
use crate::math::Function;
use crate::parallel::Execution;
use crate::reduce::Extremum;
use crate::tensor::{Input, Output, Tensor, borrow_many};

/// A counted computation that runs when it is asked for. It never changes, and many threads may use it at once.
///
/// Each function that returns one gives a new reference for ndpool_expr_free, and consumes none. It checks sizes and
/// dtypes at once. Given a NULL expression it returns NULL, and keeps the error that the state has, if it has one.
pub struct ndpool_expr {
    pub(super) root: Arc<Expr>,
    /// Made at the first evaluation. It is kept here, and not in the graph, so that it ends with the handle.
    schedule: OnceLock<Schedule>,
}

impl ndpool_expr {
    fn schedule(&self) -> Result<&Schedule> {
        if let Some(schedule) = self.schedule.get() {
            return Ok(schedule);
        }
        let schedule = Schedule::of(&self.root)?;
        Ok(self.schedule.get_or_init(|| schedule))
    }
}

type Builder<'a, const N: usize> = dyn Fn(&Settings, [&Arc<Expr>; N]) -> Result<Expr> + 'a;

/// Builds on the operands `x` and, if there are more, `y` and `mask`.
#[inline(never)]
pub(super) unsafe fn build<const N: usize>(
    state: *mut ndpool_state,
    name: &str,
    operands: [*const ndpool_expr; N],
    builder: &Builder<N>,
) -> *mut ndpool_expr {
    builder_boundary(state, name, operands.iter().any(|operand| operand.is_null()), |settings| {
        for (operand, name) in operands.into_iter().zip(OPERANDS) {
            required(operand, name)?;
        }
        Ok(handle(builder(settings, from_fn(|index| &(*operands[index]).root))?))
    })
}

#[inline(never)]
unsafe fn elementwise<const N: usize>(
    state: *mut ndpool_state,
    name: &str,
    function: Function,
    operands: [*const ndpool_expr; N],
    numbers: &[f64],
) -> *mut ndpool_expr {
    build(state, name, operands, &|_, operands| Expr::function(function, &operands, numbers))
}

fn handle(expr: Expr) -> *mut ndpool_expr {
    into_handle(ndpool_expr { root: Arc::new(expr), schedule: OnceLock::new() })
}

/// A leaf that retains `tensor`. Its values are read at each evaluation, when it must still have its present sizes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_of_tensor(
    state: *mut ndpool_state,
    tensor: *const ndpool_tensor,
) -> *mut ndpool_expr {
    builder_boundary(state, "ndpool_expr_of_tensor", tensor.is_null(), |_| {
        Ok(handle(Expr::of_tensor(&shared(tensor, "tensor")?)?))
    })
}

/// The expression for tensor_max_pool. The window is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_max_pool(
    state: *mut ndpool_state,
    x: *const ndpool_expr,
    window: *const ndpool_window,
) -> *mut ndpool_expr {
    build(state, "ndpool_expr_max_pool", [x], &|_, [x]| {
        Expr::pool(PoolingKind::Extreme(Extremum::Max), x, &window_of(window, EXTREME_FLAGS)?)
    })
}

/// The expression for tensor_min_pool. The window is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_min_pool(
    state: *mut ndpool_state,
    x: *const ndpool_expr,
    window: *const ndpool_window,
) -> *mut ndpool_expr {
    build(state, "ndpool_expr_min_pool", [x], &|_, [x]| {
        Expr::pool(PoolingKind::Extreme(Extremum::Min), x, &window_of(window, EXTREME_FLAGS)?)
    })
}

/// The expression for tensor_avg_pool. The window is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_avg_pool(
    state: *mut ndpool_state,
    x: *const ndpool_expr,
    window: *const ndpool_window,
) -> *mut ndpool_expr {
    build(state, "ndpool_expr_avg_pool", [x], &|_, [x]| {
        Expr::pool(PoolingKind::Average, x, &window_of(window, AVERAGE_FLAGS)?)
    })
}

/// Computes `x` now, on the state's device, and gives a leaf whose values stay there. Other devices can read it too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_eval(state: *mut ndpool_state, x: *const ndpool_expr) -> *mut ndpool_expr {
    build(state, "ndpool_expr_eval", [x], &|settings, _| {
        on_device(settings, |device| (*x).schedule()?.evaluate(device, settings.execution()))
    })
}

/// Computes `x` on the state's device, and writes it to `out`, converted as tensor_copy does. `out` may be a leaf.
///
/// If `x` is NULL and the state has an error, such as a builder's, this keeps that error and returns its status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_to_tensor(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_expr,
) -> ndpool_status {
    if x.is_null() && ndpool_last_status(state) != NDPOOL_OK {
        return ndpool_last_status(state);
    }
    boundary(state, "ndpool_expr_to_tensor", |settings| {
        let (out, x) = (required(out, "out")?, required(x, "x")?);
        on_device(settings, |device| write(device, settings.execution(), out, x.schedule()?))
    })
}

/// Computes the root on `device`, and writes it to `out` as a copy would.
pub(super) unsafe fn write(
    device: &dyn Evaluator,
    execution: Execution,
    out: &Tensor,
    schedule: &Schedule,
) -> Result<()> {
    let x = &schedule.root().expr;
    x.check_output(out)?;
    schedule.check_leaves()?;
    let leaves = listed(schedule.tensors().map(|tensor| Input { name: Schedule::LEAF, tensor }))?;
    let out = Output { name: "out", tensor: out, sizes: x.sizes() };
    borrow_many(execution, out, &leaves, schedule.in_place(), |out, leaves| {
        device.write(execution, schedule, out, leaves)
    })
}

/// The dtype of the values of `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_dtype(state: *mut ndpool_state, x: *const ndpool_expr) -> ndpool_dtype {
    boundary(state, "ndpool_expr_dtype", |_| Ok(required(x, "x")?.root.dtype() as ndpool_dtype))
}

/// The number of axes of `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_n_dimension(state: *mut ndpool_state, x: *const ndpool_expr) -> c_int {
    boundary(state, "ndpool_expr_n_dimension", |_| Ok(required(x, "x")?.root.sizes().len() as c_int))
}

/// The size of `x` along `axis`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_size(state: *mut ndpool_state, x: *const ndpool_expr, axis: c_int) -> i64 {
    boundary(state, "ndpool_expr_size", |_| {
        let sizes = required(x, "x")?.root.sizes();
        let size = usize::try_from(axis).ok().and_then(|axis| sizes.get(axis).copied());
        size.ok_or_else(|| fault!(Range, "axis {axis} is not one of the {} axes of {}", sizes.len(), Sizes(sizes)))
    })
}

/// Adds a reference to `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_retain(state: *mut ndpool_state, x: *mut ndpool_expr) -> ndpool_status {
    boundary(state, "ndpool_expr_retain", |_| shared(x, "x").map(std::mem::forget))
}

/// Drops a reference to `x`. Expressions that were built on it live on. NULL does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_free(state: *mut ndpool_state, x: *mut ndpool_expr) -> ndpool_status {
    _ = state;
    ndpool_expr_release(x);
    NDPOOL_OK
}

/// ndpool_expr_free, in the form that a finalizer needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_release(x: *mut ndpool_expr) {
    release(x);
}

include!(concat!(env!("OUT_DIR"), "/expr.rs"));
