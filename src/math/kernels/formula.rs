//! Each function's loop over a contiguous run, as a plain function pointer.

use super::real::Real;
use crate::math::batch::{Batch, Registers};
use crate::math::{Function, functions};
use crate::simd::{self, Float, Isa, Lanes, Simd, Vector};

/// An operand of a binary kernel.
#[derive(Clone, Copy, Debug)]
pub enum Source<T> {
    /// One value for each result, side by side.
    Run(*const T),
    /// The same value for every result.
    Scalar(T),
}

/// Writes `count` results to `out`. A result depends on its own operands alone, and is the same on every
/// instruction set, but for the sign and payload of a NaN.
///
/// # Safety
/// `count` values are writable at `out` and readable at each run. A run is `out` itself or does not overlap it.
#[derive(Clone, Copy)]
pub enum Kernel<T> {
    Unary(unsafe fn(out: *mut T, x: *const T, count: usize)),
    Binary(unsafe fn(out: *mut T, x: Source<T>, y: Source<T>, count: usize)),
}

impl<T> Kernel<T> {
    /// A unary function ignores `y`, and needs a run for `x`.
    ///
    /// # Safety
    /// As for [`Kernel`].
    #[inline(always)]
    pub(super) unsafe fn call(self, out: *mut T, x: Source<T>, y: Source<T>, count: usize) {
        // SAFETY: the contracts are the same.
        unsafe {
            match (self, x) {
                (Kernel::Unary(run), Source::Run(x)) => run(out, x, count),
                (Kernel::Unary(_), Source::Scalar(_)) => panic!("a unary function's operand is never broadcast"),
                (Kernel::Binary(run), x) => run(out, x, y, count),
            }
        }
    }
}

/// The types that kernels compute in: `f32` and `f64`.
pub trait Precision: Float {
    fn kernel(function: Function, isa: Isa) -> Kernel<Self>;
}

// These two are not generic or inlined, so that the kernels are compiled once, and not with each caller.
impl Precision for f32 {
    #[inline(never)]
    fn kernel(function: Function, isa: Isa) -> Kernel<f32> {
        isa.select(Choice(function, Default::default()))
    }
}

impl Precision for f64 {
    #[inline(never)]
    fn kernel(function: Function, isa: Isa) -> Kernel<f64> {
        isa.select(Choice(function, Default::default()))
    }
}

struct Choice<T>(Function, std::marker::PhantomData<T>);

/// A function of the list as a type. A unary one ignores `y`.
trait Formula {
    fn apply<B: Batch>(x: Real<B>, y: Real<B>) -> Real<B>;
}

