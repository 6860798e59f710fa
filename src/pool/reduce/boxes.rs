//! Where padding is resolved: a tile falls into boxes of windows, each with one list of real taps.

use super::Windows;
use super::nest::Nest;
use crate::pool::kernels::MAX_TAPS;
use crate::pool::memory::Block;
use crate::pool::shape::{Axis, Run};

/// Evenly spaced taps.
#[derive(Clone, Copy)]
pub struct Line {
    pub count: usize,
    /// In bytes.
    pub step: usize,
    pub first_code: i64,
    pub code_step: i64,
}

impl Line {
    pub fn plain(count: usize, step: usize) -> Line {
        Line { count, step, first_code: 0, code_step: 0 }
    }

    #[inline]
    pub fn code(&self, tap: usize) -> i64 {
        self.first_code.wrapping_add((tap as i64).wrapping_mul(self.code_step))
    }
}

/// The outputs where one run of each axis meets the others, and the real taps that their windows share.
pub(super) struct BoxOfWindows {
    pub nest: Nest,
    pub lines: [Line; 3],
    pub first_code: i64,
    /// An average's divisor.
    pub counted: f64,
}

impl BoxOfWindows {
    /// Lends `body` the offset and the code of each tap, in row-major order.
    #[inline]
    pub fn listed(&self, body: impl FnOnce(&[usize], &[i64]) -> bool) -> bool {
        let [depths, heights, widths] = &self.lines;
        let (mut offsets, mut codes, mut count) = ([0; MAX_TAPS], [0; MAX_TAPS], 0);
        for depth in 0..depths.count {
            for height in 0..heights.count {
                let row_code = self.first_code.wrapping_add(depths.code(depth)).wrapping_add(heights.code(height));
                for width in 0..widths.count {
                    offsets[count] = depth * depths.step + height * heights.step + width * widths.step;
                    codes[count] = row_code.wrapping_add(widths.code(width));
                    count += 1;
                }
            }
        }
        body(&offsets[..count], &codes[..count])
    }
}

/// Visits the boxes that have a real tap, and returns whether any visit raised the alarm.
///
/// An axis that is not `pooled` has one tap, and is cut into runs only for their `counts`.
#[inline]
pub(super) fn for_each_box(
    windows: &Windows,
    pooled: [bool; 3],
    counts: bool,
    source: &Block,
    target: &Block,
    mut visit: impl FnMut(&BoxOfWindows) -> bool,
) -> bool {
    let whole = Nest::between(source, target);
    let untouched: [Axis; 3] = std::array::from_fn(|axis| Axis::identity(target.sizes()[axis + 1]));
    let runs = |axis: usize| {
        let windows = if pooled[axis] || counts { &windows.axes[axis] } else { &untouched[axis] };
        windows.runs().filter(|run| run.taps > 0)
    };
    let mut alarmed = false;
    for depth in runs(0) {
        for height in runs(1) {
            for width in runs(2) {
                alarmed |= visit(&box_of(windows, pooled, [depth, height, width], whole));
            }
        }
    }
    alarmed
}

#[inline]
fn box_of(windows: &Windows, pooled: [bool; 3], runs: [Run; 3], mut nest: Nest) -> BoxOfWindows {
    let (mut lines, mut first_code, mut counted) = ([Line::plain(1, 0); 3], windows.first_code, 1.0);
    for (axis, run) in runs.iter().enumerate() {
        let (steps, window) = (*nest.along(axis), &windows.axes[axis].window);
        let first_input = if pooled[axis] { run.first_input } else { run.first_output };
        nest.source = nest.source.wrapping_add(first_input.wrapping_mul(steps.source));
        nest.target = nest.target.wrapping_add(run.first_output.wrapping_mul(steps.target));
        nest.along(axis).count = run.outputs;
        counted *= run.counted as f64;
        if pooled[axis] {
            let (step, code_step) = (steps.source.wrapping_mul(window.dilation as usize), windows.code_steps[axis]);
            nest.along(axis).source = steps.source.wrapping_mul(window.stride as usize);
            lines[axis] = Line { count: run.taps, step, first_code: 0, code_step };
            first_code = first_code.wrapping_add(run.first_tap.wrapping_mul(code_step));
        }
    }
    BoxOfWindows { nest, lines, first_code, counted }
}
