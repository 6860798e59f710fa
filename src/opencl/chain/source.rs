//! Writes a chain's kernel and its arguments together.
//!
//! The text follows from the chain's structure alone: every size, stride and scalar is an argument, and values are
//! numbered in the order in which they appear.

use crate::element::Dtype;
use crate::expr::Node;
use crate::math::Function;
use crate::opencl::driver::{Argument, Array, Limits, QUAD};
use crate::opencl::preamble;

pub struct KernelSource<'a> {
    dtype: Dtype,
    count: usize,
    /// The finest axis first.
    sizes: &'a [usize],
    parameters: Vec<String>,
    arguments: Vec<Argument<'a>>,
    functions: Vec<Function>,
    /// The node that each variable `v0`, `v1`, ... holds.
    nodes: Vec<usize>,
    /// For each input that is read lane by lane: its variable, and the element at the present coordinates.
    gathers: Vec<(String, String)>,
    body: String,
}

impl<'a> KernelSource<'a> {
    pub fn new(dtype: Dtype, count: usize, sizes: &'a [usize]) -> Self {
        let (parameters, arguments, functions, nodes, gathers, body) = Default::default();
        KernelSource { dtype, count, sizes, parameters, arguments, functions, nodes, gathers, body }
    }

    /// Declares a parameter, and gives its name.
    fn parameter(&mut self, kind: &str, argument: Argument<'a>) -> String {
        let name = format!("p{}", self.parameters.len());
        self.parameters.push(format!("{kind} {name}"));
        self.arguments.push(argument);
        name
    }

    fn size(&mut self, size: usize) -> String {
        format!("(place){}", self.parameter("ulong", Argument::Size(size)))
    }

    fn new_variable(&mut self, node: usize) -> String {
        self.nodes.push(node);
        self.variable(node)
    }

    fn variable(&self, node: usize) -> String {
        format!("v{}", self.nodes.iter().position(|&held| held == node).expect("a value is made before it is used"))
    }

    pub fn read(&mut self, node: usize, array: &'a Array, strides: &[usize]) {
        let variable = self.new_variable(node);
        let from = self.parameter("global const stored *restrict", Argument::Array(array));
        if array.count() == self.count {
            self.body += &format!("const real4 {variable} = load_quad({from}, item);\n");
        } else if array.count() == 1 {
            self.body += &format!("const real4 {variable} = load({from}, 0);\n");
        } else {
            let terms = strides.iter().enumerate().map(|(axis, &stride)| format!("c{axis} * {}", self.size(stride)));
            let offset = terms.collect::<Vec<_>>().join(" + ");
            self.gathers.push((variable, format!("load({from}, {offset})")));
        }
    }

    pub fn compute(&mut self, number: usize, node: &Node) {
        let (function, scalar) = node.function().expect("a chain has only functions");
        if !self.functions.contains(&function) {
            self.functions.push(function);
        }
        let x = self.variable(node.operands[0]);
        let y = match scalar {
            None => self.variable(node.operands[node.operands.len() - 1]),
            Some(value) if self.dtype == Dtype::Float64 => self.parameter("double", Argument::Double(value)),
            Some(value) => self.parameter("float", Argument::Float(value as f32)),
        };
        let (variable, name) = (self.new_variable(number), function.name());
        self.body += &format!("const real4 {variable} = rounded(EACH(step_{name}, {x}, ((real4){y})));\n");
    }

    pub fn write(&mut self, node: usize, array: &'a Array) {
        let to = self.parameter("global stored *restrict", Argument::Array(array));
        self.body += &format!("store_quad({to}, item, {});\n", self.variable(node));
    }

    /// Reads the broadcast inputs. Only the first lane divides to find its coordinates, and the others count on from
    /// there. Past the last element they wrap round, so the spare lanes of the last quad read within each array.
    fn gathering(&mut self) -> String {
        let (mut text, mut next) = (format!("place rest = item * {QUAD};\n"), String::new());
        for (axis, &size) in self.sizes.iter().enumerate() {
            let size = self.size(size);
            text += &match axis + 1 == self.sizes.len() {
                true => format!("place c{axis} = rest;\n"),
                false => format!("place c{axis} = rest % {size};\nrest /= {size};\n"),
            };
            next += &format!("if (++c{axis} == {size}) {{ c{axis} = 0; ");
        }
        next += &"}".repeat(self.sizes.len());
        text.extend(self.gathers.iter().map(|(variable, _)| format!("real4 {variable};\n")));
        for lane in 0..QUAD {
            text.extend(self.gathers.iter().map(|(variable, element)| format!("{variable}.s{lane} = {element};\n")));
            text += &format!("{next}\n");
        }
        text
    }

    pub fn finish(mut self, limits: &Limits) -> (String, Vec<Argument<'a>>) {
        let gathering = if self.gathers.is_empty() { String::new() } else { self.gathering() };
        let quads = self.size(self.count.div_ceil(QUAD));
        let mut text = preamble(limits, self.dtype, self.count) + include_str!("quad.cl");
        for function in self.functions {
            text += &format!("real step_{}(real x, real y) {{ return {}; }}\n", function.name(), function.opencl());
        }
        text += &format!("\nkernel void run({}) {{\n", self.parameters.join(", "));
        text += &format!("for (place item = get_global_id(0); item < {quads}; item += get_global_size(0)) {{\n");
        (text + &gathering + &self.body + "}\n}\n", self.arguments)
    }
}
