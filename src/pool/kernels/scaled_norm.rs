//! The elementwise steps of Lp pooling and of its gradient, for powers of any magnitude.
//!
//! A scaled number is a float64 and an int64 scale, as [`Reduction::ScaledSum`](crate::reduce::Reduction) adds them.
//! For a `p` so large that only the largest magnitude counts, the scale is made from the bits of `|x|`, and the float
//! is 1: a window's sum then holds its largest magnitude, and how many taps have that.

use super::elements::{elements, elements_mut};
use super::norm::RUN;
use super::{Call, Kernel, Verdict};
use crate::math::{Function, apply_to_slice};
use crate::reduce::SCALE_UNIT;
use crate::simd::{Isa, vectorised};

/// Above this, the binary exponent of a power is no longer exact in float64.
const LARGEST_P: f64 = (1_u64 << 41) as f64;
/// The scale of an infinity. No finite number reaches half of it.
const INFINITE: i64 = 1 << 61;
/// The scale of a sum with no terms, and one for a zero, which any other term outweighs.
const EMPTY: i64 = i64::MIN;
const ZERO: i64 = EMPTY + 2;

/// Neighbouring magnitudes are two steps apart, so that the smaller adds nothing to a sum.
#[inline(always)]
fn scale_of_magnitude(value: f64) -> i64 {
    (value.abs().to_bits() as i64 - (1 << 62)) * 2
}

/// Two to the power of an integer between -1022 and 1023.
#[inline(always)]
fn two_to(exponent: f64) -> f64 {
    f64::from_bits((exponent + (1023 + (1_u64 << 52)) as f64).to_bits() << 52)
}

/// A float as a fraction with a magnitude from 1 up to 2, and a binary exponent. 0, an infinity and NaN are their own.
#[inline(always)]
fn split(value: f64) -> (f64, f64) {
    let (normal, shift) = if value.abs() < f64::MIN_POSITIVE { (value * two_to(64.0), 64.0) } else { (value, 0.0) };
    let field = 0x7ff << 52;
    let exponent =
        f64::from_bits((normal.to_bits() & field) >> 52 | two_to(52.0).to_bits()) - (two_to(52.0) + 1023.0) - shift;
    if value.is_finite() & (value != 0.0) {
        (f64::from_bits(normal.to_bits() & !field | 1.0_f64.to_bits()), exponent)
    } else {
        (value, 0.0)
    }
}

/// The float nearest to `fraction` times two to the `exponent`, for a fraction near 1.
#[inline(always)]
fn unscaled(fraction: f64, exponent: f64) -> f64 {
    let exponent = exponent.clamp(-2000.0, 2000.0);
    let half = (exponent * 0.5).floor();
    fraction * two_to(half) * two_to(exponent - half)
}

/// The same as a scaled number.
#[inline(always)]
fn scaled(fraction: f64, exponent: f64) -> (f64, i64) {
    let scale = (exponent / f64::from(SCALE_UNIT)).round_ties_even();
    let limit = (INFINITE / 2) as f64;
    (
        fraction * two_to(exponent - scale * f64::from(SCALE_UNIT)),
        if fraction == 0.0 { ZERO } else { scale.clamp(-limit, limit) as i64 },
    )
}

/// The powers of a run of scaled numbers' magnitudes, as fractions and binary exponents. They are anything for a number
/// that is 0 or infinite.
struct Powers {
    fractions: [f64; RUN],
    exponents: [f64; RUN],
}

