use super::Neon;
use crate::simd::Floats;

impl Floats for Neon {}
