//! Checks a general window against an input's sizes.

use super::{Axis, Divisor, Geometry, IndexOrder};
use crate::addressing::window::{WindowAxis, steps_within};
use crate::error::{Result, refuse};
use crate::layout::Sizes;

/// A window whose enumerations are known to exist. Its numbers are not checked yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// 1 to 3.
    pub rank: usize,
    pub channels_first: bool,
    pub mode: Mode,
    pub count_padding: bool,
    pub rounds_half_away: bool,
    pub skips_nan: bool,
    pub index_order: IndexOrder,
    pub kernel: [i64; 3],
    pub stride: [i64; 3],
    pub dilation: [i64; 3],
    pub pad_begin: [i64; 3],
    pub pad_end: [i64; 3],
    pub output: [i64; 3],
    pub divisor: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Floor,
    Ceil,
    SameUpper,
    SameLower,
    Adaptive,
}

impl Window {
    #[inline]
    pub fn over(&self, input: &[usize]) -> Result<Geometry> {
        self.with_axes(input, |axis, place| self.axis(axis, input[place] as i64))
    }

    /// `pooled` makes each axis, from its number in the window and its place in the input.
    #[inline]
    fn with_axes(&self, input: &[usize], pooled: impl Fn(usize, usize) -> Result<Axis>) -> Result<Geometry> {
        let rank = self.rank;
        if input.len() != rank + 1 && input.len() != rank + 2 {
            refuse!(
                Shape,
                "input is {}, but a window of rank {rank} needs {} or {} axes",
                Sizes(input),
                rank + 1,
                rank + 2
            );
        }
        if self.divisor < 0 {
            refuse!(Argument, "window divisor is {}, but must be positive, or 0 for the count", self.divisor);
        }
        let leading = input.len() - rank - 1;
        let first_pooled = leading + usize::from(self.channels_first);
        let channels = input[if self.channels_first { leading } else { leading + rank }];
        let mut geometry = Geometry::new((leading == 1).then(|| input[0]), channels, rank, self.channels_first);
        for axis in 0..rank {
            geometry.push(first_pooled + axis, pooled(axis, first_pooled + axis)?);
        }
        geometry.divisor = if self.divisor == 0 { Divisor::Count } else { Divisor::Fixed(self.divisor) };
        (geometry.index_order, geometry.rounds_half_away) = (self.index_order, self.rounds_half_away);
        geometry.skips_nan = self.skips_nan;
        Ok(geometry)
    }

    /// For int64 indices, which need no kernel: any `pooled` sizes with the batch and the channels of `input`.
    pub fn between(&self, input: &[usize], pooled: &[usize]) -> Result<Geometry> {
        self.with_axes(input, |_, place| {
            let (input, output) = (input[place] as i64, pooled[place] as i64);
            Ok(Axis::regular(WindowAxis { input, output, kernel: 1, stride: 1, dilation: 1, pad: 0 }))
        })
    }

    #[inline]
    fn axis(&self, axis: usize, input: i64) -> Result<Axis> {
        let at_least = |least: i64, name: &str, field: &[i64; 3]| {
            if field[axis] < least {
                refuse!(Argument, "window {name}[{axis}] is {}, but must be at least {least}", field[axis]);
            }
            Ok(field[axis])
        };
        if self.mode == Mode::Adaptive {
            let output = at_least(1, "output", &self.output)?;
            if input == 0 {
                refuse!(Shape, "pooled axis {axis} of input is empty, but an adaptive window needs an element");
            }
            return Ok(Axis::adaptive(input, output));
        }
        let kernel = at_least(1, "kernel", &self.kernel)?;
        let stride = match at_least(0, "stride", &self.stride)? {
            0 => kernel,
            stride => stride,
        };
        let dilation = at_least(0, "dilation", &self.dilation)?.max(1);
        let Some(extent) = dilation.checked_mul(kernel - 1).and_then(|span| span.checked_add(1)) else {
            refuse!(Overflow, "window kernel[{axis}] {kernel} with dilation {dilation} spans more than int64 holds");
        };
        let reach = |output: i64| (output - 1).checked_mul(stride)?.checked_add(extent);

        let (pad_begin, pad_end) = if matches!(self.mode, Mode::SameUpper | Mode::SameLower) {
            let Some(reach) = reach((input as u64).div_ceil(stride as u64).max(1) as i64) else {
                refuse!(Overflow, "window kernel[{axis}] {kernel} needs more SAME padding than int64 holds");
            };
            let total = if input == 0 { 0 } else { (reach - input).max(0) };
            let begin = if self.mode == Mode::SameUpper { total / 2 } else { total - total / 2 };
            (begin, total - begin)
        } else {
            (at_least(0, "pad_begin", &self.pad_begin)?, at_least(0, "pad_end", &self.pad_end)?)
        };
        let Some(padded) = input.checked_add(pad_begin).and_then(|sum| sum.checked_add(pad_end)) else {
            refuse!(
                Overflow,
                "window pad_begin[{axis}] {pad_begin} + {input} + pad_end[{axis}] {pad_end} overflows int64"
            );
        };

        let mut output = (padded - extent).div_euclid(stride) + 1;
        if self.mode == Mode::Ceil {
            output += i64::from((padded - extent).rem_euclid(stride) != 0);
            output -= i64::from((output - 1).saturating_mul(stride) >= input + pad_begin);
        }
        if output < 1 {
            refuse!(
                Shape,
                "window kernel[{axis}] spans {extent}, but pooled axis {axis} of input has {input} elements, \
                 {padded} with its pads, which leaves no output"
            );
        }
        if reach(output).is_none() {
            refuse!(Overflow, "with stride[{axis}] {stride}, the last window of ceil mode ends past what int64 holds");
        }
        let mut checked = Axis::regular(WindowAxis { input, output, kernel, stride, dilation, pad: pad_begin });
        if self.count_padding {
            checked.last_padded_count = Some(steps_within((output - 1) * stride, dilation, kernel, padded).end);
        }
        Ok(checked)
    }
}
