//! Exact integer averages whose sums no float holds: each integer is cut into limbs, which are summed as channels.

use std::cmp::Ordering;

use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::Reduction;
use crate::pool::memory::{Block, CHANNELS, Frame, Needs, Operand, Region, Tiling, room_for};
use crate::pool::reduce::{Plan, Windows};
use crate::pool::shape::{Axes, Axis, Divisor, Geometry};

pub fn average(execution: Execution, geometry: &Geometry, frame: Frame, output: &Block, input: &Block) -> Result<()> {
    // Float64 is exact to 53 bits, so four limbs serve up to 2^37 taps, a window of a terabyte.
    if geometry.axes.iter().map(Axis::most_taps).product::<usize>() <= 1 << 21 {
        average_in::<2>(execution, geometry, frame, output, input)
    } else {
        average_in::<4>(execution, geometry, frame, output, input)
    }
}

fn average_in<const LIMBS: usize>(
    execution: Execution,
    geometry: &Geometry,
    frame: Frame,
    output: &Block,
    input: &Block,
) -> Result<()> {
    let (isa, axes, (items, sizes)) = (execution.isa, &geometry.axes, frame.split(output.sizes()));
    let limbs_of = |mut sizes: [usize; 5]| {
        sizes[CHANNELS] *= LIMBS;
        sizes
    };
    let plan = Plan::new(isa, Reduction::Sum, Dtype::Float64, limbs_of(sizes)[CHANNELS], axes, Divisor::Fixed(1));
    let [input, output] = [input, output].map(|block| Operand::new(isa, frame, block, Dtype::Int64).staged_if(true));
    let needs = |outputs| {
        let inputs = Region::most_inputs(axes, outputs);
        let [limbs, sums] = [inputs, outputs].map(|sizes| room_for(Dtype::Float64, limbs_of(sizes)));
        let passes = plan.scratch(axes, limbs_of(inputs), limbs_of(outputs));
        Needs::new(
            [input.bytes(inputs), output.bytes(outputs)],
            [input.scratch(inputs), output.scratch(outputs), limbs, sums, passes],
        )
        .reserving(plan.reserve(axes))
    };
    Tiling::new((items, sizes), 8, || plan.least_tile(axes, true), needs).run(
        execution,
        |mut workspace, item, outputs| {
            let (inputs, axes) = outputs.inputs_under(axes);
            let integers = input.read(&mut workspace, item, &inputs);
            let [limbs, sums] =
                [inputs.sizes, outputs.sizes].map(|sizes| workspace.block(Dtype::Float64, limbs_of(sizes)));
            // SAFETY: both blocks are this task's scratch, of these types.
            unsafe { split::<LIMBS>(integers.elements(), limbs.elements().as_chunks_mut().0) };
            plan.run(workspace, &Windows::new(&axes), &limbs, &sums);
            sums.fill_empty_windows(isa, &axes, 0.0);
            output.write(workspace, item, outputs, |_, means| {
                // SAFETY: as above.
                let (sums, means) = unsafe { (sums.elements().as_chunks().0, means.elements()) };
                divide::<LIMBS>(&axes, geometry.divisor, outputs.sizes[CHANNELS], sums, means);
            });
        },
    )
}

/// The lowest limb comes first, and only the highest has a sign.
fn split<const LIMBS: usize>(integers: &[i64], limbs: &mut [[f64; LIMBS]]) {
    let bits = 64 / LIMBS;
    for (&integer, limbs) in integers.iter().zip(limbs) {
        *limbs = std::array::from_fn(|limb| {
            let from_limb = integer >> (limb * bits);
            (if limb + 1 == LIMBS { from_limb } else { from_limb & ((1 << bits) - 1) }) as f64
        });
    }
}

fn divide<const LIMBS: usize>(
    axes: &Axes,
    divisor: Divisor,
    channels: usize,
    sums: &[[f64; LIMBS]],
    means: &mut [i64],
) {
    let counts =
        |pooled: usize| (0..axes[pooled].outputs()).map(move |output| i128::from(axes[pooled].run_of(output).counted));
    let rows = counts(0).flat_map(|depth| counts(1).map(move |height| depth * height));
    let pixels = rows.flat_map(|row| counts(2).map(move |width| row.saturating_mul(width))).cycle();
    for (count, (sums, means)) in pixels.zip(sums.chunks(channels).zip(means.chunks_mut(channels))) {
        let divisor = if let Divisor::Fixed(divisor) = divisor { divisor.into() } else { count.max(1) };
        for (limbs, mean) in sums.iter().zip(means) {
            let sum = limbs.iter().rfold(0, |high, &limb| (high << (64 / LIMBS)) + i128::from(limb as i64));
            *mean = divide_to_even(sum, divisor).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        }
    }
}

fn divide_to_even(sum: i128, divisor: i128) -> i128 {
    let below = sum.div_euclid(divisor);
    let excess = sum - below * divisor;
    match excess.cmp(&(divisor - excess)) {
        Ordering::Less => below,
        Ordering::Equal => below + (below & 1),
        Ordering::Greater => below + 1,
    }
}
