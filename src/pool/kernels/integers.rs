//! What averages of integers need where integer lanes cannot do all: their sums are then float64s.

use super::elements::{elements, elements_mut, for_each_part, sizes_of};
use super::{Call, Kernel, Verdict};
use crate::pool::shape::Divisor;
use crate::reduce::rounded_quotient;
use crate::reduce::{Quantization, Rounding};
use crate::simd::vectorised;

/// Subtracts the input's zero point from int16s.
pub static CENTER: Kernel = Kernel::fixed("center", |Call { isa, settings, outputs, .. }| {
    let (values, zero) = (elements_mut::<i16>(&mut outputs[0]), settings.rounding.quantization.input_zero as i16);
    vectorised(isa, inlined!(move || values.iter_mut().for_each(inlined!(|value| *value -= zero))));
    Verdict::Done
});

/// Makes each mean an integer. A conversion then saturates it.
pub static ROUND: Kernel = Kernel::fixed("round", |Call { isa, settings, outputs, .. }| {
    let Rounding { quantization: Quantization { scale, input_zero, output_zero }, halves_away } = settings.rounding;
    let means = elements_mut::<f64>(&mut outputs[0]);
    vectorised(
        isa,
        inlined!(move || for mean in means {
            let scaled = (*mean - f64::from(input_zero)) * scale;
            *mean = if halves_away { scaled.round() } else { scaled.round_ties_even() } + f64::from(output_zero);
        }),
    );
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
                *digit = small_to_float(if place + 1 == DIGITS { from_place } else { from_place & ((1 << bits) - 1) });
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

/// The last place of this is 1, so adding it converts an integer under 2^51. Unlike `as`, that vectorises on AVX2.
const CARRIER: f64 = (3_u64 << 51) as f64;

#[inline(always)]
fn small_to_float(integer: i64) -> f64 {
    f64::from_bits(CARRIER.to_bits().wrapping_add_signed(integer)) - CARRIER
}

#[inline(always)]
fn nearest_small(value: f64) -> i64 {
    (value + CARRIER).to_bits().wrapping_sub(CARRIER.to_bits()) as i64
}

/// Puts the sums of the digits together, and divides that exactly.
pub static DIVIDE_INTEGERS: Kernel =
    Kernel::fixed("divide-integers", |Call { isa, settings, windows, outputs, inputs, .. }| {
        let (sizes, axes, halves_away) =
            (sizes_of(outputs[0].as_view()), &windows.forward, settings.rounding.halves_away);
        let (means, sums) = (elements_mut::<i64>(&mut outputs[0]), elements::<f64>(inputs[0]));
        let digits = sizes_of(inputs[0])[4] / sizes[4];
        let count = |axis: usize, output: usize| match (axis, settings.divisor) {
            (0, Divisor::Fixed(divisor)) => divisor,
            (1..=3, Divisor::Count) => axes[axis - 1].run_of(output).counted.max(1),
            _ => 1,
        };
        let taps = axes.iter().fold(1_i64, |taps, axis| taps.saturating_mul(axis.window.kernel));
        let greatest = if let Divisor::Fixed(divisor) = settings.divisor { divisor } else { taps };
        if digits == 2 && (taps..=MOST_FLOAT_DIVISOR).contains(&greatest) {
            let (sums, term) = (sums.as_chunks::<2>().0, |axis, output| count(axis, output) as f64);
            for_each_part(sizes, (1.0, |a, b| a * b), (term, |_, _| None), |range, counts, factor| {
                let parts = means[range.clone()].iter_mut().zip(&sums[range]).zip(counts);
                vectorised(
                    isa,
                    inlined!(move || for ((mean, &sums), count) in parts {
                        *mean = divide_in_floats(sums, count * factor, halves_away);
                    }),
                )
            });
            return Verdict::Done;
        }
        let term = |axis, output| i128::from(count(axis, output));
        for_each_part(sizes, (1, i128::saturating_mul), (term, |_, _| None), |range, counts, factor| {
            let sums = sums[range.start * digits..].chunks(digits);
            for ((mean, sums), count) in means[range].iter_mut().zip(sums).zip(counts) {
                let sum = sums.iter().rfold(0, |high, &digit| (high << (64 / digits)) + i128::from(digit as i64));
                let exact = rounded_quotient(sum, count.saturating_mul(factor), halves_away);
                *mean = exact.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
            }
        });
        Verdict::Done
    });

/// Up to this, a quotient that is not a half lies 2^-16 from one, which is eight times its last place.
const MOST_FLOAT_DIVISOR: i64 = 1 << 15;

/// A long division of a sum of at most `divisor` terms. Any integer near the high digit's quotient serves, since what
/// it leaves over is exact and goes to the low digit.
#[inline(always)]
fn divide_in_floats([low, high]: [f64; 2], divisor: f64, halves_away: bool) -> i64 {
    const BASE: f64 = (1_u64 << 32) as f64;
    let high_quotient = nearest_small(high / divisor);
    let rest = (high - small_to_float(high_quotient) * divisor) * BASE + low;
    let outwards = if halves_away { 1.0 / f64::from(1 << 17) } else { 0.0 };
    (high_quotient << 32).wrapping_add(nearest_small(rest / divisor + f64::copysign(outwards, high * BASE + low)))
}
