//! Two ways to take gradients to their winners: each input asks its windows, or each window adds to its input.

use super::landing::{Landing, with_landing};
use crate::element::Dtype;
use crate::pool::kernels::Reduction;
use crate::pool::memory::{Block, CHANNELS, Workspace, for_each_line, knob, tap_steps};
use crate::pool::reduce::{Plan, Windows};
use crate::pool::select::NO_TAP;
use crate::pool::shape::{Axes, Divisor};
use crate::simd::Isa;

/// A gather is vectorised, but its cost grows with the windows over an input, where a scatter's does not.
pub fn suits_gather(isa: Isa, summed: Dtype, channels: usize, axes: &Axes) -> bool {
    let (mut windows_over_input, mut phases, mut taps) = (1_i64, 1_i64, 1_i64);
    for axis in axes {
        windows_over_input = windows_over_input.saturating_mul((axis.window.kernel - 1) / axis.families().0 + 1);
        (phases, taps) = (phases.saturating_mul(axis.window.stride), taps.saturating_mul(axis.window.kernel));
    }
    let is_regular = axes.iter().all(|axis| axis.adaptive.is_none());
    let fills_vectors = !summed.is_complex() && channels * summed.size() >= isa.vector_bytes();
    is_regular && fills_vectors && windows_over_input <= knob("K_GATHER", 9) as i64 && phases <= 16 && taps <= 64
}

/// `gradient` is scratch, with the winners' tap numbers as its codes. `axes` are the windows from `target` to it.
pub fn gather(workspace: Workspace, axes: &Axes, tap_steps: [i64; 3], gradient: &Block, target: &Block) {
    let (isa, channels) = (workspace.isa, target.sizes()[CHANNELS]);
    let plan = Plan::new(isa, Reduction::Routed, gradient.dtype(), channels, axes, Divisor::Fixed(1));
    for depth in axes[0].phases() {
        for height in axes[1].phases() {
            for width in axes[2].phases() {
                let phases = [depth, height, width];
                let (mut target, mut first_code, mut code_steps) = (*target, 0, [0; 3]);
                for (pooled, phase) in phases.iter().enumerate() {
                    target = target.every(pooled + 1, phase.first_input, phase.input_step);
                    first_code += phase.first_tap * tap_steps[pooled];
                    code_steps[pooled] = phase.tap_step * tap_steps[pooled];
                }
                let (Some(depth), Some(height), Some(width)) = (depth.gather, height.gather, width.gather) else {
                    target.fill(isa, 0.0);
                    continue;
                };
                let axes = [depth, height, width];
                plan.run(workspace, &Windows { code_steps, first_code, ..Windows::new(&axes) }, gradient, &target);
                target.fill_empty_windows(isa, &axes, 0.0);
            }
        }
    }
}

/// Adds to dense `totals`, by codes that are offsets in it from each window's first tap.
pub fn scatter_codes(axes: &Axes, gradient: &Block, codes: &Block, totals: &Block) {
    with_landing!(@add totals.dtype(), land => if codes.dtype() == Dtype::Int32 {
        scatter(axes, gradient, codes, totals, land, |origin, code: u32| code.wrapping_add(origin as u32) as usize)
    } else {
        scatter(axes, gradient, codes, totals, land, |origin, code: u64| origin.wrapping_add(code as usize))
    })
}

/// Lands values in dense `totals`, by checked tap numbers.
pub fn scatter_taps(landing: Landing, axes: &Axes, gradient: &Block, taps: &Block, totals: &Block) {
    let ([depths, heights, widths], steps) = (axes.map(|axis| axis.window.kernel), tap_steps(axes, totals.strides()));
    let mut offsets = [0; 256];
    let mut slots = offsets.iter_mut();
    for (depth, height) in (0..depths).flat_map(|depth| (0..heights).map(move |height| (depth, height))) {
        let row = depth.wrapping_mul(steps[0]).wrapping_add(height.wrapping_mul(steps[1]));
        for (width, slot) in (0..widths).zip(&mut slots) {
            *slot = row.wrapping_add(width.wrapping_mul(steps[2])) as usize;
        }
    }
    let offset_of = |origin: usize, tap: u8| {
        if tap == NO_TAP { usize::MAX } else { origin.wrapping_add(offsets[usize::from(tap)]) }
    };
    with_landing!(landing, totals.dtype(), land => scatter(axes, gradient, taps, totals, land, offset_of))
}

/// An offset outside `totals` drops its gradient.
#[inline(never)]
fn scatter<G: Copy, C: Copy>(
    axes: &Axes,
    gradient: &Block,
    codes: &Block,
    totals: &Block,
    land: impl Fn(&mut G, G),
    offset_of: impl Fn(usize, C) -> usize,
) {
    assert!(
        gradient.sizes() == codes.sizes()
            && gradient.dtype() == totals.dtype()
            && codes.dtype().size() == size_of::<C>()
    );
    // SAFETY: the block is this task's scratch, of this type.
    let slots = unsafe { totals.elements::<G>() };
    for_each_line(gradient, axes, totals.strides(), |line| {
        // SAFETY: both blocks have these types and suit the kernels, and nothing writes them now.
        let (gradient, codes) = unsafe { (line.read::<G>(gradient), line.read::<C>(codes)) };
        for (element, (&gradient, &code)) in gradient.iter().zip(codes).enumerate() {
            if let Some(slot) = slots.get_mut(offset_of(line.origin_of(element), code)) {
                land(slot, gradient);
            }
        }
    });
}
