//! Runs a plan's stages on the CPU, with the kernels of the eager calls.

mod between;
mod blocks;
mod chain;
mod program;

use std::collections::HashMap;
use std::sync::Arc;

use super::{Evaluator, Expr, Operation, Plan, Pooling, Reduction, Stage, list, listed};
use crate::element::Dtype;
use crate::error::Result;
use crate::layout::Layout;
use crate::parallel::Execution;
use crate::pool::raw::View;
use crate::pool::{self, Extremum};
use crate::storage::Scratch;
use crate::tensor::{InPlace, Input, Output, Tensor, borrow_many, copy_in_parallel};

pub struct Cpu;

impl Evaluator for Cpu {
    fn keep(&self, execution: Execution, plan: &Plan) -> Result<Expr> {
        let root = plan.root().expr;
        let tensor = Arc::new(Tensor::zeroed(root.dtype(), root.sizes())?);
        // SAFETY: nobody else knows the new tensor.
        unsafe { self.write(execution, Output { name: "the result", tensor: &tensor, sizes: root.sizes() }, plan)? };
        Expr::of_tensor(&tensor)
    }

    unsafe fn write(&self, execution: Execution, out: Output, plan: &Plan) -> Result<()> {
        let leaves = listed(plan.tensors().map(|tensor| Input { name: Plan::LEAF, tensor }))?;
        // Only the last stage writes `out`, and a chain reads each block before it writes it.
        let in_place = if plan.root().is_function() { InPlace::IfIdentical } else { InPlace::Never };
        // SAFETY: the caller has the operands as `borrow_many` needs them, and that gives views as `run` does.
        unsafe {
            borrow_many(execution, out, &leaves, in_place, |out, leaves| {
                let leaves = &listed(leaves.iter().map(|leaf| leaf.or(out.as_view()).into()))?;
                Evaluation { execution, plan, leaves, temporaries: HashMap::new() }.run(View::of(&out))
            })
        }
    }
}

struct Evaluation<'a> {
    execution: Execution,
    plan: &'a Plan<'a>,
    leaves: &'a [View<'a>],
    /// By node, from the stage that makes one to the last that reads it.
    temporaries: HashMap<usize, Temporary>,
}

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
        View { data: memory.as_ptr(), dtype: *dtype, sizes: layout.sizes(), strides: layout.strides() }
    }
}

impl Evaluation<'_> {
    fn view(&self, node: usize) -> View<'_> {
        self.leaves.get(node).copied().unwrap_or_else(|| self.temporaries[&node].view())
    }

    /// # Safety
    /// The leaves are readable. `out` is writable, has the root's sizes and does not overlap itself. It is apart from
    /// each leaf or, if the root is a function, identical to it.
    unsafe fn run(&mut self, out: View) -> Result<()> {
        if out.count() == 0 {
            return Ok(());
        }
        let nodes = &self.plan.nodes;
        for stage in self.plan.stages() {
            let (last, inputs) = (stage.end - 1, self.plan.inputs(&stage)?);
            let expr = nodes[last].expr;
            let can_write_out = expr.dtype() == out.dtype || !matches!(expr.operation(), Operation::Pool(_));
            if stage.end == nodes.len() && can_write_out {
                // SAFETY: the caller vouches for `out`.
                return unsafe { self.run_stage(&stage, out, &inputs) };
            }
            let result = Temporary::for_result_of(expr)?;
            if expr.count() > 0 {
                // SAFETY: the result is new, and has the stage's sizes and dtype.
                unsafe { self.run_stage(&stage, result.view(), &inputs)? };
            }
            for spent in inputs.iter().filter(|&&input| nodes[input].last_reader < stage.end) {
                self.temporaries.remove(spent);
            }
            self.temporaries.try_reserve(1)?;
            self.temporaries.insert(last, result);
        }
        // SAFETY: the root is no function, so `out` is apart from it.
        unsafe { copy_in_parallel(self.execution, out.write(), self.view(nodes.len() - 1).read()) };
        Ok(())
    }

    /// # Safety
    /// `out` has elements, and is to this stage what [`Self::run`] needs for the root. A pooling does not convert.
    unsafe fn run_stage(&self, stage: &Stage, out: View, inputs: &[usize]) -> Result<()> {
        let (execution, expr) = (self.execution, self.plan.nodes[stage.end - 1].expr);
        let mut views = list(1 + inputs.len())?;
        views.push(out);
        views.extend(inputs.iter().map(|&input| self.view(input)));
        // SAFETY: the caller vouches for `out`, and the graph's builders checked the sizes and dtypes.
        unsafe {
            match expr.operation() {
                Operation::Function(..) => {
                    let run = if expr.dtype() == Dtype::Float64 { chain::run::<f64> } else { chain::run::<f32> };
                    run(execution, self.plan, stage, inputs, &views)
                }
                Operation::Pool(pooling) => match &**pooling {
                    Pooling { reduction: Reduction::Maximum, geometry, .. } => {
                        pool::extreme(execution, geometry, Extremum::Max, out, None, views[1])
                    }
                    Pooling { reduction: Reduction::Average, geometry, .. } => {
                        pool::average(execution, geometry, out, views[1])
                    }
                },
                Operation::Resident(values) => values.lend(&mut |values| {
                    copy_in_parallel(execution, out.write(), values);
                    Ok(())
                }),
                Operation::Tensor(_) => unreachable!("a tensor is in no stage"),
            }
        }
    }
}
