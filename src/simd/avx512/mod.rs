//! AVX-512 F, BW, DQ and VL.

mod conversions;
mod floats;
mod lanes;

#[derive(Clone, Copy)]
pub struct Avx512(());
