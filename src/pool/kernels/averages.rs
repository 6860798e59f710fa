//! What averages need besides sums: exact results for integers, and a way around a sum that overflows.

use std::cmp::Ordering;
use std::marker::PhantomData;

use super::elements::{elements, elements_mut, for_each_run, sizes_of, vectorised, with_float};
use super::{Call, Kernel, Verdict};
use crate::element::Element;
use crate::pool::shape::Divisor;
use crate::reduce::kernels::Division;
use crate::simd::{self, Float, Simd, Vector};

/// No sum of terms that are scaled by this overflows: it would take more of them than memory holds.
const SCALE: f64 = 1.0 / (1_u64 << 48) as f64;

/// Divides each value by the epilogue's divisor.
pub static DIVIDE: Kernel = Kernel::fixed("divide", |call| {
    struct Divide<'a, 'b, T>(Call<'a, 'b>, PhantomData<T>);

    impl<T: Float + Element> simd::Kernel for Divide<'_, '_, T> {
        type Output = ();

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) {
            let Call { settings, outputs, inputs, .. } = self.0;
            let (division, lanes) = (Division::<S, T>::by(simd, settings.epilogue.divisor), Vector::<S, T>::LANES);
            for_each_run::<T>(
                &mut outputs[0],
                inputs[0],
                inlined!(|shares, values| {
                    let whole = values.len() / lanes * lanes;
                    for (shares, values) in shares.chunks_exact_mut(lanes).zip(values.chunks_exact(lanes)) {
                        division.of(Vector::from_slice(simd, values)).to_slice(shares);
                    }
                    let (shares, values) = (&mut shares[whole..], &values[whole..]);
                    if !values.is_empty() {
                        // SAFETY: both have so many elements, which are fewer than a vector's.
                        unsafe {
                            let quotients = division.of(Vector::load_first(simd, values.as_ptr(), values.len()));
                            quotients.store_first(shares.as_mut_ptr(), shares.len());
                        }
                    }
                }),
            )
        }
    }

    with_float!(call.inputs[0].dtype(), T => simd::dispatch(call.isa, Divide::<T>(call, PhantomData)));
    Verdict::Done
});

pub static ROUND: Kernel = Kernel::fixed("round", |Call { settings, outputs, .. }| {
    for mean in elements_mut::<f64>(&mut outputs[0]) {
        let scaled = *mean * settings.quantization.scale;
        *mean = if settings.rounds_half_away { scaled.round() } else { scaled.round_ties_even() }
            + f64::from(settings.quantization.output_zero);
    }
    Verdict::Done
});

pub static CENTER: Kernel = Kernel::fixed("center", |Call { settings, outputs, .. }| {
    elements_mut::<f64>(&mut outputs[0])
        .iter_mut()
        .for_each(|value| *value -= f64::from(settings.quantization.input_zero));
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
                *mean = divide(sum, divisor, settings.rounds_half_away).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
            }
        }
        Verdict::Done
    });

fn divide(sum: i128, divisor: i128, halves_away: bool) -> i128 {
    let below = sum.div_euclid(divisor);
    let excess = sum - below * divisor;
    match excess.cmp(&(divisor - excess)) {
        Ordering::Less => below,
        Ordering::Equal if halves_away => below + i128::from(below >= 0),
        Ordering::Equal => below + (below & 1),
        Ordering::Greater => below + 1,
    }
}

/// For a processor with no flag that tells of an overflow.
pub static RETRY_NON_FINITE: Kernel =
    Kernel::fixed("retry-non-finite", |call| if are_finite(call, true) { Verdict::Done } else { Verdict::Retry });

/// Rejects any value that is not finite, or is subnormal.
pub static REJECT_ABNORMAL: Kernel =
    Kernel::fixed("reject-abnormal", |call| if are_finite(call, false) { Verdict::Done } else { Verdict::Reject(0) });

fn are_finite(Call { isa, inputs, .. }: Call, allows_subnormals: bool) -> bool {
    with_float!(inputs[0].dtype(), T => {
        let values = elements::<T>(inputs[0]);
        let is_allowed =
            named_inlined!(move |value: T| value.is_finite() & (allows_subnormals | !value.is_subnormal()));
        vectorised(isa, inlined!(move || values.iter().fold(true, inlined!(|all, &value| all & is_allowed(value)))))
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
