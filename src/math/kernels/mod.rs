//! The raw loops of the elementwise functions, behind safe functions on views.

mod between_steps;
mod formula;
mod integers;
mod program;
pub mod real;
mod runs;
#[cfg(test)]
pub mod tests;

pub use program::{Program, Slots};
pub use runs::{apply_along_runs, apply_to_one_run, apply_to_slice};

use super::{Function, Scalar};
use crate::element::Dtype;
use crate::simd::Isa;

/// An operand of a kernel.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// One value for each result, side by side.
    Run(*const u8),
    /// The same value for every result.
    Scalar(Scalar),
}

/// A function's loop over a contiguous run. A result depends on its own operands alone, and is the same on every
/// instruction set, but for the sign and payload of a NaN.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// Makes whole batches of scalars and of a run's last values. Many functions share it.
    any_length: unsafe fn(BatchLoop, *mut u8, &[Source; 3], usize),
    whole_batches: BatchLoop,
}

type BatchLoop = unsafe fn(&Batches);

/// Whole batches of results and operands. Each input advances by so many bytes, which is 0 for a scalar.
#[derive(Clone, Copy)]
struct Batches {
    out: *mut u8,
    inputs: [(*const u8, usize); 3],
    count: usize,
}

impl Kernel {
    /// The `lanes` are float32, float64, or an integer type that the function takes.
    #[inline]
    pub fn of(function: Function, lanes: Dtype, isa: Isa) -> Kernel {
        match lanes {
            Dtype::Float32 => formula::for_singles(function, isa),
            Dtype::Float64 => formula::for_doubles(function, isa),
            _ => integers::kernel(function, lanes, isa),
        }
    }

    /// Writes `count` results to `out`.
    ///
    /// # Safety
    /// `count` lanes are writable at `out` and readable at each run. A run is `out` itself or does not overlap it.
    #[inline(always)]
    pub unsafe fn call(self, out: *mut u8, sources: &[Source; 3], count: usize) {
        // SAFETY: the contracts are the same, and the two functions were chosen together.
        unsafe { (self.any_length)(self.whole_batches, out, sources, count) }
    }
}
