//! The pass that hands each output's value to all the taps of its window.

use super::boxes::for_each_box;
use super::nest::Nest;
use super::{Link, Windows};
use crate::pool::kernels::{Loop, MAX_TAPS, Reducer, Reduction, unfolding};
use crate::pool::memory::{Block, Workspace};
use crate::pool::shape::{Axes, Axis};

/// Whether the windows lie edge to edge over all of the input, and have few taps.
pub fn windows_tile(axes: &Axes) -> bool {
    let tiles = |axis: &Axis| {
        let window = &axis.window;
        let covers = || window.pad >= 0 && window.position(window.output - 1, window.kernel - 1) >= window.input - 1;
        axis.adaptive.is_none()
            && window.dilation == 1
            && (window.kernel == window.stride || window.output == 1)
            && covers()
    };
    axes.iter().all(tiles)
        && axes.iter().fold(1_i64, |taps, axis| taps.saturating_mul(axis.window.kernel)) <= MAX_TAPS as i64
}

/// Fills `inputs` from `outputs`, whose pixels fill vectors. The windows tile, and any divisor is a power of two.
pub fn unfold(workspace: Workspace, reduction: Reduction, windows: &Windows, outputs: &Block, inputs: &Block) {
    let (isa, lane) = (workspace.isa, outputs.dtype());
    windows.check_sizes(inputs, outputs);
    assert!(windows_tile(windows.axes) && inputs.dtype() == lane && outputs.pixel_bytes() >= isa.vector_bytes());
    let (reducer, kernel) = (&Reducer::new(isa, reduction, lane), unfolding(isa, reduction, lane));
    let divisor = windows.even_divisor().expect("the divisor is fixed");
    let link =
        Link { reducer, reads_input: true, divisor, mirrors: [windows.distance_to_codes(outputs), None], script: None };
    // The forward pass has the same loops and taps, with the source and the target changed round.
    for_each_box(windows, [true; 3], false, inputs, outputs, |taps| {
        let forward = taps.nest.merged();
        let loops = forward.loops.map(|steps| Loop { source: steps.target, target: steps.source, ..steps });
        let nest = Nest { source: forward.target, target: forward.source.cast_mut(), loops, ..forward };
        taps.listed(|offsets, codes| nest.call(&workspace, link, kernel, (offsets, codes), 0))
    });
}
