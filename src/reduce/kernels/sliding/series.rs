//! The quicker ways for a contiguous series, with neighbouring outputs in the lanes.

use super::super::{Partial, Running, Sum};
use super::sums::Sums;
use super::{Doubles, Sliding, Spread};
use crate::simd::{Mask, Simd, Vector, prefetch, rolled};

/// Writes the first few means, and returns how many. It stops short of the end, and before a block with a NaN result.
///
/// A window is some *runs* of as many taps as a vector has lanes, and a few taps more. The runs of the next vector's windows
/// are the same but for one, so van Herk's blocks are here made of whole vectors of runs.
#[inline(always)]
pub fn means<S: Simd>(simd: S, means: &mut [f64], values: &[f64], divisor: f64, workspace: &mut [f64]) -> usize {
    const BYTES_AHEAD: usize = 2048;
    let (lanes, window) = (Doubles::<S>::LANES, values.len() + 1 - means.len());
    if window <= MOST_SUMMED_ALONE {
        return short_means(simd, means, values, divisor);
    }
    let (block, zero) = (window / lanes * lanes, Vector::splat(simd, 0.0));
    let outputs = (values.len().saturating_sub(block + lanes - 1) / lanes * lanes).min(means.len() / lanes * lanes);
    let Some(runs) = workspace.get_mut(..block).filter(|_| block > 0 && outputs > 0) else { return 0 };
    // The sum of a whole run, and that of its taps that a window has beyond its last whole one.
    let sums = named_inlined!(|first: usize| {
        let taps = &values[first..first + 2 * lanes - 1];
        let (mut whole, mut part) = (Vector::from_slice(simd, taps), zero);
        for tap in 1..lanes {
            part = if tap == window - block { whole } else { part };
            whole = whole + Vector::from_slice(simd, &taps[tap..]);
        }
        (whole, part)
    });
    (0..block).step_by(lanes).for_each(inlined!(|first| sums(first).0.to_slice(&mut runs[first..])));
    let nothing = Running::<S, Sum<f64, f64, false>>::new(Partial { value: zero, index: Vector::splat(simd, 0) });
    let (settling, divisor) =
        (Running::<S, Sum<f64, f64, false>>::TERMS_A_SETTLING * lanes, Vector::splat(simd, divisor));
    let mut first = 0;
    while first < outputs {
        let (mut suffix, mut prefix, mut is_nan) = (nothing, nothing, Mask::none(simd));
        for (number, run) in runs.rchunks_exact_mut(lanes).enumerate() {
            suffix.recent.value = suffix.recent.value + Vector::from_slice(simd, run);
            suffix.total().value.to_slice(run);
            if ((number + 1) * lanes).is_multiple_of(settling) {
                suffix.settle();
            }
        }
        for (number, (run, mean)) in
            runs.chunks_exact_mut(lanes).zip(means[first..outputs].chunks_exact_mut(lanes)).enumerate()
        {
            let next = first + number * lanes + block;
            prefetch(values.as_ptr().wrapping_add(next).cast::<u8>().wrapping_add(BYTES_AHEAD));
            let (whole, part) = sums(next);
            let sum = Vector::from_slice(simd, run) + part + prefix.total().value;
            (sum / divisor).to_slice(mean);
            whole.to_slice(run);
            (prefix.recent.value, is_nan) = (prefix.recent.value + whole, is_nan | sum.unordered(sum));
            if ((number + 1) * lanes).is_multiple_of(settling) {
                prefix.settle();
            }
        }
        if is_nan.any() {
            return first;
        }
        first += block;
    }
    outputs
}

/// Up to so many taps, loading them all is quicker than keeping blocks.
const MOST_SUMMED_ALONE: usize = 16;

