//! General pooling.

use super::arguments::required;
use super::boundary::boundary;
use super::flags::*;
use super::{ndpool_state, ndpool_status, ndpool_tensor};
use crate::error::{Result, refuse};
use crate::pool::general::{self, Gradients, Quantized};
use crate::pool::{IndexOrder, Mode, Operation, Window};
use crate::reduce::Extremum;

/// A window's layout: the axes are (batch,) pooled axes, channels.
pub const NDPOOL_CHANNELS_LAST: i32 = 0;
/// A window's layout: the axes are (batch,) channels, pooled axes.
pub const NDPOOL_CHANNELS_FIRST: i32 = 1;

/// A window's mode: the pads are `pad_begin` and `pad_end`.
pub const NDPOOL_EXPLICIT: i32 = 0;
/// A window's mode: `ceil(size / stride)` outputs, with the odd pad behind.
pub const NDPOOL_SAME_UPPER: i32 = 1;
/// A window's mode: `ceil(size / stride)` outputs, with the odd pad in front.
pub const NDPOOL_SAME_LOWER: i32 = 2;
/// A window's mode: `output` windows share each axis evenly.
pub const NDPOOL_ADAPTIVE: i32 = 3;

/// A pooling window. A field that is 0 has its default, and one that the mode or the function has no use for is ignored.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ndpool_window {
    /// 1 to 3 pooled axes. The input has `rank + 2` axes, or `rank + 1` without a batch.
    pub rank: i32,
    /// NDPOOL_CHANNELS_LAST or NDPOOL_CHANNELS_FIRST: the order of the axes, whatever their strides.
    pub layout: i32,
    /// NDPOOL_EXPLICIT, NDPOOL_SAME_UPPER, NDPOOL_SAME_LOWER or NDPOOL_ADAPTIVE.
    pub mode: i32,
    /// Any of NDPOOL_CEIL_MODE, NDPOOL_COUNT_PADDING, NDPOOL_INDEX_WHOLE_TENSOR, NDPOOL_INDEX_COLUMN_MAJOR,
    /// NDPOOL_SKIP_NAN and NDPOOL_ROUND_HALF_AWAY.
    pub flags: u32,
    pub kernel: [i64; 3],
    /// 0 is the kernel.
    pub stride: [i64; 3],
    /// 0 is 1.
    pub dilation: [i64; 3],
    pub pad_begin: [i64; 3],
    pub pad_end: [i64; 3],
    /// The sizes of an adaptive output. All 1 is global pooling.
    pub output: [i64; 3],
    /// What an average divides by. 0 is the count, and 1 gives sum pooling.
    pub divisor: i64,
    /// Must be 0.
    pub reserved: [i64; 4],
}

/// The flags that every function accepts in a window, and those that a forward extreme or average does.
pub(super) const WINDOW_FLAGS: u32 =
    NDPOOL_CEIL_MODE | NDPOOL_COUNT_PADDING | NDPOOL_INDEX_WHOLE_TENSOR | NDPOOL_INDEX_COLUMN_MAJOR;
pub(super) const EXTREME_FLAGS: u32 = WINDOW_FLAGS | NDPOOL_SKIP_NAN;
pub(super) const AVERAGE_FLAGS: u32 = EXTREME_FLAGS | NDPOOL_ROUND_HALF_AWAY;

/// The caller's window, if its enumerations exist and its flags are among the `accepted`.
pub(super) unsafe fn window_of(window: *const ndpool_window, accepted: u32) -> Result<Window> {
    with_window(window, accepted, |window| Ok(*window))
}

