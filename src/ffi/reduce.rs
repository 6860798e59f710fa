//! Reductions along axes, softmax and the norms of layers. `build/reduce.rs` writes the exports of the statistics.

use std::ffi::c_int;
use std::ptr::null;

use smallvec::SmallVec;

use super::arguments::required;
use super::boundary::boundary;
use super::expr::{build, ndpool_expr};
use super::flags::*;
use super::{ndpool_state, ndpool_status, ndpool_tensor};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::expr::Expr;
use crate::layout::MAX_AXES;
use crate::reduce::Extremum;
use crate::reduce::axes::{
    self, AxisReduction, Normalisation, Normaliser, Options, Statistic, TopK, check_dtype, checked_axes, checked_axis,
};
use crate::tensor::{InPlace, Input, InputView, Output, Tensor, borrow, borrow_many};

#[derive(Clone, Copy)]
enum Axes {
    One(c_int),
    List(c_int, *const c_int),
}

/// The `naxes` entries of a caller's `axes`.
pub(super) unsafe fn listed_axes<'a>(naxes: c_int, axes: *const c_int) -> Result<&'a [c_int]> {
    match usize::try_from(naxes) {
        Ok(0) => Ok(&[]),
        Ok(count @ ..=MAX_AXES) => required(axes, "axes").map(|_| std::slice::from_raw_parts(axes, count)),
        _ => refuse!(Range, "naxes is {naxes}, but must be from 0 to {MAX_AXES}"),
    }
}

unsafe fn checked(
    statistic: Statistic,
    axes: Axes,
    flags: u32,
    dtype: Dtype,
    sizes: &[usize],
) -> Result<AxisReduction> {
    let accepted = NDPOOL_SKIP_NAN
        | NDPOOL_KEEP_AXES
        | match statistic {
            Statistic::Mean => NDPOOL_ROUND_HALF_AWAY,
            Statistic::Variance | Statistic::Deviation => NDPOOL_UNBIASED,
            _ => 0,
        };
    if flags & !accepted != 0 {
        return Err(refusal("flags", flags, accepted));
    }
    let has = |flag: u32| flags & flag != 0;
    let options = Options {
        skips_nan: has(NDPOOL_SKIP_NAN),
        is_unbiased: has(NDPOOL_UNBIASED),
        keeps_axes: has(NDPOOL_KEEP_AXES),
        rounds_half_away: has(NDPOOL_ROUND_HALF_AWAY),
    };
    let reduced = match axes {
        Axes::One(axis) => 1 << checked_axis("axis", axis, sizes)?,
        Axes::List(naxes, axes) => checked_axes(listed_axes(naxes, axes)?, sizes)?,
    };
    AxisReduction::new(statistic, options, reduced, dtype, sizes)
}

#[inline(never)]
unsafe fn reduce(
    state: *mut ndpool_state,
    name: &str,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    statistic: Statistic,
    axes: Axes,
    flags: u32,
) -> ndpool_status {
    boundary(state, name, |settings| {
        let (out, x, execution) = (required(out, "out")?, required(x, "x")?, settings.execution());
        let reduction = checked(statistic, axes, flags, x.dtype(), x.sizes())?;
        check_dtype("out", out.dtype(), reduction.result_dtype(x.dtype()), x.dtype())?;
        let out = Output { name: "out", tensor: out, sizes: &reduction.result_sizes(x.sizes()) };
        borrow(execution, [out], [Input { name: "x", tensor: x }], |[out], [x]| {
            reduction.run(execution, out, axes::Input::Stored(InputView::Apart(x)))
        })
    })
}

#[inline(never)]
unsafe fn reduce_lazily(
    state: *mut ndpool_state,
    name: &str,
    x: *const ndpool_expr,
    statistic: Statistic,
    axes: Axes,
    flags: u32,
) -> *mut ndpool_expr {
    build(state, name, [x], &|_, [x]| Expr::reduce(checked(statistic, axes, flags, x.dtype(), x.sizes())?, x))
}

#[inline(never)]
unsafe fn normalise(
    state: *mut ndpool_state,
    name: &str,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    normaliser: Normaliser,
    axes: c_int,
    weights: [*const ndpool_tensor; 2],
) -> ndpool_status {
    boundary(state, name, |settings| {
        let (out, x, weights) = (required(out, "out")?, required(x, "x")?, weights.map(|weight| weight.as_ref()));
        let shapes = weights.map(|weight| weight.map(|weight: &Tensor| (weight.dtype(), weight.sizes())));
        let normalisation = Normalisation::new(normaliser, axes, (x.dtype(), x.sizes()), shapes)?;
        check_dtype("out", out.dtype(), x.dtype(), x.dtype())?;
        let given = [Some(x), weights[0], weights[1]].into_iter().zip(["x", "weight", "bias"]);
        let inputs: SmallVec<[Input; 3]> =
            given.filter_map(|(tensor, name)| Some(Input { name, tensor: tensor? })).collect();
        let (out, execution) = (Output { name: "out", tensor: out, sizes: x.sizes() }, settings.execution());
        borrow_many(execution, out, &inputs, InPlace::IfIdentical, |out, inputs| {
            normalisation.run(execution, out, inputs)
        })
    })
}

