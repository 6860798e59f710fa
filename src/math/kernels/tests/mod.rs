//! The vector primitives that formulas are made of, and the kernels on every instruction set.
//!
//! Their accuracy is the matter of c_tests/math.c, which has long double for a reference.

mod formulas;
mod primitives;

use fastrand::Rng;

use super::{Kernel, Source};
use crate::element::Element;
use crate::math::{Function, Scalar};
use crate::simd::{Float, Isa};

/// The floats that kernels compute in.
pub trait Precision: Float + Element {}

impl<T: Float + Element> Precision for T {}

/// Mostly numbers of an everyday size, and among them special values and any bits at all.
pub fn mixed_value<T: Float>(rng: &mut Rng) -> T {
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
pub fn is_same<T: Float>(a: T, b: T) -> bool {
    a.to_raw() == b.to_raw() || a.to_f64().is_nan() && b.to_f64().is_nan()
}

/// An operand of [`apply`].
#[derive(Clone, Copy)]
pub enum Values<'a, T> {
    Slice(&'a [T]),
    Scalar(T),
    InPlace,
}

/// `x` stands in for `z`.
pub fn apply<T: Precision>(function: Function, isa: Isa, out: &mut [T], x: Values<T>, y: Values<T>) {
    let (count, out) = (out.len(), out.as_mut_ptr().cast::<u8>());
    let source = |values: Values<T>| match values {
        Values::Slice(values) => Source::Run(values[..count].as_ptr().cast()),
        Values::Scalar(value) => Source::Scalar(Scalar(T::to_raw(value))),
        Values::InPlace => Source::Run(out),
    };
    // SAFETY: each run has `count` values, and is `out` itself or a slice that cannot overlap it.
    unsafe { Kernel::of(function, T::DTYPE, isa).call(out, &[source(x), source(y), source(x)], count) }
}

/// The kernel's results for two runs. A unary function ignores `y`.
pub fn results<T: Precision>(function: Function, isa: Isa, x: &[T], y: &[T]) -> Vec<T> {
    assert_eq!(x.len(), y.len());
    let mut out = x.to_vec();
    apply(function, isa, &mut out, Values::Slice(x), Values::Slice(y));
    out
}
