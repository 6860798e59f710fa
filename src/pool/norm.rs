//! What Lp pooling's two directions share: sums of powers in float64, and a slow way for those out of its range.

use super::kernels::{Extremum, Reduction};
use super::memory::{Block, Workspace, real_taps, room_for};
use super::reduce::{Plan, Windows};
use super::shape::{Axes, Divisor};
use crate::element::Dtype;
use crate::math::{Function, Kernel, Precision, Source};
use crate::simd::Isa;

/// Whether a sum of powers is too small or too large to trust, or to multiply with another's reciprocal.
#[inline]
pub fn is_out_of_range(sum: f64) -> bool {
    (sum > 0.0) & (sum < 1e-100) | (sum > 1e100)
}

/// Whether that holds for any in a dense block of scratch.
pub fn any_out_of_range(sums: &Block) -> bool {
    // SAFETY: the block holds float64, and nothing writes it now.
    unsafe { sums.shared_elements::<f64>() }.iter().fold(false, |any, &sum| any | is_out_of_range(sum))
}

pub struct Norm {
    pub p: f64,
    pub plan: Plan,
}

impl Norm {
    /// An infinite `p` takes the largest magnitude instead of a sum. As integers, magnitudes order with NaN on top.
    pub fn new(isa: Isa, p: f64, channels: usize, axes: &Axes) -> Norm {
        let (reduction, lane) = if p.is_finite() {
            (Reduction::Sum, Dtype::Float64)
        } else {
            (Reduction::Extreme(Extremum::Max), Dtype::Int64)
        };
        Norm { p, plan: Plan::new(isa, reduction, lane, channels, axes, Divisor::Fixed(1)) }
    }

    /// What [`Self::sums`] raises magnitudes to.
    pub fn exponent(&self) -> f64 {
        if self.p.is_finite() { self.p } else { 1.0 }
    }

    pub fn scratch(&self, axes: &Axes, inputs: [usize; 5], outputs: [usize; 5]) -> usize {
        let blocks = room_for(Dtype::Float64, inputs).saturating_add(room_for(Dtype::Float64, outputs));
        blocks.saturating_add(self.plan.scratch(axes, inputs, outputs))
    }

    /// Each window's sum of powers of `values`, a dense block of scratch. Only a window of zeros has the sum 0.
    pub fn sums(&self, workspace: &mut Workspace, axes: &Axes, values: &Block, outputs: [usize; 5]) -> Block {
        let sums = workspace.block(self.plan.lane, outputs);
        let mut workspace = *workspace;
        let powers = workspace.block(self.plan.lane, values.sizes());
        raise_magnitudes(workspace.isa, &powers, values, self.exponent());
        // SAFETY: both blocks are this task's scratch, and hold float64.
        for (power, &value) in unsafe { powers.elements::<f64>().iter_mut().zip(values.shared_elements::<f64>()) } {
            *power = if (*power == 0.0) & (value != 0.0) { f64::MIN_POSITIVE } else { *power };
        }
        self.plan.run(workspace, &Windows::new(axes), &powers, &sums);
        sums.fill_empty_windows(workspace.isa, axes, 0.0);
        sums
    }

    /// One window's largest magnitude, and its sum of powers in units of that, which cannot leave the range.
    pub fn scaled_sum(&self, axes: &Axes, values: &Block, output: [usize; 5]) -> (f64, f64) {
        let magnitudes = real_taps(axes, output).map(|tap| values.get::<f64>(tap).abs());
        let largest =
            magnitudes.clone().fold(0.0, |most: f64, next| if next > most || next.is_nan() { next } else { most });
        if largest == 0.0 || !largest.is_finite() {
            return (largest, 1.0);
        }
        let (mut sum, mut lost) = (0.0, 0.0);
        for magnitude in magnitudes {
            let term = (magnitude / largest).powf(self.p) + lost;
            (sum, lost) = (sum + term, term - ((sum + term) - sum));
        }
        (largest, sum)
    }
}

/// Fills one dense float64 block with the magnitudes of another, to the power `exponent`.
pub fn raise_magnitudes(isa: Isa, target: &Block, source: &Block, exponent: f64) {
    assert!(target.sizes() == source.sizes() && target.data() != source.data());
    // SAFETY: they are two blocks of this task's scratch, of this type.
    let (target, source) = unsafe { (target.elements::<f64>(), source.elements::<f64>().as_ptr()) };
    let (count, target) = (target.len(), target.as_mut_ptr());
    let apply = |function: Function, from: *const f64| match f64::kernel(function, isa) {
        // SAFETY: both runs have `count` values, and are apart or the same.
        Kernel::Unary(kernel) => unsafe { kernel(target, from, count) },
        // SAFETY: as above.
        Kernel::Binary(kernel) => unsafe { kernel(target, Source::Run(from), Source::Scalar(exponent), count) },
    };
    let steps: &[Function] = match exponent {
        1.0 => &[Function::Abs],
        2.0 => &[Function::Sqr],
        0.5 => &[Function::Abs, Function::Sqrt],
        -0.5 => &[Function::Abs, Function::Sqrt, Function::Reci],
        _ => &[Function::Abs, Function::Pow],
    };
    for (index, &function) in steps.iter().enumerate() {
        apply(function, if index == 0 { source } else { target });
    }
}
