//! The arithmetic of each [`Reduction`](crate::reduce::Reduction), and its types.

use std::marker::PhantomData;

use super::access::Format;
use super::{Division, Partial};
use crate::element::{Dtype, Element};
use crate::reduce::SCALE_UNIT;
use crate::simd::{Float, Lane, Simd, Vector};

pub trait Reducer: 'static {
    type Input: Format<Self::Lane>;
    /// What it accumulates in.
    type Lane: Lane;
    type Output: Format<Self::Lane>;

    /// The value that changes no result.
    const IDENTITY: Self::Lane;
    const IDENTITY_INDEX: i64 = 0;
    /// Whether it adds plain floats, and so has an epilogue and can be compensated.
    const IS_SUM: bool = false;
    /// Whether a term that is merged twice changes nothing.
    const IS_IDEMPOTENT: bool = !Self::IS_SUM;
    /// Whether a partial result has an index, which is then written beside the output.
    const FINDS_INDEX: bool = false;
    /// The type of the indices that come with the input, if any do.
    const INPUT_INDICES: Option<Dtype> = None;
    /// Whether it finds only maxima, and a minimum as the maximum of values whose order is reversed.
    const REVERSES_FOR_MIN: bool = false;
    /// Whether it is common enough to pay for the code of kernels that each serve one size of window.
    const IS_COMMON: bool = false;

    /// Whether it is so rare that a kernel should not spend code on taking several vectors at a time.
    const IS_RARE: bool = Self::FINDS_INDEX && Self::Lane::BYTES == 8;
    /// Whether the input or the output has another type than the lanes.
    const CONVERTS: bool =
        size_of::<Self::Input>() != Self::Lane::BYTES || size_of::<Self::Output>() != Self::Lane::BYTES;
    /// Whether it keeps only the values whose index matches.
    const MATCHES: bool = Self::IS_SUM && Self::INPUT_INDICES.is_some();

    fn merge<S: Simd>(earlier: Partial<S, Self::Lane>, later: Partial<S, Self::Lane>) -> Partial<S, Self::Lane>;

    /// The arithmetic of an epilogue, which only a plain sum has.
    #[inline(always)]
    fn multiply<S: Simd>(value: Values<S, Self>, _factor: Values<S, Self>) -> Values<S, Self> {
        value
    }

    #[inline(always)]
    fn divide<S: Simd>(value: Values<S, Self>, _division: Division<S, Self::Lane>) -> Values<S, Self> {
        value
    }

    #[inline(always)]
    fn reciprocal<S: Simd>(value: Values<S, Self>) -> Values<S, Self> {
        value
    }
}

type Values<S, R> = Vector<S, <R as Reducer>::Lane>;

/// A sum in `T` of elements of type `E`.
pub struct Sum<T, E>(PhantomData<(T, E)>);

impl<T: Float + Element, E: Format<T>> Reducer for Sum<T, E> {
    type Input = E;
    type Lane = T;
    type Output = E;

    const IDENTITY: T = T::ZERO;
    const IS_SUM: bool = true;
    const IS_COMMON: bool = true;

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        Partial { value: earlier.value + later.value, ..earlier }
    }

    #[inline(always)]
    fn multiply<S: Simd>(value: Vector<S, T>, factor: Vector<S, T>) -> Vector<S, T> {
        value * factor
    }

    #[inline(always)]
    fn divide<S: Simd>(value: Vector<S, T>, division: Division<S, T>) -> Vector<S, T> {
        division.of(value)
    }

    #[inline(always)]
    fn reciprocal<S: Simd>(value: Vector<S, T>) -> Vector<S, T> {
        Vector::splat(value.simd, <T as Lane>::from_f64(1.0)) / value
    }
}

/// The saved indices are uint8.
pub struct MatchedSum<T>(PhantomData<T>);

impl<T: Float + Element> Reducer for MatchedSum<T> {
    type Input = T;
    type Lane = T;
    type Output = T;

    const IDENTITY: T = T::ZERO;
    const IS_SUM: bool = true;
    const IS_COMMON: bool = T::BYTES == 4;
    const INPUT_INDICES: Option<Dtype> = Some(Dtype::Uint8);

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        Sum::<T, T>::merge(earlier, later)
    }
}

pub struct ScaledSum;

impl Reducer for ScaledSum {
    type Input = f64;
    type Lane = f64;
    type Output = f64;

    const IDENTITY: f64 = 0.0;
    const IDENTITY_INDEX: i64 = i64::MIN;
    const IS_IDEMPOTENT: bool = false;
    const FINDS_INDEX: bool = true;
    const INPUT_INDICES: Option<Dtype> = Some(Dtype::Int64);

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, f64>, later: Partial<S, f64>) -> Partial<S, f64> {
        let (simd, is_rising) = (earlier.value.simd, earlier.index.less(later.index));
        let (high, low) = (Partial::select(is_rising, later, earlier), Partial::select(is_rising, earlier, later));
        // A term that is two steps lower, or more, is too small to change the sum.
        let one_step = Vector::splat(simd, f64::from_bits(((1023 - SCALE_UNIT) as u64) << 52));
        let lower = (low.index + Vector::splat(simd, 1)).equal(high.index).select(one_step, Vector::splat(simd, 0.0));
        let factor = low.index.equal(high.index).select(Vector::splat(simd, 1.0), lower);
        Partial { value: high.value + low.value * factor, index: high.index }
    }
}

/// The processor's own maximum or minimum, for integers and for [`Nan::RaisesInvalid`](crate::reduce::Nan). With
/// `EITHER`, a maximum serves for both: that costs an instruction for each load, and halves the code for a rarer type.
pub struct Extreme<T, E, const MAX: bool, const EITHER: bool>(PhantomData<(T, E)>);

impl<T: Lane + Element, E: Format<T>, const MAX: bool, const EITHER: bool> Reducer for Extreme<T, E, MAX, EITHER> {
    type Input = E;
    type Lane = T;
    type Output = E;

    const IDENTITY: T = if MAX { T::LOWEST } else { T::HIGHEST };
    const REVERSES_FOR_MIN: bool = EITHER;
    const IS_COMMON: bool = T::IS_FLOAT || MAX && T::BYTES == 1;

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        let value = if const { MAX } { later.value.max(earlier.value) } else { later.value.min(earlier.value) };
        Partial { value, ..earlier }
    }
}

/// A maximum or minimum of floats in which the first NaN wins.
pub struct NanWins<T>(PhantomData<T>);

impl<T: Float + Element> Reducer for NanWins<T> {
    type Input = T;
    type Lane = T;
    type Output = T;

    const IDENTITY: T = T::LOWEST;
    const REVERSES_FOR_MIN: bool = true;

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        Arg::<T, false, false>::merge(earlier, later)
    }
}

/// An extreme and its index. With `RAISES` it is a maximum that leaves NaN to the invalid flag. With `LATER` it reads
/// the values and indices of an earlier pass.
pub struct Arg<T, const RAISES: bool, const LATER: bool>(PhantomData<T>);

impl<T: Lane + Element, const RAISES: bool, const LATER: bool> Reducer for Arg<T, RAISES, LATER> {
    type Input = T;
    type Lane = T;
    type Output = T;

    const IDENTITY: T = T::LOWEST;
    const FINDS_INDEX: bool = true;
    const INPUT_INDICES: Option<Dtype> = if LATER { Some(T::DTYPE.index_type()) } else { None };
    const REVERSES_FOR_MIN: bool = !RAISES;
    const IS_COMMON: bool = RAISES && !LATER;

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
}
