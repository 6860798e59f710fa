//! The types whose medians are found. Any other is converted to one of them.

use crate::element::Element;
use crate::simd::{Lane, Simd, Vector};

pub trait Sample: Element + PartialOrd {
    /// Of the same width.
    type Lane: Lane + bytemuck::Pod;

    /// The lesser and the greater.
    #[inline(always)]
    fn ordered<S: Simd>(a: Vector<S, Self::Lane>, b: Vector<S, Self::Lane>) -> [Vector<S, Self::Lane>; 2] {
        [a.min(b), b.max(a)]
    }

    /// An integer that sorts as the values do. That of a NaN, and no other float's, is the greatest.
    fn key(self) -> u64;

    fn from_key(key: u64) -> Self;

    /// The mean of the two, rounded as an average is.
    fn mean(self, other: Self, halves_away: bool) -> Self;
}

const SIGN: u64 = 1 << 63;

macro_rules! integers {
    ($($type:ty as $lane:ty { $($more:tt)* })+) => {$(
        impl Sample for $type {
            type Lane = $lane;

            $($more)*

            #[inline(always)]
            fn key(self) -> u64 {
                i64::from(self) as u64 ^ SIGN
            }

            #[inline(always)]
            fn from_key(key: u64) -> Self {
                (key ^ SIGN) as Self
            }

            #[inline(always)]
            fn mean(self, other: Self, halves_away: bool) -> Self {
                let (below, is_half) = ((self & other) + ((self ^ other) >> 1), (self ^ other) & 1);
                below + (is_half & if halves_away { Self::from(i64::from(below) >= 0) } else { below })
            }
        }
    )+};
}

integers! {
    u8 as u8 {}
    i16 as i16 {}
    u16 as i16 {
        #[inline(always)]
        fn ordered<S: Simd>(a: Vector<S, i16>, b: Vector<S, i16>) -> [Vector<S, i16>; 2] {
            [a.min_unsigned(b), a.max_unsigned(b)]
        }
    }
    i64 as i64 {}
    i32 as i32 {}
}

macro_rules! floats {
    ($($type:ty: $bits:ty, $signed:ty;)+) => {$(
        impl Sample for $type {
            type Lane = Self;

            #[inline(always)]
            fn key(self) -> u64 {
                let bits = self.to_bits();
                let key = bits ^ ((bits as $signed >> (<$bits>::BITS - 1)) as $bits | <$signed>::MIN as $bits);
                if self.is_nan() { u64::MAX } else { key.into() }
            }

            #[inline(always)]
            fn from_key(key: u64) -> Self {
                let key = key as $bits;
                Self::from_bits(key ^ ((!key as $signed >> (<$bits>::BITS - 1)) as $bits | <$signed>::MIN as $bits))
            }

            #[inline(always)]
            fn mean(self, other: Self, _: bool) -> Self {
                self.midpoint(other)
            }
        }
    )+};
}

floats! { f32: u32, i32; f64: u64, i64; }
