//! What each fold takes from an element, and the reducer that merges those terms.

use super::running_sum::two_sum;
use crate::element::Element;
use crate::reduce::kernels::extremes::{Extreme, NanWins};
use crate::reduce::kernels::sums::Sum;
use crate::reduce::kernels::{Partial, Reducer};
use crate::simd::{Float, Lane, Simd, Vector};

/// Each gives a total for each output, and some give a second. The lanes of an int64 are those of a float64.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fold {
    Sum,
    /// The sum of finite values down columns, and what it lost to rounding. Together they are off by three roundings.
    Compensated,
    Squares,
    /// The sum of the values that are not NaN, and their count.
    Present,
    /// The sums of `x - parameter` and of its square.
    Moments,
    /// The sums of the upper and of the lower 32 bits of int64s.
    Digits,
    /// The value that is largest with some bits flipped, which may reverse the order. NaN wins.
    Largest,
    /// The same in fewer instructions, but a NaN may be dropped.
    LargestNumber,
    LargestInteger,
    /// Minus the position of the first value that equals the parameter, or minus infinity.
    Find,
    FindInteger,
    /// As `Find`, but NaN finds NaN, and it is a half less if the value has its sign bit set.
    FindSigned,
}

impl Fold {
    pub fn totals(self) -> usize {
        if matches!(self, Fold::Compensated | Fold::Present | Fold::Moments | Fold::Digits) { 2 } else { 1 }
    }

    pub fn is_sum(self) -> bool {
        matches!(self, Fold::Sum | Fold::Compensated | Fold::Squares | Fold::Present | Fold::Moments | Fold::Digits)
    }

    pub fn finds(self) -> bool {
        matches!(self, Fold::Find | Fold::FindInteger | Fold::FindSigned)
    }
}

pub type Pair<S, T> = [Vector<S, T>; 2];

/// An element, and what a fold may use beside it.
#[derive(Clone, Copy)]
pub struct Operands<S: Simd, T: Lane> {
    pub x: Vector<S, T>,
    pub parameter: Vector<S, T>,
    pub flipped_bits: Vector<S, T>,
    pub minus_position: Vector<S, T>,
}

/// A [`Fold`] as a type.
pub trait Terms<T: Float> {
    type Reducer: Reducer;
    const IS_PAIR: bool;
    const HAS_PARAMETER: bool;
    const FINDS: bool = Self::HAS_PARAMETER && Self::Reducer::IS_IDEMPOTENT;
    /// Whether it looks for an int64.
    const IS_INTEGER: bool;
    /// Whether it serves too few calls to get loops for short rows and small matrices.
    const IS_RARE: bool;
    /// Whether the second of a pair is what the first has lost.
    const IS_COMPENSATED: bool;

    fn of<S: Simd>(operands: Operands<S, T>) -> Pair<S, T>;

    #[inline(always)]
    fn identity<S: Simd>(simd: S) -> Pair<S, T> {
        [Vector::splat(simd, Self::Reducer::IDENTITY).cast(); 2]
    }

    /// Merges a term with those that come `later`.
    #[inline(always)]
    fn before<S: Simd>(operands: Operands<S, T>, later: Pair<S, T>) -> Pair<S, T> {
        if Self::FINDS && !Self::IS_RARE {
            return [operands.x.equal(operands.parameter).select(operands.minus_position, later[0]); 2];
        }
        Self::merge(Self::of(operands), later)
    }

    /// Turns the terms of an extreme back into values, or values into them.
    #[inline(always)]
    fn flip<S: Simd>(terms: Pair<S, T>, flipped_bits: Vector<S, T>) -> Pair<S, T> {
        if Self::Reducer::IS_IDEMPOTENT && !Self::FINDS { [terms[0] ^ flipped_bits; 2] } else { terms }
    }

    #[inline(always)]
    fn merge<S: Simd>(earlier: Pair<S, T>, later: Pair<S, T>) -> Pair<S, T> {
        if Self::IS_COMPENSATED {
            let [sum, lost] = two_sum(earlier[0], later[0]);
            return [sum, earlier[1] + later[1] + lost];
        }
        Self::merge_plainly(earlier, later)
    }

