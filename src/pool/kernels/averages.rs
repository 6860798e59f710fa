//! What averages need besides sums: exact results for integers, and a way around a sum that overflows.

use std::cmp::Ordering;

use super::elements::{elements, elements_mut, for_each_part, for_each_run, sizes_of, vectorised, with_float};
use super::{Call, Kernel, Verdict};
use crate::pool::shape::{Axis, Divisor};

/// No sum of terms that are scaled by this overflows: it would take more of them than memory holds.
const SCALE: f64 = 1.0 / (1_u64 << 48) as f64;

/// Divides the value of each window by its divisor.
pub static DIVIDE: Kernel = Kernel::fixed("divide", |Call { isa, settings, windows, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype(), T => {
        let sizes = sizes_of(inputs[0]);
        let (values, shares) = (elements::<T>(inputs[0]), elements_mut::<T>(&mut outputs[0]));
        let is_even = |axis: &Axis| axis.outputs() == 0 || axis.even_count().is_some();
        let factor = named_inlined!(|axis: usize, index: usize| match (axis, settings.divisor) {
            (0, Divisor::Fixed(divisor)) => divisor as T,
            (1..=3, Divisor::Count) => windows.forward[axis - 1].run_of(index).counted.max(1) as T,
            _ => 1.0,
        });
        vectorised(isa, inlined!(move || {
            if !values.is_empty() && (settings.divisor != Divisor::Count || windows.forward.iter().all(is_even)) {
                let divisor = (0..4).map(|axis| factor(axis, 0)).product::<T>();
                return shares.iter_mut().zip(values).for_each(inlined!(|(share, value)| *share = value / divisor));
            }
            for_each_part(sizes, (1.0, |a, b| a * b), (factor, |_, _| None), inlined!(|part, counts, base| {
                for ((share, value), count) in shares[part.clone()].iter_mut().zip(&values[part]).zip(counts) {
                    *share = value / (count * base);
                }
            }))
        }));
    });
    Verdict::Done
});

/// To the nearest integer, and a half to the even one.
pub static ROUND: Kernel = Kernel::fixed("round", |Call { isa, outputs, .. }| {
    with_float!(outputs[0].dtype(), T => {
        let means = elements_mut::<T>(&mut outputs[0]);
        vectorised(isa, inlined!(move || for mean in means { *mean = mean.round_ties_even() }));
    });
    Verdict::Done
});

/// Cuts each int64 into two or four digits, whose sums float64 holds exactly. The lowest comes first, and only the
/// highest has a sign.
pub static SPLIT_INTEGERS: Kernel = Kernel::fixed("split-integers", |Call { isa, outputs, inputs, .. }| {
    #[inline(always)]
    fn split<const DIGITS: usize>(digits: &mut [f64], integers: &[i64]) {
        let bits = 64 / DIGITS;
        for (digits, &integer) in digits.as_chunks_mut::<DIGITS>().0.iter_mut().zip(integers) {
            for (place, digit) in digits.iter_mut().enumerate() {
                let from_place = integer >> (place * bits);
                *digit = (if place + 1 == DIGITS { from_place } else { from_place & ((1 << bits) - 1) }) as f64;
            }
        }
    }
    let (digits, integers) = (elements_mut(&mut outputs[0]), elements(inputs[0]));
    vectorised(
        isa,
        inlined!(move || if digits.len() == 2 * integers.len() {
            split::<2>(digits, integers)
        } else {
            split::<4>(digits, integers)
        }),
    );
    Verdict::Done
});

/// Puts the sums of the digits together, and divides that exactly.
pub static DIVIDE_INTEGERS: Kernel =
    Kernel::fixed("divide-integers", |Call { settings, windows, outputs, inputs, .. }| {
        let (channels, axes) = (sizes_of(outputs[0].as_view())[4], &windows.forward);
        let (means, sums, digits) =
            (elements_mut::<i64>(&mut outputs[0]), elements::<f64>(inputs[0]), sizes_of(inputs[0])[4] / channels);
        let counts =
            |axis: usize| (0..axes[axis].outputs()).map(move |output| i128::from(axes[axis].run_of(output).counted));
        let rows = counts(0).flat_map(|depth| counts(1).map(move |height| depth * height));
        let pixels = rows.flat_map(|row| counts(2).map(move |width| row.saturating_mul(width))).cycle();
        for ((means, sums), count) in means.chunks_mut(channels).zip(sums.chunks(channels * digits)).zip(pixels) {
            let divisor = if let Divisor::Fixed(divisor) = settings.divisor { divisor.into() } else { count.max(1) };
            for (mean, sums) in means.iter_mut().zip(sums.chunks(digits)) {
                let sum = sums.iter().rfold(0, |high, &digit| (high << (64 / digits)) + i128::from(digit as i64));
                *mean = divide_to_even(sum, divisor).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
            }
        }
        Verdict::Done
    });

fn divide_to_even(sum: i128, divisor: i128) -> i128 {
    let below = sum.div_euclid(divisor);
    let excess = sum - below * divisor;
    match excess.cmp(&(divisor - excess)) {
        Ordering::Less => below,
        Ordering::Equal => below + (below & 1),
        Ordering::Greater => below + 1,
    }
}

/// For a processor with no flag that tells of an overflow.
pub static RETRY_NON_FINITE: Kernel =
    Kernel::fixed("retry-non-finite", |call| if are_finite(call) { Verdict::Done } else { Verdict::Retry });

pub static REJECT_NON_FINITE: Kernel =
    Kernel::fixed("reject-non-finite", |call| if are_finite(call) { Verdict::Done } else { Verdict::Reject(0) });

fn are_finite(Call { isa, inputs, .. }: Call) -> bool {
    with_float!(inputs[0].dtype(), T => {
        let values = elements::<T>(inputs[0]);
        vectorised(isa, inlined!(move || values.iter().fold(true, |all, value| all & value.is_finite())))
    })
}

pub static SCALE_DOWN: Kernel = Kernel::fixed("scale-down", |Call { isa, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype(), T => vectorised(isa, inlined!(move || {
        for_each_run::<T>(&mut outputs[0], inputs[0], inlined!(|scaled, values| {
            for (scaled, value) in scaled.iter_mut().zip(values) {
                *scaled = value * SCALE as T;
            }
        }))
    })));
    Verdict::Done
});

/// Replaces each mean that is not finite with that of the scaled-down terms, scaled up again.
pub static MEND_OVERFLOW: Kernel = Kernel::fixed("mend-overflow", |Call { isa, settings, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype(), T => vectorised(isa, inlined!(move || {
        // Rounding must not carry a true mean past its terms. A caller's own divisor may.
        let limit = if settings.divisor == Divisor::Count { T::MAX } else { T::INFINITY };
        for_each_run::<T>(&mut outputs[0], inputs[0], inlined!(|means, scaled| {
            for (mean, &scaled) in means.iter_mut().zip(scaled) {
                let mended = if scaled.is_finite() { (scaled / SCALE as T).clamp(-limit, limit) } else { scaled };
                *mean = if mean.is_finite() { *mean } else { mended };
            }
        }))
    })));
    Verdict::Done
});
