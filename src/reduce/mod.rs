//! What is accumulated, apart from which elements: the input, accumulator and output types, the operation that merges
//! two partial results, and the epilogue. Pooling's kernels are loops around it, and so are those of the reductions
//! along axes.

pub mod axes;
pub mod complex_order;
#[expect(unsafe_code, reason = "loads and stores through pointers")]
pub mod kernels;
mod rounding;

pub use rounding::{Bounds, LaneRounding, Multipliers, Quantization, Rounding, rounded_quotient};

use crate::element::Dtype;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extremum {
    Max,
    Min,
}

impl Extremum {
    /// The result when there is nothing to reduce. As an integer it saturates to the type's limit.
    pub fn of_nothing(self) -> f64 {
        if self == Extremum::Max { f64::NEG_INFINITY } else { f64::INFINITY }
    }
}

/// What a maximum or minimum does with a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nan {
    /// The first one is the result.
    Wins,
    /// It may be dropped, but raises the processor's invalid flag. This takes one instruction where `Wins` takes three.
    RaisesInvalid,
    /// Some NaN is the result, and +0 is greater than -0. Halves are then compared as 16-bit integers.
    WinsInAnyOrder,
}

/// Each of these is associative. The extremes keep the first of equals, so the order of their terms matters: it
/// decides the index, and the sign of a zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Extreme(Extremum, Nan),
    /// An extreme and its index.
    Arg(Extremum, Nan),
    /// The sum of the values whose saved index is the one that they are loaded with: the gradient of an extreme.
    MatchedSum,
    /// A sum of numbers with any magnitude. Each is a float64 times [`SCALE_UNIT`] to the power of its index.
    ScaledSum,
}

/// The binary exponent that one step of a [`Reduction::ScaledSum`]'s index stands for.
pub const SCALE_UNIT: i32 = 512;

/// A reduction and its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accumulation {
    pub reduction: Reduction,
    pub input: Dtype,
    /// The type of a vector's lanes, to which each input is converted as it is loaded.
    pub accumulator: Dtype,
    /// A sum may be rounded to a narrower type as it is stored.
    pub output: Dtype,
    /// The type of the indices that come with the input: saved ones, or those of an earlier pass.
    pub input_indices: Option<Dtype>,
}

/// What becomes of a finished sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epilogue {
    pub divisor: f64,
    pub reciprocal: f64,
    /// Whether a product with the reciprocal is not enough.
    pub divides: bool,
    /// Of a sum of integers, if the output is narrower than the lanes. If not, that has no epilogue.
    pub rounding: LaneRounding,
}

impl Epilogue {
    pub const NONE: Epilogue = Epilogue { divisor: 1.0, reciprocal: 1.0, divides: false, rounding: LaneRounding::NONE };

    /// Only a power of two has an exact reciprocal.
    pub fn dividing_by(divisor: f64) -> Epilogue {
        Epilogue { divisor, reciprocal: 1.0 / divisor, divides: divisor.to_bits() << 12 != 0, ..Epilogue::NONE }
    }
}

impl Dtype {
    /// Of float16 or bfloat16. A greater magnitude is a NaN.
    pub fn infinity_bits(self) -> i16 {
        if self == Dtype::Float16 { 0x7c00 } else { 0x7f80 }
    }

    /// The type of the indices that go with an accumulator of this one: an integer of the same width.
    pub const fn index_type(self) -> Dtype {
        match self.size() {
            2 => Dtype::Int16,
            4 => Dtype::Int32,
            _ => Dtype::Int64,
        }
    }

    /// Whether `terms` integers of this type sum exactly in float64.
    ///
    /// The sum stays two bits short of what is exact. Its quotient then cannot round onto a half, or across one.
    pub fn sums_in_float64(self, terms: usize) -> bool {
        terms.max(1) as u64 <= (1_u64 << 51) >> (8 * self.size()).min(52)
    }
}
