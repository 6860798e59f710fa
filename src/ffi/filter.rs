//! Filters, padding and flipping. `build/filter.rs` writes the exports of the seven filters.

use std::ffi::c_int;

use super::arguments::required;
use super::boundary::boundary;
use super::constants::NDPOOL_MAX_AXES;
use super::flags::*;
use super::reduce::listed_axes;
use super::{ndpool_state, ndpool_status, ndpool_tensor};
use crate::error::{Result, refuse};
use crate::filter::pad::Padding;
use crate::filter::{Border, Filter, Options, Statistic};
use crate::parallel::Execution;
use crate::reduce::Extremum;
use crate::reduce::axes::{check_dtype, checked_axes};
use crate::tensor::{Input, Output, Tensor, View, ViewMut, borrow};

/// A border: nothing lies beyond an axis, so a window there holds fewer values.
pub const NDPOOL_BORDER_SHRINK: i32 = 0;
/// A border: the fill lies beyond an axis.
pub const NDPOOL_BORDER_CONSTANT: i32 = 1;
/// A border: `a a a` lies left of `a b c d`.
pub const NDPOOL_BORDER_NEAREST: i32 = 2;
/// A border: `c b a` lies left of `a b c d`.
pub const NDPOOL_BORDER_REFLECT: i32 = 3;
/// A border: `d c b` lies left of `a b c d`.
pub const NDPOOL_BORDER_MIRROR: i32 = 4;
/// A border: `b c d` lies left of `a b c d`.
pub const NDPOOL_BORDER_WRAP: i32 = 5;

/// A filter's window. A field that is 0 has its default.
///
/// The window of element `i` starts at `i - size / 2`, or with NDPOOL_TRAILING at `i - size + 1`. It may be longer than
/// its axis, while the input with its borders has at most 2^21 elements, or 64 times its own. That limit never stops a
/// shrinking border, nor a maximum or a minimum without a `min_count`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ndpool_filter {
    /// Along each axis of the input. 0 is 1, and up to three may be larger.
    pub size: [i64; NDPOOL_MAX_AXES as usize],
    /// One of the NDPOOL_BORDER_ constants.
    pub border: i32,
    /// NDPOOL_TRAILING and NDPOOL_SKIP_NAN. A variance or a deviation also takes NDPOOL_UNBIASED, and a mean or a median
    /// NDPOOL_ROUND_HALF_AWAY.
    pub flags: u32,
    /// For NDPOOL_BORDER_CONSTANT. It is converted as tensor_fill converts.
    pub fill: f64,
    /// A window with fewer values gives NaN. 0 is 1, and only floating types take more.
    pub min_count: i64,
    /// Must be 0.
    pub reserved: [i64; 4],
}

fn border_of(name: &str, border: i32) -> Result<Border> {
    Ok(match border {
        NDPOOL_BORDER_SHRINK => Border::Shrink,
        NDPOOL_BORDER_CONSTANT => Border::Constant,
        NDPOOL_BORDER_NEAREST => Border::Nearest,
        NDPOOL_BORDER_REFLECT => Border::Reflect,
        NDPOOL_BORDER_MIRROR => Border::Mirror,
        NDPOOL_BORDER_WRAP => Border::Wrap,
        _ => {
            refuse!(Argument, "{name} is {border}, but must be from NDPOOL_BORDER_SHRINK (0) to NDPOOL_BORDER_WRAP (5)")
        }
    })
}

fn options_of(filter: &ndpool_filter, statistic: Statistic) -> Result<Options> {
    let &ndpool_filter { size, border, flags, fill, min_count, reserved } = filter;
    let accepted = NDPOOL_TRAILING
        | NDPOOL_SKIP_NAN
        | match statistic {
            Statistic::Mean | Statistic::Median => NDPOOL_ROUND_HALF_AWAY,
            Statistic::Variance | Statistic::Deviation => NDPOOL_UNBIASED,
            _ => 0,
        };
    if flags & !accepted != 0 {
        return Err(refusal("filter flags", flags, accepted));
    }
    if let Some(index) = reserved.iter().position(|&field| field != 0) {
        refuse!(Argument, "filter reserved[{index}] is {}, but must be 0", reserved[index]);
    }
    let has = |flag: u32| flags & flag != 0;
    Ok(Options {
        size,
        border: border_of("filter border", border)?,
        fill,
        min_count,
        is_trailing: has(NDPOOL_TRAILING),
        skips_nan: has(NDPOOL_SKIP_NAN),
        is_unbiased: has(NDPOOL_UNBIASED),
        rounds_half_away: has(NDPOOL_ROUND_HALF_AWAY),
    })
}

/// Runs `body` on an `out` with these `sizes` and the dtype of `x`.
#[inline(never)]
unsafe fn write(
    execution: Execution,
    [out, x]: [&Tensor; 2],
    sizes: &[usize],
    body: &dyn Fn(ViewMut, View) -> Result<()>,
) -> Result<()> {
    check_dtype("out", out.dtype(), x.dtype(), x.dtype())?;
    let out = Output { name: "out", tensor: out, sizes };
    borrow(execution, [out], [Input { name: "x", tensor: x }], |[out], [x]| body(out, x))
}

#[inline(never)]
unsafe fn apply(
    state: *mut ndpool_state,
    name: &str,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    filter: *const ndpool_filter,
    statistic: Statistic,
) -> ndpool_status {
    boundary(state, name, |settings| {
        let (out, x, execution) = (required(out, "out")?, required(x, "x")?, settings.execution());
        let options = options_of(required(filter, "filter")?, statistic)?;
        let filter = Filter::new(statistic, &options, x.dtype(), x.sizes())?;
        write(execution, [out, x], x.sizes(), &|out, x| filter.run(execution, out, x))
    })
}

unsafe fn pad(execution: Execution, operands: [&Tensor; 2], padding: &Padding) -> Result<()> {
    write(execution, operands, &padding.sizes, &|out, x| {
        padding.run(execution, out, x);
        Ok(())
    })
}

/// A copy of `x`, of any dtype, with `before[i]` more elements in front of axis `i` and `after[i]` more behind it. A pad
/// may be longer than its axis. `border` is one of the NDPOOL_BORDER_ constants, but not NDPOOL_BORDER_SHRINK.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_pad(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    before: *const i64,
    after: *const i64,
    border: i32,
    fill: f64,
) -> ndpool_status {
    boundary(state, "tensor_pad", |settings| {
        let (out, x) = (required(out, "out")?, required(x, "x")?);
        let list = |pads, name| required(pads, name).map(|_| std::slice::from_raw_parts(pads, x.sizes().len()));
        let pads = [list(before, "before")?, list(after, "after")?];
        pad(settings.execution(), [out, x], &Padding::new(x.sizes(), pads, border_of("border", border)?, fill)?)
    })
}

/// A copy of `x`, of any dtype, that is reversed along `naxes` `axes`, or along all if `naxes` is 0. A negative axis counts
/// from the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_flip(
    state: *mut ndpool_state,
    out: *mut ndpool_tensor,
    x: *const ndpool_tensor,
    naxes: c_int,
    axes: *const c_int,
) -> ndpool_status {
    boundary(state, "tensor_flip", |settings| {
        let (out, x) = (required(out, "out")?, required(x, "x")?);
        let flipped = checked_axes(listed_axes(naxes, axes)?, x.sizes())?;
        pad(settings.execution(), [out, x], &Padding::flipping(x.sizes(), flipped))
    })
}

include!(concat!(env!("OUT_DIR"), "/filter.rs"));
