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
mod floats;
mod isa;
pub mod lane;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod vector;

pub use floats::*;
pub use isa::{Isa, Kernel, dispatch};
pub use lane::{Float, Lane};
pub use lanes::{Lanes, MAX_VECTOR_BYTES};
pub use portable::Portable;
pub use vector::{Mask, Vector};

/// A value of this type proves that the processor has its instruction set.
pub trait Simd: Lanes + Floats {}

impl<S: Lanes + Floats> Simd for S {}
