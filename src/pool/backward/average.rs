//! The gradient of average pooling.

use super::least_tile;
use super::spread::{spread, spread_scratch};
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::memory::{Block, Frame, Needs, Operand, Region, Tiling, room_for};
use crate::pool::reduce::{divide, divide_scratch};
use crate::pool::shape::Geometry;
use crate::tensor::View;

/// The dtype is a float or complex.
pub unsafe fn average(execution: Execution, geometry: &Geometry, grad_input: View, grad_output: View) -> Result<()> {
    // SAFETY: the caller vouches for the views.
    let (target, source) = unsafe { (Block::input(geometry, grad_input), Block::output(geometry, grad_output)) };
    let (isa, axes, frame) = (execution.isa, &geometry.axes, Frame::of(&target, &[source.strides()]));
    let (summed, whole) = (target.dtype().widened_half(), frame.split(target.sizes()));
    let [target, source] = [&target, &source].map(|block| Operand::new(isa, frame, block, summed));
    let needs = |inputs| {
        let outputs = Region::most_outputs(axes, inputs);
        let (lane, lanes) = (summed.real(), summed.real_sizes(outputs));
        let (passes, reserve) = spread_scratch(lane, axes, lanes, summed.real_sizes(inputs));
        let scratch = [target.scratch(inputs), source.scratch(outputs), room_for(summed, outputs), passes];
        Needs::new([target.bytes(inputs), source.bytes(outputs)], scratch)
            .reserving(reserve)
            .reserving(divide_scratch(lane, lanes))
    };
    // With few outputs along an axis there is little to repeat, however long their windows are.
    let least = || std::array::from_fn(|pooled| if axes[pooled].outputs() < 4 { 1 } else { least_tile(axes)[pooled] });
    Tiling::new(whole, summed.size(), least, needs).run(execution, |mut workspace, item, inputs| {
        let outputs = inputs.outputs_over(axes);
        if outputs.is_empty() {
            return target.part(item, inputs).fill(isa, 0.0);
        }
        let gradient = source.read(&mut workspace, item, &outputs).as_reals();
        let shares = workspace.block(summed, outputs.sizes).as_reals();
        divide(workspace, &outputs.inputs_under(axes).1, geometry.divisor, &gradient, &shares);
        target.write(workspace, item, inputs, |workspace, target| {
            spread(workspace, &outputs.windows_on(inputs, axes), &shares, &target.as_reals());
        });
    })
}
