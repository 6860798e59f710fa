//! The kernels that reduce windows. Each is one loop, compiled for every instruction set and reducer that it takes.
//!
//! A pixel is *wide* if its channels fill a vector, and a vector then holds channels of one pixel. It is *narrow* if
//! they do not, and a vector then holds several pixels of a row. A kernel for one axis always finds it as the width.
//!
//! Each merges its terms in row-major order wherever that matters, and gives an empty window the reducer's identity.

/// A [`Kernel`](super::Kernel) that runs the unsafe function `$run` on a [`Pass`], if `$takes` holds for its types.
macro_rules! window_kernel {
    ($name:literal, $estimate:expr, $run:expr, if <$S:ident, $R:ident> $takes:expr) => {{
        use $crate::pool::kernels::windows::entry::enter;
        use $crate::pool::kernels::{Body, Call, Function, Kernel, Verdict};
        use $crate::reduce::kernels::{Generic, instantiate};

        struct Instances;

        impl Generic for Instances {
            type Output = Function;

            fn of<$S: Simd, $R: Reducer>() -> Option<Function> {
                if const { $takes } { Some(function::<$S, $R>) } else { None }
            }
        }

        fn function<$S: Simd, $R: Reducer>(mut call: Call) -> Verdict {
            enter(&mut call, Pass::<$S, $R>::TYPES, |entry| {
                // SAFETY: `instantiate` passes only sets that the processor has.
                let simd = unsafe { $S::assume() };
                // Written here, the closure is compiled with the kernel's module, in parallel with others.
                // SAFETY: the entry is for these types.
                simd.enter(inlined!(|| unsafe { $run(Pass::<$S, $R>::new(simd, entry)) }))
            })
        }

        Kernel { name: $name, body: Body::Windowed { function: instantiate::<Instances>, estimate: $estimate } }
    }};
}

/// Runs `$body` on the vectors that cover `$channels`, the first of them at lane `$first`: `$N` whole ones at a time,
/// and then one at a time. Where masks are slow, the last block backs up instead.
macro_rules! for_each_block {
    ($channels:expr, $most:literal, |$access:ident, $N:ident, $first:ident| $body:expr) => {{
        let (channels, lanes, mut $first) = ($channels, Pass::<S, R>::LANES, 0);
        if const { S::INTERLEAVES && !R::IS_RARE } {
            while $first + $most * lanes <= channels {
                const $N: usize = $most;
                let $access = $crate::reduce::kernels::Whole;
                $body;
                $first += $most * lanes;
                if const { !Pass::<S, R>::HAS_QUICK_MASKS } && $first < channels {
                    $first = $first.min(channels - $most * lanes);
                }
            }
        }
        while $first < channels {
            const $N: usize = 1;
            if const { !Pass::<S, R>::HAS_QUICK_MASKS } {
                $first = $first.min(channels.saturating_sub(lanes));
            }
            let $access = $crate::reduce::kernels::First(lanes.min(channels - $first));
            $body;
            $first += lanes;
        }
    }};
}

/// A loop of up to eight turns between constants. It is sure to be unrolled, so the arrays that it indexes stay in
/// registers.
macro_rules! unrolled {
    ($turn:ident in $first:literal..$end:expr => $body:expr) => {{
        const { assert!($end <= 8) };
        #[allow(unused_mut, reason = "some bodies change nothing")]
        let mut turn = named_inlined!(|$turn: usize| $body);
        unrolled!(@each turn, $first, $end, 0 1 2 3 4 5 6 7);
    }};
    (@each $turn:ident, $first:literal, $end:expr, $($number:literal)+) => {$(
        if const { $number + 1 > $first && $number < $end } {
            $turn($number);
        }
    )+};
}

mod blocked;
mod broadcast;
mod direct;
mod doubling;
mod entry;
mod global;
mod halving;
mod horizontal;
mod pairing;
mod pairwise;
mod pass;
mod separable;
mod shape;
mod spans;
mod spread;
mod stencil;
mod streaming;
mod strip;
mod upsample;
mod van_herk;

pub use blocked::BLOCKED;
pub use broadcast::BROADCAST;
pub use direct::DIRECT;
pub use doubling::DOUBLING;
pub use entry::Memo;
pub use global::GLOBAL;
pub use halving::HALVING;
pub use horizontal::HORIZONTAL;
pub use pairwise::PAIRWISE;
use pass::Pass;
pub use separable::SEPARABLE;
pub use shape::{PassShape, Workspace};
pub use spread::SPREAD;
pub use stencil::STENCIL;
pub use streaming::STREAMING;
pub use strip::*;
pub use upsample::{UPSAMPLE_2X2, UPSAMPLE_3X3};
pub use van_herk::VAN_HERK;
