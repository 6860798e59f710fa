//! Pooling on a device: one kernel for each kind of pooling and dtype, run once for each pass.

mod passes;

use super::driver::{Argument, Array, Device};
use super::preamble;
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::expr::{Pooling, PoolingKind};
use crate::layout::Sizes;
use crate::pool::{Axis, Divisor};
use crate::reduce::Extremum;
use crate::trace;

/// The source of a rule, whose `partial` is so many elements of a dtype.
pub fn average_rule(dtype: Dtype, rounds_half_away: bool) -> (&'static str, Dtype, usize) {
    match dtype.is_integer() {
        true if rounds_half_away => {
            (concat!("\n#define ROUND_HALF_AWAY\n", include_str!("integer_average.cl")), Dtype::Int64, 2)
        }
        true => (include_str!("integer_average.cl"), Dtype::Int64, 2),
        false => (include_str!("average.cl"), dtype.widened_half(), 2),
    }
}

/// Pools `input` into a new array of `sizes`, which have elements.
#[expect(unsafe_code, reason = "it launches kernels")]
pub fn run(device: &'static Device, pooling: &Pooling, input: &Array, sizes: &[usize]) -> Result<Array> {
    let (Pooling { kind, geometry, channels_first }, dtype) = (pooling, input.dtype());
    let inner = if *channels_first { 1 } else { geometry.channels };
    let planes = geometry.batch * geometry.channels;
    let (rule, partial_dtype, width) = match kind {
        PoolingKind::Extreme(Extremum::Max) => (include_str!("extreme.cl"), dtype, 1),
        PoolingKind::Extreme(Extremum::Min) => (concat!("\n#define MINIMUM\n", include_str!("extreme.cl")), dtype, 1),
        PoolingKind::Average => average_rule(dtype, geometry.rounds_half_away),
    };
    let (skipping, width) = match geometry.divisor {
        _ if !geometry.skips_nan || dtype.is_integer() => ("", width),
        _ if matches!(kind, PoolingKind::Extreme(_)) => ("\n#define SKIP_NAN\n", width),
        Divisor::Fixed(_) => ("\n#define SKIP_NAN taps\n", 2 * width),
        _ if geometry.axes.iter().all(|axis| axis.last_padded_count.is_none()) => {
            ("\n#define SKIP_NAN numbers\n", 2 * width)
        }
        _ => ("\n#define SKIP_NAN (taps - nans)\n", 2 * width),
    };
    // For an extreme, the count of real taps tells an empty window.
    let (divisor, whole) = match (kind, geometry.divisor) {
        (PoolingKind::Extreme(_), _) => (0, geometry.axes.map(|axis| Axis { last_padded_count: None, ..axis })),
        (PoolingKind::Average, Divisor::Count) => (0, geometry.axes),
        (PoolingKind::Average, Divisor::Fixed(divisor)) => (divisor as usize, geometry.axes),
    };
    let result = Array::new(device, dtype, sizes)?;
    let volume = |sizes: [usize; 5]| sizes.into_iter().fold(1, usize::saturating_mul);
    assert_eq!([input.count(), result.count()], [geometry.input_sizes(), geometry.output_sizes()].map(volume));

    let passes = passes::of(&geometry.axes, planes, device.limits().busy_items);
    let mut earlier = None;
    for (number, pass) in passes.iter().enumerate() {
        let (is_first, is_last) = (number == 0, number + 1 == passes.len());
        let count = planes * pass.outputs();
        let partials = if is_last { None } else { Some(Array::new(device, partial_dtype, &[count, width])?) };
        let (from, to) = (earlier.as_ref().unwrap_or(input), partials.as_ref().unwrap_or(&result));

        let mut arguments = vec![Argument::Array(to), Argument::Array(from)];
        arguments.extend([count, inner, is_first.into(), is_last.into(), divisor].map(Argument::Size));
        for (axis, parts) in pass.axes.iter().zip(pass.parts).chain(whole.iter().zip([1; 3])) {
            arguments.push(describe(device, axis, parts)?);
        }
        let source =
            preamble(device.limits(), dtype, count.max(from.count())) + skipping + rule + include_str!("pool.cl");
        // SAFETY: the arguments are those of pool.cl, which reads only real taps and writes `count` new elements.
        unsafe { device.launch(&source, &arguments, count)? };
        trace::note(|| {
            let (sizes, passes) = (Sizes(input.shape().sizes), passes.len());
            let kind = match kind {
                PoolingKind::Extreme(Extremum::Max) => "Maximum",
                PoolingKind::Extreme(Extremum::Min) => "Minimum",
                PoolingKind::Average => "Average",
            };
            format!(
                "{kind} pooling on {dtype} {sizes}, kernel {} of {passes} on {device}, work-items {count}",
                number + 1
            )
        });
        earlier = partials;
    }
    Ok(result)
}

/// An axis as pool.cl reads it.
fn describe(device: &Device, axis: &Axis, parts: usize) -> Result<Argument<'static>> {
    let window = axis.window;
    if axis.adaptive.is_some() && window.input.checked_mul(window.output).is_none() {
        refuse!(Device, "{device} cannot place {} adaptive windows on {} elements", window.output, window.input);
    }
    let kernel = if axis.adaptive.is_some() { 0 } else { window.kernel };
    let last_count = axis.last_padded_count.unwrap_or(-1);
    let (stride, dilation) = (window.stride, window.dilation);
    Ok(Argument::Long8([window.input, window.output, kernel, stride, dilation, window.pad, last_count, parts as i64]))
}
