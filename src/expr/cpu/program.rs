//! A chain as calls of kernels on numbered places, each of which holds one block of values.

use crate::element::Element;
use crate::error::Result;
use crate::expr::{Plan, Stage, list};
use crate::math::{Kernel, Precision, Source};
use crate::simd::Isa;

/// Place 0 is the result and the inputs follow. The rest are registers, which serve again once their value is spent.
pub struct Program<T> {
    pub steps: Vec<Step<T>>,
    pub places: usize,
    /// The sum of the functions' costs.
    pub cost: usize,
}

pub struct Step<T> {
    kernel: Kernel<T>,
    pub out: usize,
    x: usize,
    /// A unary function has `x` here too.
    y: usize,
    /// Stands in for `y`.
    scalar: Option<T>,
}

impl<T: Precision + Element> Program<T> {
    pub fn new(isa: Isa, plan: &Plan, chain: &Stage, inputs: &[usize]) -> Result<Self> {
        let mut program = Program { steps: list(chain.len())?, places: 1 + inputs.len(), cost: 0 };
        let mut free_registers = list(chain.len())?;
        for number in chain.clone() {
            let node = &plan.nodes[number];
            let (function, scalar) = node.function().expect("a chain has only functions");
            let place = |operand: usize| match operand.checked_sub(chain.start) {
                Some(step) => program.steps[step].out,
                None => 1 + inputs.partition_point(|&input| input < operand),
            };
            let (x, y) = (node.operands[0], node.operands[node.operands.len() - 1]);
            let distinct = [x, y].into_iter().take(if x == y { 1 } else { 2 });
            let spent = distinct.filter(|&operand| operand >= chain.start && plan.nodes[operand].last_reader == number);
            free_registers.extend(spent.map(place));
            let out = if number + 1 == chain.end { 0 } else { free_registers.pop().unwrap_or(program.places) };
            let (x, y, scalar) = (place(x), place(y), scalar.map(Element::convert));
            program.steps.push(Step { kernel: T::kernel(function, isa), out, x, y, scalar });
            program.places = program.places.max(out + 1);
            program.cost += function.cost();
        }
        Ok(program)
    }
}

impl<T: Copy> Step<T> {
    /// # Safety
    /// Each place has `count` values. The one that is written is identical to each that is read, or apart from it.
    #[inline(always)]
    pub unsafe fn run(&self, places: &[*mut T], count: usize) {
        let (out, x) = (places[self.out], places[self.x]);
        let y = self.scalar.map_or(Source::Run(places[self.y]), Source::Scalar);
        // SAFETY: the contracts are the same.
        unsafe {
            match self.kernel {
                Kernel::Unary(kernel) => kernel(out, x, count),
                Kernel::Binary(kernel) => kernel(out, Source::Run(x), y, count),
            }
        }
    }
}
