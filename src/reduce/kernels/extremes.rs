//! The reducers that compare.

use std::marker::PhantomData;

use super::{Partial, Reducer};
use crate::element::{Dtype, Element};
use crate::reduce::Extremum;
use crate::simd::{Float, Lane, Simd, Vector};

/// The bits to flip in each value of the `input`, so that a maximum in lanes of `T` finds the `extremum`.
#[inline(always)]
fn flipped_bits<T: Lane>(input: Dtype, extremum: Extremum) -> i64 {
    let sign = T::Bits::LOWEST.to_raw();
    let reversal = if T::IS_FLOAT { sign } else { -1 };
    (if extremum == Extremum::Min { reversal } else { 0 })
        ^ if matches!(input, Dtype::Uint8 | Dtype::Uint16) { sign } else { 0 }
}

/// The processor's own maximum or minimum, for integers and for [`Nan::RaisesInvalid`](crate::reduce::Nan). With
/// `EITHER`, a maximum serves for both: that costs an instruction for each load, and halves the code for a rarer type.
pub struct Extreme<T, const MAX: bool, const EITHER: bool>(PhantomData<T>);

impl<T: Lane + Element, const MAX: bool, const EITHER: bool> Reducer for Extreme<T, MAX, EITHER> {
    type Input = T;
    type Lane = T;

    const IDENTITY: T = if MAX { T::LOWEST } else { T::HIGHEST };
    const IS_COMMON: bool = T::IS_FLOAT || T::BYTES <= 2;
    const IS_MINOR: bool = !Self::IS_COMMON;
    const FILTERS_IMAGES: bool = Self::IS_COMMON && T::BYTES <= 4;
    const IS_FLOAT32: bool = MAX && T::IS_FLOAT && T::BYTES == 4;

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        let value = if const { MAX } { later.value.max(earlier.value) } else { later.value.min(earlier.value) };
        Partial { value, ..earlier }
    }

    #[inline(always)]
    fn key_constants(input: Dtype, extremum: Extremum) -> [i64; 3] {
        [flipped_bits::<T>(input, extremum), 0, 0]
    }

    #[inline(always)]
    fn to_keys<S: Simd>(values: Vector<S, T>, [flipped, ..]: [Vector<S, T>; 3]) -> Vector<S, T> {
        if const { EITHER } { values ^ flipped } else { values }
    }
}

#[inline(always)]
fn nans_of_one_sign(half: Dtype) -> i64 {
    i64::from(i16::MAX - half.infinity_bits())
}

/// An extreme of float16s or bfloat16s, for [`Nan::WinsInAnyOrder`](crate::reduce::Nan).
///
/// It takes the least of some int16 keys: the value's sign, or for a maximum the other, on the bits of its magnitude. They
/// are offset by the count of the NaNs of one sign, so that the losing infinity is at the top and all NaNs at the bottom.
pub struct HalfExtreme<const MAX: bool>;

impl<const MAX: bool> Reducer for HalfExtreme<MAX> {
    type Input = i16;
    type Lane = i16;

    const IDENTITY: i16 = i16::MAX;
    const IS_COMMON: bool = MAX;

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, i16>, later: Partial<S, i16>) -> Partial<S, i16> {
        Extreme::<i16, false, false>::merge(earlier, later)
    }

    #[inline(always)]
    fn key_constants(input: Dtype, _: Extremum) -> [i64; 3] {
        [nans_of_one_sign(input), 0, 0]
    }

    #[inline(always)]
    fn to_keys<S: Simd>(bits: Vector<S, i16>, [nans, ..]: [Vector<S, i16>; 3]) -> Vector<S, i16> {
        let (zero, sign) = (Vector::splat(bits.simd, 0), Vector::splat(bits.simd, i16::MIN));
        if const { S::NARROWEST_MASKED_LANE == 1 } {
            // Intel has one port for minima of this width, and two for sums. Here all keys are moved up, so that the
            // NaNs at the top wrap round.
            let falls = if MAX { zero.less_equal(bits) } else { bits.less(zero) };
            let offset = if MAX { nans + sign } else { nans };
            let last = if MAX { nans } else { nans + sign } - Vector::splat(bits.simd, 1);
            return falls.select(last - bits, bits + offset);
        }
        // One of these is `bits` and the other its limit, but for a NaN, where both are limits.
        let (positive, negative) = (bits.min_unsigned(sign - nans), bits.min(zero - nans));
        if MAX { negative - positive } else { positive - negative }
    }

    #[inline(always)]
    fn from_keys<S: Simd>(keys: Vector<S, i16>, [nans, ..]: [Vector<S, i16>; 3]) -> Vector<S, i16> {
        let (zero, sign) = (Vector::splat(keys.simd, 0), Vector::splat(keys.simd, i16::MIN));
        let [of_negative, of_positive] = if MAX { [zero, sign] } else { [sign, zero] };
        if const { S::NARROWEST_MASKED_LANE == 1 } {
            let (keys, last) = (keys - nans, of_negative - Vector::splat(keys.simd, 1));
            return keys.less(zero).select(last - keys, keys + of_positive);
        }
        keys.less(zero).select(of_negative - nans - keys, keys + (of_positive - nans))
    }
}

