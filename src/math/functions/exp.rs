//! Exponentials: `b^x = 2^n * b^r` with a whole `n` and `b^r` between the square roots of 1/2 and 2.

use super::prelude::*;

/// Worst errors: 0.892 and 0.886 ULP.
#[inline(always)]
pub fn exp<B: Batch>(x: Real<B>) -> Real<B> {
    let n = Whole::nearest_product(x, LOG2_E.high);
    let r = x.sub_mul(n.value, LN_2.high).sub_mul(n.value, LN_2.low);
    EXP.at(r).mul_add(r, 1.0).mul_add(r, 1.0).scale(n)
}

/// [`exp`] for an `x` that is not positive. It has no branch, so `-inf` and underflow cost nothing.
#[inline(always)]
pub fn exp_of_negative<B: Batch>(x: Real<B>) -> Real<B> {
    // The power of two is 2^64 too large and the polynomial as much too small, so only their product can be subnormal.
    const SHRINKING: f64 = 1.0 / (1_u128 << 64) as f64;
    let offset = 64.0 + Constant(127.0, 1023.0).value::<B>();
    // At this limit the power's exponent field is 0, and so is the power.
    let x = x.at_least(-offset * std::f64::consts::LN_2);
    let low_bits = x.mul_add(LOG2_E.high, ROUNDER.value::<B>() + offset);
    let n = low_bits - (ROUNDER.value::<B>() + offset);
    let r = x.sub_mul(n, LN_2.high).sub_mul(n, LN_2.low);
    EXP.times_at(SHRINKING, r).mul_add(r, SHRINKING).mul_add(r, SHRINKING)
        * low_bits.shift_left(Real::<B>::FRACTION_BITS)
}

/// Worst errors: 0.879 and 0.872 ULP.
#[inline(always)]
pub fn exp2<B: Batch>(x: Real<B>) -> Real<B> {
    let n = Whole::nearest(x);
    let r = x - n.value;
    EXP2.at(r).mul_add(r, 1.0).scale(n)
}

/// `10^r = 1 + r ln 10 + r^2 P(r)`. The rounding of `r` would show in the linear term, so that takes it in parts.
///
/// Worst errors: 0.948 and 0.958 ULP.
#[inline(always)]
pub fn exp10<B: Batch>(x: Real<B>) -> Real<B> {
    let n = Whole::nearest_product(x, LOG2_10);
    let r_high = x.sub_mul(n.value, LOG10_2.high);
    let r = r_high.sub_mul(n.value, LOG10_2.low);
    let from_r_low = n.value * (LOG10_2.low.value::<B>() * LN_10.high.value::<B>());
    let small_terms = EXP10.at(r).mul_add(r, LN_10.low).mul_sub(r, from_r_low);
    (r_high.mul_add(LN_10.high, small_terms) + 1.0).scale(n)
}

/// `n` and `e^r - 1` such that `x = n ln 2 + r`, with an error of a few hundredths of the last place of 1.
/// `x.low` is no more than a few last places of `x.high`.
#[inline(always)]
pub fn reduced_expm1<B: Batch>(x: Wide<B>) -> (Whole<B>, Wide<B>) {
    let n = Whole::nearest_product(x.high, LOG2_E.high);
    let (r, r_low) = (x.high.sub_mul(n.value, LN_2.high), x.low.sub_mul(n.value, LN_2.low));
    let curve = r.mul_add(r * 0.5, r * r * r * EXPM1.at(r));
    (n, Wide { high: r, low: r_low.mul_add(r + 1.0 + curve, curve) })
}

/// `e^x` for an argument that is more precise than the type.
#[inline(always)]
pub fn wide_exp<B: Batch>(x: Wide<B>) -> Real<B> {
    let (n, excess) = reduced_expm1(x);
    Wide::sum(x.high.constant(1.0), excess.high).plus(excess.low).rounded().scale(n)
}

/// `2^n ((1 - 2^-n) + (e^r - 1))`. Below -40 it rounds to -1, and past `n = 100` the term `2^-n` has no effect.
///
/// Worst errors: 0.770 and 0.787 ULP.
#[inline(always)]
pub fn expm1<B: Batch>(x: Real<B>) -> Real<B> {
    let (n, excess) = reduced_expm1(Wide::exactly(x.at_least(-40.0)));
    let minus_power = x.constant(-1.0).sub_bits(n.at_most(100.0).exponent_bits());
    let offset = Wide::sum(x.constant(1.0), minus_power);
    Wide::sum(offset.high, excess.high).plus(offset.low).plus(excess.low).rounded().scale(n) | x.sign()
}
