//! AVX2 with FMA and F16C.

mod conversions;
mod floats;
mod lanes;

#[derive(Clone, Copy)]
pub struct Avx2(());
