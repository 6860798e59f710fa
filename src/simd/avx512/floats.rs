use super::Avx512;
use crate::simd::Floats;

impl Floats for Avx512 {}
