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
mod scalars;
mod step;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;

pub use chain::{describe_chain, run_chain, run_chain_on_parts};
pub use eager::{apply, check_call, check_operands};
use kernels::real;
pub use kernels::real::{exps_of_negatives, log_of};
pub use kernels::{Kernel, Source, apply_to_slice};
pub use list::{Arity, Function};
pub use scalars::with_numbers;
pub use step::{Application, Operand, Scalar, Step};