    /// The same with no compensation, for a few terms.
    #[inline(always)]
    fn merge_plainly<S: Simd>(earlier: Pair<S, T>, later: Pair<S, T>) -> Pair<S, T> {
        let partial = named_inlined!(|value: Vector<S, T>| Partial { value: value.cast(), index: value.cast() });
        let merge = named_inlined!(|a, b| Self::Reducer::merge(partial(a), partial(b)).value.cast());
        [merge(earlier[0], later[0]), if Self::IS_PAIR { merge(earlier[1], later[1]) } else { earlier[1] }]
    }
}

macro_rules! terms {
    (@is_integer FindInteger) => { true };
    (@is_integer $other:ident) => { false };
    (@is_compensated Compensated) => { true };
    (@is_compensated $other:ident) => { false };
    (@is_rare Compensated) => { true };
    (@is_rare Digits) => { true };
    (@is_rare LargestInteger) => { true };
    (@is_rare FindInteger) => { true };
    (@is_rare FindSigned) => { true };
    (@is_rare $other:ident) => { false };
    (@is_parameter parameter) => { true };
    (@is_parameter $other:ident) => { false };
    ($($name:ident, $reducer:ty, $is_pair:literal, |$($field:ident),+| $terms:expr;)+) => {$(
        pub struct $name;

        impl<T: Float + Element> Terms<T> for $name {
            type Reducer = $reducer;
            const IS_PAIR: bool = $is_pair;
            const IS_INTEGER: bool = terms!(@is_integer $name);
            const IS_RARE: bool = terms!(@is_rare $name);
            const IS_COMPENSATED: bool = terms!(@is_compensated $name);
            const HAS_PARAMETER: bool = $(terms!(@is_parameter $field))||+;

            #[inline(always)]
            fn of<S: Simd>(Operands { $($field),+, .. }: Operands<S, T>) -> Pair<S, T> {
                $terms
            }
        }
    )+};
}

#[inline(always)]
fn number<S: Simd, T: Float>(beside: Vector<S, T>, value: f64) -> Vector<S, T> {
    Vector::splat(beside.simd, <T as Lane>::from_f64(value))
}

terms! {
    Plain, Sum<T, T, false>, false, |x| [x; 2];
    Compensated, Sum<T, T, false>, true, |x| [x, number(x, -0.0)];
    Squares, Sum<T, T, false>, false, |x| [x * x; 2];
    Present, Sum<T, T, false>, true, |x| {
        let (is_number, zero) = (x.equal(x), number(x, 0.0));
        [is_number.select(x, zero), is_number.select(number(x, 1.0), zero)]
    };
    Moments, Sum<T, T, false>, true, |x, parameter| [x - parameter, (x - parameter) * (x - parameter)];
    Digits, Sum<T, T, false>, true, |x| {
        // A digit becomes the low bits of a float whose last place is 1. The upper one is offset to be positive.
        let (carrier, offset) = (number(x, (1_u64 << 52) as f64), number(x, (1_u64 << 31) as f64));
        let upper = x.with::<T>(x.simd.shift_right::<T>(x.register, 32)) ^ (carrier + offset);
        let lower = x & Vector::splat(x.simd, T::from_raw(u32::MAX.into())) | carrier;
        [upper - (carrier + offset), lower - carrier]
    };
    Largest, NanWins<T>, false, |x, flipped_bits| [x ^ flipped_bits; 2];
    LargestNumber, Extreme<T, true, false>, false, |x, flipped_bits| [x ^ flipped_bits; 2];
    LargestInteger, Extreme<i64, true, false>, false, |x, flipped_bits| [x ^ flipped_bits; 2];
    Find, Extreme<T, true, false>, false, |x, parameter, minus_position| {
        [x.equal(parameter).select(minus_position, number(x, f64::NEG_INFINITY)); 2]
    };
    FindInteger, Extreme<T, true, false>, false, |x, parameter, minus_position| {
        [x.cast::<T::Bits>().equal(parameter.cast()).select(minus_position, number(x, f64::NEG_INFINITY)); 2]
    };
    FindSigned, Extreme<T, true, false>, false, |x, parameter, minus_position| {
        let has_sign = x.cast::<T::Bits>().less(number(x, 0.0).cast());
        let found = has_sign.select(minus_position - number(x, 0.5), minus_position);
        let is_found = x.equal(parameter) | x.unordered(x) & parameter.unordered(parameter);
        [is_found.select(found, number(x, f64::NEG_INFINITY)); 2]
    };
}
