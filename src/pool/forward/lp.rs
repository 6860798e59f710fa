//! Lp pooling.

use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::memory::{Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, indices};
use crate::pool::norm::{Norm, any_out_of_range, is_out_of_range, raise_magnitudes};
use crate::pool::raw::View;
use crate::pool::shape::Geometry;

/// The dtype is a real float, and `p` is positive.
pub unsafe fn lp(execution: Execution, geometry: &Geometry, p: f64, output: View, input: View) -> Result<()> {
    if geometry.is_empty() {
        return Ok(());
    }
    // SAFETY: the caller vouches for the views.
    let (output, input) = unsafe { (Block::output(geometry, output), Block::input(geometry, input)) };
    let (isa, axes, frame) = (execution.isa, &geometry.axes, Frame::of(&input, &[output.strides()]));
    let (items, sizes) = frame.split(output.sizes());
    let norm = Norm::new(isa, p, sizes[CHANNELS], axes);
    let [input, output] =
        [&input, &output].map(|block| Operand::new(isa, frame, block, Dtype::Float64).staged_if(true));
    let needs = |outputs| {
        let inputs = Region::most_inputs(axes, outputs);
        let scratch = [input.scratch(inputs), output.scratch(outputs), norm.scratch(axes, inputs, outputs)];
        Needs::new([input.bytes(inputs), output.bytes(outputs)], scratch).reserving(norm.plan.reserve(axes))
    };
    Tiling::new((items, sizes), 8, || norm.plan.least_tile(axes, true), needs).run(
        execution,
        |mut workspace, item, outputs| {
            let (inputs, axes) = outputs.inputs_under(axes);
            let values = input.read(&mut workspace, item, &inputs);
            let sums = norm.sums(&mut workspace, &axes, &values, outputs.sizes);
            output.write(workspace, item, outputs, |_, norms| {
                raise_magnitudes(isa, norms, &sums, 1.0 / norm.exponent());
                if p.is_finite() && any_out_of_range(&sums) {
                    for output in indices(outputs.sizes).filter(|&at| is_out_of_range(sums.get(at))) {
                        let (largest, sum) = norm.scaled_sum(&axes, &values, output);
                        norms.set(output, largest * sum.powf(1.0 / p));
                    }
                }
            });
        },
    )
}
