//! Gives each input the sum of the outputs whose windows hold it. That is a pooling too, one axis at a time.

use crate::addressing::window::WindowAxis;
use crate::element::Dtype;
use crate::pool::kernels::Reduction;
use crate::pool::memory::{Block, CHANNELS, WIDTH, Workspace, room_for};
use crate::pool::reduce::{Plan, Windows};
use crate::pool::shape::{Axes, Axis, Divisor};
use crate::simd::Isa;

/// The scratch that [`spread`] goes through, and what it may need besides.
pub fn spread_scratch(isa: Isa, lane: Dtype, axes: &Axes, outputs: [usize; 5], inputs: [usize; 5]) -> (usize, usize) {
    let [planes, depth, height, width, channels] = outputs;
    let rows_of = |width| room_for(lane, [planes, depth, height, width, channels]);
    let after_height =
        if axes[0].is_identity() { 0 } else { room_for(lane, [planes, depth, inputs[2], inputs[WIDTH], channels]) };
    let padded = (axes[2].window.extent() as usize).min(4 * (inputs[WIDTH] + width + 1)) + inputs[WIDTH];
    let is_narrow = channels * lane.size() < isa.vector_bytes();
    let spaced = if is_narrow { rows_of(padded) } else { 0 };
    // An input sums over outputs, or over the places between them where narrow pixels are spaced out.
    let taps = |axis: &Axis| {
        if axis.adaptive.is_some() { axis.window.output } else { axis.window.kernel.min(axis.window.output) }
    };
    let longest = axes.iter().map(taps).chain(is_narrow.then(|| axes[2].window.kernel.min(padded as i64))).max();
    let reserve = Plan::most_scratch_along_one_axis(longest.unwrap_or(1), spaced);
    ([rows_of(inputs[WIDTH]), after_height, spaced].into_iter().fold(0, usize::saturating_add), reserve)
}

/// `axes` are the windows from `target` to `source`, which is not empty.
pub fn spread(mut workspace: Workspace, axes: &Axes, source: &Block, target: &Block) {
    let Some(last) = axes.iter().position(|axis| !axis.is_identity()) else {
        return target.copy_from(workspace.isa, source);
    };
    // The width goes first, while the data is small: the other axes are whole rows.
    let mut source = *source;
    for pooled in (last..3).rev().filter(|&pooled| !axes[pooled].is_identity()) {
        let mut sizes = source.sizes();
        sizes[pooled + 1] = axes[pooled].inputs();
        let spread = if pooled == last { *target } else { workspace.block(source.dtype(), sizes) };
        along(workspace, pooled, &axes[pooled], &source, &spread);
        source = spread;
    }
}

fn along(mut workspace: Workspace, pooled: usize, axis: &Axis, source: &Block, target: &Block) {
    let (window, isa) = (axis.window, workspace.isa);
    let is_narrow = pooled == 2 && source.pixel_bytes() < isa.vector_bytes();
    if is_narrow && axis.adaptive.is_none() && window.extent() / 3 <= window.input {
        // A phase of narrow pixels would fill few lanes. With zeros between the outputs, there is only one phase.
        let mut sizes = source.sizes();
        sizes[WIDTH] = axis.inputs() + window.extent() as usize - 1;
        let spaced = workspace.block(source.dtype(), sizes);
        spaced.fill(isa, 0.0);
        let places = spaced.every(WIDTH, window.position(0, window.kernel - 1) as usize, window.stride as usize);
        places.narrow(WIDTH, 0, axis.outputs()).copy_from(isa, source);
        let gather = WindowAxis { input: sizes[WIDTH] as i64, output: window.input, stride: 1, pad: 0, ..window };
        return sum(workspace, pooled, Axis::regular(gather), &spaced, target);
    }
    for phase in axis.phases() {
        let target = target.every(pooled + 1, phase.first_input, phase.input_step);
        match phase.gather {
            Some(gather) => sum(workspace, pooled, gather, source, &target),
            None => target.fill(isa, 0.0),
        }
    }
}

fn sum(workspace: Workspace, pooled: usize, gather: Axis, source: &Block, target: &Block) {
    // A plan expects only what its windows reach, and a phase may miss the outputs at either end.
    let reached = gather.inputs_of(0..gather.outputs());
    let source = &source.narrow(pooled + 1, reached.start, reached.len());
    let (gather, sizes) = (gather.crop(0..gather.outputs(), reached), source.sizes());
    let axes = std::array::from_fn(|axis| if axis == pooled { gather } else { Axis::identity(sizes[axis + 1]) });
    let plan = Plan::new(workspace.isa, Reduction::Sum, source.dtype(), sizes[CHANNELS], &axes, Divisor::Fixed(1));
    plan.run(workspace, &Windows::new(&axes), source, target);
    target.fill_empty_windows(workspace.isa, &axes, 0.0);
}
