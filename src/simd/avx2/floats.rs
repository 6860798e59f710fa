use super::Avx2;
use crate::simd::Floats;

impl Floats for Avx2 {}