impl Powers {
    /// The exponent is the sum of two floats, since it multiplies a logarithm that can be huge.
    #[inline(always)]
    fn of(isa: Isa, values: &[f64], scale: impl Fn(usize) -> i64, [high, low]: [f64; 2]) -> Powers {
        let mut powers = Powers { fractions: [0.0; RUN], exponents: [0.0; RUN] };
        let (fractions, exponents) = (&mut powers.fractions[..values.len()], &mut powers.exponents[..values.len()]);
        for (at, value) in values.iter().enumerate() {
            let (fraction, exponent) = split(value.abs());
            let is_ordinary = (fraction != 0.0) & !fraction.is_infinite();
            (fractions[at], exponents[at]) = if is_ordinary {
                (fraction, (scale(at) as f64).mul_add(SCALE_UNIT.into(), exponent))
            } else {
                (1.0, 0.0)
            };
        }
        apply_to_slice(isa, Function::Log2, fractions, None, 0.0);
        for (logarithm, exponent) in fractions.iter_mut().zip(exponents) {
            // Each product is split into an integer and a rest, and loses nothing to rounding.
            let product = named_inlined!(|factor: f64| {
                let whole = (factor * high).clamp(-1e300, 1e300).round_ties_even();
                (whole, factor.mul_add(low, factor.mul_add(high, -whole)))
            });
            let ((first, first_rest), (second, second_rest)) = (product(*exponent), product(*logarithm));
            let (rest, carry) = (first_rest + second_rest, (first_rest + second_rest).round_ties_even());
            (*logarithm, *exponent) =
                (if first.abs() + second.abs() >= 1e300 { 0.0 } else { rest - carry }, first + second + carry);
        }
        apply_to_slice(isa, Function::Exp2, fractions, None, 0.0);
        powers
    }
}

/// `1/p + addend`, as the sum of two floats.
fn reciprocal_plus(p: f64, addend: f64) -> [f64; 2] {
    let p = p.clamp(1e-200, 1e200);
    let reciprocal = 1.0 / p;
    let [high, low] = exact_sum(reciprocal, addend);
    [high, low + (-reciprocal).mul_add(p, 1.0) / p]
}

fn exact_sum(a: f64, b: f64) -> [f64; 2] {
    let (larger, smaller) = if a.abs() > b.abs() { (a, b) } else { (b, a) };
    [a + b, smaller - ((a + b) - larger)]
}

/// Turns each `x` into `|x|^p`, and writes its scale.
pub static SCALED_POWERS: Kernel = Kernel::fixed("scaled-powers", |Call { isa, settings, outputs, .. }| {
    let ([values, scales], p) = (outputs, settings.p) else { panic!("it has two outputs") };
    let runs = elements_mut::<f64>(values).chunks_mut(RUN).zip(elements_mut::<i64>(scales).chunks_mut(RUN));
    vectorised(
        isa,
        inlined!(move || for (values, scales) in runs {
            if p > LARGEST_P {
                for (value, scale) in values.iter_mut().zip(scales) {
                    (*value, *scale) =
                        (if value.is_nan() { *value } else { f64::from(*value != 0.0) }, scale_of_magnitude(*value));
                }
                continue;
            }
            let Powers { fractions, exponents } = Powers::of(isa, values, |_| 0, [p, 0.0]);
            for (at, (value, scale)) in values.iter_mut().zip(scales).enumerate().take(RUN) {
                let power = scaled(if *value == 0.0 { 0.0 } else { fractions[at] }, exponents[at]);
                (*value, *scale) = if value.is_infinite() { (1.0, INFINITE) } else { power };
            }
        }),
    );
    Verdict::Done
});

/// `S^(1/p)`.
pub static SCALED_ROOTS: Kernel = Kernel::fixed("scaled-roots", |Call { isa, settings, outputs, inputs, .. }| {
    let (p, sums) = (settings.p, elements::<f64>(inputs[0]).chunks(RUN).zip(elements::<i64>(inputs[1]).chunks(RUN)));
    let runs = elements_mut::<f64>(&mut outputs[0]).chunks_mut(RUN).zip(sums);
    vectorised(
        isa,
        inlined!(move || for (norms, (sums, scales)) in runs {
            let Powers { fractions, exponents } = Powers::of(
                isa,
                sums,
                inlined!(|at| if p > LARGEST_P { 0 } else { scales[at] }),
                reciprocal_plus(p, 0.0),
            );
            for (at, (norm, (&sum, &scale))) in norms.iter_mut().zip(sums.iter().zip(scales)).enumerate().take(RUN) {
                let factor = if p > LARGEST_P { f64::from_bits((scale / 2 + (1 << 62)) as u64) } else { 1.0 };
                *norm = if sum == 0.0 { 0.0 } else { unscaled(fractions[at], exponents[at]) * factor };
            }
        }),
    );
    Verdict::Done
});

