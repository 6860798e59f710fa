//! The pooling loops, [`fold`], [`halve`], [`shingle`], [`slide`] and [`unfold`], compiled for each instruction set, lane type and [`rule`].
//!
//! They check nothing and count in bytes, so the code that drives them is compiled once for every type.

mod fold;
mod halve;
mod port;
mod rule;
mod shingle;
mod slide;
mod unfold;

use std::marker::PhantomData;

pub use fold::{Fold, MAX_TAPS};
use fold::{packed, wide};
use halve::halve;
pub use rule::SHRINK;
use rule::{Divided, Extreme, Routed, Rule, Scaled, Shrunk, Winner};
use shingle::shingled;
pub use slide::Slide;
use slide::slide;
use unfold::unfold;

use crate::element::Dtype;
use crate::simd::{Float, Isa, Kernel, Lane, Simd, Vector};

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
    /// The bytes from a value that is read to its code, and from one that is written to its own.
    pub source_mirror: usize,
    pub target_mirror: usize,
}

/// Each returns whether it met a value that its rule cannot order exactly.
pub type FoldKernel = unsafe fn(&Fold) -> bool;
type SlideKernel = unsafe fn(&Slide) -> bool;

/// The loops of one rule.
pub struct Kernels {
    /// By the number of taps modulo 4.
    pub wide: [FoldKernel; 4],
    /// For the 9 taps of the commonest overlapping window.
    pub wide_nine: FoldKernel,
    pub packed: [FoldKernel; 4],
    /// For two windows of 3 taps, four of an even count from 4 on, and four of an odd count.
    pub shingled: Option<[FoldKernel; 3]>,
    /// For windows 2 and 3 wide, each with any count of rows and with as many as it is wide.
    pub halving: Option<[[FoldKernel; 2]; 2]>,
    pub slide: SlideKernel,
}

struct Table<S, R>(PhantomData<(S, R)>);

impl<S: Simd, R: Rule<S>> Table<S, R> {
    /// Loops with their taps unrolled.
    const UNROLLED: &'static Kernels = &Kernels {
        wide: [wide::<S, R, 4, 4, 0>, wide::<S, R, 1, 4, 0>, wide::<S, R, 2, 4, 0>, wide::<S, R, 3, 4, 0>],
        wide_nine: wide::<S, R, 1, 4, 9>,
        packed: [packed::<S, R, 4, 4>, packed::<S, R, 1, 4>, packed::<S, R, 2, 4>, packed::<S, R, 3, 4>],
        shingled: if R::HAS_CODES {
            None
        } else {
            Some([shingled::<S, R, 2, 2>, shingled::<S, R, 4, 1>, shingled::<S, R, 4, 2>])
        },
        halving: None,
        slide: slide::<S, R, 4>,
    };

    /// Loops that take one tap at a time: a tenth of the code, and of the time to build it.
    const COMPACT: &'static Kernels = &Kernels {
        wide: [wide::<S, R, 1, 1, 0>; 4],
        wide_nine: wide::<S, R, 1, 1, 0>,
        packed: [packed::<S, R, 1, 1>; 4],
        shingled: None,
        halving: None,
        slide: slide::<S, R, 1>,
    };

    /// For a rule that only ever folds wide pixels.
    const UNROLLED_WIDE: &'static Kernels =
        &Kernels { wide: Self::UNROLLED.wide, wide_nine: Self::UNROLLED.wide_nine, ..*Self::COMPACT };

    /// For the rules that most calls use. The portable set gains little from unrolling.
    fn tuned() -> &'static Kernels {
        if const { S::INTERLEAVES } { Self::UNROLLED } else { Self::COMPACT }
    }
}

impl<S: Simd, T: Float, R: Rule<S, State = Vector<S, T>>> Table<S, R> {
    /// All that [`Self::UNROLLED`] has, and the loops for plain floats.
    const FULL: &'static Kernels = &Kernels {
        halving: Some([
            [halve::<S, T, R, 2, 0>, halve::<S, T, R, 2, 2>],
            [halve::<S, T, R, 3, 0>, halve::<S, T, R, 3, 3>],
        ]),
        ..*Self::UNROLLED
    };

    fn full() -> &'static Kernels {
        if const { S::INTERLEAVES } { Self::FULL } else { Self::COMPACT }
    }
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
    /// The sum times [`SHRINK`], which cannot overflow. It takes no divisor.
    ShrunkSum,
    /// The sum of the values whose own code is their tap's.
    Routed,
}

