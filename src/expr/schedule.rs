//! A graph as a list of nodes, cut into stages that each make one pass over memory.

use std::collections::HashMap;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Expr, Operation, list, listed};
use crate::error::{Result, refuse};
use crate::layout::Sizes;
use crate::math::{Application, Step};
use crate::tensor::{InPlace, Tensor};

/// A chain that reads more earlier results than this is cut, so that they need not all exist at once.
const MOST_TEMPORARIES: usize = 16;

/// Each node once: the tensors, then the stages in the order in which they run. The root is the last.
pub struct Schedule {
    pub nodes: Vec<Node>,
    pub stages: Vec<Stage>,
}

pub struct Node {
    pub expr: Arc<Expr>,
    /// Earlier nodes.
    pub operands: SmallVec<[usize; 3]>,
    /// The last node that reads this one. For the root, that is past the end.
    pub last_reader: usize,
    /// The same for every node of a stage.
    stage: usize,
}

/// Nodes in a row: a chain of functions with one dtype and equally many elements, a reduction with the chain that feeds
/// it, or any other node alone. Later stages read only the last of them.
pub struct Stage {
    pub nodes: Range<usize>,
    /// The earlier nodes that it reads, in order and each once.
    pub inputs: Vec<usize>,
    /// Of its chain.
    pub steps: Vec<Step>,
}

impl Stage {
    /// Those of its nodes that are functions.
    pub fn chain(&self) -> Range<usize> {
        self.nodes.start..self.nodes.start + self.steps.len()
    }
}

impl Node {
    pub fn tensor(&self) -> Option<&Tensor> {
        if let Operation::Tensor(tensor) = self.expr.operation() { Some(tensor) } else { None }
    }

    pub fn function(&self) -> Option<Application> {
        if let &Operation::Function(application) = self.expr.operation() { Some(application) } else { None }
    }

    pub fn is_function(&self) -> bool {
        self.function().is_some()
    }
}

impl Schedule {
    /// What messages call a tensor.
    pub const LEAF: &'static str = "a leaf of x";

    pub fn of(root: &Arc<Expr>) -> Result<Self> {
        let mut nodes = operands_first(root)?;
        fuse(&mut nodes)?;
        // By stage, with the tensors first, and then as they were.
        let mut order = listed(nodes.iter().enumerate().map(|(old, node)| {
            (if node.tensor().is_some() { 0 } else { node.stage as i128 + 1 }) << 64 | old as i128
        }))?;
        order.sort_unstable();

        let (mut renumbered, mut sorted) = (listed(0..nodes.len())?, list::<Node>(nodes.len())?);
        for (new, old) in order.into_iter().map(|key| key as usize).enumerate() {
            renumbered[old] = new;
            let operands: SmallVec<[usize; 3]> =
                nodes[old].operands.iter().map(|&operand| renumbered[operand]).collect();
            operands.iter().for_each(|&operand| sorted[operand].last_reader = new);
            sorted.push(Node { operands, expr: nodes[old].expr.clone(), ..nodes[old] });
        }
        let mut schedule = Schedule { nodes: sorted, stages: Vec::new() };
        let mut nodes = 0..schedule.tensors().len();
        for stage in schedule.nodes[nodes.end..].chunk_by(|one, next| one.stage == next.stage) {
            nodes = nodes.end..nodes.end + stage.len();
            let inputs = schedule.inputs(&nodes)?;
            let steps =
                schedule.steps(nodes.start..nodes.end - usize::from(!stage[stage.len() - 1].is_function()), &inputs)?;
            schedule.stages.try_reserve(1)?;
            schedule.stages.push(Stage { nodes: nodes.clone(), inputs, steps });
        }
        Ok(schedule)
    }

    /// Refuses a graph of which a tensor no longer has the sizes that it was built on.
    pub fn check_leaves(&self) -> Result<()> {
        for (node, tensor) in self.nodes.iter().zip(self.tensors()) {
            if !tensor.layout().has_sizes(node.expr.sizes()) {
                let (now, before) = (tensor.layout(), Sizes(node.expr.sizes()));
                refuse!(Shape, "{} was resized to {now}, but must be {before} as when x was built", Schedule::LEAF);
            }
        }
        Ok(())
    }

