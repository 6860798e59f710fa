//! Steps that work on the sign, exponent and mantissa of a float.

use super::batch::Batch;
use super::real::{Constant, Operand, Real, Where};
use crate::simd::Lane;

pub const ONE: Constant = Constant(1.0, 1.0);
pub const SMALLEST_NORMAL: Constant = Constant(f32::MIN_POSITIVE, f64::MIN_POSITIVE);
pub const LARGEST: Constant = Constant(f32::MAX, f64::MAX);
/// The smallest power of two whose last place is 1.
pub const FIRST_WITHOUT_FRACTION: Constant = powers_of_two(23, 52);
/// Adding it rounds a small number to a whole one, and leaves that in the low bits of the sum.
pub const ROUNDER: Constant = Constant(1.5 * FIRST_WITHOUT_FRACTION.0, 1.5 * FIRST_WITHOUT_FRACTION.1);

/// `2^single` for float32 and `2^double` for float64.
pub const fn powers_of_two(single: i32, double: i64) -> Constant {
    Constant(f32::from_bits(((127 + single) << 23) as u32), f64::from_bits(((1023 + double) << 52) as u64))
}

#[inline(always)]
fn bits_of<B: Batch>(value: Constant) -> i64 {
    B::Lane::from_f64(value.value::<B>()).to_raw()
}

/// A whole number, if it is well below [`FIRST_WITHOUT_FRACTION`].
#[derive(Clone, Copy)]
pub struct Whole<B: Batch> {
    pub value: Real<B>,
    /// `value + ROUNDER`, whose low bits are the number in two's complement.
    pub low_bits: Real<B>,
}

impl<B: Batch> Whole<B> {
    #[inline(always)]
    pub fn from_low_bits(low_bits: Real<B>) -> Self {
        Self { value: low_bits - ROUNDER, low_bits }
    }

    #[inline(always)]
    pub fn nearest(x: Real<B>) -> Self {
        Self::from_low_bits(x + ROUNDER)
    }

    #[inline(always)]
    pub fn nearest_product(x: Real<B>, factor: impl Operand<B>) -> Self {
        Self::from_low_bits(x.mul_add(factor, ROUNDER))
    }

    #[inline(always)]
    pub fn at_most(self, limit: f64) -> Self {
        Self::from_low_bits(self.low_bits.min(ROUNDER.value::<B>() + limit))
    }

    #[inline(always)]
    pub fn at_least(self, limit: f64) -> Self {
        Self::from_low_bits(self.low_bits.max(ROUNDER.value::<B>() + limit))
    }

    /// The number in the exponent field: adding these bits to a float multiplies it by that power of two.
    #[inline(always)]
    pub fn exponent_bits(self) -> Real<B> {
        self.low_bits.shift_left(Real::<B>::FRACTION_BITS)
    }

    /// Two to this power, which must be a normal number.
    #[inline(always)]
    pub fn power_of_two(self) -> Real<B> {
        self.exponent_bits().add_bits(1.0)
    }

    /// Bit `place` of the number in the sign bit, above other bits.
    #[inline(always)]
    pub fn bit_as_sign(self, place: u32) -> Real<B> {
        self.low_bits.shift_left(Real::<B>::SIGN_BIT - place)
    }
}

impl<B: Batch> Real<B> {
    pub const FRACTION_BITS: u32 = if B::IS_DOUBLE { 52 } else { 23 };
    const SIGN_BIT: u32 = if B::IS_DOUBLE { 63 } else { 31 };

    #[inline(always)]
    pub fn abs(self) -> Self {
        self & self.raw_constant(!(-1 << Self::SIGN_BIT))
    }

    /// A zero of the same sign.
    #[inline(always)]
    pub fn sign(self) -> Self {
        self & -0.0
    }

    #[inline(always)]
    pub fn has_sign(self) -> Where<B> {
        self.bits_less(0.0)
    }

    #[inline(always)]
    pub fn greater(self, other: impl Operand<B>) -> Where<B> {
        self.constant(other).less(self)
    }

    /// `self`, or `limit` if that is less. NaN stays.
    #[inline(always)]
    pub fn at_most(self, limit: impl Operand<B>) -> Self {
        self.constant(limit).min(self)
    }

    /// `self`, or `limit` if that is more. NaN stays.
    #[inline(always)]
    pub fn at_least(self, limit: impl Operand<B>) -> Self {
        self.constant(limit).max(self)
    }

    /// Where it is NaN or not in `[low, high]`, which are positive: one unsigned comparison of the bits.
    #[inline(always)]
    pub fn outside(self, low: Constant, high: Constant) -> Where<B> {
        let offset = (-1i64 << Self::SIGN_BIT).wrapping_sub(bits_of::<B>(low));
        self.raw_constant(bits_of::<B>(high).wrapping_add(offset)).bits_less(self.add_bits(self.raw_constant(offset)))
    }

    /// `power / self` for a power of two: too large by up to an eighth, exact at powers of two, and finite at 0.
    #[inline(always)]
    pub fn roughly_into(self, power: f64) -> Self {
        self.constant(power).add_bits(1.0).sub_bits(self)
    }

    /// `(exponent, mantissa)` with the mantissa in `[lowest, 2 * lowest)`. See [`Self::is_irregular`].
    #[inline(always)]
    pub fn split_regular(self, lowest: Constant) -> (Self, Self) {
        let shifted = self.add_bits(self.raw_constant(bits_of::<B>(ONE) - bits_of::<B>(lowest)));
        let fraction = shifted & self.raw_constant((1 << Self::FRACTION_BITS) - 1);
        (shifted.exponent(), fraction.add_bits(lowest))
    }

    /// As [`Self::split_regular`], for the magnitude of any finite number but 0.
    #[inline(always)]
    pub fn split(self, lowest: Constant) -> (Self, Self) {
        let is_subnormal = self.abs().less(SMALLEST_NORMAL);
        let zoom = is_subnormal.select(FIRST_WITHOUT_FRACTION, self.abs().greater(1.0).select(0.25, 1.0));
        let (exponent, mantissa) = (self.abs() * zoom).split_regular(lowest);
        (exponent - zoom.exponent(), mantissa)
    }

    /// Where it is not for [`Self::split_regular`]: not a positive normal number, or in the last binade.
    #[inline(always)]
    pub fn is_irregular(self) -> Where<B> {
        self.outside(SMALLEST_NORMAL, powers_of_two(127, 1023))
    }

    /// `self * 2^exponent`, with overflow and gradual underflow. For a large exponent `self` is in `[1/4, 2)`,
    /// and for a huge one it may be anything: the result is 0 or infinity.
    #[inline(always)]
    pub fn scale(self, exponent: Whole<B>) -> Self {
        const LOWEST: Constant = Constant(ROUNDER.0 - 124.0, ROUNDER.1 - 1020.0);
        const HIGHEST: Constant = Constant(ROUNDER.0 + 127.0, ROUNDER.1 + 1023.0);
        if !exponent.low_bits.outside(LOWEST, HIGHEST).occurs() {
            return self.add_bits(exponent.exponent_bits());
        }
        let half = Whole::nearest_product(exponent.value, 0.5);
        let scaled = self * half.power_of_two() * Whole::nearest(exponent.value - half.value).power_of_two();
        let is_huge = exponent.value.abs().greater(Constant(190.0, 1530.0));
        is_huge.select(exponent.value.greater(0.0).keep(f64::INFINITY), scaled)
    }
}
