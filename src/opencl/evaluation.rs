//! Runs a schedule's stages on a device. Leaves go in when they are first read, and only the result comes out.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::driver::{Array, Device};
use super::{chain, pool};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::expr::{Evaluator, Expr, Operation, Resident, Schedule, Stage, listed};
use crate::layout::PerAxis;
use crate::parallel::Execution;
use crate::tensor::{InputView, View, ViewMut, copy_in_parallel};

impl Resident for Arc<Array> {
    fn lend(&self, body: &mut dyn FnMut(View) -> Result<()>) -> Result<()> {
        self.read(body)
    }
}

impl Evaluator for &'static Device {
    fn keep(&self, execution: Execution, schedule: &Schedule, leaves: &[View]) -> Result<Expr> {
        schedule.root().expr.computed_as(Evaluation::new(self, execution, schedule, leaves)?.run()?)
    }

    fn write(&self, execution: Execution, schedule: &Schedule, mut out: ViewMut, leaves: &[InputView]) -> Result<()> {
        let leaves = listed(leaves.iter().map(|leaf| leaf.or(out.as_view())))?;
        let result = Evaluation::new(self, execution, schedule, &leaves)?.run()?;
        result.read(&mut |result| {
            copy_in_parallel(execution, out.reborrow(), result);
            Ok(())
        })
    }
}

struct Evaluation<'a> {
    device: &'static Device,
    execution: Execution,
    schedule: &'a Schedule<'a>,
    leaves: &'a [View<'a>],
    /// By node, until the last kernel that reads it has run.
    arrays: HashMap<usize, Arc<Array>>,
}

impl<'a> Evaluation<'a> {
    fn new(device: &'static Device, execution: Execution, schedule: &'a Schedule, leaves: &'a [View]) -> Result<Self> {
        // Every node has the root's dtype.
        let dtype = schedule.root().expr.dtype();
        if matches!(dtype, Dtype::Float64 | Dtype::Complex64) && !device.limits().has_float64 {
            refuse!(Device, "x is {dtype}, but {device} has no float64 arithmetic");
        }
        Ok(Evaluation { device, execution, schedule, leaves, arrays: HashMap::new() })
    }

    fn run(mut self) -> Result<Arc<Array>> {
        let root = self.schedule.root().expr;
        if root.count() == 0 {
            return Ok(Arc::new(Array::new(self.device, root.dtype(), root.sizes())?));
        }
        for stage in self.schedule.stages() {
            let node = &self.schedule.nodes[stage.end - 1];
            let result = match node.expr.operation() {
                _ if node.expr.count() == 0 => Arc::new(Array::new(self.device, root.dtype(), node.expr.sizes())?),
                Operation::Function(..) => {
                    self.run_chain(&stage)?;
                    continue;
                }
                Operation::Pool(pooling) => {
                    let input = self.whole(node.operands[0])?;
                    Arc::new(pool::run(self.device, pooling, &input, node.expr.sizes())?)
                }
                Operation::Resident(values) => self.adopt(&**values)?,
                Operation::Tensor(_) => unreachable!("a tensor is in no stage"),
            };
            self.drop_inputs_of(&stage);
            self.hold(stage.end - 1, result)?;
        }
        self.whole(self.schedule.nodes.len() - 1)
    }

    fn run_chain(&mut self, chain: &Stage) -> Result<()> {
        let sizes = self.schedule.nodes[chain.end - 1].expr.sizes();
        let mut steps = chain.start..chain.start;
        while steps.end < chain.end {
            steps = chain::first_kernel(self.device.limits(), self.schedule, steps.end..chain.end);
            let inputs = self.schedule.inputs(&steps)?.into_iter().map(|node| Ok((node, self.compact(node)?)));
            let inputs = inputs.collect::<Result<Vec<_>>>()?;
            let results = chain::run(self.device, self.schedule, &steps, sizes, &inputs)?;
            self.drop_inputs_of(&steps);
            results.into_iter().try_for_each(|(node, result)| self.hold(node, Arc::new(result)))?;
        }
        Ok(())
    }

    /// A node's values, with a size of 1 along any axis on which a leaf only repeats itself.
    fn compact(&mut self, node: usize) -> Result<Arc<Array>> {
        if !self.arrays.contains_key(&node) {
            let leaf = self.leaves[node];
            self.hold(node, self.upload(leaf.without_repeats(&mut PerAxis::new()))?)?;
        }
        Ok(self.arrays[&node].clone())
    }

    /// A node's values, every one in its own place.
    fn whole(&mut self, node: usize) -> Result<Arc<Array>> {
        if self.arrays.get(&node).is_none_or(|array| array.count() != self.schedule.nodes[node].expr.count()) {
            self.hold(node, self.upload(self.leaves[node])?)?;
        }
        Ok(self.arrays[&node].clone())
    }

    fn upload(&self, values: View) -> Result<Arc<Array>> {
        Array::upload(self.device, self.execution, values).map(Arc::new)
    }

    /// Values that are here already, or a copy of another device's.
    fn adopt(&self, values: &dyn Resident) -> Result<Arc<Array>> {
        let here = (values as &dyn Any).downcast_ref::<Arc<Array>>().filter(|array| array.is_on(self.device));
        let mut adopted = here.cloned();
        if adopted.is_none() {
            values.lend(&mut |values| self.upload(values).map(|array| adopted = Some(array)))?;
        }
        Ok(adopted.expect("the values were lent"))
    }

    fn hold(&mut self, node: usize, array: Arc<Array>) -> Result<()> {
        self.arrays.try_reserve(1)?;
        self.arrays.insert(node, array);
        Ok(())
    }

    /// Frees what `nodes` were the last to read.
    fn drop_inputs_of(&mut self, nodes: &Range<usize>) {
        let operands = self.schedule.nodes[nodes.clone()].iter().flat_map(|node| &node.operands);
        for spent in operands.filter(|&&operand| self.schedule.nodes[operand].last_reader < nodes.end) {
            self.arrays.remove(spent);
        }
    }
}
