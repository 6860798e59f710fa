//! Reductions on vectors. A kernel is a loop that is generic over a [`Reducer`], and [`instantiate`] compiles it for
//! each [`Accumulation`] that exists.

mod access;
mod accumulator;
mod division;
mod extremes;
pub mod groups;
pub mod matrix;
mod reducer;
mod rounding;
pub mod sliding;
mod sums;

pub use access::{Access, First, Masked, Whole};
pub use accumulator::{Accumulator, Bits, Memory, Offset, Partial, Partials, Running};
pub use division::{Count, Division};
use extremes::{Arg, Arg16, Extreme, HalfExtreme, NanWins};
pub use reducer::Reducer;
use sums::{IntegerSum, MatchedSum, ScaledSum, Sum};

use half::{bf16, f16};

use super::{Accumulation, Extremum, Nan, Reduction};
use crate::element::Dtype;
use crate::simd::{Isa, Kernel, Simd};

/// A closure that is generic over the instruction set and the reducer.
pub trait Generic {
    type Output;

    fn of<S: Simd, R: Reducer>() -> Option<Self::Output>;
}

/// `G` for this accumulation, if it has a reducer and `G` takes that.
pub fn instantiate<G: Generic>(isa: Isa, accumulation: &Accumulation) -> Option<G::Output> {
    struct Choice<'a, G>(&'a Accumulation, std::marker::PhantomData<G>);

    impl<G: Generic> Kernel for Choice<'_, G> {
        type Output = Option<G::Output>;

        fn run<S: Simd>(self, _: S) -> Self::Output {
            use {Dtype::*, Extremum::*, Nan::*};
            let &Accumulation { reduction, input, accumulator, output, input_indices } = self.0;
            // A reducer that relies on the invalid flag is compiled only where a maximum raises it.
            macro_rules! raising {
                ($reducer:ty) => {
                    if const { S::MAX_SIGNALS_NAN } { G::of::<S, $reducer>() } else { None }
                };
            }
            macro_rules! any {
                ($reducer:ty) => {
                    G::of::<S, $reducer>()
                };
            }
            if matches!(reduction, Reduction::Sum | Reduction::MatchedSum) {
                return match (input, accumulator, output, input_indices) {
                    (Float32, Float32, Float32, None) => any!(Sum<f32, f32, false>),
                    (Float64, Float64, Float64, None) => any!(Sum<f64, f64, false>),
                    (Float32, Float32, Float16 | Bfloat16, None) => any!(Sum<f32, f32, true>),
                    (Float16, Float32, Float16 | Float32, None) => any!(Sum<f32, f16, true>),
                    (Bfloat16, Float32, Bfloat16 | Float32, None) => any!(Sum<f32, bf16, true>),
                    (Uint8 | Int8, Int16, Uint8 | Int8 | Int16, None) => any!(IntegerSum<i16, i8>),
                    (Int16, Int16, Uint8 | Int8 | Int16, None) => any!(IntegerSum<i16, i16>),
                    (Uint8 | Int8, Int32, Uint8 | Int8 | Int32, None) => any!(IntegerSum<i32, i8>),
                    (Uint16 | Int16, Int32, Uint8 | Int8 | Uint16 | Int16 | Int32, None) => any!(IntegerSum<i32, i16>),
                    (Int32, Int32, Uint8 | Int8 | Uint16 | Int16 | Int32, None) => any!(IntegerSum<i32, i32>),
                    (Float32, Float32, Float32, Some(Uint8)) => any!(MatchedSum<f32, false>),
                    (Float32, Float32, Float16 | Bfloat16, Some(Uint8)) => any!(MatchedSum<f32, true>),
                    (Int16, Int16, Int16, Some(Uint8)) => any!(MatchedSum<i16, false>),
                    (Float64, Float64, Float64, Some(Uint8)) => any!(MatchedSum<f64, false>),
                    _ => None,
                };
            }
            if output != input || accumulator.size() != input.size() {
                return None;
            }
            match (reduction, input, input_indices) {
                (Reduction::Extreme(Max, RaisesInvalid), Float32, None) => raising!(Extreme<f32, true, false>),
                (Reduction::Extreme(Min, RaisesInvalid), Float32, None) => raising!(Extreme<f32, false, false>),
                (Reduction::Extreme(_, RaisesInvalid), Float64, None) => raising!(Extreme<f64, true, true>),
                (Reduction::Extreme(Max, WinsInAnyOrder), Float16 | Bfloat16, None) => any!(HalfExtreme<true>),
                (Reduction::Extreme(Min, WinsInAnyOrder), Float16 | Bfloat16, None) => any!(HalfExtreme<false>),
                (Reduction::Extreme(_, Wins), Float32, None) => any!(NanWins<f32>),
                (Reduction::Extreme(_, Wins), Float64, None) => any!(NanWins<f64>),
                (Reduction::Extreme(..), Int64, None) => any!(Extreme<i64, true, true>),
                (Reduction::Extreme(..), Int32, None) => any!(Extreme<i32, true, true>),
                (Reduction::Extreme(..), Int16 | Uint16, None) => any!(Extreme<i16, true, true>),
                (Reduction::Extreme(..), Int8 | Uint8, None) => any!(Extreme<i8, true, true>),
                (Reduction::Arg(Max, RaisesInvalid), Float32, None) => raising!(Arg<f32, true, false>),
                (Reduction::Arg(Max, RaisesInvalid), Float32, Some(Int32)) => raising!(Arg<f32, true, true>),
                (Reduction::Arg(_, Wins), Float32, None) => any!(Arg<f32, false, false>),
                (Reduction::Arg(_, Wins), Float32, Some(Int32)) => any!(Arg<f32, false, true>),
                (Reduction::Arg(_, Wins), Float64, None) => any!(Arg<f64, false, false>),
                (Reduction::Arg(_, Wins), Float64, Some(Int64)) => any!(Arg<f64, false, true>),
                (Reduction::Arg(_, Wins), Int64, None) => any!(Arg<i64, false, false>),
                (Reduction::Arg(_, Wins), Int64, Some(Int64)) => any!(Arg<i64, false, true>),
                (Reduction::Arg(_, WinsInAnyOrder), Float16 | Bfloat16 | Int16 | Uint16, None) => any!(Arg16<false>),
                (Reduction::Arg(_, WinsInAnyOrder), _, Some(Int16)) => any!(Arg16<true>),
                (Reduction::ScaledSum, Float64, Some(Int64)) => any!(ScaledSum),
                _ => None,
            }
        }
    }

    isa.select(Choice::<G>(accumulation, std::marker::PhantomData))
}
