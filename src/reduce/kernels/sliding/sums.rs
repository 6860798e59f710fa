//! Means, and the quick way to variances: from sums of the values' distances to one that all of a block's windows hold.

use super::super::{Partial, Running, Sum};
use super::{Doubles, Lanes, Sliding, Spread, Summary, slide};
use crate::simd::{Mask, Simd, Vector};

/// A count, and one or two sums.
#[derive(Clone, Copy)]
pub struct Sums<S: Simd, const SQUARES: bool>(Doubles<S>, [Running<S, Sum<f64, f64, false>>; 2]);

impl<S: Simd, const SQUARES: bool> Summary<S> for Sums<S, SQUARES> {
    const PARTS: usize = 2 + SQUARES as usize;

    #[inline(always)]
    fn of([count, sum, squares, _]: [Doubles<S>; 4]) -> Self {
        let (index, zero) = (Vector::splat(count.simd, 0), Vector::splat(count.simd, 0.0));
        Sums(
            count,
            [
                Running::after(sum, Partial { value: zero, index }),
                Running::after(squares, Partial { value: zero, index }),
            ],
        )
    }

    #[inline(always)]
    fn parts(&self) -> [Doubles<S>; 4] {
        [self.0, self.1[0].total().value, self.1[1].total().value, self.0]
    }

    #[inline(always)]
    fn settle(&mut self) {
        self.1[0].settle();
        self.1[1].settle();
    }
}

impl<S: Simd, const SQUARES: bool> Sums<S, SQUARES> {
    #[inline(always)]
    pub fn empty(simd: S) -> Self {
        Self::of([Vector::splat(simd, 0.0); 4])
    }

    /// The count and the sums, if they have never been settled.
    #[inline(always)]
    pub fn recent(&self) -> [Doubles<S>; 3] {
        [self.0, self.1[0].recent.value, self.1[1].recent.value]
    }

    /// Adds a `term` in the lanes where it `is_present`.
    #[inline(always)]
    pub fn add(&mut self, term: Doubles<S>, is_present: Mask<S, i64>) {
        let (simd, Sums(count, [sum, squares])) = (term.simd, self);
        let term = term.with::<f64>(simd.keep::<f64>(is_present.register, term.register));
        *count = *count + term.with(simd.keep::<f64>(is_present.register, simd.splat(1.0)));
        sum.recent.value = sum.recent.value + term;
        // Fused, where that is one instruction.
        squares.recent.value = match S::INTERLEAVES {
            true => term.with(simd.mul_add::<f64>(term.register, term.register, squares.recent.value.register)),
            false => squares.recent.value + term * term,
        };
    }
}

#[inline(always)]
pub fn means<S: Simd>(lanes: &Lanes<S>, sliding: Sliding, divisor: Option<f64>, workspace: &mut [f64]) {
    assert!(!lanes.reads_moments);
    let splat = named_inlined!(|value: f64| Vector::splat(lanes.simd, value));
    let (keeps_nan, least) = (sliding.keeps_nan(lanes.simd), splat(sliding.min_count as f64));
    let add = named_inlined!(|sums: &mut Sums<S, false>, tap: usize| {
        // SAFETY: `slide` asks only for taps of the block's windows.
        let value = unsafe { lanes.input(tap, 0) };
        sums.add(value, value.equal(value) | keeps_nan);
    });
    let finish = named_inlined!(|_: usize, [suffix, prefix]: [[Doubles<S>; 4]; 2]| {
        let count = suffix[0] + prefix[0];
        let sum = count.less(least).select(splat(f64::NAN), suffix[1] + prefix[1]);
        [sum / if let Some(divisor) = divisor { splat(divisor) } else { count }; 4]
    });
    slide(lanes, workspace, add, 1, finish)
}

/// Writes NaN where too many digits would cancel, and tells whether it did.
#[inline(always)]
pub fn spreads<S: Simd>(lanes: &Lanes<S>, sliding: Sliding, spread: Spread, workspace: &mut [f64]) -> bool {
    assert!(!lanes.reads_moments);
    let splat = named_inlined!(|value: f64| Vector::splat(lanes.simd, value));
    let (keeps_nan, least) = (sliding.keeps_nan(lanes.simd), splat(sliding.min_count as f64));
    // SAFETY: that is the last tap of the block's first window.
    let (pivot, mut is_doubtful) = (unsafe { lanes.input(lanes.window - 1, 0) }, Mask::none(lanes.simd));
    let pivot = pivot.equal(pivot).select(pivot, splat(0.0));
    let add = named_inlined!(|sums: &mut Sums<S, true>, tap: usize| {
        // SAFETY: `slide` asks only for taps of the block's windows.
        let value = unsafe { lanes.input(tap, 0) };
        sums.add(value - pivot, value.equal(value) | keeps_nan);
    });
    let finish = named_inlined!(|_: usize, [suffix, prefix]: [[Doubles<S>; 4]; 2]| {
        let (count, sum) = (suffix[0] + prefix[0], suffix[1] + prefix[1]);
        // Both are sums of squares times the count: about the pivot, and about the mean.
        let gross = count * (suffix[2] + prefix[2]);
        let net = gross - sum * sum;
        let is_sure = (gross - net * splat(spread.most_cancellation)).less_equal(splat(0.0));
        // Only a NaN or an infinity makes the sum NaN, and then the variance is.
        let has_result = least.less_equal(count) & sum.equal(sum);
        is_doubtful = is_doubtful | has_result & !is_sure;
        [(has_result & is_sure).select(spread.of(net, count, count), splat(f64::NAN)); 4]
    });
    slide(lanes, workspace, add, 1, finish);
    is_doubtful.any()
}