/// A maximum or minimum of floats in which the first NaN wins.
pub struct NanWins<T>(PhantomData<T>);

impl<T: Float + Element> Reducer for NanWins<T> {
    type Input = T;
    type Lane = T;

    const IDENTITY: T = T::LOWEST;
    const FILTERS_IMAGES: bool = T::BYTES == 4 && !cfg!(target_arch = "x86_64");
    const IS_MINOR: bool = cfg!(target_arch = "x86_64");

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        Arg::<T, false, false>::merge(earlier, later)
    }

    #[inline(always)]
    fn key_constants(input: Dtype, extremum: Extremum) -> [i64; 3] {
        [flipped_bits::<T>(input, extremum), 0, 0]
    }

    #[inline(always)]
    fn to_keys<S: Simd>(values: Vector<S, T>, [flipped, ..]: [Vector<S, T>; 3]) -> Vector<S, T> {
        values ^ flipped
    }
}

/// An extreme and its index. With `RAISES` it is a maximum that leaves NaN to the invalid flag. With `LATER` it reads
/// the values and indices of an earlier pass.
pub struct Arg<T, const RAISES: bool, const LATER: bool>(PhantomData<T>);

impl<T: Lane + Element, const RAISES: bool, const LATER: bool> Reducer for Arg<T, RAISES, LATER> {
    type Input = T;
    type Lane = T;

    const IDENTITY: T = T::LOWEST;
    const FINDS_INDEX: bool = true;
    const INPUT_INDICES: Option<Dtype> = if LATER { Some(T::DTYPE.index_type()) } else { None };
    const IS_COMMON: bool = RAISES && !LATER;
    // On x86, a maximum of float32 goes the other way only in a retry.
    const IS_RARE: bool = T::BYTES == 8 || LATER && !RAISES && cfg!(target_arch = "x86_64");

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        if const { RAISES } {
            let index = earlier.value.less(later.value).select(later.index, earlier.index);
            return Partial { value: later.value.max(earlier.value), index };
        }
        let later_wins = !later.value.less_equal(earlier.value) & earlier.value.equal(earlier.value);
        Partial {
            value: later_wins.select(later.value, earlier.value),
            index: later_wins.select(later.index, earlier.index),
        }
    }

    #[inline(always)]
    fn key_constants(input: Dtype, extremum: Extremum) -> [i64; 3] {
        [flipped_bits::<T>(input, extremum), 0, 0]
    }

    #[inline(always)]
    fn to_keys<S: Simd>(values: Vector<S, T>, [flipped, ..]: [Vector<S, T>; 3]) -> Vector<S, T> {
        if const { RAISES } { values } else { values ^ flipped }
    }
}

/// As [`Arg`], for either extreme of any 16-bit type. Halves are ordered as for [`HalfExtreme`].
pub struct Arg16<const LATER: bool>;

impl<const LATER: bool> Reducer for Arg16<LATER> {
    type Input = i16;
    type Lane = i16;

    const IDENTITY: i16 = i16::MIN;
    const FINDS_INDEX: bool = true;
    const INPUT_INDICES: Option<Dtype> = if LATER { Some(Dtype::Int16) } else { None };
    const IS_COMMON: bool = !LATER;

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, i16>, later: Partial<S, i16>) -> Partial<S, i16> {
        Arg::<i16, true, false>::merge(earlier, later)
    }

    /// The bits to flip in any value, those to flip in a negative one, and the count of the NaNs that would lose. Taking
    /// that away makes them wrap round to the top.
    #[inline(always)]
    fn key_constants(input: Dtype, extremum: Extremum) -> [i64; 3] {
        let [magnitude, nans] = if input.is_half() { [i16::MAX.into(), nans_of_one_sign(input)] } else { [0; 2] };
        [flipped_bits::<i16>(input, extremum), magnitude, nans]
    }

    #[inline(always)]
    fn to_keys<S: Simd>(bits: Vector<S, i16>, [flipped, magnitude, nans]: [Vector<S, i16>; 3]) -> Vector<S, i16> {
        (bits ^ flipped ^ if_negative(bits, magnitude)) - nans
    }

    #[inline(always)]
    fn from_keys<S: Simd>(keys: Vector<S, i16>, [flipped, magnitude, nans]: [Vector<S, i16>; 3]) -> Vector<S, i16> {
        let ordered = (keys + nans) ^ flipped;
        ordered ^ if_negative(ordered, magnitude)
    }
}

#[inline(always)]
fn if_negative<S: Simd>(values: Vector<S, i16>, bits: Vector<S, i16>) -> Vector<S, i16> {
    let splat = named_inlined!(|value: i16| Vector::splat(values.simd, value));
    values.less(splat(0)).select(splat(-1), splat(0)) & bits
}