/// The kernels of a reduction, by their place in a chain of passes.
#[derive(Clone, Copy)]
pub struct Reducer {
    pub reduction: Reduction,
    pub lane_bytes: usize,
    /// For the pass that reads the input.
    pub first: &'static Kernels,
    pub later: &'static Kernels,
    /// For a last pass that must divide.
    pub dividing: &'static Kernels,
}

impl Reducer {
    pub fn new(isa: Isa, reduction: Reduction, lane: Dtype) -> Reducer {
        let [first, later, dividing] = isa.select(Choice { reduction, lane });
        Reducer { reduction, lane_bytes: lane.size(), first, later, dividing }
    }
}

/// The [`unfold`] of [`Reduction::Routed`], or else of a sum that is multiplied by its scale.
pub fn unfolding(isa: Isa, reduction: Reduction, lane: Dtype) -> FoldKernel {
    struct Unfolding(bool, Dtype);

    impl Kernel for Unfolding {
        type Output = FoldKernel;

        fn run<S: Simd>(self, _: S) -> FoldKernel {
            match self {
                Unfolding(true, Dtype::Float32) => unfold::<S, Routed<S, f32>>,
                Unfolding(true, _) => unfold::<S, Routed<S, f64>>,
                Unfolding(false, Dtype::Float32) => unfold::<S, Scaled<S, f32>>,
                Unfolding(false, _) => unfold::<S, Scaled<S, f64>>,
            }
        }
    }

    isa.select(Unfolding(reduction == Reduction::Routed, lane))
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
    match lane {
        Dtype::Float32 => {
            let later = Table::<S, Extreme<S, f32, MAX, false>>::tuned();
            [Table::<S, Extreme<S, f32, MAX, true>>::full(), later, later]
        }
        Dtype::Float64 if const { MAX } => [Table::<S, Extreme<S, f64, true, true>>::full(); 3],
        Dtype::Float64 => [Table::<S, Extreme<S, f64, false, true>>::COMPACT; 3],
        Dtype::Int64 => [Table::<S, Extreme<S, i64, MAX, false>>::COMPACT; 3],
        Dtype::Int32 => [Table::<S, Extreme<S, i32, MAX, false>>::COMPACT; 3],
        Dtype::Int16 => [Table::<S, Extreme<S, i16, MAX, false>>::COMPACT; 3],
        Dtype::Int8 => [Table::<S, Extreme<S, i8, MAX, false>>::COMPACT; 3],
        Dtype::Uint8 => [Table::<S, Extreme<S, u8, MAX, false>>::COMPACT; 3],
        _ => unreachable!("{lane} is no lane type"),
    }
}

fn winners<S: Simd, const MAX: bool>(lane: Dtype) -> Chain {
    fn compact<S: Simd, T: Lane, const MAX: bool>() -> Chain {
        let later = Table::<S, Winner<S, T, MAX, true>>::COMPACT;
        [Table::<S, Winner<S, T, MAX, false>>::COMPACT, later, later]
    }
    match lane {
        Dtype::Float32 => {
            if const { !MAX } {
                return compact::<S, f32, false>();
            }
            let later = Table::<S, Winner<S, f32, true, true>>::tuned();
            [Table::<S, Winner<S, f32, true, false>>::tuned(), later, later]
        }
        Dtype::Float64 => compact::<S, f64, MAX>(),
        Dtype::Int64 => compact::<S, i64, MAX>(),
        _ => unreachable!("{lane} lanes are too narrow for a code"),
    }
}

/// Sums are unrolled on every instruction set, since adding in pairs is what keeps them accurate.
fn sums<S: Simd, T: Float>(reduction: Reduction) -> Chain {
    let plain = Table::<S, Scaled<S, T>>::FULL;
    let first = match reduction {
        Reduction::Routed => Table::<S, Routed<S, T>>::UNROLLED_WIDE,
        Reduction::ShrunkSum => Table::<S, Shrunk<S, T>>::COMPACT,
        _ => plain,
    };
    [first, plain, Table::<S, Divided<S, T>>::FULL]
}