    pub fn root(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    /// Whether a leaf may be the output. Only the last stage writes that, and a chain reads each block before it does.
    pub fn in_place(&self) -> InPlace {
        if self.root().is_function() { InPlace::IfIdentical } else { InPlace::Never }
    }

    /// The first nodes' tensors.
    pub fn tensors(&self) -> impl ExactSizeIterator<Item = &Tensor> {
        let leaves = &self.nodes[..self.nodes.partition_point(|node| node.tensor().is_some())];
        leaves.iter().map(|node| node.tensor().expect("the tensors come first"))
    }

    /// The earlier nodes that `nodes` read, in order and each once.
    pub fn inputs(&self, nodes: &Range<usize>) -> Result<Vec<usize>> {
        let operands = self.nodes[nodes.clone()].iter().flat_map(|node| &node.operands);
        let earlier = operands.filter(|&&operand| operand < nodes.start);
        let mut inputs = list(earlier.clone().count())?;
        inputs.extend(earlier);
        inputs.sort_unstable();
        inputs.dedup();
        Ok(inputs)
    }

    /// Gives each node of a chain a slot. One whose value has been read for the last time serves again.
    fn steps(&self, chain: Range<usize>, inputs: &[usize]) -> Result<Vec<Step>> {
        let (nodes, mut slots) = (&self.nodes, 1 + inputs.len());
        let (mut steps, mut free_slots) = (list::<Step>(chain.len())?, list(chain.len())?);
        for number in chain.clone() {
            let (node, mut sources) = (&nodes[number], SmallVec::<[usize; 3]>::new());
            for &operand in &node.operands {
                let slot = match operand.checked_sub(chain.start) {
                    Some(step) => steps[step].out,
                    None => 1 + inputs.partition_point(|&input| input < operand),
                };
                if operand >= chain.start && nodes[operand].last_reader == number && !sources.contains(&slot) {
                    free_slots.push(slot);
                }
                sources.push(slot);
            }
            let out = if number + 1 == chain.end { 0 } else { free_slots.pop().unwrap_or(slots) };
            steps.push(node.function().expect("a chain has only functions").step(out, &sources));
            slots = slots.max(out + 1);
        }
        Ok(steps)
    }
}

/// What makes two nodes one. Leaves are the same if their tensor is, and had the same sizes when each was built.
fn identity(expr: &Expr) -> (usize, &[usize]) {
    match expr.operation() {
        Operation::Tensor(tensor) => (Arc::as_ptr(tensor).addr(), expr.sizes()),
        _ => (ptr::from_ref(expr).addr(), &[]),
    }
}

/// Every node once, after its operands, and each as a stage of its own.
fn operands_first(root: &Arc<Expr>) -> Result<Vec<Node>> {
    let (mut nodes, mut path) = (list(32)?, list(32)?);
    let mut numbers = HashMap::with_capacity(32);
    path.push(root);
    'path: while let Some(&expr) = path.last() {
        let mut operands = SmallVec::from_elem(0, expr.operands().len());
        for side in expr.deepest_first() {
            let operand = &expr.operands()[side];
            let Some(&number) = numbers.get(&identity(operand)) else {
                path.try_reserve(1)?;
                path.push(operand);
                continue 'path;
            };
            operands[side] = number;
        }
        numbers.try_reserve(1)?;
        nodes.try_reserve(1)?;
        numbers.insert(identity(expr), nodes.len());
        nodes.push(Node { expr: expr.clone(), operands, last_reader: usize::MAX, stage: nodes.len() });
        path.pop();
    }
    Ok(nodes)
}

/// Who reads a node.
#[derive(Clone, Copy, PartialEq)]
enum Readers {
    Nobody,
    Stage(usize),
    Several,
}

/// Moves a function into the stage that reads it, if that is the only one and would not compute any value twice.
fn fuse(nodes: &mut [Node]) -> Result<()> {
    let mut readers = listed(nodes.iter().map(|_| Readers::Nobody))?;
    let mut temporaries = listed(nodes.iter().map(|_| 0))?;
    for number in (0..nodes.len()).rev() {
        if let Readers::Stage(stage) = readers[number] {
            let is_reduction = matches!(nodes[stage].expr.operation(), Operation::Reduce(_));
            let (node, last) = (&nodes[number], &nodes[if is_reduction { nodes[stage].operands[0] } else { stage }]);
            let is_alike = node.expr.count() == last.expr.count() && node.expr.dtype() == last.expr.dtype();
            let fits = node.is_function() && last.is_function() && is_alike;
            if fits && temporaries[stage] < MOST_TEMPORARIES {
                nodes[number].stage = stage;
            } else if !node.operands.is_empty() {
                temporaries[stage] += 1;
            }
        }
        let reader = Readers::Stage(nodes[number].stage);
        for &operand in &nodes[number].operands {
            let is_alone = [Readers::Nobody, reader].contains(&readers[operand]);
            readers[operand] = if is_alone { reader } else { Readers::Several };
        }
    }
    Ok(())
}
