//! A chain of functions as generated kernels.

mod source;

use std::ops::Range;
use std::sync::Arc;

use source::Source;

use super::driver::{Array, Device, Limits, QUAD};
use crate::error::Result;
use crate::expr::{Grid, Plan};

/// The most that the functions of a kernel may cost together: 200 additions, or 33 sines. Compilers inline them all,
/// and take ever longer for each.
const MOST_COST: usize = 1000;
/// More inputs and results than this would crowd a GPU's registers.
const MOST_ARRAYS: usize = 24;
/// No argument of a chain's kernel is wider.
const ARGUMENT_BYTES: usize = 8;

/// The longest start of `steps`, which end a chain, that fits one kernel. It has at least one step.
pub fn first_kernel(limits: &Limits, plan: &Plan, steps: Range<usize>) -> Range<usize> {
    let rank = plan.nodes[steps.end - 1].expr.sizes().len();
    let (mut inputs, mut results) = (Vec::new(), Vec::new());
    let (mut cost, mut scalars) = (0, 0);
    for step in steps.clone() {
        let node = &plan.nodes[step];
        let (function, scalar) = node.function().expect("a chain has only functions");
        for &operand in &node.operands {
            if operand < steps.start && !inputs.contains(&operand) {
                inputs.push(operand);
            }
        }
        results.retain(|&result: &usize| plan.nodes[result].last_reader > step);
        results.push(step);
        (cost, scalars) = (cost + function.cost(), scalars + usize::from(scalar.is_some()));
        // There is a count and a size for each axis, and each input may need a stride for each.
        let arguments = (1 + inputs.len()) * (1 + rank) + results.len() + scalars;
        let is_too_wide =
            inputs.len() + results.len() > MOST_ARRAYS || arguments * ARGUMENT_BYTES > limits.argument_bytes;
        if step > steps.start && (cost > MOST_COST || is_too_wide) {
            return steps.start..step;
        }
    }
    steps
}

/// Runs `steps` as one kernel over `sizes`, which have elements. `inputs` are all that they read, by node. Gives, by
/// node, each value that is read later.
pub fn run(
    device: &'static Device,
    plan: &Plan,
    steps: &Range<usize>,
    sizes: &[usize],
    inputs: &[(usize, Arc<Array>)],
) -> Result<Vec<(usize, Array)>> {
    let dtype = plan.nodes[steps.start].expr.dtype();
    let outlasting = steps.clone().filter(|&step| plan.nodes[step].last_reader >= steps.end);
    let results = outlasting.map(|step| Ok((step, Array::new(device, dtype, sizes)?))).collect::<Result<Vec<_>>>()?;
    let whole = &results[0].1;
    let shapes: Vec<_> =
        [whole].into_iter().chain(inputs.iter().map(|(_, array)| &**array)).map(Array::shape).collect();
    let grid = Grid::of(&shapes)?;

    let mut source = Source::new(dtype, whole.count(), &grid.sizes);
    for ((node, array), strides) in inputs.iter().zip(&grid.strides[1..]) {
        source.read(*node, array, strides);
    }
    steps.clone().for_each(|step| source.compute(step, &plan.nodes[step]));
    results.iter().for_each(|(node, array)| source.write(*node, array));
    let (text, arguments) = source.finish(device.limits());
    // SAFETY: the source was written for these arguments. It writes the new results alone, and only whole quads.
    unsafe { device.launch(&text, &arguments, whole.count().div_ceil(QUAD))? };
    Ok(results)
}
