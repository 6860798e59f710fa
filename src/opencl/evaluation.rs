//! Runs a schedule's stages on a device. Leaves go in when they are first read, and only the result comes out.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::driver::{Array, Device, Limits};
use super::{chain, pool, reduce};
use crate::element::Dtype;
use crate::error::{Result, refuse};
use crate::expr::{Evaluator, Expr, Operation, Resident, Schedule, Stage, listed};
use crate::layout::PerAxis;
use crate::parallel::Execution;
use crate::reduce::axes::AxisReduction;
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
    schedule: &'a Schedule,
    leaves: &'a [View<'a>],
    /// By node, until the last kernel that reads it has run.
    arrays: HashMap<usize, Arc<Array>>,
}

impl<'a> Evaluation<'a> {
    fn new(device: &'static Device, execution: Execution, schedule: &'a Schedule, leaves: &'a [View]) -> Result<Self> {
        let mut dtypes = schedule.nodes.iter().map(|node| node.expr.dtype());
        if let Some(dtype) =
            dtypes.find(|dtype| dtype.real() == Dtype::Float64).filter(|_| !device.limits().has_float64)
        {
            refuse!(Device, "x is {dtype}, but {device} has no float64 arithmetic");
        }
        Ok(Evaluation { device, execution, schedule, leaves, arrays: HashMap::new() })
    }

    fn run(mut self) -> Result<Arc<Array>> {
        let (device, schedule) = (self.device, self.schedule);
        let empty = |expr: &Expr| Array::new(device, expr.dtype(), expr.sizes()).map(Arc::new);
        if schedule.root().expr.count() == 0 {
            return empty(&schedule.root().expr);
        }
        for stage in &schedule.stages {
            let node = &schedule.nodes[stage.nodes.end - 1];
            let result = match node.expr.operation() {
                _ if node.expr.count() == 0 => empty(&node.expr)?,
                Operation::Function(_) => {
                    self.run_chain(stage.chain())?;
                    continue;
                }
                Operation::Pool(pooling) => {
                    let input = self.whole(node.operands[0])?;
                    Arc::new(pool::run(device, pooling, &input, node.expr.sizes())?)
                }
                Operation::Reduce(reduction) => Arc::new(self.run_reduction(stage, reduction)?),
                Operation::Normalise(normalisation) => {
                    let operands =
                        node.operands.iter().map(|&operand| self.whole(operand)).collect::<Result<Vec<_>>>()?;
                    Arc::new(reduce::normalise(device, normalisation, &operands)?)
                }
                Operation::Resident(values) => self.adopt(&**values)?,
                Operation::Tensor(_) => unreachable!("a tensor is in no stage"),
            };
            self.drop_inputs_of(&stage.nodes);
            self.hold(stage.nodes.end - 1, result)?;
        }
        self.whole(schedule.nodes.len() - 1)
    }

    fn run_chain(&mut self, chain: Range<usize>) -> Result<()> {
        let sizes = self.schedule.nodes[chain.end - 1].expr.sizes();
        let mut steps = chain.start..chain.start;
        while steps.end < chain.end {
            steps = chain::first_kernel(self.device.limits(), self.schedule, steps.end..chain.end);
            let inputs = self.inputs_of(&steps)?;
            let results = chain::run(self.device, self.schedule, &steps, sizes, &inputs)?;
            self.drop_inputs_of(&steps);
            results.into_iter().try_for_each(|(node, result)| self.hold(node, Arc::new(result)))?;
        }
        Ok(())
    }

    /// Its chain is computed as it is read, unless that would not fit one kernel.
    fn run_reduction(&mut self, stage: &Stage, reduction: &AxisReduction) -> Result<Array> {
        let (device, schedule, chain) = (self.device, self.schedule, stage.chain());
        let operand = schedule.nodes[chain.end].operands[0];
        let (x, limits) = (&schedule.nodes[operand].expr, device.limits());
        let limits = Limits { argument_bytes: limits.argument_bytes.saturating_sub(reduce::ARGUMENT_BYTES), ..*limits };
        if x.count() == 0 {
            self.hold(operand, Arc::new(Array::new(device, x.dtype(), x.sizes())?))?;
        } else if !chain.is_empty() {
            if chain::first_kernel(&limits, schedule, chain.clone()) == chain {
                let inputs = self.inputs_of(&chain)?;
                return reduce::run(device, reduction, x.shape(), chain::elements(schedule, &chain, &inputs)?);
            }
            self.run_chain(chain)?;
        }
        reduce::run(device, reduction, x.shape(), reduce::elements_of(&*self.whole(operand)?))
    }

    fn inputs_of(&mut self, steps: &Range<usize>) -> Result<Vec<(usize, Arc<Array>)>> {
        self.schedule.inputs(steps)?.into_iter().map(|node| Ok((node, self.compact(node)?))).collect()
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
