//! Lazy expressions: the graph, the plan that cuts it into passes over memory, and the evaluator for the CPU.

mod cpu;
mod graph;
mod grid;
mod plan;

pub use cpu::Cpu;
pub use graph::{Expr, Operation, Pooling, Reduction, Resident};
pub use grid::Grid;
pub use plan::{Node, Plan, Stage};

use crate::error::{Result, refuse};
use crate::parallel::Execution;
use crate::tensor::{Output, Tensor};

/// A device that computes plans. `execution` is for whatever the host does, if only copying.
pub trait Evaluator {
    /// The result, as a leaf that stays on this device.
    fn keep(&self, execution: Execution, plan: &Plan) -> Result<Expr>;

    /// Writes the result to `out`, converted to its dtype.
    ///
    /// # Safety
    /// No other thread uses `out` or writes a leaf.
    unsafe fn write(&self, execution: Execution, out: Output, plan: &Plan) -> Result<()>;
}

impl Expr {
    /// The values as they are now, as a leaf that stays on `device`.
    pub fn evaluate(&self, device: &dyn Evaluator, execution: Execution) -> Result<Expr> {
        device.keep(execution, &Plan::of(self)?)
    }

    /// Computes the values on `device`, and writes them to `out` as a copy would.
    ///
    /// # Safety
    /// No other thread uses `out` or writes a leaf.
    pub unsafe fn write_to(&self, device: &dyn Evaluator, execution: Execution, out: &Tensor) -> Result<()> {
        if self.dtype().is_complex() && !out.dtype().is_complex() {
            refuse!(Dtype, "x is {} and out is {}, which would lose the imaginary parts", self.dtype(), out.dtype());
        }
        // SAFETY: the contracts are the same.
        unsafe { device.write(execution, Output { name: "out", tensor: out, sizes: self.sizes() }, &Plan::of(self)?) }
    }
}

/// An empty list with room for `capacity` items. The size of a graph is the caller's choice, so this may fail.
pub(crate) fn list<T>(capacity: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(capacity)?;
    Ok(list)
}

/// `collect`, for as many items as a graph has.
pub(crate) fn listed<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut list = list(items.len())?;
    list.extend(items);
    Ok(list)
}
