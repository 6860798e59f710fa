//! Each function's loop over a contiguous run of floats.

use std::marker::PhantomData;

use super::real::Real;
use super::{Batches, Kernel, Source};
use crate::math::batch::{Batch, Registers};
use crate::math::{Arity, Function, functions};
use crate::simd::{self, Float, Isa, Lane, Lanes, Simd, Vector};

// These two are not generic or inlined, so that the kernels are compiled once, and not with each caller.
#[inline(never)]
pub fn for_singles(function: Function, isa: Isa) -> Kernel {
    isa.select(Choice::<f32>(function, PhantomData))
}

#[inline(never)]
pub fn for_doubles(function: Function, isa: Isa) -> Kernel {
    isa.select(Choice::<f64>(function, PhantomData))
}

struct Choice<T>(Function, PhantomData<T>);

/// A function of the list as a type. It ignores the operands that it does not have.
trait Formula {
    fn apply<B: Batch>(x: Real<B>, y: Real<B>, z: Real<B>) -> Real<B>;
}

macro_rules! define_kernels {
    ($(#[doc = $comment:literal] $variant:ident $name:ident $arity:ident $registers:tt $cost:tt $opencl:literal;)+) => {
        impl<T: Float> simd::Kernel for Choice<T> {
            type Output = Kernel;

            fn run<S: Simd>(self, _: S) -> Kernel {
                match self.0 {
                    $(Function::$variant => {
                        struct $variant;

                        impl Formula for $variant {
                            #[inline(always)]
                            fn apply<B: Batch>(x: Real<B>, _y: Real<B>, _z: Real<B>) -> Real<B> {
                                define_kernels!(@call $arity, functions::$name, x, _y, _z)
                            }
                        }

                        if const { S::INTERLEAVES } {
                            kernel::<$variant, Registers<S, T, $registers>, { Arity::$arity.operands() }>()
                        } else {
                            kernel::<$variant, Registers<S, T, 1>, { Arity::$arity.operands() }>()
                        }
                    })+
                }
            }
        }
    };
    (@call Unary, $formula:path, $x:ident, $y:ident, $z:ident) => { $formula($x) };
    (@call Masked, $formula:path, $x:ident, $y:ident, $z:ident) => { $formula($x, $y, $z) };
    (@call Bounded, $formula:path, $x:ident, $y:ident, $z:ident) => { $formula($x, $y, $z) };
    (@call $binary:ident, $formula:path, $x:ident, $y:ident, $z:ident) => { $formula($x, $y) };
}

with_functions!(define_kernels);

#[inline(always)]
fn kernel<F: Formula, B: Batch, const OPERANDS: usize>() -> Kernel {
    let whole_batches = if const { B::IS_DOUBLE } { doubles::run::<F, B> } else { singles::run::<F, B> };
    Kernel { any_length: any_length::<B, OPERANDS>, whole_batches }
}

/// The compiler gives each module a thread, and the formulas are most of its work. So each type has a module.
macro_rules! loops {
    ($($module:ident),+) => {$(
        mod $module {
            use super::*;

            /// The one copy of a formula's code: scalars and a run's last values are put into whole batches for it.
            ///
            /// # Safety
            /// As for [`any_length`], for each of the batches.
            pub unsafe fn run<F: Formula, B: Batch>(batches: &Batches) {
                // SAFETY: the contracts are the same.
                unsafe {
                    let simd = B::Simd::assume();
                    simd.enter(inlined!(move || whole_batches::<F, B>(simd, *batches)))
                }
            }
        }
    )+};
}

loops!(singles, doubles);

/// # Safety
/// As for [`Kernel::call`], for each of the batches.
#[inline(always)]
unsafe fn whole_batches<F: Formula, B: Batch>(simd: B::Simd, batches: Batches) {
    // This aligns the stack frame. Spilled registers would otherwise straddle cache lines, or pages, in some threads.
    #[repr(align(64))]
    struct CacheLine(#[expect(dead_code, reason = "only its alignment matters")] u8);
    std::hint::black_box(&mut CacheLine(0));

    let Batches { out, inputs: [(mut x, x_step), (mut y, y_step), (mut z, z_step)], count } = batches;
    let mut out = out.cast::<B::Lane>();
    for _ in 0..count {
        // SAFETY: the caller vouches for each batch.
        unsafe {
            let load = named_inlined!(|at: *const u8| Real::<B>::from_vectors(
                simd,
                inlined!(|start| Vector::load(simd, at.cast::<B::Lane>().add(start)))
            ));
            F::apply(load(x), load(y), load(z)).for_each_vector(inlined!(|start, vector| vector.store(out.add(start))));
            (out, x, y, z) = (out.add(B::LANES), x.add(x_step), y.add(y_step), z.add(z_step));
        }
    }
}

/// For a formula of so many `OPERANDS`. The first stands in for the others.
///
/// # Safety
/// As for [`Kernel::call`]. The processor has the batch's instruction set, and `run` works on batches of `B`.
#[inline(never)]
unsafe fn any_length<B: Batch, const OPERANDS: usize>(
    run: unsafe fn(&Batches),
    out: *mut u8,
    sources: &[Source; 3],
    count: usize,
) {
    let (batches, left) = (count / B::LANES, count % B::LANES);
    // SAFETY: `run` gets the whole batches of each run, and then batches of our own. Of the `left` values after the
    // whole batches, each register reads and writes only its share.
    unsafe {
        let simd = B::Simd::assume();
        simd.enter(inlined!(move || {
            let (mut x_copies, mut y_copies, mut z_copies) = (None, None, None);
            let x = stream::<B>(simd, sources[0], &mut x_copies);
            let y = if OPERANDS > 1 { stream::<B>(simd, sources[1], &mut y_copies) } else { x };
            let z = if OPERANDS > 2 { stream::<B>(simd, sources[2], &mut z_copies) } else { x };
            run(&Batches { out, inputs: [x, y, z], count: batches });
            // Only now: a read at the far end of a run would wait for memory that the loop prefetches.
            if left > 0 {
                let last = named_inlined!(|operand: usize, room: &mut Option<Real<B>>| {
                    room.insert(last_batch::<B>(simd, sources[operand], count)).lanes().as_mut_ptr().cast::<u8>()
                });
                let x = last(0, &mut x_copies);
                let y = if OPERANDS > 1 { last(1, &mut y_copies) } else { x };
                let z = if OPERANDS > 2 { last(2, &mut z_copies) } else { x };
                run(&Batches { out: x, inputs: [(x, 0), (y, 0), (z, 0)], count: 1 });
                x_copies.unwrap_unchecked().for_each_vector(inlined!(|start, vector| {
                    let (first, share) = share_of_last::<B>(count, start);
                    vector.store_first(out.cast::<B::Lane>().add(first), share);
                }));
            }
        }))
    }
}

/// Where the first batch of `source` lies, and the bytes to the next. A scalar is repeated in `copies`.
#[inline(always)]
fn stream<B: Batch>(simd: B::Simd, source: Source, copies: &mut Option<Real<B>>) -> (*const u8, usize) {
    match source {
        Source::Run(values) => (values, B::LANES * B::Lane::BYTES),
        Source::Scalar(value) => (copies.insert(Real::splat(simd, value.lane())).lanes().as_ptr().cast(), 0),
    }
}

/// Which of the values after the whole batches fall to the register that starts at lane `start`: the number of the
/// first, and how many.
#[inline(always)]
fn share_of_last<B: Batch>(count: usize, start: usize) -> (usize, usize) {
    let first = count.min(count - count % B::LANES + start);
    (first, B::REGISTER_LANES.min(count - first))
}

/// The values of a run after its whole batches, and then zeros; or a batch of the scalar.
///
/// # Safety
/// A run has `count` readable values.
#[inline(always)]
unsafe fn last_batch<B: Batch>(simd: B::Simd, source: Source, count: usize) -> Real<B> {
    match source {
        Source::Scalar(value) => Real::splat(simd, value.lane()),
        Source::Run(values) => Real::from_vectors(
            simd,
            inlined!(|start| {
                let (first, share) = share_of_last::<B>(count, start);
                // SAFETY: the share ends within the run.
                unsafe { Vector::load_first(simd, values.cast::<B::Lane>().add(first), share) }
            }),
        ),
    }
}
