//! Average and sum pooling.

use super::limbs;
use crate::element::Dtype;
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::Reduction;
use crate::pool::memory::{Block, CHANNELS, Frame, Needs, Operand, Region, Tiling};
use crate::pool::reduce::{Plan, Windows};
use crate::pool::shape::{Axis, Geometry};
use crate::simd::{Float, Kernel, Simd, Vector, dispatch};
use crate::tensor::View;

/// The type that elements are summed in, or `None` if no float holds the integers' sums.
///
/// An integer sum must stay two bits short of what is exact. Its quotient then cannot round onto a half or across one.
#[inline]
fn summed_as(dtype: Dtype, geometry: &Geometry) -> Option<Dtype> {
    let taps = geometry.axes.iter().map(Axis::most_taps).product::<usize>();
    if !dtype.is_integer() {
        return Some(dtype.widened_half());
    }
    match 8 * dtype.size() as u32 + taps.next_power_of_two().ilog2() {
        ..=22 => Some(Dtype::Float32),
        23..=51 => Some(Dtype::Float64),
        _ => None,
    }
}

pub unsafe fn average(execution: Execution, geometry: &Geometry, output: View, input: View) -> Result<()> {
    // SAFETY: the caller vouches for the views.
    let (output, input) = unsafe { (Block::output(geometry, output), Block::input(geometry, input)) };
    let (isa, axes, divisor) = (execution.isa, &geometry.axes, geometry.divisor);
    let (dtype, frame) = (input.dtype(), Frame::of(&input, &[output.strides()]));
    let Some(summed) = summed_as(dtype, geometry) else {
        return limbs::average(execution, geometry, frame, &output, &input);
    };
    let (items, sizes) = frame.split(output.sizes());
    let (lane, lanes_of) = (summed.real(), |sizes| summed.real_sizes(sizes));
    let plan = Plan::new(isa, Reduction::Sum, lane, lanes_of(sizes)[CHANNELS], axes, divisor);
    let (input, output) = (Operand::source(isa, frame, &input, summed), Operand::new(isa, frame, &output, summed));
    let needs = |outputs| {
        let inputs = Region::most_inputs(axes, outputs);
        let sums = plan.scratch(axes, lanes_of(inputs), lanes_of(outputs));
        Needs::new([input.bytes(inputs), output.bytes(outputs)], [input.scratch(inputs), output.scratch(outputs), sums])
            .reserving(Plan::reserve(axes))
    };
    let tiling = Tiling::new((items, sizes), summed.size(), || plan.least_tile(axes, input.is_staged), needs);
    tiling.run(execution, |mut workspace, item, outputs| {
        let (inputs, axes) = outputs.inputs_under(axes);
        let source = input.read(&mut workspace, item, &inputs).as_reals();
        output.write(workspace, item, outputs, |workspace, target| {
            plan.run(workspace, &Windows { divisor, ..Windows::new(&axes) }, &source, &target.as_reals());
            target.fill_empty_windows(isa, &axes, 0.0);
            if dtype.is_integer() {
                dispatch(isa, RoundToEven(target));
            }
        });
    })
}

/// Rounds a dense block of scratch in place.
struct RoundToEven<'a>(&'a Block);

impl Kernel for RoundToEven<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        if self.0.dtype() == Dtype::Float32 { self.run_as::<S, f32>(simd) } else { self.run_as::<S, f64>(simd) }
    }
}

impl RoundToEven<'_> {
    #[inline(always)]
    fn run_as<S: Simd, T: Float>(self, simd: S) {
        // SAFETY: the block is this task's scratch, of this type.
        let mut vectors = unsafe { self.0.elements::<T>() }.chunks_exact_mut(Vector::<S, T>::LANES);
        for values in &mut vectors {
            Vector::from_slice(simd, values).round_even().to_slice(values);
        }
        for value in vectors.into_remainder() {
            *value = value.round_even();
        }
    }
}
