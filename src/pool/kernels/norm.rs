//! The elementwise steps of Lp pooling and of its gradient, for powers that a float holds. `plan::norm` has the
//! formulas.

use super::elements::{elements, elements_mut, for_each_run, with_float};
use super::{Call, Kernel, Verdict};
use crate::element::{Dtype, Element};
use crate::math::{Function, apply_to_slice};
use crate::simd::{Float, Isa, vectorised};

/// Elements that go through several loops do so in runs of this many, which stay in the first-level cache.
pub(super) const RUN: usize = 256;

/// The powers whose sums can be trusted: in float64, also to multiply with another's reciprocal.
fn trusted_powers(dtype: Dtype) -> [f64; 2] {
    if dtype == Dtype::Float32 { [1e-36, 1e24] } else { [1e-100, 1e100] }
}

/// Writes the magnitudes of `values` to the power `exponent`.
#[inline(always)]
fn raise<T: Float + Element>(isa: Isa, results: &mut [T], values: &[T], exponent: f64) {
    let functions: &[Function] = match exponent {
        1.0 => &[Function::Abs],
        2.0 => &[Function::Sqr],
        0.5 => &[Function::Abs, Function::Sqrt],
        -0.5 => &[Function::Abs, Function::Sqrt, Function::Reci],
        _ => &[Function::Abs, Function::Pow],
    };
    for (number, &function) in functions.iter().enumerate() {
        apply_to_slice(isa, function, results, (number == 0).then_some(values), exponent);
    }
}

/// `|x|^p`, or `|x|` for an infinite `p`. It asks for a retry if one is too large or too small.
pub static POWERS: Kernel = Kernel::fixed("powers", |Call { isa, settings, outputs, inputs, .. }| {
    let p = if settings.p.is_finite() { settings.p } else { 1.0 };
    let is_trusted = with_float!(inputs[0].dtype(), T => vectorised(isa, inlined!(move || {
        let mut is_trusted = true;
        let [least, most] = trusted_powers(inputs[0].dtype()).map(|bound| bound as T);
        for_each_run::<T>(&mut outputs[0], inputs[0], inlined!(|powers, values| {
            let is_bad = named_inlined!(move |power: T, value: T| (power < least) & (value != 0.0) | (power > most));
            let mut are_bad = false;
            if p == 2.0 {
                for (power, &value) in powers.iter_mut().zip(values) {
                    (*power, are_bad) = (value * value, are_bad | is_bad(value * value, value));
                }
            } else {
                raise(isa, powers, values, p);
                for (&power, &value) in powers.iter().zip(if p == 1.0 { &[] } else { values }) {
                    are_bad |= is_bad(power, value);
                }
            }
            is_trusted &= !are_bad;
        }));
        is_trusted
    })));
    if is_trusted { Verdict::Done } else { Verdict::Retry }
});

/// `S^(1/p)`. For an infinite `p`, `S` is the largest magnitude, or -0 if the window is empty.
pub static ROOTS: Kernel = Kernel::fixed("roots", |Call { isa, settings, outputs, inputs, .. }| {
    let exponent = if settings.p.is_finite() { 1.0 / settings.p } else { 1.0 };
    with_float!(inputs[0].dtype(), T => for_each_run::<T>(&mut outputs[0], inputs[0], |norms, sums| match exponent {
        0.5 => apply_to_slice(isa, Function::Sqrt, norms, Some(sums), 0.0),
        _ => raise(isa, norms, sums, exponent),
    }));
    Verdict::Done
});

/// Multiplies each `g` by `S^(1/p-1)`.
pub static WEIGHTS: Kernel = Kernel::fixed("weights", |call| {
    let exponent = 1.0 / call.settings.p - 1.0;
    with_powers(call, exponent, inlined!(|gradient, sum, power| if sum == 0.0 { 0.0 } else { gradient * power }))
});

/// Multiplies each sum of weights by `sign(x) |x|^(p-1)`. A zero gets no gradient, nor does an input in no window.
pub static SLOPES: Kernel = Kernel::fixed("slopes", |call| {
    let exponent = call.settings.p - 1.0;
    with_powers(
        call,
        exponent,
        inlined!(|total, value, power| if (value == 0.0) | (total == 0.0) {
            0.0
        } else {
            total * power.copysign(value)
        }),
    )
});

/// Updates each output from itself, its input, and that input's magnitude to the power `exponent`.
#[inline(always)]
fn with_powers(
    Call { isa, outputs, inputs, .. }: Call,
    exponent: f64,
    update: impl Fn(f64, f64, f64) -> f64,
) -> Verdict {
    let (results, values, mut powers) = (elements_mut::<f64>(&mut outputs[0]), elements::<f64>(inputs[0]), [1.0; RUN]);
    vectorised(
        isa,
        inlined!(move || for (results, values) in results.chunks_mut(RUN).zip(values.chunks(RUN)) {
            if exponent != 0.0 {
                raise(isa, &mut powers[..values.len()], values, exponent);
            }
            for ((result, &value), &power) in results.iter_mut().zip(values).zip(&powers) {
                *result = update(*result, value, power);
            }
        }),
    );
    Verdict::Done
}