/// As [`means`], with each window summed on its own.
#[inline(always)]
fn short_means<S: Simd>(simd: S, means: &mut [f64], values: &[f64], divisor: f64) -> usize {
    let (lanes, window, mut first) = (Doubles::<S>::LANES, values.len() + 1 - means.len(), 0);
    let divisor = Vector::splat(simd, divisor);
    for means in means.chunks_exact_mut(4 * lanes) {
        let (values, mut sums) = (&values[first..first + 4 * lanes + window - 1], [Vector::splat(simd, 0.0); 4]);
        for tap in rolled(window) {
            let taps = &values[tap..tap + 4 * lanes];
            for (place, sum) in sums.iter_mut().enumerate() {
                *sum = *sum + Vector::from_slice(simd, &taps[place * lanes..]);
            }
        }
        if (sums[0].unordered(sums[1]) | sums[2].unordered(sums[3])).any() {
            break;
        }
        for (place, &sum) in sums.iter().enumerate() {
            (sum / divisor).to_slice(&mut means[place * lanes..]);
        }
        first += 4 * lanes;
    }
    first
}

/// The windows that the next two functions take. No more digits of a variance can cancel than they have taps.
pub const SHORT_WINDOW: usize = 9;

/// Writes the first few means of short windows that may have gaps, and whose taps lie a `step` apart. Returns how many.
#[inline(always)]
pub fn short_means_with_gaps<S: Simd>(
    simd: S,
    (sliding, divisor): (Sliding, Option<f64>),
    means: &mut [f64],
    values: &[f64],
    step: usize,
) -> usize {
    let (lanes, reach, mut first) = (Doubles::<S>::LANES, values.len() - means.len(), 0);
    let splat = named_inlined!(|value: f64| Vector::splat(simd, value));
    let (window, keeps_nan, least) = (reach / step + 1, sliding.keeps_nan(simd), splat(sliding.min_count as f64));
    for means in means.chunks_exact_mut(2 * lanes) {
        let (values, mut sums) = (&values[first..first + reach + 2 * lanes], [Sums::<S, false>::empty(simd); 2]);
        for tap in rolled(window) {
            let taps = &values[tap * step..][..2 * lanes];
            for (place, sums) in sums.iter_mut().enumerate() {
                let value = Vector::from_slice(simd, &taps[place * lanes..]);
                sums.add(value, value.equal(value) | keeps_nan);
            }
        }
        for (place, sums) in sums.iter().enumerate() {
            let [count, sum, _] = sums.recent();
            let mean = count.less(least).select(splat(f64::NAN), sum)
                / if let Some(divisor) = divisor { splat(divisor) } else { count };
            mean.to_slice(&mut means[place * lanes..]);
        }
        first += 2 * lanes;
    }
    first
}

/// Writes the first few variances of windows whose taps lie a `step` apart, and returns how many. Each window is summed
/// on its own, about its greatest value. It stops short of the end, and at squares that overflow.
#[inline(always)]
pub fn short_spreads<S: Simd>(
    simd: S,
    (sliding, spread): (Sliding, Spread),
    results: &mut [f64],
    values: &[f64],
    step: usize,
) -> usize {
    let (lanes, reach) = (Doubles::<S>::LANES, values.len() - results.len());
    let window = reach / step + 1;
    let splat = named_inlined!(|value: f64| Vector::splat(simd, value));
    let (keeps_nan, least, mut first) = (sliding.keeps_nan(simd), splat(sliding.min_count as f64), 0);
    for results in results.chunks_exact_mut(lanes) {
        let (values, mut pivot, mut sums) =
            (&values[first..first + reach + lanes], splat(f64::NEG_INFINITY), Sums::<S, true>::empty(simd));
        let tap = named_inlined!(|number: usize| Vector::from_slice(simd, &values[number * step..]));
        for number in rolled(window) {
            pivot = tap(number).max(pivot);
        }
        for number in rolled(window) {
            let value = tap(number);
            sums.add(value - pivot, value.equal(value) | keeps_nan);
        }
        let [count, sum, squares] = sums.recent();
        let gross = count * squares;
        if gross.equal(splat(f64::INFINITY)).any() {
            break;
        }
        spread.of(gross - sum * sum, count.less(least).select(splat(f64::NAN), count), count).to_slice(results);
        first += lanes;
    }
    first
}
