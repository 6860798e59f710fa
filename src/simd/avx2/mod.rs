//! AVX2 with FMA and F16C.

mod floats;
mod lanes;

#[derive(Clone, Copy)]
pub struct Avx2(());
