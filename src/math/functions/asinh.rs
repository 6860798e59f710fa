//! Inverse hyperbolic functions, as `ln(1 + v)` with `v` carried in two floats. A square root is corrected by its
//! residual.

use super::log::{HUGE, shrink_huge, wide_log1p, with_special_values};
use super::prelude::*;

/// `v = |x| + (sqrt(x^2 + 1) - 1)`.
///
/// Worst errors: 0.716 and 0.740 ULP.
#[inline(always)]
pub fn asinh<B: Batch>(x: Real<B>) -> Real<B> {
    let is_irregular = (!x.abs().less_equal(HUGE)).occurs();
    let (size, doublings) = if is_irregular { shrink_huge(x.abs()) } else { (x.abs(), x.constant(-0.0)) };
    let root = size.mul_add(size, 1.0).sqrt();
    let residual = size.mul_add(size, x.constant(1.0).sub_mul(root, root));
    let v = Wide::sum(size, root - 1.0).plus_product(residual, root.roughly_into(0.5));
    let result = wide_log1p(v.high, Some(v.low), doublings) | x.sign();
    if is_irregular { x.abs().less_equal(LARGEST).select(result, x) } else { result }
}

/// With `d = x - 1`, `v = d + sqrt(d^2 + 2 d)`.
///
/// Worst errors: 0.610 and 0.690 ULP.
#[inline(always)]
pub fn acosh<B: Batch>(x: Real<B>) -> Real<B> {
    let is_irregular = x.outside(ONE, HUGE).occurs();
    let (shrunk, doublings) = if is_irregular { shrink_huge(x) } else { (x, x.constant(-0.0)) };
    let d = shrunk - 1.0;
    let square = Wide::sum_with_product(d + d, d, d);
    let root = square.high.sqrt();
    let v = Wide::sum(root, d).plus_product(square.high.sub_mul(root, root) + square.low, root.roughly_into(0.5));
    let result = wide_log1p(v.high, Some(v.low), doublings);
    if is_irregular { x.less(1.0).select(f64::NAN, with_special_values(x, result)) } else { result }
}

/// `v = 2 |x| / (1 - |x|)`, and the logarithm is halved.
///
/// Worst errors: 0.594 and 0.667 ULP.
#[inline(always)]
pub fn atanh<B: Batch>(x: Real<B>) -> Real<B> {
    let size = x.abs();
    let (twice, gap) = (size + size, Wide::sum(x.constant(1.0), -size));
    let v = twice / gap.high;
    let v_low = twice.sub_mul(v, gap.high).sub_mul(v, gap.low) * v.mul_add(0.5, 1.0);
    let mut result = wide_log1p(v, Some(v_low), x.constant(-0.0)) * 0.5;
    if (!size.less(1.0)).occurs() {
        result = size.less(1.0).select(result, size.equal(1.0).select(f64::INFINITY, f64::NAN));
    }
    result | x.sign()
}
