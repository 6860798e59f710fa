//! Max and min pooling.

use super::bands::Bands;
use super::indexed::extreme_with_indices;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::{Extremum, Reduction};
use crate::pool::memory::{Block, CHANNELS, Frame, Needs, Operand, Region, Tiling};
use crate::pool::raw::View;
use crate::pool::reduce::{Plan, Windows};
use crate::pool::select::Selector;
use crate::pool::shape::{Divisor, Geometry};

/// `indices` is int64, or uint8 for a regular kernel of up to 255 taps.
pub unsafe fn extreme(
    execution: Execution,
    geometry: &Geometry,
    extremum: Extremum,
    output: View,
    indices: Option<View>,
    input: View,
) -> Result<()> {
    if geometry.is_empty() {
        return Ok(());
    }
    if indices.is_none()
        && let Some(bands) = Bands::of(geometry, input.dtype.size())?
    {
        // SAFETY: the caller vouches for its views, and the bands' results are scratch of the right size.
        unsafe {
            extreme(execution, &bands.each, extremum, bands.results(&input), None, input)?;
            return extreme(execution, &bands.together, extremum, output, None, bands.results(&input));
        }
    }
    // SAFETY: the caller vouches for the views.
    let (output, indices, input) = unsafe {
        let indices = indices.map(|indices| Block::output(geometry, indices));
        (Block::output(geometry, output), indices, Block::input(geometry, input))
    };
    if indices.is_some() || input.dtype().is_complex() {
        return extreme_with_indices(execution, geometry, extremum, &output, indices.as_ref(), &input);
    }

    let (isa, axes, frame) = (execution.isa, &geometry.axes, Frame::of(&input, &[output.strides()]));
    let (items, sizes) = frame.split(output.sizes());
    let lane = input.dtype().widened_half();
    let plan = Plan::for_call(isa, Reduction::Extreme(extremum), lane, sizes, axes, Divisor::Fixed(1));
    let (input, output) = (Operand::source(isa, frame, &input, lane), Operand::new(isa, frame, &output, lane));
    let may_redo = !lane.is_integer();
    let needs = |outputs| {
        let inputs = Region::most_inputs(axes, outputs);
        let scratch = [input.scratch(inputs), output.scratch(outputs), plan.scratch(axes, inputs, outputs)];
        Needs::new([input.bytes(inputs), output.bytes(outputs)], scratch)
            .reserving(plan.reserve(axes))
            .reserving(if may_redo { Selector::most_scratch(lane, axes, inputs, outputs) } else { 0 })
            .mirrored_if(may_redo)
    };
    let tiling = Tiling::new((items, sizes), lane.size(), || plan.least_tile(axes, input.is_staged), needs);
    tiling.run(execution, |mut workspace, item, outputs| {
        let (inputs, tile_axes) = outputs.inputs_under(axes);
        let source = input.read(&mut workspace, item, &inputs);
        output.write(workspace, item, outputs, |mut workspace, target| {
            if plan.run(workspace, &Windows::new(&tile_axes), &source, target) {
                // A NaN or a -0: do the tile again, in order.
                let exact = Selector::new(isa, extremum, lane, sizes[CHANNELS], axes, false);
                target.copy_from(isa, &exact.select(&mut workspace, &tile_axes, [0; 3], &source, Some(target)).0);
            }
            target.fill_empty_windows(isa, &tile_axes, extremum.of_nothing());
        });
    })
}
