//! Runs a schedule's stages on the CPU, with the kernels of the eager calls.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Evaluator, Expr, Operation, PoolingKind, Schedule, Stage, fused, listed};
use crate::element::Dtype;
use crate::error::Result;
use crate::layout::Layout;
use crate::math::run_chain;
use crate::parallel::Execution;
use crate::pool;
use crate::reduce::axes::Input;
use crate::storage::Scratch;
use crate::tensor::{InputView, Tensor, View, ViewMut, copy_in_parallel};

pub struct Cpu;

impl Evaluator for Cpu {
    fn keep(&self, execution: Execution, schedule: &Schedule, leaves: &[View]) -> Result<Expr> {
        let (root, leaves) = (&schedule.root().expr, listed(leaves.iter().copied().map(InputView::Apart))?);
        let tensor = Tensor::computed(root.dtype(), root.sizes(), |out| self.write(execution, schedule, out, &leaves))?;
        Expr::of_tensor(&Arc::new(tensor))
    }

    fn write(&self, execution: Execution, schedule: &Schedule, out: ViewMut, leaves: &[InputView]) -> Result<()> {
        Evaluation { execution, schedule, leaves, temporaries: HashMap::new() }.run(out)
    }
}

struct Evaluation<'a> {
    execution: Execution,
    schedule: &'a Schedule,
    leaves: &'a [InputView<'a>],
    /// By node, from the stage that makes one to the last that reads it.
    temporaries: HashMap<usize, Temporary>,
}

/// A stage's result, contiguous.
struct Temporary {
    memory: Scratch,
    dtype: Dtype,
    layout: Layout,
}

impl Temporary {
    fn for_result_of(expr: &Expr) -> Result<Self> {
        let memory = Scratch::take(expr.count() * expr.dtype().size())?;
        Ok(Temporary { memory, dtype: expr.dtype(), layout: Layout::contiguous(0, expr.sizes())? })
    }

    fn view(&self) -> View<'_> {
        let Temporary { memory, dtype, layout } = self;
        View::from_bytes(memory.slice(), *dtype, layout.sizes(), layout.strides())
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        let Temporary { memory, dtype, layout } = self;
        ViewMut::from_bytes(memory.slice_mut(), *dtype, layout.sizes(), layout.strides())
    }
}

impl Evaluation<'_> {
    /// The values of a leaf, or of a stage that has run.
    fn input(&self, node: usize) -> InputView<'_> {
        self.leaves.get(node).copied().unwrap_or_else(|| InputView::Apart(self.temporaries[&node].view()))
    }

    fn run(&mut self, out: ViewMut) -> Result<()> {
        if out.count() == 0 {
            return Ok(());
        }
        let nodes = &self.schedule.nodes;
        for stage in &self.schedule.stages {
            let (last, end) = (stage.nodes.end - 1, stage.nodes.end);
            let expr = &nodes[last].expr;
            let can_write_out = match expr.operation() {
                Operation::Pool(_) => expr.dtype() == out.dtype(),
                // The strides of `out` would change the order of the sums. A chain may run out of memory half way.
                Operation::Reduce(_) | Operation::Normalise(_) => {
                    expr.dtype() == out.dtype() && out.as_view().contiguous_count().is_some() && stage.steps.is_empty()
                }
                _ => true,
            };
            if end == nodes.len() && can_write_out {
                return self.run_stage(stage, out, &|node| self.input(node));
            }
            let mut result = Temporary::for_result_of(expr)?;
            if expr.count() > 0 {
                // Until the last stage writes `out`, a leaf that is in place is read from it like any other.
                self.run_stage(stage, result.view_mut(), &|node| InputView::Apart(self.input(node).or(out.as_view())))?;
            }
            for spent in stage.inputs.iter().filter(|&&input| nodes[input].last_reader < end) {
                self.temporaries.remove(spent);
            }
            self.temporaries.try_reserve(1)?;
            self.temporaries.insert(last, result);
        }
        if let InputView::Apart(root) = self.input(nodes.len() - 1) {
            copy_in_parallel(self.execution, out, root);
        }
        Ok(())
    }

    /// `view` gives the values of each node that the stage reads.
    fn run_stage<'a>(&self, stage: &Stage, mut out: ViewMut, view: &dyn Fn(usize) -> InputView<'a>) -> Result<()> {
        let (execution, last) = (self.execution, &self.schedule.nodes[stage.nodes.end - 1]);
        let views = |nodes: &[usize]| listed(nodes.iter().copied().map(view));
        match last.expr.operation() {
            Operation::Function(_) => {
                run_chain(execution, last.expr.dtype(), &stage.steps, out, &views(&stage.inputs)?)
            }
            Operation::Pool(pooling) => {
                let InputView::Apart(input) = view(last.operands[0]) else {
                    unreachable!("only a chain works in place")
                };
                let operation = match pooling.kind {
                    PoolingKind::Extreme(extremum) => pool::Operation::Extreme(extremum),
                    PoolingKind::Average => pool::Operation::Average,
                };
                pool::forward(execution, &pooling.geometry, operation, out, input)
            }
            Operation::Reduce(reduction) if stage.steps.is_empty() => {
                reduction.run(execution, out, Input::Stored(view(last.operands[0])))
            }
            Operation::Reduce(reduction) => {
                let x = &self.schedule.nodes[last.operands[0]].expr;
                fused::reduce(execution, reduction, out, x, &stage.steps, &views(&stage.inputs)?)
            }
            Operation::Normalise(normalisation) => normalisation.run(execution, out, &views(&last.operands)?),
            Operation::Resident(values) => values.lend(&mut |values| {
                copy_in_parallel(execution, out.reborrow(), values);
                Ok(())
            }),
            Operation::Tensor(_) => unreachable!("a tensor is in no stage"),
        }
    }
}
