//! The vector trait, its instruction sets and the choice among them.
//!
//! A kernel is written once, generic over a [`Simd`] token, in terms of [`Vector`]. Everything between
//! [`Lanes::enter`] and an intrinsic must be `#[inline(always)]`, closures included: one function that is not
//! is compiled without the instruction set, and turns each intrinsic in it into a call.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[macro_use]
mod intrinsic;

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod conversions;
mod floats;
mod isa;
pub mod lane;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(test)]
mod tests;
mod vector;

pub use conversions::Conversions;
pub use floats::*;
pub use isa::{Isa, Kernel, dispatch, vectorised};
pub use lane::{Float, Lane};
pub use lanes::{Lanes, MAX_VECTOR_BYTES};
use portable::Portable;
pub use vector::{Mask, Vector};

/// Asks for the cache line at `address`, which may be anywhere.
#[inline(always)]
pub fn prefetch(_address: *const u8) {
    // SAFETY: a prefetch never faults, and every x86-64 has this one.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0)
    };
}

/// The same `value`, of which the compiler then knows nothing. It costs no instruction.
#[inline(always)]
pub fn opaque(mut value: usize) -> usize {
    // SAFETY: the assembly is empty.
    unsafe { std::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags)) };
    value
}

/// Counts up to `end` in a way that the compiler cannot unroll. Where a turn has enough work, that only makes code.
#[inline(always)]
pub fn rolled(end: usize) -> impl Iterator<Item = usize> {
    let mut next = 0;
    std::iter::from_fn(inlined!(move || (next < end).then(inlined!(|| {
        next = opaque(next + 1);
        next - 1
    }))))
}

/// A value of this type proves that the processor has its instruction set.
pub trait Simd: Lanes + Floats + Conversions {}

impl<S: Lanes + Floats + Conversions> Simd for S {}
