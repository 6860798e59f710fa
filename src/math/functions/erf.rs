//! The error function and its complement, from a polynomial for each of 8 intervals (float32) or 16 (float64).

use super::exp::wide_exp;
use super::prelude::*;
use crate::math::tables::{ERF, ERF_LIMIT, ERF_ROWS_PER_UNIT, ERFC, ERFC_LIMIT, ERFC_STRETCH};

/// The intervals are equal. Each has a centre whose erf the type holds almost exactly; in the first, `x` itself
/// takes the place of that value.
///
/// Worst errors: 0.797 and 0.732 ULP.
#[inline(always)]
pub fn erf<B: Batch>(x: Real<B>) -> Real<B> {
    let size = x.abs().at_most(ERF_LIMIT);
    // The rows fill one binade, so the leading bits of the fraction count them.
    let (rows, row_bits) = if B::IS_DOUBLE { (16.0, 4) } else { (8.0, 3) };
    let row = size.mul_add(ERF_ROWS_PER_UNIT, rows).shift_right(Real::<B>::FRACTION_BITS - row_bits);
    let [centre, value] = ERF.pair(row, 0);
    let offset = size - centre;
    offset.mul_add(ERF.at(row, 1, offset), value.equal(0.0).select(size, value)) | x.sign()
}

/// `ln erfc size = g - size^2`, where `g` changes slowly, summed in two floats. The square is the product of the
/// `factors`. The intervals widen with the size, which is at most [`ERFC_LIMIT`].
#[inline(always)]
pub fn log_erfc<B: Batch>(size: Real<B>, factors: [Real<B>; 2]) -> Wide<B> {
    // The rows fill the four binades from 2 on.
    let row_bits = if B::IS_DOUBLE { 2 } else { 1 };
    let row = size.mul_add(ERFC_STRETCH, 2.0).shift_right(Real::<B>::FRACTION_BITS - row_bits);
    let ([centre, value], [value_low, slope]) = (ERFC.pair(row, 0), ERFC.pair(row, 1));
    let offset = size - centre;
    let parabola = Wide::sum_with_product(value, -factors[0], factors[1]);
    let exponent = Wide::sum_with_product(parabola.high, offset, slope).plus(parabola.low + value_low);
    exponent.plus_product(offset * offset, ERFC.at(row, 2, offset)).normalized()
}

/// Worst errors: 0.887 and 0.898 ULP.
#[inline(always)]
pub fn erfc<B: Batch>(x: Real<B>) -> Real<B> {
    let size = x.abs().at_most(ERFC_LIMIT);
    let tail = wide_exp(log_erfc(size, [size; 2]));
    x.less(0.0).select(2.0 - tail, tail)
}
