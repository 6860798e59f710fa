//! The elementwise functions.
//!
//! `list` names them, and `functions` has a formula for each. `kernels` runs a formula along contiguous values, and
//! `chain` runs a sequence of kernels over strided views. An eager call (`eager`) is a chain of one step.

mod batch;
#[allow(dead_code, reason = "the build script includes this file too, and uses the rest")]
#[macro_use]
mod list;

mod approximation;
mod chain;
#[rustfmt::skip]
mod constants;
mod eager;
mod format;
mod functions;
#[expect(unsafe_code, reason = "loops over raw memory")]
mod kernels;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;

pub use chain::{Step, describe_chain, run_chain};
pub use eager::{apply, check_call, check_operands};
use kernels::real;
pub use kernels::{Precision, Values};
#[cfg(test)]
pub use list::Arity;
pub use list::Function;
