//! Hyperbolic functions, from `x = n ln 2 + r`.

use super::exp::reduced_expm1;
use super::prelude::*;

/// `(e^x + sign e^-x) / 2` for `x >= 0`. With `b = sign 4^-n / 2` it is `2^n ((1/2 + b) cosh r + (1/2 - b) sinh r)`.
/// The power of two comes last, so nothing overflows before the result does.
#[inline(always)]
fn half_sum<B: Batch>(x: Real<B>, sign: f64) -> Real<B> {
    let n = Whole::nearest_product(x, LOG2_E.high);
    let r = Wide { high: x.sub_mul(n.value, LN_2.high), low: n.value * -LN_2.low.value::<B>() };
    let near = r.rounded();
    let square = near * near;
    let (even, odd) = (square * COSH.at(square), (near * square).mul_add(SINH.at(square), r.low));

    // The part of b that 1/2 + b and 1/2 - b both hold exactly. The rest goes with e^-r, and past n = 40 is nothing.
    let b = x.constant(0.5 * sign).sub_bits(n.at_most(40.0).exponent_bits().shift_left(1));
    let kept = (b + sign) - sign;
    let (of_cosh, of_sinh) = (0.5 + kept, 0.5 - kept);
    let linear = Wide::sum_with_product(of_cosh, of_sinh, r.high).plus_product(b - kept, 1.0 - near + even);
    linear.plus_product(of_sinh, odd).plus_product(of_cosh, even).rounded().scale(n)
}

/// Worst errors: 0.754 and 0.873 ULP.
#[inline(always)]
pub fn sinh<B: Batch>(x: Real<B>) -> Real<B> {
    half_sum(x.abs(), -1.0) | x.sign()
}

/// Worst errors: 0.702 and 0.735 ULP.
#[inline(always)]
pub fn cosh<B: Batch>(x: Real<B>) -> Real<B> {
    half_sum(x.abs(), 1.0)
}

/// `m / (m + 2)` with `m = e^2x - 1`: a first quotient `q`, corrected by its residual `m (1 - q) - 2 q`.
/// Above 20 it rounds to 1. `q` is a multiple of the last place of 1, so a tiny `x` is returned as it is.
///
/// Worst errors: 0.685 and 0.682 ULP.
#[inline(always)]
pub fn tanh<B: Batch>(x: Real<B>) -> Real<B> {
    let size = x.abs().at_most(20.0);
    let (n, excess) = reduced_expm1(Wide::exactly(size + size));
    let power = n.power_of_two();
    let m = Wide::sum_with_product(power - 1.0, power, excess.high).plus_product(power, excess.low).normalized();
    let reciprocal = 1.0 / (m.high + 2.0);
    let q = reciprocal.mul_add(-2.0, 1.0);
    let rest = 1.0 - q;
    let residual = m.low.mul_add(rest, m.high.mul_sub(rest, q + q));
    size.less(powers_of_two(-13, -28)).select(size, residual.mul_add(reciprocal, q)) | x.sign()
}
