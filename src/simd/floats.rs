//! The primitives that only the elementwise functions need.

use super::Lanes;

pub trait Floats: Lanes {}
