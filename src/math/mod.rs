//! The elementwise functions.
//!
//! `list` names them, `functions` has a formula for each over the values of `real`, `kernel` runs a formula along a
//! contiguous run, and `eager` runs a kernel over tensors, through `tiles` where they are not such runs.

#[macro_use]
mod batch;
#[macro_use]
mod list;

mod approximation;
#[rustfmt::skip]
mod constants;
mod eager;
mod format;
mod functions;
mod kernel;
mod real;
#[rustfmt::skip]
mod tables;
mod tiles;

pub use eager::{Second, apply, check_operands};
pub use kernel::{Kernel, Precision, Source};
pub use list::{Arity, Function};
