//! The gradient of average pooling.

use super::gather::{gather, gathered_windows};
use super::least_tile;
use super::spread::{spread, spread_scratch};
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::Reduction;
use crate::pool::memory::{Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, room_for};
use crate::pool::raw::View;
use crate::pool::reduce::{Windows, divide, divide_scratch};
use crate::pool::shape::{Divisor, Geometry};

/// With more windows than this over an input, one pass an axis is faster than one for all.
const MOST_GATHERED: usize = 4;

/// The dtype is a float or complex.
pub unsafe fn average(execution: Execution, geometry: &Geometry, grad_input: View, grad_output: View) -> Result<()> {
    if geometry.is_empty() {
        return Ok(());
    }
    // SAFETY: the caller vouches for the views.
    let (target, source) = unsafe { (Block::input(geometry, grad_input), Block::output(geometry, grad_output)) };
    let (isa, axes, frame) = (execution.isa, &geometry.axes, Frame::of(&target, &[source.strides()]));
    let (summed, (items, sizes)) = (target.dtype().widened_half(), frame.split(target.sizes()));
    let [target, source] = [&target, &source].map(|block| Operand::new(isa, frame, block, summed));
    let lane = summed.real();
    let gathers = gathered_windows(isa, lane, summed.real_sizes(sizes)[CHANNELS], axes)
        .is_some_and(|windows| windows <= MOST_GATHERED);
    // Dividing by a power of two costs a gather nothing. Any other division is done first, on the fewer outputs.
    let even_divisor = Windows { divisor: geometry.divisor, ..Windows::new(axes) }.even_divisor();
    let free_divisor = even_divisor
        .map(|divisor| divisor as u64)
        .filter(|divisor| gathers && *divisor < 1 << 32 && divisor.is_power_of_two());
    let needs = |inputs| {
        let outputs = Region::most_outputs(axes, inputs);
        let lanes = summed.real_sizes(outputs);
        let (passes, reserve) =
            if gathers { (0, 0) } else { spread_scratch(isa, lane, axes, lanes, summed.real_sizes(inputs)) };
        let shares = if free_divisor.is_some() { 0 } else { room_for(summed, outputs) };
        Needs::new(
            [target.bytes(inputs), source.bytes(outputs)],
            [target.scratch(inputs), source.scratch(outputs), shares, passes],
        )
        .reserving(reserve)
        .reserving(divide_scratch(lane, lanes))
    };
    // With few outputs along an axis there is little to repeat, however long their windows are.
    let least = || std::array::from_fn(|pooled| if axes[pooled].outputs() < 4 { 1 } else { least_tile(axes)[pooled] });
    Tiling::new((items, sizes), summed.size(), least, needs).run(execution, |mut workspace, item, inputs| {
        let outputs = inputs.outputs_over(axes);
        if outputs.is_empty() {
            return target.part(item, inputs).fill(isa, 0.0);
        }
        let mut gradient = source.read(&mut workspace, item, &outputs).as_reals();
        if free_divisor.is_none() {
            let shares = workspace.block(summed, outputs.sizes).as_reals();
            divide(workspace, &outputs.inputs_under(axes).1, geometry.divisor, &gradient, &shares);
            gradient = shares;
        }
        let axes = outputs.windows_on(inputs, axes);
        target.write(workspace, item, inputs, |workspace, target| {
            if gathers {
                let divisor = Divisor::Fixed(free_divisor.unwrap_or(1) as i64);
                gather(
                    workspace,
                    Reduction::Sum,
                    &Windows { divisor, ..Windows::new(&axes) },
                    &gradient,
                    &target.as_reals(),
                );
            } else {
                spread(workspace, &axes, &gradient, &target.as_reals());
            }
        });
    })
}
