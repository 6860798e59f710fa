//! The smooth activations, which are within 2 ULP.

use super::exp::exp;
use super::log::wide_log1p;
use super::prelude::*;

/// With `-x = r - n ln 2` it is `2^n / (2^n + e^r)`. The power of two comes last, which keeps the left tail.
/// Above 40 it rounds to 1, and below `n = -100` the term `2^n` of the sum has no effect.
///
/// Worst errors: 1.680 and 1.663 ULP.
#[inline(always)]
pub fn sigmoid<B: Batch>(x: Real<B>) -> Real<B> {
    let x = x.at_most(40.0);
    let n = Whole::nearest_product(x, LOG2_E.high);
    // A power too small to add to 1 goes into r instead, since e^r is near 1.
    let offset = Wide::sum(x.constant(1.0), n.at_least(-100.0).power_of_two());
    let r = n.value.mul_sub(LN_2.high, x) + n.value.mul_add(LN_2.low, n.value.less(0.0).keep(offset.low));
    (1.0 / EXP.at(r).mul_add(r, 1.0).mul_add(r, offset.high)).scale(n)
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
