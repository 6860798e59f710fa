//! A graph as a list of nodes, cut into stages that each make one pass over memory.

use std::collections::HashMap;
use std::ops::Range;
use std::ptr;

use smallvec::SmallVec;

use super::{Expr, Operation, list, listed};
use crate::error::{Result, refuse};
use crate::layout::Sizes;
use crate::math::Function;
use crate::tensor::{InPlace, Tensor};

/// A chain that reads more earlier results than this is cut, so that they need not all exist at once.
const MOST_TEMPORARIES: usize = 16;

/// Each node once: the tensors, then the stages in the order in which they run. The root is the last.
pub struct Schedule<'a> {
    pub nodes: Vec<Node<'a>>,
}

pub struct Node<'a> {
    pub expr: &'a Expr,
    /// Earlier nodes.
    pub operands: SmallVec<[usize; 2]>,
    /// The last node that reads this one. For the root, that is past the end.
    pub last_reader: usize,
    /// The same for every node of a stage.
    stage: usize,
}

/// Nodes in a row: a pooling, a resident leaf, or a chain of functions with equally many elements.
///
/// Later stages read only the last of them.
pub type Stage = Range<usize>;

impl<'a> Node<'a> {
    pub fn tensor(&self) -> Option<&'a Tensor> {
        if let Operation::Tensor(tensor) = self.expr.operation() { Some(tensor) } else { None }
    }

    /// With the number for `y`, if there is one.
    pub fn function(&self) -> Option<(Function, Option<f64>)> {
        if let &Operation::Function(function, scalar) = self.expr.operation() { Some((function, scalar)) } else { None }
    }

    pub fn is_function(&self) -> bool {
        self.function().is_some()
    }
}

impl<'a> Schedule<'a> {
    /// What messages call a tensor.
    pub const LEAF: &'static str = "a leaf of x";

    /// Refuses a graph of which a tensor no longer has the sizes that it was built on.
    pub fn of(root: &'a Expr) -> Result<Self> {
        let mut nodes = operands_first(root)?;
        fuse(&mut nodes)?;
        let mut order = listed(0..nodes.len())?;
        order.sort_unstable_by_key(|&old| (nodes[old].tensor().is_none(), nodes[old].stage, old));

        let (mut renumbered, mut sorted) = (listed(0..nodes.len())?, list::<Node>(nodes.len())?);
        for (new, old) in order.into_iter().enumerate() {
            renumbered[old] = new;
            let operands: SmallVec<[usize; 2]> =
                nodes[old].operands.iter().map(|&operand| renumbered[operand]).collect();
            operands.iter().for_each(|&operand| sorted[operand].last_reader = new);
            sorted.push(Node { operands, ..nodes[old] });
        }
        Ok(Schedule { nodes: sorted })
    }

    pub fn root(&self) -> &Node<'a> {
        &self.nodes[self.nodes.len() - 1]
    }

    /// Whether a leaf may be the output. Only the last stage writes that, and a chain reads each block before it does.
    pub fn in_place(&self) -> InPlace {
        if self.root().is_function() { InPlace::IfIdentical } else { InPlace::Never }
    }

    /// The first nodes' tensors.
    pub fn tensors(&self) -> impl ExactSizeIterator<Item = &'a Tensor> {
        let leaves = &self.nodes[..self.nodes.partition_point(|node| node.tensor().is_some())];
        leaves.iter().map(|node| node.tensor().expect("the tensors come first"))
    }

    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        let first = self.tensors().len();
        self.nodes[first..].chunk_by(|one, next| one.stage == next.stage).scan(first..first, |stage, nodes| {
            *stage = stage.end..stage.end + nodes.len();
            Some(stage.clone())
        })
    }

    /// The earlier nodes that `nodes` read, in order and each once.
    pub fn inputs(&self, nodes: &Range<usize>) -> Result<Vec<usize>> {
        let mut inputs = list(2 * nodes.len())?;
        let operands = self.nodes[nodes.clone()].iter().flat_map(|node| &node.operands);
        inputs.extend(operands.filter(|&&operand| operand < nodes.start));
        inputs.sort_unstable();
        inputs.dedup();
        Ok(inputs)
    }
}

/// What makes two nodes one. Leaves are the same if their tensor is.
fn identity(expr: &Expr) -> Result<usize> {
    let Operation::Tensor(tensor) = expr.operation() else {
        return Ok(ptr::from_ref(expr).addr());
    };
    if !tensor.layout().has_sizes(expr.sizes()) {
        let (now, before) = (tensor.layout(), Sizes(expr.sizes()));
        refuse!(Shape, "{} was resized to {now}, but must be {before} as when x was built", Schedule::LEAF);
    }
    Ok(ptr::from_ref::<Tensor>(tensor).addr())
}

/// Every node once, after its operands, and each as a stage of its own.
fn operands_first(root: &Expr) -> Result<Vec<Node<'_>>> {
    let (mut nodes, mut path) = (list(32)?, list(32)?);
    let mut numbers = HashMap::with_capacity(32);
    path.push(root);
    'path: while let Some(&expr) = path.last() {
        let mut operands = SmallVec::from_elem(0, expr.operands().len());
        for turn in 0..operands.len() {
            let side = turn ^ usize::from(expr.has_deeper_y());
            let operand = &*expr.operands()[side];
            let Some(&number) = numbers.get(&identity(operand)?) else {
                path.try_reserve(1)?;
                path.push(operand);
                continue 'path;
            };
            operands[side] = number;
        }
        numbers.try_reserve(1)?;
        nodes.try_reserve(1)?;
        numbers.insert(identity(expr)?, nodes.len());
        nodes.push(Node { expr, operands, last_reader: usize::MAX, stage: nodes.len() });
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
            let (node, last) = (&nodes[number], &nodes[stage]);
            let fits = node.is_function() && last.is_function() && node.expr.count() == last.expr.count();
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