macro_rules! define_kernels {
    ($(#[doc = $comment:literal] $variant:ident $name:ident $arity:ident $registers:tt $cost:tt $opencl:literal;)+) => {
        impl<T: Float> simd::Kernel for Choice<T> {
            type Output = Kernel<T>;

            fn run<S: Simd>(self, _: S) -> Kernel<T> {
                match self.0 {
                    $(Function::$variant => {
                        struct $variant;

                        impl Formula for $variant {
                            #[inline(always)]
                            fn apply<B: Batch>(x: Real<B>, _y: Real<B>) -> Real<B> {
                                define_kernels!(@call $arity, functions::$name, x, _y)
                            }
                        }

                        if const { S::INTERLEAVES } {
                            define_kernels!(@kernel $arity, $variant, Registers<S, T, $registers>)
                        } else {
                            define_kernels!(@kernel $arity, $variant, Registers<S, T, 1>)
                        }
                    })+
                }
            }
        }
    };
    (@call Unary, $formula:path, $x:ident, $y:ident) => { $formula($x) };
    (@call $binary:ident, $formula:path, $x:ident, $y:ident) => { $formula($x, $y) };
    (@kernel Unary, $formula:ty, $batch:ty) => { Kernel::Unary(unary::<$formula, $batch>) };
    (@kernel $binary:ident, $formula:ty, $batch:ty) => { Kernel::Binary(binary::<$formula, $batch>) };
}

with_functions!(define_kernels);

/// Whole batches of results and operands. Each input advances by its step, which is 0 for a scalar.
#[derive(Clone, Copy)]
struct Batches<T> {
    out: *mut T,
    x: (*const T, usize),
    y: (*const T, usize),
    count: usize,
}

/// # Safety
/// As for [`Kernel`], and the processor has the batch's instruction set.
unsafe fn unary<F: Formula, B: Batch>(out: *mut B::Lane, x: *const B::Lane, count: usize) {
    // SAFETY: the contracts are the same.
    unsafe { binary::<F, B>(out, Source::Run(x), Source::Scalar(B::Lane::default()), count) }
}

/// # Safety
/// As for [`unary`].
#[inline]
unsafe fn binary<F: Formula, B: Batch>(out: *mut B::Lane, x: Source<B::Lane>, y: Source<B::Lane>, count: usize) {
    let run = if const { B::IS_DOUBLE } { doubles::run::<F, B> } else { singles::run::<F, B> };
    // SAFETY: the contracts are the same.
    unsafe { any_length::<B>(run, out, x, y, count) }
}

/// The compiler gives each module a thread, and the formulas are most of its work. So each type has a module.
macro_rules! loops {
    ($($module:ident),+) => {$(
        mod $module {
            use super::*;

            /// The one copy of a formula's code: scalars and a run's last values are put into whole batches for it.
            ///
            /// # Safety
            /// As for [`unary`], for each of the batches.
            pub unsafe fn run<F: Formula, B: Batch>(batches: &Batches<B::Lane>) {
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
/// As for [`Kernel`], for each of the batches.
#[inline(always)]
unsafe fn whole_batches<F: Formula, B: Batch>(simd: B::Simd, batches: Batches<B::Lane>) {
    // This aligns the stack frame. Spilled registers would otherwise straddle cache lines, or pages, in some threads.
    #[repr(align(64))]
    struct CacheLine(#[expect(dead_code, reason = "only its alignment matters")] u8);
    std::hint::black_box(&mut CacheLine(0));

    let Batches { mut out, x: (mut x, x_step), y: (mut y, y_step), count } = batches;
    for _ in 0..count {
        // SAFETY: the caller vouches for each batch.
        unsafe {
            let x_values = Real::<B>::from_vectors(simd, inlined!(|start| Vector::load(simd, x.add(start))));
            let y_values = Real::<B>::from_vectors(simd, inlined!(|start| Vector::load(simd, y.add(start))));
            F::apply(x_values, y_values).for_each_vector(inlined!(|start, vector| vector.store(out.add(start))));
            (out, x, y) = (out.add(B::LANES), x.add(x_step), y.add(y_step));
        }
    }
}

/// # Safety
/// As for [`unary`], and `run` works on batches of `B`.
#[inline(never)]
unsafe fn any_length<B: Batch>(
    run: unsafe fn(&Batches<B::Lane>),
    out: *mut B::Lane,
    x: Source<B::Lane>,
    y: Source<B::Lane>,
    count: usize,
) {
    let (batches, left) = (count / B::LANES, count % B::LANES);
    // SAFETY: `run` gets the whole batches of each run, and then batches of our own. Of the `left` values after the
    // whole batches, each register reads and writes only its share.
    unsafe {
        let simd = B::Simd::assume();
        simd.enter(inlined!(move || {
            let (mut x_copies, mut y_copies) = (None, None);
            let (x_stream, y_stream) = (stream::<B>(simd, x, &mut x_copies), stream::<B>(simd, y, &mut y_copies));
            run(&Batches { out, x: x_stream, y: y_stream, count: batches });
            // Only now: a read at the far end of a run would wait for memory that the loop prefetches.
            if left > 0 {
                let (mut last_x, mut last_y) = (last_batch::<B>(simd, x, count), last_batch::<B>(simd, y, count));
                let (own_x, own_y) = (last_x.lanes().as_mut_ptr(), last_y.lanes().as_mut_ptr());
                run(&Batches { out: own_x, x: (own_x, 0), y: (own_y, 0), count: 1 });
                last_x.for_each_vector(inlined!(|start, vector| {
                    let (first, share) = share_of_last::<B>(count, start);
                    vector.store_first(out.add(first), share);
                }));
            }
        }))
    }
}

/// Where the first batch of `source` lies, and the step to the next. A scalar is repeated in `copies`.
#[inline(always)]
fn stream<B: Batch>(simd: B::Simd, source: Source<B::Lane>, copies: &mut Option<Real<B>>) -> (*const B::Lane, usize) {
    match source {
        Source::Run(values) => (values, B::LANES),
        Source::Scalar(value) => (copies.insert(Real::splat(simd, value)).lanes().as_ptr(), 0),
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
unsafe fn last_batch<B: Batch>(simd: B::Simd, source: Source<B::Lane>, count: usize) -> Real<B> {
    match source {
        Source::Scalar(value) => Real::splat(simd, value),
        Source::Run(values) => Real::from_vectors(
            simd,
            inlined!(|start| {
                let (first, share) = share_of_last::<B>(count, start);
                // SAFETY: the share ends within the run.
                unsafe { Vector::load_first(simd, values.add(first), share) }
            }),
        ),
    }
}
