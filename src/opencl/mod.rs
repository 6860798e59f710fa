//! The evaluator for OpenCL devices.
//!
//! `driver` makes every OpenCL call. `chain`, `pool` and `reduce` write kernels and their arguments, and `evaluation` runs a
//! schedule's stages through them.

mod chain;
mod driver;
mod evaluation;
mod pool;
mod reduce;
#[cfg(test)]
mod tests;

use driver::Limits;
pub use driver::{Device, devices};

use crate::element::Dtype;

/// The start of every kernel's source. `largest` is the most elements in any of its arrays.
fn preamble(limits: &Limits, dtype: Dtype, largest: usize) -> String {
    let place = if largest <= limits.narrow_elements { "uint" } else { "ulong" };
    format!("#define {}\ntypedef {place} place;\n{}", dtype.to_string().to_uppercase(), include_str!("element.cl"))
}
