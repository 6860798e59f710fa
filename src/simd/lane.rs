//! The scalar types that a vector can hold.

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// The values of [`Lane::KIND`]: integers, because the compiler drops the dead arms of a match on them early.
pub mod kind {
    pub const F32: u8 = 0;
    pub const F64: u8 = 1;
    pub const I64: u8 = 2;
    pub const I32: u8 = 3;
    pub const I16: u8 = 4;
    pub const I8: u8 = 5;
    pub const U8: u8 = 6;
}

/// A plain number: every bit pattern is a value.
pub trait Lane: Copy + Debug + Default + PartialOrd + Send + Sync + 'static {
    const KIND: u8;
    const BYTES: usize = size_of::<Self>();
    const IS_FLOAT: bool = Self::KIND <= kind::F64;
    /// No value is smaller: minus infinity for a float.
    const LOWEST: Self;
    const HIGHEST: Self;
    const ZERO: Self;
    /// The signed integer of the same width.
    type Bits: Lane<Bits = Self::Bits>;
    /// The float in which it is scaled: float32, unless it has 64 bits.
    type Real: Float;
    /// Sixteen bytes of lanes.
    type Array: Copy + Send + Sync + Default + AsRef<[Self]> + AsMut<[Self]>;

    /// Integers wrap, as vector lanes do.
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// Rounds to a float, and truncates and saturates to an integer.
    fn from_f64(value: f64) -> Self;
    /// The lane with the low bits of `bits`.
    fn from_raw(bits: i64) -> Self;
    /// This lane's bits, sign-extended.
    fn to_raw(self) -> i64;
}

pub trait Float:
    Lane<Real = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn to_f64(self) -> f64;
    fn round_even(self) -> Self;
}

macro_rules! integer_lanes {
    ($($lane:ty: $kind:ident, $bits:ty, $real:ty;)+) => {$(
        impl Lane for $lane {
            const KIND: u8 = kind::$kind;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;
            const ZERO: Self = 0;
            type Bits = $bits;
            type Real = $real;
            type Array = [Self; 16 / size_of::<$lane>()];

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn from_raw(bits: i64) -> Self {
                bits as Self
            }
            #[inline(always)]
            fn to_raw(self) -> i64 {
                self as $bits as i64
            }
        }
    )+};
}

macro_rules! float_lanes {
    ($($lane:ty: $kind:ident, $bits:ty;)+) => {$(
        impl Lane for $lane {
            const KIND: u8 = kind::$kind;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;
            const ZERO: Self = 0.0;
            type Bits = $bits;
            type Real = Self;
            type Array = [Self; 16 / size_of::<$lane>()];

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self - other
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self * other
            }
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn from_raw(bits: i64) -> Self {
                Self::from_bits(bits as _)
            }
            #[inline(always)]
            fn to_raw(self) -> i64 {
                self.to_bits() as $bits as i64
            }
        }

        impl Float for $lane {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn round_even(self) -> Self {
                self.round_ties_even()
            }
        }
    )+};
}

integer_lanes! { i64: I64, i64, f64; i32: I32, i32, f32; i16: I16, i16, f32; i8: I8, i8, f32; u8: U8, i8, f32; }
float_lanes! { f32: F32, i32; f64: F64, i64; }