#[inline(never)]
unsafe fn normalise_lazily(
    state: *mut ndpool_state,
    name: &str,
    x: *const ndpool_expr,
    normaliser: Normaliser,
    axes: c_int,
    weights: [*const ndpool_expr; 2],
) -> *mut ndpool_expr {
    build(state, name, [x], &|_, [x]| {
        let weights = weights.map(|weight| weight.as_ref().map(|weight| &weight.root));
        let normalisation =
            Normalisation::new(normaliser, axes, x.shape(), weights.map(|weight| weight.map(|weight| weight.shape())))?;
        Expr::normalise(
            normalisation,
            &[x].into_iter().chain(weights.into_iter().flatten()).collect::<SmallVec<[_; 3]>>(),
        )
    })
}

/// The int64 index of the first largest value along `axis`, or of the first NaN. With NDPOOL_SKIP_NAN it is -1 if all
/// are NaN. It takes NDPOOL_KEEP_AXES too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_argmax(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    axis: c_int,
    flags: u32,
) -> ndpool_status {
    reduce(state, "tensor_argmax", out, x, Statistic::Position(Extremum::Max), Axes::One(axis), flags)
}

/// The int64 index of the first smallest value along `axis`, or of the first NaN. With NDPOOL_SKIP_NAN it is -1 if all
/// are NaN. It takes NDPOOL_KEEP_AXES too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_argmin(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    axis: c_int,
    flags: u32,
) -> ndpool_status {
    reduce(state, "tensor_argmin", out, x, Statistic::Position(Extremum::Min), Axes::One(axis), flags)
}

/// The `k` largest values along `axis`, the largest first, and their int64 `indices`, which may be NULL. NaN comes before
/// all numbers, and equals come by index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_topk(
    state: *mut ndpool_state,
    values: *mut ndpool_tensor,
    indices: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    axis: c_int,
    k: i64,
) -> ndpool_status {
    boundary(state, "tensor_topk", |settings| {
        let (values, x, execution) = (required(values, "values")?, required(x, "x")?, settings.execution());
        let top = TopK::new(axis, k, x.dtype(), x.sizes())?;
        check_dtype("values", values.dtype(), x.dtype(), x.dtype())?;
        let (sizes, inputs) = (&top.result_sizes(x.sizes()), [Input { name: "x", tensor: x }]);
        let values = Output { name: "values", tensor: values, sizes };
        let Some(indices) = indices.as_ref() else {
            return borrow(execution, [values], inputs, |[values], [x]| top.run(execution, values, None, x));
        };
        check_dtype("indices", indices.dtype(), Dtype::Int64, x.dtype())?;
        let outputs = [values, Output { name: "indices", tensor: indices, sizes }];
        borrow(execution, outputs, inputs, |[values, indices], [x]| top.run(execution, values, Some(indices), x))
    })
}

/// `exp(x) / sum(exp(x))` along `axis`, of a floating type, without overflow on the way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_softmax(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    axis: c_int,
) -> ndpool_status {
    normalise(state, "tensor_softmax", out, x, Normaliser::Softmax, axis, [null(); 2])
}

/// The expression for tensor_softmax.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_softmax(
    state: *mut ndpool_state,
    x: *const ndpool_expr,
    axis: c_int,
) -> *mut ndpool_expr {
    normalise_lazily(state, "ndpool_expr_softmax", x, Normaliser::Softmax, axis, [null(); 2])
}

/// The logarithm of tensor_softmax, which stays finite where that vanishes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_log_softmax(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    axis: c_int,
) -> ndpool_status {
    normalise(state, "tensor_log_softmax", out, x, Normaliser::LogSoftmax, axis, [null(); 2])
}

/// The expression for tensor_log_softmax.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_log_softmax(
    state: *mut ndpool_state,
    x: *const ndpool_expr,
    axis: c_int,
) -> *mut ndpool_expr {
    normalise_lazily(state, "ndpool_expr_log_softmax", x, Normaliser::LogSoftmax, axis, [null(); 2])
}

/// `(x - mean) / sqrt(variance + epsilon) * weight + bias`, over the last `naxes` axes. `weight` and `bias` have the
/// sizes of those axes and the dtype of `x`, and each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_layer_norm(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    naxes: c_int,
    weight: *const ndpool_tensor,
    bias: *const ndpool_tensor,
    epsilon: f64,
) -> ndpool_status {
    normalise(state, "tensor_layer_norm", out, x, Normaliser::Layer(epsilon), naxes, [weight, bias])
}

/// The expression for tensor_layer_norm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_layer_norm(
    state: *mut ndpool_state,
    x: *const ndpool_expr,
    naxes: c_int,
    weight: *const ndpool_expr,
    bias: *const ndpool_expr,
    epsilon: f64,
) -> *mut ndpool_expr {
    normalise_lazily(state, "ndpool_expr_layer_norm", x, Normaliser::Layer(epsilon), naxes, [weight, bias])
}

/// `x / sqrt(mean(x * x) + epsilon) * weight`, over the last `naxes` axes. `weight` is as for tensor_layer_norm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_rms_norm(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    naxes: c_int,
    weight: *const ndpool_tensor,
    epsilon: f64,
) -> ndpool_status {
    normalise(state, "tensor_rms_norm", out, x, Normaliser::RootMeanSquare(epsilon), naxes, [weight, null()])
}

/// The expression for tensor_rms_norm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpool_expr_rms_norm(
    state: *mut ndpool_state,
    x: *const ndpool_expr,
    naxes: c_int,
    weight: *const ndpool_expr,
    epsilon: f64,
) -> *mut ndpool_expr {
    normalise_lazily(state, "ndpool_expr_rms_norm", x, Normaliser::RootMeanSquare(epsilon), naxes, [weight, null()])
}

include!(concat!(env!("OUT_DIR"), "/reduce.rs"));
