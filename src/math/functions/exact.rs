//! The functions that are exact, or one correctly rounded instruction.

use super::prelude::*;

#[inline(always)]
pub fn abs<B: Batch>(x: Real<B>) -> Real<B> {
    x.abs()
}

#[inline(always)]
pub fn neg<B: Batch>(x: Real<B>) -> Real<B> {
    -x
}

#[inline(always)]
pub fn sqr<B: Batch>(x: Real<B>) -> Real<B> {
    x * x
}

#[inline(always)]
pub fn sqrt<B: Batch>(x: Real<B>) -> Real<B> {
    x.sqrt()
}

#[inline(always)]
pub fn reci<B: Batch>(x: Real<B>) -> Real<B> {
    1.0 / x
}

#[inline(always)]
pub fn floor<B: Batch>(x: Real<B>) -> Real<B> {
    x.floor()
}

#[inline(always)]
pub fn ceil<B: Batch>(x: Real<B>) -> Real<B> {
    -(-x).floor()
}

/// Adding a whole half would round the float just under a half up to 1.
#[inline(always)]
pub fn round<B: Batch>(x: Real<B>) -> Real<B> {
    (x.abs() + Constant(0.5f32.next_down(), 0.5f64.next_down())).floor() | x.sign()
}

#[inline(always)]
pub fn logb<B: Batch>(x: Real<B>) -> Real<B> {
    let size = x.abs();
    if size.is_irregular().occurs() {
        return size.equal(0.0).select(f64::NEG_INFINITY, size.less_equal(LARGEST).select(size.split(ONE).0, size));
    }
    size.exponent()
}

#[inline(always)]
pub fn relu<B: Batch>(x: Real<B>) -> Real<B> {
    (!x.less_equal(0.0)).keep(x)
}

#[inline(always)]
pub fn signum<B: Batch>(x: Real<B>) -> Real<B> {
    x.abs().greater(0.0).select(x.sign() | 1.0, x)
}

#[inline(always)]
pub fn add<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    x + y
}

#[inline(always)]
pub fn sub<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    x - y
}

#[inline(always)]
pub fn mul<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    x * y
}

#[inline(always)]
pub fn div<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    x / y
}

#[inline(always)]
pub fn min2<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    (y.less(x) | x.unordered(x)).select(y, x.equal(y).select(x | y, x))
}

#[inline(always)]
pub fn max2<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    (x.less(y) | x.unordered(x)).select(y, x.equal(y).select(x & y, x))
}