/// Turns each `S` into `g S^(1/p-1)`.
pub static SCALED_WEIGHTS: Kernel =
    Kernel::fixed("scaled-weights", |Call { isa, settings, outputs, inputs, .. }| {
        let ([sums, scales], p) = (outputs, settings.p) else { panic!("it has two outputs") };
        let runs = elements_mut::<f64>(sums).chunks_mut(RUN).zip(elements_mut::<i64>(scales).chunks_mut(RUN));
        vectorised(
            isa,
            inlined!(move || for ((sums, scales), gradients) in runs.zip(elements::<f64>(inputs[0]).chunks(RUN)) {
                if p > LARGEST_P {
                    // With the scales negated, a sum of weights keeps the windows whose largest magnitude is least. If
                    // an input is the largest in any of its windows, it is in those.
                    for ((sum, scale), gradient) in sums.iter_mut().zip(scales).zip(gradients) {
                        (*sum, *scale) =
                            if *sum == 0.0 { (0.0, EMPTY) } else { (gradient / *sum, scale.wrapping_neg()) };
                    }
                    continue;
                }
                let Powers { fractions, exponents } =
                    Powers::of(isa, sums, inlined!(|at| scales[at]), reciprocal_plus(p, -1.0));
                for (at, ((sum, scale), &gradient)) in sums.iter_mut().zip(scales).zip(gradients).enumerate().take(RUN)
                {
                    let (fraction, exponent) = split(if *sum == 0.0 { 0.0 } else { gradient });
                    (*sum, *scale) = scaled(fraction * fractions[at], exponent + exponents[at]);
                }
            }),
        );
        Verdict::Done
    });

/// Multiplies each sum of weights by `sign(x) |x|^(p-1)`.
pub static SCALED_SLOPES: Kernel = Kernel::fixed("scaled-slopes", |Call { isa, settings, outputs, inputs, .. }| {
    let (p, inputs) = (settings.p, elements::<i64>(inputs[0]).chunks(RUN).zip(elements::<f64>(inputs[1]).chunks(RUN)));
    let runs = elements_mut::<f64>(&mut outputs[0]).chunks_mut(RUN).zip(inputs);
    let settled = named_inlined!(|gradient: f64, scale: i64, value: f64| {
        let gradient = if value.is_infinite() { f64::NAN } else { gradient * 1.0_f64.copysign(value) + 0.0 };
        if (value == 0.0) | (scale == EMPTY) { 0.0 } else { gradient }
    });
    vectorised(
        isa,
        inlined!(move || for (totals, (scales, values)) in runs {
            if p > LARGEST_P {
                for ((total, &scale), &value) in totals.iter_mut().zip(scales).zip(values) {
                    let is_largest = scale == scale_of_magnitude(value).wrapping_neg();
                    *total = settled(if is_largest | total.is_nan() { *total } else { 0.0 }, scale, value);
                }
                continue;
            }
            let Powers { fractions, exponents } = Powers::of(isa, values, |_| 0, exact_sum(p, -1.0));
            for (at, ((total, &scale), &value)) in totals.iter_mut().zip(scales).zip(values).enumerate().take(RUN) {
                let (fraction, exponent) = split(*total);
                let exponent = (scale as f64).mul_add(SCALE_UNIT.into(), exponent) + exponents[at];
                *total = settled(unscaled(fraction * fractions[at], exponent), scale, value);
            }
        }),
    );
    Verdict::Done
});