/// Lends `body` what [`window_of`] gives. A small call notices the time that it takes to move a window.
#[inline(always)]
unsafe fn with_window<T>(
    window: *const ndpool_window,
    accepted: u32,
    body: impl FnOnce(&Window) -> Result<T>,
) -> Result<T> {
    let &ndpool_window {
        rank,
        layout,
        mode,
        flags,
        kernel,
        stride,
        dilation,
        pad_begin,
        pad_end,
        output,
        divisor,
        reserved,
    } = required(window, "window")?;
    if !(1..=3).contains(&rank) {
        refuse!(Argument, "window rank is {rank}, but must be from 1 to 3");
    }
    if layout != NDPOOL_CHANNELS_LAST && layout != NDPOOL_CHANNELS_FIRST {
        refuse!(
            Argument,
            "window layout is {layout}, but must be NDPOOL_CHANNELS_LAST (0) or NDPOOL_CHANNELS_FIRST (1)"
        );
    }
    if flags & !accepted != 0 {
        return Err(refusal("window flags", flags, accepted));
    }
    if let Some(index) = reserved.iter().position(|&field| field != 0) {
        refuse!(Argument, "window reserved[{index}] is {}, but must be 0", reserved[index]);
    }
    let has = |flag: u32| flags & flag != 0;
    let mode = match mode {
        NDPOOL_EXPLICIT if has(NDPOOL_CEIL_MODE) => Mode::Ceil,
        NDPOOL_EXPLICIT => Mode::Floor,
        NDPOOL_SAME_UPPER => Mode::SameUpper,
        NDPOOL_SAME_LOWER => Mode::SameLower,
        NDPOOL_ADAPTIVE => Mode::Adaptive,
        _ => refuse!(Argument, "window mode is {mode}, but must be from NDPOOL_EXPLICIT (0) to NDPOOL_ADAPTIVE (3)"),
    };
    let index_order =
        IndexOrder { whole_tensor: has(NDPOOL_INDEX_WHOLE_TENSOR), column_major: has(NDPOOL_INDEX_COLUMN_MAJOR) };
    let (rank, channels_first, count_padding) =
        (rank as usize, layout == NDPOOL_CHANNELS_FIRST, has(NDPOOL_COUNT_PADDING));
    body(&Window {
        rank,
        channels_first,
        mode,
        count_padding,
        rounds_half_away: has(NDPOOL_ROUND_HALF_AWAY),
        skips_nan: has(NDPOOL_SKIP_NAN),
        index_order,
        kernel,
        stride,
        dilation,
        pad_begin,
        pad_end,
        output,
        divisor,
    })
}

unsafe fn gradients<'a>(
    grad_input: *const ndpool_tensor,
    grad_output: *const ndpool_tensor,
    input: *const ndpool_tensor,
) -> Result<Gradients<'a>> {
    let (grad_input, grad_output) = (required(grad_input, "grad_input")?, required(grad_output, "grad_output")?);
    Ok(Gradients { grad_input, grad_output, input: required(input, "input")? })
}

/// Writes the sizes that pooling gives to `sizes`, one for each axis of `input`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_pool_sizes(
    state: *mut ndpool_state,
    sizes: *mut i64,
    input: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_pool_sizes", |_| {
        required(sizes, "sizes")?;
        for (axis, &size) in
            general::sizes(required(input, "input")?, &window_of(window, AVERAGE_FLAGS)?)?.iter().enumerate()
        {
            sizes.add(axis).write(size as i64);
        }
        Ok(())
    })
}

/// The largest value of each window, for any dtype. NaN wins, and the first of equals.
///
/// `indices` may be NULL. If int64 it gets each winner's offset, and if uint8 its tap's number in the kernel.
/// With NDPOOL_SKIP_NAN, only a window that holds nothing else gives NaN, and then the index -1 (or 255).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_max_pool(
    state: *mut ndpool_state,
    output: *mut ndpool_tensor,
    indices: *mut ndpool_tensor,
    input: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_max_pool", |settings| {
        let (output, input) = (required(output, "output")?, required(input, "input")?);
        with_window(window, EXTREME_FLAGS, |window| {
            general::extreme(settings.execution(), Extremum::Max, output, indices.as_ref(), input, window)
        })
    })
}

/// The smallest value of each window, by the rules of tensor_max_pool.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_min_pool(
    state: *mut ndpool_state,
    output: *mut ndpool_tensor,
    indices: *mut ndpool_tensor,
    input: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_min_pool", |settings| {
        let (output, input) = (required(output, "output")?, required(input, "input")?);
        with_window(window, EXTREME_FLAGS, |window| {
            general::extreme(settings.execution(), Extremum::Min, output, indices.as_ref(), input, window)
        })
    })
}

/// The average of each window, for any dtype. Integers saturate, and round half to even or as the flags say. With
/// NDPOOL_SKIP_NAN a NaN is neither added nor counted, and a window that holds nothing else gives NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_avg_pool(
    state: *mut ndpool_state,
    output: *mut ndpool_tensor,
    input: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_avg_pool", |settings| {
        let (output, input) = (required(output, "output")?, required(input, "input")?);
        with_window(window, AVERAGE_FLAGS, |window| {
            general::values(settings.execution(), Operation::Average, output, input, window)
        })
    })
}

/// The average of each window of a quantised tensor. `output` and `input` are each int8 or uint8.
///
/// With `m` the mean of `q - input_zero`, in which a counted pad is 0, the result is `m * input_scale / output_scale`,
/// rounded, plus `output_zero`, saturated. It is exact if the scales are equal, and else may round either way within
/// 2^-10 of a half. The scales are positive and finite, and each zero point is a value of its tensor's dtype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_avg_pool_quantized(
    state: *mut ndpool_state,
    output: *mut ndpool_tensor,
    input: *const ndpool_tensor,
    window: *const ndpool_window,
    input_scale: f64,
    input_zero: i32,
    output_scale: f64,
    output_zero: i32,
) -> ndpool_status {
    boundary(state, "tensor_avg_pool_quantized", |settings| {
        let output = Quantized { tensor: required(output, "output")?, scale: output_scale, zero: output_zero };
        let input = Quantized { tensor: required(input, "input")?, scale: input_scale, zero: input_zero };
        with_window(window, AVERAGE_FLAGS, |window| {
            general::quantized_average(settings.execution(), output, input, window)
        })
    })
}

