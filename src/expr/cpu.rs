//! Runs a schedule's stages on the CPU, with the kernels of the eager calls.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Evaluator, Expr, Operation, PoolingKind, Schedule, Stage, list, listed};
use crate::element::{Dtype, with_element};
use crate::error::Result;
use crate::layout::Layout;
use crate::math::{Step, run_chain};
use crate::parallel::Execution;
use crate::pool;
use crate::reduce::Extremum;
use crate::storage::Scratch;
use crate::tensor::{InputView, Tensor, View, ViewMut, copy_in_parallel};

pub struct Cpu;

impl Evaluator for Cpu {
    fn keep(&self, execution: Execution, schedule: &Schedule, leaves: &[View]) -> Result<Expr> {
        let (root, leaves) = (schedule.root().expr, listed(leaves.iter().copied().map(InputView::Apart))?);
        let tensor = Tensor::computed(root.dtype(), root.sizes(), |out| self.write(execution, schedule, out, &leaves))?;
        Expr::of_tensor(&Arc::new(tensor))
    }

    fn write(&self, execution: Execution, schedule: &Schedule, out: ViewMut, leaves: &[InputView]) -> Result<()> {
        Evaluation { execution, schedule, leaves, temporaries: HashMap::new() }.run(out)
    }
}

struct Evaluation<'a> {
    execution: Execution,
    schedule: &'a Schedule<'a>,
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
        with_element!(dtype, T => View::from_slice(memory.slice::<T>(), layout.sizes(), layout.strides()))
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        let Temporary { memory, dtype, layout } = self;
        with_element!(dtype, T => ViewMut::from_slice(memory.slice_mut::<T>(), layout.sizes(), layout.strides()))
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
        for stage in self.schedule.stages() {
            let (last, inputs) = (stage.end - 1, self.schedule.inputs(&stage)?);
            let expr = nodes[last].expr;
            // A pooling does not convert its result.
            let can_write_out = expr.dtype() == out.dtype() || !matches!(expr.operation(), Operation::Pool(_));
            if stage.end == nodes.len() && can_write_out {
                return self.run_stage(&stage, out, &inputs, |node| self.input(node));
            }
            let mut result = Temporary::for_result_of(expr)?;
            if expr.count() > 0 {
                // Until the last stage writes `out`, a leaf that is in place is read from it like any other.
                let input = |node| InputView::Apart(self.input(node).or(out.as_view()));
                self.run_stage(&stage, result.view_mut(), &inputs, input)?;
            }
            for spent in inputs.iter().filter(|&&input| nodes[input].last_reader < stage.end) {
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

    /// `inputs` are the nodes that the stage reads, and `view` gives the values of each.
    fn run_stage<'a>(
        &self,
        stage: &Stage,
        mut out: ViewMut,
        inputs: &[usize],
        view: impl Fn(usize) -> InputView<'a>,
    ) -> Result<()> {
        let execution = self.execution;
        match self.schedule.nodes[stage.end - 1].expr.operation() {
            Operation::Function(..) => {
                run_chain(execution, &self.steps(stage, inputs)?, out, &listed(inputs.iter().copied().map(view))?)
            }
            Operation::Pool(pooling) => {
                let InputView::Apart(input) = view(inputs[0]) else { unreachable!("only a chain works in place") };
                let operation = match pooling.kind {
                    PoolingKind::Maximum => pool::Operation::Extreme(Extremum::Max),
                    PoolingKind::Average => pool::Operation::Average,
                };
                pool::forward(execution, &pooling.geometry, operation, out, input)
            }
            Operation::Resident(values) => values.lend(&mut |values| {
                copy_in_parallel(execution, out.reborrow(), values);
                Ok(())
            }),
            Operation::Tensor(_) => unreachable!("a tensor is in no stage"),
        }
    }

    /// Gives each node of a chain a slot. One whose value has been read for the last time serves again.
    fn steps(&self, chain: &Stage, inputs: &[usize]) -> Result<Vec<Step>> {
        let (nodes, mut slots) = (&self.schedule.nodes, 1 + inputs.len());
        let (mut steps, mut free_slots) = (list::<Step>(chain.len())?, list(chain.len())?);
        for number in chain.clone() {
            let node = &nodes[number];
            let (function, scalar) = node.function().expect("a chain has only functions");
            let slot = |operand: usize| match operand.checked_sub(chain.start) {
                Some(step) => steps[step].out,
                None => 1 + inputs.partition_point(|&input| input < operand),
            };
            let (x, y) = (node.operands[0], node.operands[node.operands.len() - 1]);
            let distinct = [x, y].into_iter().take(if x == y { 1 } else { 2 });
            let spent = distinct.filter(|&operand| operand >= chain.start && nodes[operand].last_reader == number);
            free_slots.extend(spent.map(slot));
            let out = if number + 1 == chain.end { 0 } else { free_slots.pop().unwrap_or(slots) };
            steps.push(Step { function, out, x: slot(x), y: slot(y), scalar });
            slots = slots.max(out + 1);
        }
        Ok(steps)
    }
}
