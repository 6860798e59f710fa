//! The exact remainder. A huge quotient is taken off in steps, by multiples of the divisor.

use super::prelude::*;

/// How far below the rest a multiple of the divisor may be, for [`short_remainder`] to take their quotient.
const STEP: Constant = powers_of_two(-21, -50);

/// For a quotient below [`FIRST_WITHOUT_FRACTION`], the nearest whole one leaves a difference that is exact.
#[inline(always)]
fn short_remainder<B: Batch>(dividend: Real<B>, divisor: Real<B>, quotient: Real<B>) -> Real<B> {
    let difference = dividend.sub_mul(quotient + FIRST_WITHOUT_FRACTION - FIRST_WITHOUT_FRACTION, divisor);
    difference + difference.less(0.0).keep(divisor)
}

#[inline(always)]
pub fn fmod<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    let (dividend, divisor) = (x.abs(), y.abs());
    let quotient = dividend / divisor;
    if !(!(quotient.less(FIRST_WITHOUT_FRACTION) & divisor.less_equal(LARGEST))).occurs() {
        return short_remainder(dividend, divisor, quotient) | x.sign();
    }
    let is_defined = dividend.less_equal(LARGEST) & divisor.greater(0.0);
    let mantissa = divisor.split(ONE).1;
    let mut rest = is_defined.keep(dividend);
    loop {
        let is_unfinished = is_defined & divisor.less_equal(rest);
        if !is_unfinished.occurs() {
            return is_defined.select(rest | x.sign(), f64::NAN);
        }
        // The divisor times a power of two, a step below the leading bit of the rest.
        let multiple = ((rest & f64::INFINITY) * STEP * mantissa).max(divisor);
        rest = is_unfinished.select(short_remainder(rest, multiple, rest / multiple), rest);
    }
}
