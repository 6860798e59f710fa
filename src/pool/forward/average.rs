//! Average and sum pooling.

use super::bands::Bands;
use super::limbs;
use crate::element::{Dtype, Element};
use crate::error::Result;
use crate::parallel::Execution;
use crate::pool::kernels::{Reduction, SHRINK};
use crate::pool::memory::{Block, Frame, Needs, Operand, Region, Tiling, Workspace, indices, room_for};
use crate::pool::raw::View;
use crate::pool::reduce::{Plan, Windows};
use crate::pool::shape::{Axis, Divisor, Geometry};
use crate::simd::{Float, Kernel, Simd, Vector, dispatch};
use crate::sys::watch_overflow;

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
    if geometry.is_empty() {
        return Ok(());
    }
    if matches!(input.dtype.real(), Dtype::Float32 | Dtype::Float64)
        && let Some(bands) = Bands::of(geometry, input.dtype.size())?
    {
        let sums = bands.results(&input);
        // SAFETY: the caller vouches for its views, and the bands' results are scratch of the right size.
        unsafe {
            average(execution, &bands.each, sums, input)?;
            // If a band's sum overflowed, only the whole window can be mended.
            if are_finite(&Block::output(&bands.each, sums).as_reals()) {
                return average(execution, &bands.together, output, sums);
            }
        }
    }
    // SAFETY: the caller vouches for the views.
    let (output, input) = unsafe { (Block::output(geometry, output), Block::input(geometry, input)) };
    let (isa, axes, divisor) = (execution.isa, &geometry.axes, geometry.divisor);
    let (dtype, frame) = (input.dtype(), Frame::of(&input, &[output.strides()]));
    let Some(summed) = summed_as(dtype, geometry) else {
        return limbs::average(execution, geometry, frame, &output, &input);
    };
    let (items, sizes) = frame.split(output.sizes());
    let (lane, lanes_of) = (summed.real(), |sizes| summed.real_sizes(sizes));
    let plan = Plan::for_call(isa, Reduction::Sum, lane, lanes_of(sizes), axes, divisor);
    let (input, output) = (Operand::source(isa, frame, &input, summed), Operand::new(isa, frame, &output, summed));
    let needs = |outputs| {
        let inputs = Region::most_inputs(axes, outputs);
        let sums = plan.scratch(axes, lanes_of(inputs), lanes_of(outputs));
        Needs::new([input.bytes(inputs), output.bytes(outputs)], [input.scratch(inputs), output.scratch(outputs), sums])
            .reserving(plan.reserve(axes))
            .reserving(room_for(summed, outputs))
    };
    let tiling = Tiling::new((items, sizes), summed.size(), || plan.least_tile(axes, input.is_staged), needs);
    tiling.run(execution, |mut workspace, item, outputs| {
        let (inputs, axes) = outputs.inputs_under(axes);
        let source = input.read(&mut workspace, item, &inputs).as_reals();
        output.write(workspace, item, outputs, |workspace, target| {
            let (windows, means) = (Windows { divisor, ..Windows::new(&axes) }, target.as_reals());
            if watch_overflow(|| plan.run(workspace, &windows, &source, &means)).1 {
                mend_overflows(workspace, &plan, &windows, &source, &means);
            }
            target.fill_empty_windows(isa, &axes, 0.0);
            if dtype.is_integer() {
                dispatch(isa, RoundToEven(target));
            }
        });
    })
}

fn are_finite(sums: &Block) -> bool {
    let is_finite = |at| {
        if sums.dtype() == Dtype::Float32 { sums.get::<f32>(at).is_finite() } else { sums.get::<f64>(at).is_finite() }
    };
    indices(sums.sizes()).all(is_finite)
}

/// Works out again, in units too large to overflow, each mean that is not finite.
#[cold]
fn mend_overflows(mut workspace: Workspace, plan: &Plan, windows: &Windows, source: &Block, means: &Block) {
    let sums = workspace.block(plan.lane, means.sizes());
    plan.reducing(workspace.isa, Reduction::ShrunkSum).run(workspace, &Windows::new(windows.axes), source, &sums);
    if plan.lane == Dtype::Float32 {
        mend::<f32>(windows, &sums, means, f32::MAX.into())
    } else {
        mend::<f64>(windows, &sums, means, f64::MAX)
    }
}

fn mend<T: Float + Element>(windows: &Windows, shrunk_sums: &Block, means: &Block, largest: f64) {
    for at in indices(means.sizes()).filter(|&at| !means.get::<T>(at).to_f64().is_finite()) {
        let sum = shrunk_sums.get::<T>(at).to_f64();
        let count = || (0..3).map(|pooled| windows.axes[pooled].run_of(at[pooled + 1]).counted as f64).product::<f64>();
        let mean = match windows.divisor {
            _ if !sum.is_finite() => sum,
            // Rounding must not carry a true mean past its terms. A caller's own divisor may.
            Divisor::Count => (sum / count() / SHRINK).clamp(-largest, largest),
            Divisor::Fixed(divisor) => sum / divisor as f64 / SHRINK,
        };
        means.set(at, <T as Float>::from_f64(mean));
    }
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
