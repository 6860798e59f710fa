//! One axis of a sliding window: which taps of which output fall on the input.

use std::ops::Range;

/// Tap `t` of output `o` lies at `o * stride + t * dilation - pad`, and is real if that is in `0..input`.
///
/// The kernel, stride and dilation are positive, the sizes are not negative, and `input + pad` and the last tap of the
/// last output fit `i64`. A negative pad skips the start of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowAxis {
    pub input: i64,
    pub output: i64,
    pub kernel: i64,
    pub stride: i64,
    pub dilation: i64,
    pub pad: i64,
}

/// The `i` in `0..count` for which `first + i * step` is in `0..limit`. `step` is positive.
#[inline]
pub fn steps_within(first: i64, step: i64, count: i64, limit: i64) -> Range<i64> {
    let steps_to = |distance: i64| match (distance, step) {
        (..=0, _) => 0,
        (_, 1) => distance.min(count),
        _ => ((distance - 1) / step + 1).min(count),
    };
    let start = steps_to(-first);
    start..steps_to(limit.saturating_sub(first)).max(start)
}

impl WindowAxis {
    #[inline]
    pub fn position(&self, output: i64, tap: i64) -> i64 {
        output * self.stride - self.pad + tap * self.dilation
    }

    /// The distance from a window's first tap to just past its last.
    #[inline]
    pub fn extent(&self) -> i64 {
        (self.kernel - 1) * self.dilation + 1
    }

    /// The taps of `output` that are real.
    #[inline]
    pub fn real_taps(&self, output: i64) -> Range<i64> {
        steps_within(self.position(output, 0), self.dilation, self.kernel, self.input)
    }

    /// The outputs for which `tap` is real.
    #[inline]
    pub fn outputs_with_real(&self, tap: i64) -> Range<i64> {
        steps_within(self.position(0, tap), self.stride, self.output, self.input)
    }

    /// The outputs whose taps are all real.
    #[inline]
    pub fn whole_outputs(&self) -> Range<i64> {
        steps_within(self.position(0, 0), self.stride, self.output, self.input - self.extent() + 1)
    }
}
