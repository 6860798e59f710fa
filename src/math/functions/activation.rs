//! The smooth activations.

use std::f64::consts::FRAC_1_SQRT_2;

use super::erf::log_erfc;
use super::exp::{exp, reduced_expm1};
use super::log::wide_log1p;
use super::prelude::*;
use crate::math::tables::ERFC_LIMIT;

/// With `-x = r - n ln 2`, `numerator / (1 + e^-x)` is `numerator 2^n / (2^n + e^r)`. The power of two comes last, which
/// keeps the left tail. Below `n = -100` the term `2^n` of the sum has no effect. `x` is at most [`SIGMOID_LIMIT`].
#[inline(always)]
fn times_sigmoid<B: Batch>(numerator: Real<B>, x: Real<B>) -> Real<B> {
    let n = Whole::nearest_product(x, LOG2_E.high);
    // A power too small to add to 1 goes into r instead, since e^r is near 1.
    let offset = Wide::sum(x.constant(1.0), n.at_least(-100.0).power_of_two());
    let r = n.value.mul_sub(LN_2.high, x) + n.value.mul_add(LN_2.low, n.value.less(0.0).keep(offset.low));
    (numerator / EXP.at(r).mul_add(r, 1.0).mul_add(r, offset.high)).scale(n)
}

/// Above this, the sigmoid rounds to 1.
const SIGMOID_LIMIT: f64 = 40.0;

/// Worst errors: 1.680 and 1.663 ULP.
#[inline(always)]
pub fn sigmoid<B: Batch>(x: Real<B>) -> Real<B> {
    times_sigmoid(x.constant(1.0), x.at_most(SIGMOID_LIMIT))
}

/// Worst errors: 1.647 and 1.672 ULP.
#[inline(always)]
pub fn silu<B: Batch>(x: Real<B>) -> Real<B> {
    let bounded = x.at_most(SIGMOID_LIMIT);
    x.greater(SIGMOID_LIMIT).select(x, times_sigmoid(bounded, bounded) | x.sign())
}

/// `max(x, 0) - |x| erfc(|x| / sqrt 2) / 2`. The square in erfc's exponent comes from `x` itself, since the rounding of
/// the quotient would be magnified there. The power of two comes last, which keeps the left tail.
///
/// Worst errors: 1.904 and 2.294 ULP.
#[inline(always)]
pub fn gelu<B: Batch>(x: Real<B>) -> Real<B> {
    // Past this, the tail rounds to 0.
    let size = x.abs().at_most(Constant(14.5, 38.7));
    let half = size * 0.5;
    let (n, excess) = reduced_expm1(log_erfc((size * FRAC_1_SQRT_2).at_most(ERFC_LIMIT), [half, size]));
    (x.at_least(0.0) - half.mul_add(excess.rounded(), half).scale(n)) | x.sign()
}

/// `max(x, 0) + log(1 + e^-|x|)`.
///
/// Worst errors: 1.493 and 1.607 ULP.
#[inline(always)]
pub fn softplus<B: Batch>(x: Real<B>) -> Real<B> {
    x.at_least(0.0) + wide_log1p(exp(x | -0.0), None, x.constant(-0.0))
}

/// The limit keeps infinity from being divided by itself.
///
/// Worst errors: 1.500 and 1.499 ULP.
#[inline(always)]
pub fn softsign<B: Batch>(x: Real<B>) -> Real<B> {
    let size = x.abs().at_most(powers_of_two(60, 60));
    (size / (size + 1.0)) | x.sign()
}
