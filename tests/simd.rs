//! `src/simd` and its tests, as a crate of their own.
#![allow(dead_code, unused_imports, reason = "only the kernels use the rest")]

#[macro_use]
#[path = "../src/inlined.rs"]
mod inlined;
#[path = "../src/simd/mod.rs"]
mod simd;
