//! Logarithms. With `x = 2^k (1 + f)` and `t = f / (1 + f/2)`, `ln x = k ln 2 + t + t^3 P(t^2)`.
//!
//! The polynomial adds about a hundredth, so nearly all the error would be that of `t`: its residual corrects it.

use super::prelude::*;
use crate::math::approximation::Polynomial;

/// The quotient `t`, and its residual `f - t (1 + f/2)`.
#[inline(always)]
pub fn log_quotient<B: Batch>(f: Real<B>) -> (Real<B>, Real<B>) {
    let half = f * 0.5;
    let t = f / (half + 1.0);
    (t, (f - t).sub_mul(t, half))
}

/// `t + t^3 P(t^2) + correction`.
#[inline(always)]
fn series<B: Batch>(t: Real<B>, polynomial: Polynomial, correction: Real<B>) -> Wide<B> {
    let square = t * t;
    Wide { high: t, low: (t * square).mul_add(polynomial.at(square), correction) }
}

/// Gives `combine` the exponent `k` and `ln(1 + f)`, and sees to the special values.
#[inline(always)]
fn logarithm<B: Batch>(x: Real<B>, combine: impl Fn(Real<B>, Wide<B>) -> Wide<B>) -> Real<B> {
    let is_irregular = x.is_irregular().occurs();
    let (k, mantissa) = if is_irregular { x.split(SQRT_HALF) } else { x.split_regular(SQRT_HALF) };
    let (t, residual) = log_quotient(mantissa - 1.0);
    let result = combine(k, series(t, LOG, residual)).rounded();
    if is_irregular { with_special_values(x, result) } else { result }
}

/// The logarithm of `x` where that is not positive and finite, and `result` elsewhere.
#[inline(always)]
pub fn with_special_values<B: Batch>(x: Real<B>, result: Real<B>) -> Real<B> {
    let at_edge = x.equal(0.0).select(f64::NEG_INFINITY, x.less(0.0).select(f64::NAN, x));
    (x.greater(0.0) & x.less_equal(LARGEST)).select(result, at_edge)
}

/// Worst errors: 0.701 and 0.701 ULP.
#[inline(always)]
pub fn log<B: Batch>(x: Real<B>) -> Real<B> {
    logarithm(x, inlined!(|k, rest| rest.plus_multiple(k, LN_2)))
}

/// Worst errors: 0.798 and 0.799 ULP.
#[inline(always)]
pub fn log2<B: Batch>(x: Real<B>) -> Real<B> {
    logarithm(x, inlined!(|k, rest| rest.mul_add(LOG2_E, k)))
}

/// Worst errors: 0.749 and 0.758 ULP.
#[inline(always)]
pub fn log10<B: Batch>(x: Real<B>) -> Real<B> {
    logarithm(x, inlined!(|k, rest| rest.mul_add(LOG10_E, k * SHORT_LOG10_2.high).plus_product(k, SHORT_LOG10_2.low)))
}

/// Arguments of [`wide_log1p`] stay below this, and so do their squares.
pub const HUGE: Constant = powers_of_two(40, 80);

/// Divides the lanes above [`HUGE`] by a power of two, and gives its exponent. They stay so large that adding 1
/// to them changes nothing.
#[inline(always)]
pub fn shrink_huge<B: Batch>(x: Real<B>) -> (Real<B>, Real<B>) {
    let (exponent, mantissa) = (x / HUGE).split_regular(ONE);
    let is_huge = x.greater(HUGE);
    (is_huge.select(mantissa * HUGE, x), is_huge.keep(exponent))
}

/// `ln(1 + x + x_low) + doublings * ln 2`.
///
/// Here `1 + f` lies in `[3/4, 3/2)`, which makes `f = x 2^-k + (2^-k - 1)` exact.
#[inline(always)]
pub fn wide_log1p<B: Batch>(x: Real<B>, x_low: Option<Real<B>>, doublings: Real<B>) -> Real<B> {
    let sum = x + 1.0;
    let (k, mantissa) = sum.split_regular(Constant(0.75, 0.75));
    let shrink = mantissa.sub_bits(sum).add_bits(1.0);
    let (t, mut residual) = log_quotient(x.mul_add(shrink, shrink - 1.0));
    // Nearly the square root of the logarithm's slope.
    let damping = t.mul_add(-0.5, 1.0);
    if let Some(x_low) = x_low {
        residual = (x_low * shrink).mul_add(damping, residual);
    }
    series(t, LOG1P, residual * damping).plus_multiple(k + doublings, LN_2).rounded()
}

/// Worst errors: 0.600 and 0.719 ULP.
#[inline(always)]
pub fn log1p<B: Batch>(x: Real<B>) -> Real<B> {
    let is_irregular = (x + 1.0).outside(SMALLEST_NORMAL, HUGE).occurs();
    let (shrunk, doublings) = if is_irregular { shrink_huge(x) } else { (x, x.constant(-0.0)) };
    let result = wide_log1p(shrunk, None, doublings) | x.sign();
    if is_irregular { with_special_values(x + 1.0, result) } else { result }
}
