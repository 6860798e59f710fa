//! Payne and Hanek's reduction of an angle of any size, a lane at a time.

use crate::math::constants::{QUARTER_PI_BITS, TWO_OVER_PI_BITS};
use crate::simd::Float;

/// Replaces each angle of `high`, which is 0 or at least 1, by `high + low` and a number of quarter turns.
#[inline(never)]
pub fn reduce<T: Float>(high: &mut [T], low: &mut [T], quarters: &mut [T]) {
    for ((high, low), quarters) in high.iter_mut().zip(low).zip(quarters) {
        let angle = high.to_f64();
        if angle == f64::INFINITY {
            *high = T::from_f64(f64::NAN);
        } else if angle != 0.0 {
            let turns = fraction_of_turn(angle);
            // The top two bits count quarters. Read as signed, the others are the distance from the nearest.
            let rest = (turns << 2) as i128;
            let (rest_high, rest_low) = radians(rest.unsigned_abs());
            let sign = if rest < 0 { -1.0 } else { 1.0 };
            *quarters = T::from_f64(f64::from((turns >> 126) as u8 + u8::from(rest < 0)));
            *high = T::from_f64(sign * (rest_high + rest_low));
            *low = T::from_f64(sign * rest_high - high.to_f64() + sign * rest_low);
        }
    }
}

/// The first 128 bits after the point of `angle / 2 pi`.
fn fraction_of_turn(angle: f64) -> u128 {
    let mantissa = u128::from(angle.to_bits() & ((1 << 52) - 1) | 1 << 52);
    // The bits of 2/pi before this one only add whole turns. The table starts 64 bits before the point.
    let first = (angle.to_bits() >> 52) as usize + 64 - 1075 - 2;
    let word = |index: usize| {
        let pair = &TWO_OVER_PI_BITS[first / 64 + index..];
        (u128::from(pair[0]) << 64 | u128::from(pair[1])) << (first % 64) >> 64
    };
    ((mantissa * word(0)) << 64).wrapping_add(mantissa * word(1)).wrapping_add((mantissa * word(2)) >> 64)
}

/// `fraction / 2^128` of a quarter turn, as the sum of two floats. No float64 is within 2^-62 of a quarter turn.
fn radians(fraction: u128) -> (f64, f64) {
    let zeros = fraction.leading_zeros();
    let product = ((fraction << zeros >> 64) * u128::from(QUARTER_PI_BITS)) >> 64;
    let unit = f64::from_bits(u64::from(1023 - 63 - zeros) << 52);
    ((product as u64 & !0x7ff) as f64 * unit, (product as u64 & 0x7ff) as f64 * unit)
}
