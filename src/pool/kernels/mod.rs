//! The two pooling loops, [`fold`] and [`slide`], compiled for each instruction set, lane type and [`rule`].
//!
//! They check nothing and count in bytes, so the code that drives them is compiled once for every type.

mod fold;
mod port;
mod rule;
mod slide;

use std::marker::PhantomData;

pub use fold::{Fold, MAX_TAPS};
use rule::{Divided, Extreme, Routed, Rule, Scaled, Winner};
pub use slide::Slide;

use crate::element::Dtype;
use crate::simd::{Float, Isa, Kernel, Lane, Simd};

/// One level of a nest of loops. The steps are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub count: usize,
    pub source: usize,
    pub target: usize,
}

impl Loop {
    pub const ONCE: Loop = Loop { count: 1, source: 0, target: 0 };
}

/// What a rule needs besides its data.
#[derive(Clone, Copy)]
pub struct Settings {
    /// What a sum is multiplied or divided by.
    pub scale: f64,
    /// The bytes from a value in scratch to its code.
    pub mirror: usize,
}

/// Each returns whether it met a value that its rule cannot order exactly.
type FoldKernel = unsafe fn(&Fold) -> bool;
type SlideKernel = unsafe fn(&Slide) -> bool;

/// The loops of one rule.
pub struct Kernels {
    /// By the number of taps modulo 4.
    pub wide: [FoldKernel; 4],
    pub packed: [FoldKernel; 4],
    pub slide: SlideKernel,
}

struct Table<S, R>(PhantomData<(S, R)>);

impl<S: Simd, R: Rule<S>> Table<S, R> {
    const KERNELS: &'static Kernels = &Kernels {
        wide: [fold::wide::<S, R, 4>, fold::wide::<S, R, 1>, fold::wide::<S, R, 2>, fold::wide::<S, R, 3>],
        packed: [fold::packed::<S, R, 4>, fold::packed::<S, R, 1>, fold::packed::<S, R, 2>, fold::packed::<S, R, 3>],
        slide: slide::slide::<S, R>,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extremum {
    Max,
    Min,
}

/// What a window is reduced to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The value alone, in any order of taps. It raises an alarm on NaN and -0, where order matters.
    Extreme(Extremum),
    /// The first extreme value and the code of its tap, in row-major order. For `f32`, `f64` and `i64`.
    Winner(Extremum),
    Sum,
    /// The sum of the values whose own code is their tap's.
    Routed,
}

/// The kernels of a reduction, by their place in a chain of passes.
#[derive(Clone, Copy)]
pub struct Reducer {
    pub reduction: Reduction,
    /// For the pass that reads the input.
    pub first: &'static Kernels,
    pub later: &'static Kernels,
    /// For a last pass that must divide.
    pub dividing: &'static Kernels,
}

impl Reducer {
    pub fn new(isa: Isa, reduction: Reduction, lane: Dtype) -> Reducer {
        let [first, later, dividing] = isa.select(Choice { reduction, lane });
        Reducer { reduction, first, later, dividing }
    }
}

struct Choice {
    reduction: Reduction,
    lane: Dtype,
}

type Chain = [&'static Kernels; 3];

impl Kernel for Choice {
    type Output = Chain;

    fn run<S: Simd>(self, _: S) -> Chain {
        match (self.reduction, self.lane) {
            (Reduction::Extreme(Extremum::Max), lane) => extremes::<S, true>(lane),
            (Reduction::Extreme(Extremum::Min), lane) => extremes::<S, false>(lane),
            (Reduction::Winner(Extremum::Max), lane) => winners::<S, true>(lane),
            (Reduction::Winner(Extremum::Min), lane) => winners::<S, false>(lane),
            (reduction, Dtype::Float32) => sums::<S, f32>(reduction),
            (reduction, Dtype::Float64) => sums::<S, f64>(reduction),
            (_, lane) => unreachable!("{lane} is summed as a float"),
        }
    }
}

fn extremes<S: Simd, const MAX: bool>(lane: Dtype) -> Chain {
    fn watched<S: Simd, T: Float, const MAX: bool>() -> Chain {
        let later = Table::<S, Extreme<S, T, MAX, false>>::KERNELS;
        [Table::<S, Extreme<S, T, MAX, true>>::KERNELS, later, later]
    }
    match lane {
        Dtype::Float32 => watched::<S, f32, MAX>(),
        Dtype::Float64 => watched::<S, f64, MAX>(),
        Dtype::Int64 => [Table::<S, Extreme<S, i64, MAX, false>>::KERNELS; 3],
        Dtype::Int32 => [Table::<S, Extreme<S, i32, MAX, false>>::KERNELS; 3],
        Dtype::Int16 => [Table::<S, Extreme<S, i16, MAX, false>>::KERNELS; 3],
        Dtype::Int8 => [Table::<S, Extreme<S, i8, MAX, false>>::KERNELS; 3],
        Dtype::Uint8 => [Table::<S, Extreme<S, u8, MAX, false>>::KERNELS; 3],
        _ => unreachable!("{lane} is no lane type"),
    }
}

fn winners<S: Simd, const MAX: bool>(lane: Dtype) -> Chain {
    fn of<S: Simd, T: Lane, const MAX: bool>() -> Chain {
        let later = Table::<S, Winner<S, T, MAX, true>>::KERNELS;
        [Table::<S, Winner<S, T, MAX, false>>::KERNELS, later, later]
    }
    match lane {
        Dtype::Float32 => of::<S, f32, MAX>(),
        Dtype::Float64 => of::<S, f64, MAX>(),
        Dtype::Int64 => of::<S, i64, MAX>(),
        _ => unreachable!("{lane} lanes are too narrow for a code"),
    }
}

fn sums<S: Simd, T: Float>(reduction: Reduction) -> Chain {
    let plain = Table::<S, Scaled<S, T>>::KERNELS;
    let first = if reduction == Reduction::Routed { Table::<S, Routed<S, T>>::KERNELS } else { plain };
    [first, plain, Table::<S, Divided<S, T>>::KERNELS]
}
