//! Comparisons, which give 1 or 0, and the functions that choose among their operands.

use super::prelude::*;

#[inline(always)]
pub fn isnan<B: Batch>(x: Real<B>) -> Real<B> {
    x.unordered(x).keep(1.0)
}

#[inline(always)]
pub fn lt<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    x.less(y).keep(1.0)
}

#[inline(always)]
pub fn le<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    x.less_equal(y).keep(1.0)
}

#[inline(always)]
pub fn gt<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    lt(y, x)
}

#[inline(always)]
pub fn ge<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    le(y, x)
}

#[inline(always)]
pub fn eq<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    x.equal(y).keep(1.0)
}

#[inline(always)]
pub fn ne<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    (!x.equal(y)).keep(1.0)
}

#[inline(always)]
pub fn r#where<B: Batch>(x: Real<B>, y: Real<B>, mask: Real<B>) -> Real<B> {
    mask.equal(0.0).select(y, x)
}

#[inline(always)]
pub fn clamp<B: Batch>(x: Real<B>, low: Real<B>, high: Real<B>) -> Real<B> {
    x.at_least(low).at_most(high)
}
