//! The gradient of Lp pooling: `sign(x) |x|^(p-1)` times the sum of `g S^(1/p-1)` over the windows that hold `x`,
//! where `S` is a window's sum of powers. A zero gets no gradient.

use super::least_tile;
use super::spread::{spread, spread_scratch};
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::memory::{
    Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, Workspace, indices, real_taps, room_for,
};
use crate::pool::norm::{Norm, any_out_of_range, raise_magnitudes};
use crate::pool::raw::View;
use crate::pool::shape::{Axes, Geometry};

const LANE: Dtype = Dtype::Float64;

/// The dtype is a real float, and `p` is positive.
pub unsafe fn lp(
    execution: Execution,
    geometry: &Geometry,
    p: f64,
    grad_input: View,
    grad_output: View,
    input: View,
) -> Result<()> {
    if geometry.is_empty() {
        return Ok(());
    }
    // SAFETY: the caller vouches for the views.
    let blocks = unsafe {
        [Block::input(geometry, grad_input), Block::output(geometry, grad_output), Block::input(geometry, input)]
    };
    let (isa, axes) = (execution.isa, &geometry.axes);
    let frame = Frame::of(&blocks[0], &[blocks[1].strides(), blocks[2].strides()]);
    let (items, sizes) = frame.split(blocks[0].sizes());
    let [target, source, input] = blocks.each_ref().map(|block| Operand::new(isa, frame, block, LANE).staged_if(true));
    let norm = Norm::new(isa, p, sizes[CHANNELS], axes);
    let needs = |inputs| {
        let outputs = Region::most_outputs(axes, inputs);
        let read = Region::most_inputs(axes, outputs);
        let (passes, reserve) = spread_scratch(isa, LANE, axes, outputs, inputs);
        let (own, covering) = (room_for(LANE, inputs).saturating_mul(3), room_for(LANE, outputs).saturating_mul(2));
        let scratch =
            [own, covering, room_for(LANE, read).saturating_mul(2), norm.scratch(axes, read, outputs), passes];
        Needs::new([target.bytes(inputs), source.bytes(outputs)], scratch)
            .reserving(reserve)
            .reserving(norm.plan.reserve(axes))
    };
    Tiling::new((items, sizes), LANE.size(), || least_tile(axes), needs).run(
        execution,
        |mut workspace, item, inputs| {
            let outputs = inputs.outputs_over(axes);
            if outputs.is_empty() {
                return target.part(item, inputs).fill(isa, 0.0);
            }
            let (read, read_axes) = outputs.inputs_under(axes);
            let (values, gradient) =
                (input.read(&mut workspace, item, &read), source.read(&mut workspace, item, &outputs));
            let sums = norm.sums(&mut workspace, &read_axes, &values, outputs.sizes);
            if p.is_finite() && !any_out_of_range(&sums) {
                let own_values = input.read(&mut workspace, item, inputs);
                let axes = outputs.windows_on(inputs, axes);
                return target.write(workspace, item, inputs, |workspace, target| {
                    factorised(workspace, p, &axes, [&own_values, &gradient, &sums], target);
                });
            }
            let totals = workspace.block(LANE, read.sizes);
            totals.fill(isa, 0.0);
            window_by_window(&norm, &read_axes, &values, &gradient, &totals);
            target.part(item, inputs).fill(isa, 0.0);
            let reached = inputs.common(&read);
            target.part(item, &reached).copy_from(isa, &totals.part(&reached.within(&read)));
        },
    )
}

/// All blocks are dense scratch.
fn factorised(mut workspace: Workspace, p: f64, axes: &Axes, [values, gradient, sums]: [&Block; 3], target: &Block) {
    let (weights, slopes) = (workspace.block(LANE, sums.sizes()), workspace.block(LANE, values.sizes()));
    raise_magnitudes(workspace.isa, &weights, sums, 1.0 / p - 1.0);
    raise_magnitudes(workspace.isa, &slopes, values, p - 1.0);
    // SAFETY: these are distinct blocks of this task's scratch, of this type.
    let [weight, gradient, sums] = [&weights, gradient, sums].map(|block| unsafe { block.elements::<f64>() });
    for ((weight, &gradient), &sum) in weight.iter_mut().zip(&*gradient).zip(&*sums) {
        *weight = if sum == 0.0 { 0.0 } else { *weight * gradient };
    }
    spread(workspace, axes, &weights, target);
    // SAFETY: as above.
    let [totals, slopes, values] = [target, &slopes, values].map(|block| unsafe { block.elements::<f64>() });
    for ((total, &slope), &value) in totals.iter_mut().zip(&*slopes).zip(&*values) {
        *total = if value == 0.0 || *total == 0.0 { 0.0 } else { *total * slope.copysign(value) };
    }
}

/// The slow way, in units of each window's largest magnitude.
fn window_by_window(norm: &Norm, axes: &Axes, values: &Block, gradient: &Block, totals: &Block) {
    for output in indices(gradient.sizes()) {
        let (largest, sum) = norm.scaled_sum(axes, values, output);
        let weight = gradient.get::<f64>(output) * sum.powf(1.0 / norm.p - 1.0);
        for tap in real_taps(axes, output).filter(|&tap| values.get::<f64>(tap) != 0.0) {
            let value = values.get::<f64>(tap);
            let slope = (value.abs() / largest).powf(norm.p - 1.0).copysign(value);
            totals.set(tap, totals.get::<f64>(tap) + weight * slope);
        }
    }
}
