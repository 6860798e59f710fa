//! Tensors, pooling and elementwise math behind a C ABI.
//!
//! The interface is `include/ndpool.h`, which is generated from `ffi`. `docs/architecture.md` says what each module
//! does and which may use which.

// Each module that needs it says why.
#![deny(unsafe_code)]

mod addressing;
mod element;
mod error;
mod expr;
#[expect(unsafe_code, reason = "the C boundary")]
pub mod ffi;
mod layout;
mod math;
mod opencl;
mod parallel;
#[expect(unsafe_code, reason = "kernels")]
pub mod pool;
#[expect(unsafe_code, reason = "intrinsics")]
pub mod simd;
#[expect(unsafe_code, reason = "raw memory")]
mod storage;
#[expect(unsafe_code, reason = "system calls")]
mod sys;
#[expect(unsafe_code, reason = "handles that C shares, and the views that borrow them")]
mod tensor;
mod trace;
mod walk;
