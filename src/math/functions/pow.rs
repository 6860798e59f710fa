//! `x^y = e^(y ln x)`. The product may be near 700, so the logarithm needs a dozen bits more than the type has.

use super::exp::wide_exp;
use super::log::log_quotient;
use super::prelude::*;

/// `ln(mantissa) = t + t^3 (1/12 + t^2 P(t^2))` as in `log`, but with the cubic term in two floats as well.
#[inline(always)]
fn precise_log<B: Batch>(mantissa: Real<B>) -> Wide<B> {
    let f = mantissa - 1.0;
    let (t, residual) = log_quotient(f);
    let slope = f.mul_add(0.5, 1.0) / mantissa;
    let square = Wide::product(t, t);
    let cube = Wide::product(t, square.high).plus_product(t, square.low);
    let series = Wide::sum_with_product(t.constant(TWELFTH.high), square.high, POW_LOG.at(square.high));
    let small = cube.high.mul_add(series.low + TWELFTH.low, cube.low.mul_add(series.high, residual * slope));
    Wide::sum_with_product(t, cube.high, series.high).plus(small)
}

/// Worst errors: 0.761 and 0.826 ULP.
#[inline(always)]
pub fn pow<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    let is_irregular = (x.is_irregular() | !y.abs().less_equal(LARGEST)).occurs();
    let (k, mantissa) = if is_irregular { x.split(SQRT_HALF) } else { x.split_regular(SQRT_HALF) };
    let log = precise_log(mantissa).plus_multiple(k, LN_2);
    let power = wide_exp(Wide::product(y, log.high).plus_product(y, log.low));
    if is_irregular { with_special_values(x, y, power) } else { power }
}

/// Applies the cases of C's Annex F to `power`, which is `|x|^y` if `x` is finite and not 0.
#[inline(always)]
fn with_special_values<B: Batch>(x: Real<B>, y: Real<B>, power: Real<B>) -> Real<B> {
    let size = x.abs();
    let is_extreme = size.equal(0.0) | size.equal(f64::INFINITY);
    let power = is_extreme.select(((size - 1.0) ^ y).has_sign().select(0.0, f64::INFINITY), power);
    let (is_whole, half) = (y.floor().equal(y), y * 0.5);
    let power = power | (is_whole & half.floor().less(half)).keep(x.sign());
    let is_undefined = x.unordered(y) | (x.less(0.0) & !(is_whole | is_extreme));
    let is_one = y.equal(0.0) | x.equal(1.0) | (size.equal(1.0) & y.abs().equal(f64::INFINITY));
    is_one.select(1.0, is_undefined.select(f64::NAN, power))
}
