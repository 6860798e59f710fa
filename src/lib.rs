//! Tensors, pooling and elementwise math behind a C ABI.
//!
//! The supported interface is `include/ndpool.h`. The Rust modules are public for the tests and tools only.
//! `docs/architecture.md` says what each one does and which may use which.

pub mod addressing;
pub mod element;
pub mod error;
pub mod expr;
pub mod ffi;
pub mod layout;
pub mod math;
pub mod opencl;
pub mod parallel;
pub mod pool;
pub mod simd;
pub mod storage;
mod sys;
pub mod tensor;
pub mod trace;
pub mod walk;
