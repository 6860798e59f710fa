//! The raw loops of the elementwise functions, behind safe functions on slices and views.

mod between_steps;
mod formula;
mod program;
pub mod real;
mod runs;
#[cfg(test)]
pub mod tests;

pub use formula::{Kernel, Precision, Source};
pub use program::{Program, Slots};
pub use runs::{Values, apply_along_runs};
