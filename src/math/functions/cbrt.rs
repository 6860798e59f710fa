//! The cube root. With `|x| = 8^n a`, a polynomial estimates `w = a^(-2/3)`, and Newton's step refines `a w`.

use super::prelude::*;

/// Worst errors: 0.741 and 0.734 ULP.
#[inline(always)]
pub fn cbrt<B: Batch>(x: Real<B>) -> Real<B> {
    let size = x.abs();
    let is_irregular = size.is_irregular().occurs();
    let (exponent, mantissa) = if is_irregular { size.split(ONE) } else { size.split_regular(ONE) };
    let n = Whole::nearest_product(exponent, 1.0 / 3.0);
    let spare = exponent.sub_mul(n.value, 3.0);
    let a = mantissa.add_bits(Whole::nearest(spare).exponent_bits());

    let mut w = CBRT_OF_MANTISSA.at(mantissa) * CBRT_OF_SPARE_EXPONENT.at(spare);
    if B::IS_DOUBLE {
        let root = a * w;
        w = (w * (1.0 / 3.0)).mul_add(x.constant(1.0).sub_mul(root * root, w), w);
    }
    let root = a * w;
    let residual = a.sub_mul(root * root, root);
    let result = residual.mul_add(w * (1.0 / 3.0), root).add_bits(n.exponent_bits()) | x.sign();
    if is_irregular { (size.greater(0.0) & size.less_equal(LARGEST)).select(result, x) } else { result }
}
