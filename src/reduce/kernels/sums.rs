//! The reducers that add.

use std::marker::PhantomData;

use super::access::Format;
use super::reducer::Values;
use super::{Access, Division, Partial, Reducer, rounding};
use crate::element::{Dtype, Element};
use crate::reduce::{Extremum, LaneRounding, SCALE_UNIT};
use crate::simd::{Float, Lane, Simd, Vector};

/// A sum in `T` of elements of type `E`. If it `NARROWS`, the terms were halves at first, and the result may be one.
pub struct Sum<T, E, const NARROWS: bool>(PhantomData<(T, E)>);

impl<T: Float + Element, E: Format<T>, const NARROWS: bool> Reducer for Sum<T, E, NARROWS> {
    type Input = E;
    type Lane = T;

    const IDENTITY: T = T::ZERO;
    const IS_SUM: bool = true;
    const NARROWS: bool = NARROWS;
    const KEEPS_LANES: bool = !NARROWS || Self::WIDENS;
    const IS_COMMON: bool = true;
    const FILTERS_IMAGES: bool = !NARROWS;

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        Partial { value: earlier.value + later.value, ..earlier }
    }

    #[inline(always)]
    fn scaled<S: Simd>(sums: Vector<S, T>, division: Division<S, T>, _: &LaneRounding, divides: bool) -> Vector<S, T> {
        if divides { division.of(sums) } else { sums * division.reciprocals[0] }
    }

    #[inline(always)]
    unsafe fn store_narrow<S: Simd>(
        access: impl Access<S, T::Bits>,
        values: Vector<S, T>,
        dtype: Dtype,
        place: (*mut u8, usize),
    ) {
        // SAFETY: the contracts are the same.
        unsafe { store_halves(access, values, if const { Self::WIDENS } { E::DTYPE } else { dtype }, place) }
    }
}

/// # Safety
/// As for [`Reducer::store_narrow`].
#[inline(always)]
unsafe fn store_halves<S: Simd, T: Lane>(
    access: impl Access<S, T::Bits>,
    values: Vector<S, T>,
    dtype: Dtype,
    (start, elements): (*mut u8, usize),
) {
    let halves = match dtype {
        Dtype::Float16 => values.cast::<f32>().narrow_to_f16(),
        _ => values.cast::<f32>().narrow_result_to_bf16(),
    };
    // SAFETY: the contracts are the same.
    unsafe { access.store_narrow(halves, start.cast::<i16>().wrapping_add(elements)) }
}

/// An exact sum in `T` of integers as wide as `E`. For a narrower output it becomes a rounded mean.
///
/// An unsigned term is loaded as a signed one, and then masked. That costs an instruction, and halves the code.
pub struct IntegerSum<T, E>(PhantomData<(T, E)>);

impl<T: Lane, E: Format<T>> Reducer for IntegerSum<T, E> {
    type Input = E;
    type Lane = T;

    const IDENTITY: T = T::ZERO;
    const IS_SUM: bool = true;
    const NARROWS: bool = true;
    const IS_COMMON: bool = 2 * size_of::<E>() == T::BYTES;
    const FILTERS_IMAGES: bool = Self::WIDENS;
    const IS_MINOR: bool = size_of::<E>() == 4;

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        Partial { value: earlier.value + later.value, ..earlier }
    }

    #[inline(always)]
    fn key_constants(input: Dtype, _: Extremum) -> [i64; 3] {
        [if matches!(input, Dtype::Uint8 | Dtype::Uint16) { (1 << (8 * size_of::<E>())) - 1 } else { -1 }, 0, 0]
    }

    #[inline(always)]
    fn to_keys<S: Simd>(terms: Vector<S, T>, [kept_bits, ..]: [Vector<S, T>; 3]) -> Vector<S, T> {
        if const { Self::WIDENS } { terms & kept_bits } else { terms }
    }

    #[inline(always)]
    fn from_keys<S: Simd>(sums: Vector<S, T>, _: [Vector<S, T>; 3]) -> Vector<S, T> {
        sums
    }

    #[inline(always)]
    fn scaled<S: Simd>(
        sums: Vector<S, T>,
        division: Division<S, T>,
        constants: &LaneRounding,
        divides: bool,
    ) -> Vector<S, T> {
        rounding::means(sums, division, constants, divides)
    }

    #[inline(always)]
    unsafe fn store_narrow<S: Simd>(
        access: impl Access<S, T::Bits>,
        values: Vector<S, T>,
        dtype: Dtype,
        (start, elements): (*mut u8, usize),
    ) {
        // SAFETY: the contracts are the same.
        unsafe {
            if const { size_of::<E>() == 1 || T::BYTES == 2 } || matches!(dtype, Dtype::Int8 | Dtype::Uint8) {
                access.store_narrow(values.narrow::<u8>(), start.wrapping_add(elements))
            } else {
                access.store_narrow(values.narrow::<i16>(), start.cast::<i16>().wrapping_add(elements))
            }
        }
    }
}

/// The saved indices are uint8. If it `NARROWS`, the result is a half. Integers are the bits of halves, of which at most
/// one matches.
pub struct MatchedSum<T, const NARROWS: bool>(PhantomData<T>);

impl<T: Lane + Element, const NARROWS: bool> Reducer for MatchedSum<T, NARROWS> {
    type Input = T;
    type Lane = T;

    const IDENTITY: T = T::ZERO;
    const IS_SUM: bool = true;
    const NARROWS: bool = NARROWS;
    const KEEPS_LANES: bool = !NARROWS;
    const IS_COMMON: bool = T::BYTES == 4;
    const INPUT_INDICES: Option<Dtype> = Some(Dtype::Uint8);

    #[inline(always)]
    fn merge<S: Simd>(earlier: Partial<S, T>, later: Partial<S, T>) -> Partial<S, T> {
        Partial { value: earlier.value + later.value, ..earlier }
    }

    #[inline(always)]
    unsafe fn store_narrow<S: Simd>(
        access: impl Access<S, T::Bits>,
        values: Values<S, Self>,
        dtype: Dtype,
        place: (*mut u8, usize),
    ) {
        // SAFETY: the contracts are the same.
        unsafe { store_halves(access, values, dtype, place) }
    }
}

pub struct ScaledSum;

impl Reducer for ScaledSum {
    type Input = f64;
    type Lane = f64;

    const IDENTITY: f64 = 0.0;
    const IDENTITY_INDEX: i64 = i64::MIN;
    const IS_IDEMPOTENT: bool = false;
    const IS_RARE: bool = true;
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
