//! The length of a vector: the root of the sum of squares, corrected by its residual.

use super::prelude::*;

/// Between these a square and its rounding error are normal numbers.
const SMALL: Constant = powers_of_two(-50, -450);
const LARGE: Constant = powers_of_two(60, 500);

/// Worst errors: 0.861 and 0.862 ULP.
#[inline(always)]
pub fn hypot<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B> {
    // In this order of operands, a NaN reaches one of the two.
    let (mut long, mut short) = (x.abs().max(y.abs()), y.abs().min(x.abs()));
    let is_unusual = long.outside(SMALL, LARGE);
    let (is_rescaled, mut zoom) = (is_unusual.occurs(), long);
    if is_rescaled {
        zoom = is_unusual.select(long.less(1.0).select(powers_of_two(100, 650), powers_of_two(-70, -600)), 1.0);
        (long, short) = (long * zoom, short * zoom);
    }
    let square = Wide::product(long, long);
    let root = short.mul_add(short, square.high).sqrt();
    let residual = short.mul_add(short, square.high.sub_mul(root, root)) + square.low;
    let length = residual.mul_add(root.roughly_into(0.5), root);
    if !is_rescaled {
        return length;
    }
    (x.abs().equal(f64::INFINITY) | y.abs().equal(f64::INFINITY)).select(f64::INFINITY, length * zoom.roughly_into(1.0))
}
