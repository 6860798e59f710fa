//! Reductions on vectors. A kernel is a loop that is generic over a [`Reducer`], and [`instantiate`] compiles it for
//! each [`Accumulation`] that exists.

mod access;
mod accumulator;
mod division;
mod reducers;

pub use access::{Access, First, Masked, Whole};
pub use accumulator::{Accumulator, Bits, Memory, Offset, Partial, Partials, Running};
pub use division::Division;
pub use reducers::Reducer;
use reducers::{Arg, Extreme, MatchedSum, NanWins, ScaledSum, Sum};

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
            if output != input || accumulator != input.widened_half() {
                return None;
            }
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
            match (reduction, input, input_indices) {
                (Reduction::Sum, Float32, None) => any!(Sum<f32, f32>),
                (Reduction::Sum, Float64, None) => any!(Sum<f64, f64>),
                (Reduction::Sum, Float16, None) => any!(Sum<f32, f16>),
                (Reduction::Sum, Bfloat16, None) => any!(Sum<f32, bf16>),
                (Reduction::Extreme(Max, RaisesInvalid), Float32, None) => raising!(Extreme<f32, f32, true, false>),
                (Reduction::Extreme(Min, RaisesInvalid), Float32, None) => raising!(Extreme<f32, f32, false, false>),
                (Reduction::Extreme(_, RaisesInvalid), Float64, None) => raising!(Extreme<f64, f64, true, true>),
                (Reduction::Extreme(_, RaisesInvalid), Float16, None) => raising!(Extreme<f32, f16, true, true>),
                (Reduction::Extreme(_, RaisesInvalid), Bfloat16, None) => raising!(Extreme<f32, bf16, true, true>),
                (Reduction::Extreme(_, Wins), Float32, None) => any!(NanWins<f32>),
                (Reduction::Extreme(_, Wins), Float64, None) => any!(NanWins<f64>),
                (Reduction::Extreme(..), Int64, None) => any!(Extreme<i64, i64, true, true>),
                (Reduction::Extreme(..), Int32, None) => any!(Extreme<i32, i32, true, true>),
                (Reduction::Extreme(..), Int16, None) => any!(Extreme<i16, i16, true, true>),
                (Reduction::Extreme(..), Int8, None) => any!(Extreme<i8, i8, true, true>),
                (Reduction::Extreme(Max, _), Uint8, None) => any!(Extreme<u8, u8, true, false>),
                (Reduction::Extreme(Min, _), Uint8, None) => any!(Extreme<u8, u8, false, false>),
                (Reduction::Arg(Max, RaisesInvalid), Float32, None) => raising!(Arg<f32, true, false>),
                (Reduction::Arg(Max, RaisesInvalid), Float32, Some(Int32)) => raising!(Arg<f32, true, true>),
                (Reduction::Arg(_, Wins), Float32, None) => any!(Arg<f32, false, false>),
                (Reduction::Arg(_, Wins), Float32, Some(Int32)) => any!(Arg<f32, false, true>),
                (Reduction::Arg(_, Wins), Float64, None) => any!(Arg<f64, false, false>),
                (Reduction::Arg(_, Wins), Float64, Some(Int64)) => any!(Arg<f64, false, true>),
                (Reduction::Arg(_, Wins), Int64, None) => any!(Arg<i64, false, false>),
                (Reduction::Arg(_, Wins), Int64, Some(Int64)) => any!(Arg<i64, false, true>),
                (Reduction::MatchedSum, Float32, Some(Uint8)) => any!(MatchedSum<f32>),
                (Reduction::MatchedSum, Float64, Some(Uint8)) => any!(MatchedSum<f64>),
                (Reduction::ScaledSum, Float64, Some(Int64)) => any!(ScaledSum),
                _ => None,
            }
        }
    }

    isa.select(Choice::<G>(accumulation, std::marker::PhantomData))
}