/// `(sum of abs(x)^p)^(1/p)` over each window, for a real floating dtype and `p > 0`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_lp_pool(
    state: *mut ndpool_state,
    output: *mut ndpool_tensor,
    input: *const ndpool_tensor,
    window: *const ndpool_window,
    p: f64,
) -> ndpool_status {
    boundary(state, "tensor_lp_pool", |settings| {
        let (output, input) = (required(output, "output")?, required(input, "input")?);
        with_window(window, WINDOW_FLAGS, |window| {
            general::values(settings.execution(), Operation::Lp(p), output, input, window)
        })
    })
}

/// Overwrites `grad_input` with the gradient of tensor_max_pool.
///
/// `indices` are those of the forward pass, and are checked; only the sizes and dtype of `input` are then read.
/// If NULL, the winners are found again from `input`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_max_pool_backward(
    state: *mut ndpool_state,
    grad_input: *mut ndpool_tensor,
    grad_output: *const ndpool_tensor,
    input: *const ndpool_tensor,
    indices: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_max_pool_backward", |settings| {
        gradients(grad_input, grad_output, input)?.extreme(
            settings.execution(),
            Extremum::Max,
            indices.as_ref(),
            &window_of(window, WINDOW_FLAGS)?,
        )
    })
}

/// Overwrites `grad_input` with the gradient of tensor_min_pool, as tensor_max_pool_backward does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_min_pool_backward(
    state: *mut ndpool_state,
    grad_input: *mut ndpool_tensor,
    grad_output: *const ndpool_tensor,
    input: *const ndpool_tensor,
    indices: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_min_pool_backward", |settings| {
        gradients(grad_input, grad_output, input)?.extreme(
            settings.execution(),
            Extremum::Min,
            indices.as_ref(),
            &window_of(window, WINDOW_FLAGS)?,
        )
    })
}

/// Overwrites `grad_input` with the gradient of tensor_avg_pool. Only the sizes of `input` are read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_avg_pool_backward(
    state: *mut ndpool_state,
    grad_input: *mut ndpool_tensor,
    grad_output: *const ndpool_tensor,
    input: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_avg_pool_backward", |settings| {
        gradients(grad_input, grad_output, input)?.average(settings.execution(), &window_of(window, WINDOW_FLAGS)?)
    })
}

/// Overwrites `grad_input` with the gradient of tensor_lp_pool. An input of 0 gets 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_lp_pool_backward(
    state: *mut ndpool_state,
    grad_input: *mut ndpool_tensor,
    grad_output: *const ndpool_tensor,
    input: *const ndpool_tensor,
    window: *const ndpool_window,
    p: f64,
) -> ndpool_status {
    boundary(state, "tensor_lp_pool_backward", |settings| {
        gradients(grad_input, grad_output, input)?.lp(settings.execution(), &window_of(window, WINDOW_FLAGS)?, p)
    })
}

/// Puts each value of `input` at its index in `output`, and 0 elsewhere. Of equal indices the last wins.
///
/// The caller sizes `output`. For uint8 indices, `window` must pool those sizes to the sizes of `input`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_max_unpool(
    state: *mut ndpool_state,
    output: *mut ndpool_tensor,
    input: *const ndpool_tensor,
    indices: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_max_unpool", |settings| {
        let (output, input) = (required(output, "output")?, required(input, "input")?);
        general::unpool(
            settings.execution(),
            output,
            input,
            required(indices, "indices")?,
            &window_of(window, WINDOW_FLAGS)?,
        )
    })
}

/// Overwrites `grad_input` with the gradient of tensor_max_unpool, for a floating or complex dtype.
///
/// It gets the sizes of `indices`, and for each index the element of `grad_output` there. An index that names no
/// element, or that a later equal index overwrote, gets 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tensor_max_unpool_backward(
    state: *mut ndpool_state,
    grad_input: *mut ndpool_tensor,
    grad_output: *const ndpool_tensor,
    indices: *const ndpool_tensor,
    window: *const ndpool_window,
) -> ndpool_status {
    boundary(state, "tensor_max_unpool_backward", |settings| {
        let (grad_input, grad_output) = (required(grad_input, "grad_input")?, required(grad_output, "grad_output")?);
        let indices = required(indices, "indices")?;
        general::unpool_backward(
            settings.execution(),
            grad_input,
            grad_output,
            indices,
            &window_of(window, WINDOW_FLAGS)?,
        )
    })
}
