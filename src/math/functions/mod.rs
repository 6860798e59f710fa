//! A formula for each function of the list, written once for both types and every instruction set.
//!
//! A formula has no branch but for lanes that are rare, such as infinities and subnormals. Each states its worst
//! measured error in ULP, for float32 and for float64; docs/math.md has the inputs.

mod activation;
mod asin;
mod asinh;
mod atan;
mod cbrt;
mod erf;
mod exact;
mod exp;
mod fmod;
mod huge_angle;
mod hypot;
mod log;
mod pow;
mod selection;
mod sin;
mod sinh;

pub use activation::{gelu, sigmoid, silu, softplus, softsign};
pub use asin::{acos, asin};
pub use asinh::{acosh, asinh, atanh};
pub use atan::{atan, atan2, atan2pi, atanpi};
pub use cbrt::cbrt;
pub use erf::{erf, erfc};
pub use exact::*;
pub use exp::{exp, exp_of_negative, exp2, exp10, expm1};
pub use fmod::fmod;
pub use hypot::hypot;
pub use log::{log, log1p, log2, log10};
pub use pow::pow;
pub use selection::*;
pub use sin::{cos, cospi, sin, sinpi, tan, tanpi};
pub use sinh::{cosh, sinh, tanh};

/// What every formula uses.
mod prelude {
    pub use crate::math::approximation::Wide;
    pub use crate::math::batch::Batch;
    pub use crate::math::constants::*;
    pub use crate::math::format::*;
    pub use crate::math::real::{Constant, Real, Where};
}
