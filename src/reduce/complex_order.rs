//! The exact order of complex numbers: by modulus, then by argument. Nothing rounds or overflows, and -0 is 0.

use std::cmp::Ordering;

use num_complex::Complex64;

use super::Extremum;

/// Whether `later` takes a window from `earlier`. The first NaN keeps it, and so does the first of equals.
pub fn beats(extremum: Extremum, later: Complex64, earlier: Complex64) -> bool {
    if earlier.is_nan() || later.is_nan() || later == earlier {
        return !earlier.is_nan() && later.is_nan();
    }
    let order = match (later.is_finite(), earlier.is_finite()) {
        (true, true) => compare_moduli(later, earlier).then_with(|| compare_on_circle(later, earlier)),
        (true, false) => Ordering::Less,
        (false, true) => Ordering::Greater,
        (false, false) => compare(without_negative_zero(later).arg(), without_negative_zero(earlier).arg()),
    };
    order == if extremum == Extremum::Max { Ordering::Greater } else { Ordering::Less }
}

fn compare(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).expect("NaN is dealt with first")
}

fn without_negative_zero(value: Complex64) -> Complex64 {
    value + Complex64::ZERO
}

/// The argument grows with the real part below the axis, and falls with it on or above.
fn compare_on_circle(a: Complex64, b: Complex64) -> Ordering {
    (a.im >= 0.0).cmp(&(b.im >= 0.0)).then(if a.im >= 0.0 { compare(b.re, a.re) } else { compare(a.re, b.re) })
}

fn compare_moduli(a: Complex64, b: Complex64) -> Ordering {
    let parts = |value: Complex64| (value.re.abs().max(value.im.abs()), value.re.abs().min(value.im.abs()));
    let ((a_long, a_short), (b_long, b_short)) = (parts(a), parts(b));
    match (compare(a_long, b_long), compare(a_short, b_short)) {
        (Ordering::Greater, Ordering::Less) => compare_nested([a_long, b_long, b_short, a_short]),
        (Ordering::Less, Ordering::Greater) => compare_nested([b_long, a_long, a_short, b_short]).reverse(),
        (long, short) => long.then(short),
    }
}

/// Compares `first² + fourth²` with `second² + third²`, for magnitudes in falling order, in integers.
fn compare_nested(magnitudes: [f64; 4]) -> Ordering {
    let [first, second, third, fourth] = magnitudes.map(Square::of);
    if first.scale > second.scale + 2 {
        return Ordering::Greater;
    }
    let lead = (first.digits << (first.scale - second.scale)) - second.digits;
    let shift = second.scale - third.scale;
    let Some(deficit) = (shift < lead.leading_zeros()).then(|| third.digits.checked_sub(lead << shift)).flatten()
    else {
        return Ordering::Greater;
    };
    let shift = (third.scale - fourth.scale).min(u128::BITS - 1);
    let whole = fourth.digits >> shift;
    whole.cmp(&deficit).then(fourth.digits.cmp(&(whole << shift)))
}

/// A float's square, as `digits` times two to the `scale`, apart from a factor that all share.
struct Square {
    digits: u128,
    scale: u32,
}

impl Square {
    fn of(magnitude: f64) -> Square {
        let (exponent, fraction) = ((magnitude.to_bits() >> 52) as u32, magnitude.to_bits() & ((1 << 52) - 1));
        let mantissa = u128::from(fraction) | u128::from(exponent > 0) << 52;
        Square { digits: mantissa * mantissa, scale: 2 * exponent.max(1) }
    }
}
