//! Tensors, pooling, filters, reductions and elementwise math behind a C ABI.
//!
//! The interface is `include/ndpool.h`, which is generated from `ffi`. `docs/architecture.md` says what each module
//! does and which may use which.

// Each module that needs it says why.
#![deny(unsafe_code)]

#[macro_use]
mod inlined;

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
