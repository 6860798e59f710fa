//! Exact means of integers, from sums in 16-bit or 32-bit lanes. [`LaneRounding::new`] says why they are exact.

use super::Division;
use crate::reduce::LaneRounding;
use crate::simd::{Lane, Simd, Vector};

/// What the reciprocals of a [`Division`] must be multiplied by.
#[inline(always)]
pub fn gain<T: Lane>(constants: &LaneRounding) -> f32 {
    // A 16-bit sum is converted as the upper half of a 32-bit integer.
    if T::BYTES == 2 { constants.gain / 65536.0 } else { constants.gain }
}

/// The results, in the low bits of the lanes. A caller that has branched on `constants.is_general` passes it as a constant.
#[inline(always)]
pub fn means<S: Simd, T: Lane>(
    sums: Vector<S, T>,
    division: Division<S, T>,
    constants: &LaneRounding,
    is_general: bool,
) -> Vector<S, T> {
    if !is_general {
        return by_estimate(sums, division, constants.snap);
    }
    let splat = named_inlined!(|value: i32| Vector::splat(sums.simd, T::from_raw(value.into())));
    let quantization = &constants.rounding.quantization;
    let sums = sums - division.divisor * splat(quantization.input_zero);
    let means = match const { T::BYTES } {
        2 => by_estimate(sums, division, constants.snap),
        _ => by_remainder(sums.cast(), division.divisor.cast(), division.reciprocals[0].cast(), constants).cast(),
    };
    (means + splat(quantization.output_zero)).max(splat(constants.limits[0])).min(splat(constants.limits[1]))
}

/// The low 16 bits of each lane are its mean.
#[inline(always)]
fn by_estimate<S: Simd, T: Lane>(sums: Vector<S, T>, division: Division<S, T>, snap: f32) -> Vector<S, T> {
    let (simd, words) = (sums.simd, sums.cast::<i32>());
    let rounded = named_inlined!(|sums: Vector<S, i32>, half: usize| {
        let (reciprocal, snap_lanes) = (division.reciprocals[half].cast::<f32>(), Vector::splat(simd, snap));
        let snapped = simd.mul_add::<f32>(sums.to_floats().register, reciprocal.register, snap_lanes.register);
        (sums.with::<f32>(snapped) + Vector::splat(simd, LaneRounding::UNIT_SNAP - snap)).cast::<i32>()
    });
    if const { T::BYTES == 4 } {
        return rounded(words, 0).cast();
    }
    let raised = named_inlined!(|words: Vector<S, i32>| words.with::<i32>(simd.shift_left::<i32>(words.register, 16)));
    let (even, odd) = (rounded(raised(words), 0), rounded(words & Vector::splat(simd, !0xffff), 1));
    (even & Vector::splat(simd, 0xffff) | raised(odd)).cast()
}

/// Estimates the integer below each mean, and adds 1 if the remainder says so. With a scale, the nearest estimate serves.
#[inline(always)]
fn by_remainder<S: Simd>(
    sums: Vector<S, i32>,
    divisor: Vector<S, i32>,
    reciprocal: Vector<S, f32>,
    constants: &LaneRounding,
) -> Vector<S, i32> {
    let (simd, rounding) = (sums.simd, &constants.rounding);
    let splat = named_inlined!(|value: i32| Vector::splat(simd, value));
    let (bias, never) = if rounding.quantization.scale == 1.0 { (-0.5_f32, 0) } else { (0.0, i32::MAX) };
    let estimate = simd.mul_add::<f32>(sums.to_floats().register, reciprocal.register, simd.splat(bias));
    let below = sums.with::<f32>(estimate).to_integers();
    // A half goes up from an odd integer, or from one that is not negative.
    let (bit, when) = if rounding.halves_away { (i32::MIN, 0) } else { (1, 1) };
    let (remainder, half_goes_up) = (sums - below * divisor, (below & splat(bit)).equal(splat(when)));
    let twice = remainder + remainder - half_goes_up.select(splat(-1), splat(0));
    below - (divisor | splat(never)).less(twice).select(splat(-1), splat(0))
}
