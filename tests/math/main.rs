//! The elementwise functions from Rust: the vector primitives, the kernels on every instruction set, and tensors.
//!
//! Their accuracy is the matter of c_tests/math.c, which has long double for a reference.

mod kernels;
mod primitives;
mod tensors;

use fastrand::Rng;
use ndpool::math::{Function, Kernel, Precision, Source};
use ndpool::simd::{Float, Isa};

/// Mostly numbers of an everyday size, and among them special values and any bits at all.
fn mixed_value<T: Float>(rng: &mut Rng) -> T {
    let specials = [0.0, 0.5, 1.0, 2.0, 1e-42, 1e-310, f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN];
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    match rng.u8(..8) {
        0 => T::from_f64(sign * specials[rng.usize(..specials.len())]),
        1 => T::from_raw(rng.i64(..)),
        2 => T::from_f64(sign * 800.0 * rng.f64()),
        3 | 4 => T::from_f64(sign * 8.0 * rng.f64()),
        _ => T::from_f64(sign * rng.f64()),
    }
}

fn mixed_values<T: Float>(rng: &mut Rng, count: usize) -> Vec<T> {
    (0..count).map(|_| mixed_value(rng)).collect()
}

/// The same bits, or both NaN.
fn is_same<T: Float>(a: T, b: T) -> bool {
    a.to_raw() == b.to_raw() || a.to_f64().is_nan() && b.to_f64().is_nan()
}

/// The kernel's results for two runs. A unary function ignores `y`.
fn results<T: Precision>(function: Function, isa: Isa, x: &[T], y: &[T]) -> Vec<T> {
    assert_eq!(x.len(), y.len());
    let mut out = x.to_vec();
    // SAFETY: the three are apart, and equally long.
    unsafe { call(function, isa, out.as_mut_ptr(), x.as_ptr(), Source::Run(y.as_ptr()), x.len()) };
    out
}

/// # Safety
/// As for [`Kernel`].
unsafe fn call<T: Precision>(function: Function, isa: Isa, out: *mut T, x: *const T, y: Source<T>, count: usize) {
    // SAFETY: the contracts are the same.
    unsafe {
        match T::kernel(function, isa) {
            Kernel::Unary(run) => run(out, x, count),
            Kernel::Binary(run) => run(out, Source::Run(x), y, count),
        }
    }
}
