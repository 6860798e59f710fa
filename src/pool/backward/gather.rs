//! Each input adds up what its windows send it, in one pass that writes it once.

use crate::element::Dtype;
use crate::pool::kernels::{MAX_TAPS, Reduction};
use crate::pool::memory::{Block, Workspace};
use crate::pool::reduce::{Plan, Windows, unfold, windows_tile};
use crate::pool::shape::Axes;
use crate::simd::Isa;

/// How many windows lie over an input, if pixels fill vectors and the windows are small and regular enough to gather.
pub fn gathered_windows(isa: Isa, lane: Dtype, channels: usize, axes: &Axes) -> Option<usize> {
    let (mut windows, mut phases, mut taps) = (1_i64, 1_i64, 1_i64);
    for axis in axes {
        windows = windows.saturating_mul((axis.window.kernel - 1) / axis.families().0 + 1);
        (phases, taps) = (phases.saturating_mul(axis.window.stride), taps.saturating_mul(axis.window.kernel));
    }
    let is_regular = axes.iter().all(|axis| axis.adaptive.is_none());
    let fills_vectors = !lane.is_complex() && channels * lane.size() >= isa.vector_bytes();
    (is_regular && fills_vectors && windows <= MAX_TAPS as i64 && phases <= 27 && taps <= 64)
        .then_some(windows as usize)
}

/// `windows` are the forward ones, from `target` to `gradient`, with a fixed divisor. For [`Reduction::Routed`],
/// their codes are the winners'.
pub fn gather(workspace: Workspace, reduction: Reduction, windows: &Windows, gradient: &Block, target: &Block) {
    let (isa, [depths, heights, widths]) = (workspace.isa, windows.axes);
    if windows_tile(windows.axes) && gradient.pixel_bytes() >= isa.vector_bytes() {
        return unfold(workspace, reduction, windows, gradient, target);
    }
    let plan = Plan::direct(isa, reduction, gradient.dtype());
    for depth in depths.phases() {
        for height in heights.phases() {
            for width in widths.phases() {
                let (mut target, mut first_code, mut code_steps) = (*target, 0, windows.code_steps);
                for (pooled, phase) in [&depth, &height, &width].into_iter().enumerate() {
                    target = target.every(pooled + 1, phase.first_input, phase.input_step);
                    first_code += phase.first_tap * code_steps[pooled];
                    code_steps[pooled] *= phase.tap_step;
                }
                let (Some(depth), Some(height), Some(width)) = (depth.gather, height.gather, width.gather) else {
                    target.fill(isa, 0.0);
                    continue;
                };
                let axes = &[depth, height, width];
                plan.run(workspace, &Windows { axes, code_steps, first_code, ..*windows }, gradient, &target);
                target.fill_empty_windows(isa, axes, 0.0);
            }
        }
    }
}
