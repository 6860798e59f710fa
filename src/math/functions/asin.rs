//! Arc sine and arc cosine. Above a half, `asin x = pi/2 - 2 asin(sqrt((1 - x) / 2))`.

use super::prelude::*;

/// Where `|x|` is above a half, and there `acos |x|`; elsewhere `asin |x|`. Outside the domain the root is NaN.
#[inline(always)]
fn small_arc<B: Batch>(x: Real<B>) -> (Where<B>, Wide<B>) {
    let size = x.abs();
    let is_far = size.greater(0.5);
    let square = (size * size).min(size.mul_add(-0.5, 0.5));
    let scaled_square = square * 4.0;
    let root = scaled_square.sqrt();
    let high = is_far.select(root, size);
    let low = is_far.keep(scaled_square.sub_mul(root, root) * root.roughly_into(0.5));
    (is_far, Wide { high, low }.plus_product(high * square, ASIN.at(square)))
}

/// Worst errors: 0.680 and 0.753 ULP.
#[inline(always)]
pub fn asin<B: Batch>(x: Real<B>) -> Real<B> {
    let (is_far, arc) = small_arc(x);
    arc.plus_multiple(is_far.keep(-1.0), HALF_PI).rounded().abs() | x.sign()
}

/// Worst errors: 0.661 and 0.715 ULP.
#[inline(always)]
pub fn acos<B: Batch>(x: Real<B>) -> Real<B> {
    let (is_far, arc) = small_arc(x);
    let sign = x.sign() | 1.0;
    arc.plus_multiple(is_far.select(sign - 1.0, -sign), HALF_PI).rounded().abs()
}
