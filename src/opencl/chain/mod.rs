//! A chain of functions as generated kernels.

mod source;

use std::ops::Range;
use std::sync::Arc;

use source::KernelSource;

use super::driver::{Argument, Array, Device, Limits, QUAD};
use crate::error::Result;
use crate::expr::Schedule;
use crate::layout::{Layout, PerAxis};
use crate::math::describe_chain;
use crate::trace;
use crate::walk::{Shape, Strides, Walk};

/// The most that the functions of a kernel may cost together: 200 additions, or 33 sines. Compilers inline them all,
/// and take ever longer for each.
const MOST_COST: usize = 1000;
/// More inputs and results than this would crowd a GPU's registers.
const MOST_ARRAYS: usize = 24;
/// No argument of a chain's kernel is wider.
const ARGUMENT_BYTES: usize = 8;

/// The longest start of `steps`, which end a chain, that fits one kernel. It has at least one step.
pub fn first_kernel(limits: &Limits, schedule: &Schedule, steps: Range<usize>) -> Range<usize> {
    let rank = schedule.nodes[steps.end - 1].expr.sizes().len();
    let (mut inputs, mut results) = (Vec::new(), Vec::new());
    let (mut cost, mut scalars) = (0, 0);
    for step in steps.clone() {
        let node = &schedule.nodes[step];
        let application = node.function().expect("a chain has only functions");
        for &operand in &node.operands {
            if operand < steps.start && !inputs.contains(&operand) {
                inputs.push(operand);
            }
        }
        results.retain(|&result: &usize| schedule.nodes[result].last_reader > step);
        results.push(step);
        (cost, scalars) = (cost + application.function.cost(), scalars + application.scalars.iter().flatten().count());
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

/// Reads the `inputs` and computes the `steps`.
fn source_of<'a>(
    schedule: &Schedule,
    steps: &Range<usize>,
    sizes: &[usize],
    inputs: &'a [(usize, Arc<Array>)],
    is_element: bool,
) -> Result<KernelSource<'a>> {
    let (dtype, whole) = (schedule.nodes[steps.start].expr.dtype(), Layout::contiguous(0, sizes)?);
    let mut shapes = vec![Shape { sizes, strides: whole.strides() }];
    shapes.extend(inputs.iter().map(|(_, array)| array.shape()));
    let walk = Walk::of_many(&shapes, 0);
    let mut source =
        KernelSource::new(dtype, whole.count(), is_element, walk.axes().iter().map(|axis| axis.size).collect());
    for (operand, (node, array)) in (1..).zip(inputs) {
        source.read(*node, array, &walk.axes().iter().map(|axis| axis.strides.of(operand)).collect::<PerAxis>());
    }
    steps.clone().for_each(|step| source.compute(step, &schedule.nodes[step]));
    Ok(source)
}

/// The source and the arguments with which another kernel computes the last of `steps`, an element at a time.
pub fn elements<'a>(
    schedule: &Schedule,
    steps: &Range<usize>,
    inputs: &'a [(usize, Arc<Array>)],
) -> Result<(String, Vec<Argument<'a>>)> {
    let last = steps.end - 1;
    Ok(source_of(schedule, steps, schedule.nodes[last].expr.sizes(), inputs, true)?.finish_element(last))
}

/// Runs `steps` as one kernel over `sizes`, which have elements. `inputs` are all that they read, by node. Gives, by
/// node, each value that is read later.
#[expect(unsafe_code, reason = "it launches the kernel that it wrote")]
pub fn run(
    device: &'static Device,
    schedule: &Schedule,
    steps: &Range<usize>,
    sizes: &[usize],
    inputs: &[(usize, Arc<Array>)],
) -> Result<Vec<(usize, Array)>> {
    let dtype = schedule.nodes[steps.start].expr.dtype();
    let outlasting = steps.clone().filter(|&step| schedule.nodes[step].last_reader >= steps.end);
    let results = outlasting.map(|step| Ok((step, Array::new(device, dtype, sizes)?))).collect::<Result<Vec<_>>>()?;
    let (whole, mut source) = (&results[0].1, source_of(schedule, steps, sizes, inputs, false)?);
    results.iter().for_each(|(node, array)| source.write(*node, array));
    let (text, arguments) = source.finish(device.limits());
    let items = whole.count().div_ceil(QUAD);
    // SAFETY: the source was written for these arguments. It writes the new results alone, and only whole quads.
    unsafe { device.launch(&text, &arguments, items)? };
    drop(arguments);
    trace::note(|| {
        let functions =
            steps.clone().map(|step| schedule.nodes[step].function().expect("a chain has only functions").function);
        format!("{}, one kernel on {device}, work-items {items}", describe_chain(dtype, sizes, functions))
    });
    Ok(results)
}

#[cfg(test)]
mod tests {
    use crate::error::Status;
    use crate::opencl::tests::on_each;

    #[test]
    #[expect(unsafe_code, reason = "it launches a kernel")]
    fn a_failed_build_gives_its_log() {
        on_each(
            |limits| limits,
            |device| {
                // SAFETY: nothing runs.
                let error = unsafe { device.launch("kernel void run() { never_declared = 1; }", &[], 1) }.unwrap_err();
                assert!(error.status() == Status::Device && error.message().contains("never_declared"), "{error}");
            },
        );
    }
}
