//! Tensors, pooling, filters, reductions and elementwise math behind a C ABI.
//!
//! The interface is `include/ndpool.h`, which is generated from `ffi`. `docs/architecture.md` says what each module
//! does and which may use which.

// Each module that needs it says why.
#![deny(unsafe_code)]

/// A closure that is sure to be compiled into its caller, and so with the caller's instruction set.
macro_rules! inlined {
    ($($closure:tt)+) => { #[inline(always)] $($closure)+ };
}

/// The same, for a closure that is not an argument of a call: only there may a closure have an attribute.
macro_rules! named_inlined {
    ($($closure:tt)+) => { std::convert::identity(inlined!($($closure)+)) };
}

mod addressing;
mod element;
mod error;
mod expr;
#[expect(unsafe_code, reason = "the C boundary")]
pub mod ffi;
mod filter;
mod layout;
mod math;
mod npy;
mod opencl;
mod parallel;
mod pool;
mod reduce;
#[expect(unsafe_code, reason = "intrinsics")]
mod simd;
#[expect(unsafe_code, reason = "raw memory")]
mod storage;
#[expect(unsafe_code, reason = "system calls")]
mod sys;
#[expect(unsafe_code, reason = "handles that C shares, and the views that borrow them")]
mod tensor;
mod trace;
mod walk;
