//! Lazy expressions: the graph, the schedule that cuts it into passes over memory, and the evaluator for the CPU.

mod cpu;
mod fused;
mod graph;
mod schedule;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

pub use cpu::Cpu;
pub use graph::{Expr, Operation, Pooling, PoolingKind, Resident};
pub use schedule::{Node, Schedule, Stage};

use crate::error::{Result, refuse};
use crate::parallel::Execution;
use crate::tensor::{InputView, Tensor, View, ViewMut};

/// A device that computes schedules. `leaves` hold the values of [`Schedule::tensors`], and `execution` is for whatever
/// the host does, if only copying.
pub trait Evaluator {
    /// The result, as a leaf that stays on this device.
    fn keep(&self, execution: Execution, schedule: &Schedule, leaves: &[View]) -> Result<Expr>;

    /// Writes the result to `out`, converted to its dtype. A leaf is in place only as [`Schedule::in_place`] allows.
    fn write(&self, execution: Execution, schedule: &Schedule, out: ViewMut, leaves: &[InputView]) -> Result<()>;
}

impl Schedule {
    /// The root's values as they are now, as a leaf that stays on `device`.
    pub fn evaluate(&self, device: &dyn Evaluator, execution: Execution) -> Result<Expr> {
        self.check_leaves()?;
        let mut leaves = list(self.tensors().len())?;
        for tensor in self.tensors() {
            leaves.push(tensor.view(Schedule::LEAF)?);
        }
        device.keep(execution, self, &leaves)
    }
}

impl Expr {
    /// Refuses an `out` that a copy of these values would refuse.
    pub fn check_output(&self, out: &Tensor) -> Result<()> {
        if self.dtype().is_complex() && !out.dtype().is_complex() {
            refuse!(Dtype, "x is {} and out is {}, which would lose the imaginary parts", self.dtype(), out.dtype());
        }
        Ok(())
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
