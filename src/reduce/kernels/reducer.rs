//! What the kernels need to know of a [`Reduction`](crate::reduce::Reduction): its arithmetic, and its types.

use super::access::Format;
use super::{Access, Division, Partial};
use crate::element::Dtype;
use crate::reduce::{Extremum, LaneRounding};
use crate::simd::{Lane, Simd, Vector};

pub type Values<S, R> = Vector<S, <R as Reducer>::Lane>;

pub trait Reducer: 'static {
    type Input: Format<Self::Lane>;
    /// What it accumulates in.
    type Lane: Lane;

    /// The value that changes no result.
    const IDENTITY: Self::Lane;
    const IDENTITY_INDEX: i64 = 0;
    /// Whether it adds plain numbers.
    const IS_SUM: bool = false;
    /// Whether a term that is merged twice changes nothing.
    const IS_IDEMPOTENT: bool = !Self::IS_SUM;
    /// Whether a partial result has an index, which is then written beside the output.
    const FINDS_INDEX: bool = false;
    /// The type of the indices that come with the input, if any do.
    const INPUT_INDICES: Option<Dtype> = None;
    /// Whether the output may be narrower than the lanes. Its type is then known only when the kernel runs.
    const NARROWS: bool = false;
    /// Whether it may be as wide as they are.
    const KEEPS_LANES: bool = true;
    /// Whether it is common enough to pay for the code of kernels that each serve one size of window.
    const IS_COMMON: bool = false;

    /// Whether it serves the sums and the extremes of the types that images have.
    const FILTERS_IMAGES: bool = false;
    /// Whether it only serves rare types, or rare data on this processor. It then gets no kernel for middling windows.
    const IS_MINOR: bool = Self::IS_RARE;

    /// Whether it reads and writes float32, for which kernels spend the most code. Minima are too rare for that.
    const IS_FLOAT32: bool = Self::Lane::BYTES == 4 && Self::Lane::IS_FLOAT && !Self::NARROWS;
    /// Whether it is so rare that a kernel should not spend code on taking several vectors at a time.
    const IS_RARE: bool = false;
    /// Whether the input is narrower than the lanes.
    const WIDENS: bool = size_of::<Self::Input>() < Self::Lane::BYTES;
    /// Whether it keeps only the values whose index matches.
    const MATCHES: bool = Self::IS_SUM && Self::INPUT_INDICES.is_some();
    /// Whether it serves the gradients of windows that do not overlap. Those of halves only move their bits.
    const SPREADS: bool = Self::IS_SUM && !Self::WIDENS && (!Self::NARROWS || Self::Lane::BYTES == 2);
    /// Whether it is worth the kernels for long windows that overlap little. A second pass has few inputs left for them.
    const SERVES_GLOBAL_WINDOWS: bool = Self::INPUT_INDICES.is_none()
        || !Self::MATCHES && Self::Lane::BYTES > 2 && !(Self::IS_RARE && Self::IS_IDEMPOTENT);
    /// Whether it serves only windows of hundreds of taps.
    const IS_FOR_LONG_WINDOWS: bool = 4 * size_of::<Self::Input>() == Self::Lane::BYTES;

    fn merge<S: Simd>(earlier: Partial<S, Self::Lane>, later: Partial<S, Self::Lane>) -> Partial<S, Self::Lane>;

    /// A reducer may merge keys in place of the input's values, so that it serves several types, or minima too.
    /// These are the constants that [`Self::to_keys`] then needs.
    #[inline(always)]
    fn key_constants(_input: Dtype, _extremum: Extremum) -> [i64; 3] {
        [0; 3]
    }

    #[inline(always)]
    fn to_keys<S: Simd>(values: Values<S, Self>, _constants: [Values<S, Self>; 3]) -> Values<S, Self> {
        values
    }

    #[inline(always)]
    fn from_keys<S: Simd>(keys: Values<S, Self>, constants: [Values<S, Self>; 3]) -> Values<S, Self> {
        Self::to_keys(keys, constants)
    }

    /// The arithmetic of an [`Epilogue`](crate::reduce::Epilogue), which only a plain sum has.
    #[inline(always)]
    fn scaled<S: Simd>(
        sums: Values<S, Self>,
        _division: Division<S, Self::Lane>,
        _rounding: &LaneRounding,
        _divides: bool,
    ) -> Values<S, Self> {
        sums
    }

    /// Writes `values` as elements of a narrower `dtype`, at a `place`: a start, and the elements after that.
    ///
    /// # Safety
    /// `access` can write there, and the reducer was instantiated for that output.
    #[inline(always)]
    unsafe fn store_narrow<S: Simd>(
        _access: impl Access<S, <Self::Lane as Lane>::Bits>,
        _values: Values<S, Self>,
        _dtype: Dtype,
        _place: (*mut u8, usize),
    ) {
        unreachable!("its output has the type of its lanes")
    }
}
