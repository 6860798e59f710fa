//! The nodes of an expression. Each is checked when it is built, and never changes.

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::element::Dtype;
use crate::error::Result;
use crate::layout::Layout;
use crate::math::{Function, check_operands};
use crate::pool::{Geometry, Window};
use crate::storage::byte_size;
use crate::tensor::{Tensor, View};

pub struct Expr {
    dtype: Dtype,
    sizes: SmallVec<[usize; 5]>,
    /// The steps in the longest path from a leaf.
    depth: usize,
    operation: Operation,
    operands: SmallVec<[Arc<Expr>; 2]>,
}

pub enum Operation {
    /// A leaf that is read at each evaluation.
    Tensor(Arc<Tensor>),
    /// A leaf that was computed on a device.
    Resident(Box<dyn Resident>),
    /// With a number for `y`, if there is one. It is used as a float32, unless the dtype is float64.
    Function(Function, Option<f64>),
    Pool(Box<Pooling>),
}

/// Values in a device's memory.
pub trait Resident: Any + Send + Sync {
    /// Lets `body` read them from the host.
    fn lend(&self, body: &mut dyn FnMut(View) -> Result<()>) -> Result<()>;
}

pub struct Pooling {
    pub kind: PoolingKind,
    pub geometry: Geometry,
    pub channels_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PoolingKind {
    Maximum,
    Average,
}

impl Expr {
    fn new(dtype: Dtype, sizes: &[usize], operation: Operation, operands: &[&Arc<Expr>]) -> Result<Expr> {
        byte_size(dtype, Layout::contiguous(0, sizes)?.count())?;
        let depth = operands.iter().map(|operand| operand.depth + 1).max().unwrap_or(0);
        let operands = operands.iter().copied().cloned().collect();
        Ok(Expr { dtype, sizes: sizes.into(), depth, operation, operands })
    }

    pub fn of_tensor(tensor: &Arc<Tensor>) -> Result<Expr> {
        Self::new(tensor.dtype(), tensor.view("tensor")?.sizes(), Operation::Tensor(tensor.clone()), &[])
    }

    /// A leaf that holds this expression's `values`.
    pub fn computed_as(&self, values: impl Resident) -> Result<Expr> {
        Self::new(self.dtype, &self.sizes, Operation::Resident(Box::new(values)), &[])
    }

    pub fn unary(function: Function, x: &Arc<Expr>) -> Result<Expr> {
        Self::new(x.dtype, &check_operands(x.shape(), None)?, Operation::Function(function, None), &[x])
    }

    pub fn binary(function: Function, x: &Arc<Expr>, y: &Arc<Expr>) -> Result<Expr> {
        Self::new(x.dtype, &check_operands(x.shape(), Some(y.shape()))?, Operation::Function(function, None), &[x, y])
    }

    pub fn with_scalar(function: Function, x: &Arc<Expr>, y: f64) -> Result<Expr> {
        Self::new(x.dtype, &check_operands(x.shape(), None)?, Operation::Function(function, Some(y)), &[x])
    }

    pub fn pool(kind: PoolingKind, x: &Arc<Expr>, window: &Window) -> Result<Expr> {
        let geometry = window.over(&x.sizes)?;
        let sizes = geometry.for_caller(geometry.output_sizes());
        let pooling = Pooling { kind, geometry, channels_first: window.channels_first };
        Self::new(x.dtype, &sizes, Operation::Pool(Box::new(pooling)), &[x])
    }

    fn shape(&self) -> (Dtype, &[usize]) {
        (self.dtype, &self.sizes)
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        if self.sizes.is_empty() { 0 } else { self.sizes.iter().product() }
    }

    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    pub(super) fn operands(&self) -> &[Arc<Expr>] {
        &self.operands
    }

    /// Whether `y` is to be visited before `x`. Finishing the deeper operand first keeps few results waiting.
    pub(super) fn has_deeper_y(&self) -> bool {
        matches!(&self.operands[..], [x, y] if y.depth > x.depth)
    }
}

/// A loop, since the compiler's own would recurse as deep as the graph.
impl Drop for Expr {
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.operands);
        while let Some(orphan) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(orphan) {
                // The shallower operand goes on top, so that the list stays short.
                node.operands.sort_unstable_by_key(|operand| operand.depth);
                orphans.extend(node.operands.drain(..).rev());
            }
        }
    }
}
