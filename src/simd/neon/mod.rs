//! Arm's Advanced SIMD, which every aarch64 processor has.

mod conversions;
mod floats;
mod lanes;

#[derive(Clone, Copy)]
pub struct Neon(());
