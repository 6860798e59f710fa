use super::Portable;
use crate::simd::Floats;

impl Floats for Portable {}
