//! Each function's loop over a contiguous run, as a plain function pointer.

use super::batch::{Batch, Registers, rarely};
use super::real::Real;
use super::{Function, functions};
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

/// The types that kernels compute in: `f32` and `f64`.
pub trait Precision: Float {
    fn kernel(function: Function, isa: Isa) -> Kernel<Self>;
}

// These two are not generic or inlined, so that no user of the crate compiles the kernels again.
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

/// # Safety
/// As for [`Kernel`], and the processor has the batch's instruction set.
unsafe fn unary<F: Formula, B: Batch>(out: *mut B::Lane, x: *const B::Lane, count: usize) {
    // SAFETY: the caller vouches for the instruction set, and for the `count - done` values from `done` on.
    unsafe {
        let simd = B::Simd::assume();
        simd.enter(
            #[inline(always)]
            move || {
                let mut done = 0;
                while done < count {
                    let values = load::<B>(simd, x.add(done), count - done);
                    store(F::apply(values, values), out.add(done), count - done);
                    done += B::LANES;
                }
            },
        )
    }
}

/// # Safety
/// As for [`unary`].
unsafe fn binary<F: Formula, B: Batch>(out: *mut B::Lane, x: Source<B::Lane>, y: Source<B::Lane>, count: usize) {
    // SAFETY: as in `unary`. A scalar is read from its own batch of copies, at a step of 0.
    unsafe {
        let simd = B::Simd::assume();
        simd.enter(
            #[inline(always)]
            move || {
                let (mut x_copies, mut y_copies) = (None, None);
                let (mut x, x_step) = stream::<B>(simd, x, &mut x_copies);
                let (mut y, y_step) = stream::<B>(simd, y, &mut y_copies);
                let mut done = 0;
                while done < count {
                    let left = count - done;
                    store(F::apply(load::<B>(simd, x, left), load::<B>(simd, y, left)), out.add(done), left);
                    (x, y, done) = (x.wrapping_add(x_step), y.wrapping_add(y_step), done + B::LANES);
                }
            },
        )
    }
}

/// Where the first batch of `source` lies, and the distance to the next. So one loop serves runs and scalars.
#[inline(always)]
fn stream<B: Batch>(simd: B::Simd, source: Source<B::Lane>, copies: &mut Option<Real<B>>) -> (*const B::Lane, usize) {
    match source {
        Source::Run(values) => (values, B::LANES),
        Source::Scalar(value) => (copies.insert(Real::splat(simd, value)).lanes().as_ptr(), 0),
    }
}

/// How many of `left` values fall to the register that starts at lane `start`.
#[inline(always)]
fn share<B: Batch>(left: usize, start: usize) -> usize {
    left.saturating_sub(start).min(B::REGISTER_LANES)
}

/// A whole batch, or the `left` values that remain and then zeros.
///
/// # Safety
/// That many values at `from` are readable.
#[inline(always)]
unsafe fn load<B: Batch>(simd: B::Simd, from: *const B::Lane, left: usize) -> Real<B> {
    // SAFETY: each register reads only its share of those values.
    unsafe {
        if left >= B::LANES {
            return Real::from_vectors(simd, inlined!(|start| Vector::load(simd, from.add(start))));
        }
        rarely();
        Real::from_vectors(
            simd,
            inlined!(|start| Vector::load_first(simd, from.add(start.min(left)), share::<B>(left, start))),
        )
    }
}

/// # Safety
/// A whole batch at `to` is writable, or the `left` values that remain.
#[inline(always)]
unsafe fn store<B: Batch>(values: Real<B>, to: *mut B::Lane, left: usize) {
    // SAFETY: each register writes only its share of those values.
    unsafe {
        if left >= B::LANES {
            return values.for_each_vector(inlined!(|start, vector| vector.store(to.add(start))));
        }
        rarely();
        values.for_each_vector(inlined!(
            |start, vector| vector.store_first(to.add(start.min(left)), share::<B>(left, start))
        ));
    }
}
