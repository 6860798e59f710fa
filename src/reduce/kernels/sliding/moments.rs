//! The sure way to variances: by merging moments that are each taken about one of their own values, so that a large mean
//! costs no digits.

use super::{Doubles, Lanes, Result, Sliding, Summary, slide};
use crate::simd::{Mask, Simd, Vector};

/// A variance or a deviation.
#[derive(Clone, Copy)]
pub struct Spread {
    /// The divisor is the count less this.
    pub bias: f64,
    pub takes_root: bool,
    /// How many times its own rounding error the quick way may let a result have.
    pub most_cancellation: f64,
}

impl Spread {
    /// For so many values, whose squared deviations sum to `squares / factor`.
    #[inline(always)]
    pub(super) fn of<S: Simd>(self, squares: Doubles<S>, factor: Doubles<S>, count: Doubles<S>) -> Doubles<S> {
        let variance = squares / (factor * (count - Vector::splat(count.simd, self.bias)));
        if !self.takes_root {
            return variance;
        }
        // Without this, the compiler takes the root in any case, and then chooses.
        std::hint::black_box(());
        count.with(count.simd.sqrt::<f64>(variance.register))
    }
}

impl Sliding {
    #[inline(always)]
    pub(super) fn keeps_nan<S: Simd>(self, simd: S) -> Mask<S, i64> {
        Vector::splat(simd, 0.0).less(Vector::splat(simd, f64::from(u8::from(!self.skips_nan))))
    }
}

/// The count of some values, one of them as a pivot, the sum of their distances from that, and the sum of their squared
/// deviations from their mean. With them goes what rounding has lost of the two sums.
#[derive(Clone, Copy)]
struct Moments<S: Simd>([Doubles<S>; 4], [Doubles<S>; 2]);

impl<S: Simd> Summary<S> for Moments<S> {
    const PARTS: usize = 4;

    #[inline(always)]
    fn of(parts: [Doubles<S>; 4]) -> Self {
        Moments(parts, [Vector::splat(parts[0].simd, 0.0); 2])
    }

    #[inline(always)]
    fn parts(&self) -> [Doubles<S>; 4] {
        let Moments([count, pivot, sum, squares], [lost_sum, lost_squares]) = *self;
        [count, pivot, sum + lost_sum, squares + lost_squares]
    }

    /// Each addition is compensated already.
    #[inline(always)]
    fn settle(&mut self) {}
}

impl<S: Simd> Moments<S> {
    #[inline(always)]
    fn add(&mut self, [more, other_pivot, other_sum, other_squares]: [Doubles<S>; 4]) {
        let Moments([count, pivot, sum, squares], [lost_sum, lost_squares]) = *self;
        let one = Vector::splat(count.simd, 1.0);
        let (total, pivot) = (count + more, count.less(one).select(other_pivot, pivot));
        let distances = more * (other_pivot - pivot) + other_sum;
        // The difference of the two means, times both counts.
        let gap = count * distances - more * (sum + lost_sum);
        let deviations = other_squares + gap * (gap / (count * more * total).max(one));
        let (new_sum, new_squares) = (sum + distances, squares + deviations);
        let lost = [lost_sum + (sum - new_sum + distances), lost_squares + (squares - new_squares + deviations)];
        *self = Moments([total, pivot, new_sum, new_squares], lost);
    }
}

/// If it `mends`, it replaces only the outputs that are NaN.
#[inline(never)]
pub fn run<S: Simd>(lanes: Lanes<S>, sliding: Sliding, mends: bool, workspace: &mut [f64]) {
    lanes.simd.enter(inlined!(move || {
        let splat = named_inlined!(|value: f64| Vector::splat(lanes.simd, value));
        let (keeps_nan, zero) = (sliding.keeps_nan(lanes.simd), splat(0.0));
        let add = named_inlined!(|moments: &mut Moments<S>, tap: usize| {
            // SAFETY: `slide` asks only for taps of the block's windows.
            let part = named_inlined!(|part: usize| unsafe { lanes.input(tap, part) });
            let first = part(0);
            let is_present = first.equal(first) | keeps_nan;
            moments.add(match lanes.reads_moments {
                true => [first, part(1), part(2), part(3)],
                false => [is_present.select(splat(1.0), zero), is_present.select(first, zero), zero, zero],
            })
        });
        let finish = named_inlined!(|output: usize, [suffix, prefix]: [[Doubles<S>; 4]; 2]| {
            let mut whole = Moments::of(suffix);
            whole.add(prefix);
            let Result::Spread(spread) = sliding.result else { return whole.0 };
            // Squares that overflow turn into NaN when they are compensated. Only an infinite value makes the sum NaN too.
            let [count, _, sum, squares] = whole.0;
            let has_overflowed = squares.unordered(squares) & sum.abs().less(splat(f64::INFINITY));
            let result = spread.of(has_overflowed.select(splat(f64::INFINITY), squares), splat(1.0), count);
            let result = count.less(splat(sliding.min_count as f64)).select(splat(f64::NAN), result);
            // SAFETY: `slide` gives only the block's outputs.
            let earlier = if mends { unsafe { lanes.written(output) } } else { result };
            [earlier.equal(earlier).select(earlier, result); 4]
        });
        slide(&lanes, workspace, add, if let Result::Moments = sliding.result { 4 } else { 1 }, finish)
    }))
}
