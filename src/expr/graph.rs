//! The nodes of an expression. Each is checked when it is built, and never changes.

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::element::Dtype;
use crate::error::Result;
use crate::layout::{Layout, sort_few};
use crate::math::{Application, Function, check_operands, with_numbers};
use crate::pool::{Geometry, Window};
use crate::reduce::Extremum;
use crate::reduce::axes::{AxisReduction, Normalisation};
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
    Function(Application),
    Pool(Box<Pooling>),
    Reduce(AxisReduction),
    /// Its operands are `x` and the weights that it has.
    Normalise(Normalisation),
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
    Extreme(Extremum),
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

    /// Of the `operands`, in the order of its formula, and of the `numbers` that stand in for its others.
    pub fn function(function: Function, operands: &[&Arc<Expr>], numbers: &[f64]) -> Result<Expr> {
        let shapes: SmallVec<[_; 3]> = operands.iter().map(|operand| operand.shape()).collect();
        let (dtype, sizes) = (operands[0].dtype, check_operands(function, &shapes)?);
        let (first, second) = with_numbers(function, dtype, numbers)?;
        let first = Self::new(dtype, &sizes, Operation::Function(first), operands)?;
        match second {
            Some(second) => Self::new(dtype, &sizes, Operation::Function(second), &[&Arc::new(first)]),
            None => Ok(first),
        }
    }

    /// The `reduction` was checked against `x`.
    pub fn reduce(reduction: AxisReduction, x: &Arc<Expr>) -> Result<Expr> {
        Self::new(
            reduction.result_dtype(x.dtype),
            &reduction.result_sizes(&x.sizes),
            Operation::Reduce(reduction),
            &[x],
        )
    }

    /// The `normalisation` was checked against the `operands`.
    pub fn normalise(normalisation: Normalisation, operands: &[&Arc<Expr>]) -> Result<Expr> {
        Self::new(operands[0].dtype, &operands[0].sizes, Operation::Normalise(normalisation), operands)
    }

    pub fn pool(kind: PoolingKind, x: &Arc<Expr>, window: &Window) -> Result<Expr> {
        let geometry = window.over(&x.sizes)?;
        let sizes = geometry.for_caller(geometry.output_sizes());
        let pooling = Pooling { kind, geometry, channels_first: window.channels_first };
        Self::new(x.dtype, &sizes, Operation::Pool(Box::new(pooling)), &[x])
    }

    pub fn shape(&self) -> (Dtype, &[usize]) {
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

    /// The order in which to visit its operands. Finishing the deepest first keeps few results waiting.
    pub(super) fn deepest_first(&self) -> SmallVec<[usize; 3]> {
        let mut order: SmallVec<[usize; 3]> = (0..self.operands.len()).collect();
        sort_few(&mut order, |&side| !self.operands[side].depth);
        order
    }
}

/// A loop, since the compiler's own would recurse as deep as the graph.
impl Drop for Expr {
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.operands);
        while let Some(orphan) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(orphan) {
                // The shallower operand goes on top, so that the list stays short.
                sort_few(&mut node.operands, |operand| operand.depth);
                orphans.extend(node.operands.drain(..).rev());
            }
        }
    }
}
