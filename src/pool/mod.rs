//! Pooling: check a call, plan it, and execute the plan.
//!
//! `general` and `flat` check the arguments against a [`Geometry`] (`shape`), and borrow the tensors as views. `cache`
//! finds the plan for those views, or has `plan` make it. `execute` then runs the plan's `kernels` on each tile.

mod cache;
#[expect(unsafe_code, reason = "it divides views and scratch among threads")]
mod execute;
#[expect(unsafe_code, reason = "it borrows handles that C shares")]
pub mod flat;
#[expect(unsafe_code, reason = "it borrows handles that C shares")]
pub mod general;
#[expect(unsafe_code, reason = "loops over raw memory")]
mod kernels;
mod plan;
mod shape;
#[cfg(test)]
#[expect(unsafe_code, reason = "they call the C functions")]
pub mod tests;

pub use cache::{Prepared, forward};
pub use plan::Operation;
pub use shape::{Axis, Divisor, FlatAxis, FlatPadding, FlatWindow, Geometry, IndexOrder, Mode, Window};
