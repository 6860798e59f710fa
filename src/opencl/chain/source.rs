//! Writes a chain's kernel and its arguments together.
//!
//! The text follows from the chain's structure alone: every size, stride and scalar is an argument, and values are
//! numbered in the order in which they appear.

use crate::element::Dtype;
use crate::expr::Node;
use crate::layout::PerAxis;
use crate::math::{Function, Scalar};
use crate::opencl::driver::{Argument, Array, Limits, QUAD};
use crate::opencl::preamble;

pub struct KernelSource<'a> {
    dtype: Dtype,
    count: usize,
    /// Whether it becomes a function for one element, and not a kernel.
    is_element: bool,
    /// The finest axis first.
    sizes: PerAxis,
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
    pub fn new(dtype: Dtype, count: usize, is_element: bool, sizes: PerAxis) -> Self {
        let (parameters, arguments, functions, nodes, gathers, body) = Default::default();
        KernelSource { dtype, count, is_element, sizes, parameters, arguments, functions, nodes, gathers, body }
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
        // Only a mask has another dtype.
        let is_mask = array.dtype() != self.dtype;
        assert!(!is_mask || array.dtype() == Dtype::Uint8);
        let kind = if is_mask { "global const uchar *restrict" } else { "global const stored *restrict" };
        let from = self.parameter(kind, Argument::Array(array));
        let load =
            |at: &str| if is_mask { format!("(real)({from}[{at}] != 0)") } else { format!("load({from}, {at})") };
        if array.count() == self.count && self.is_element {
            self.body += &format!("const real4 {variable} = {};\n", load("at"));
        } else if array.count() == self.count && !is_mask {
            self.body += &format!("const real4 {variable} = load_quad({from}, item);\n");
        } else if array.count() == 1 {
            self.body += &format!("const real4 {variable} = {};\n", load("0"));
        } else {
            let terms = strides.iter().enumerate().map(|(axis, &stride)| format!("c{axis} * {}", self.size(stride)));
            let offset = terms.collect::<Vec<_>>().join(" + ");
            self.gathers.push((variable, load(&offset)));
        }
    }

    fn scalar(&mut self, scalar: Scalar) -> String {
        let name = match self.dtype {
            Dtype::Float64 => self.parameter("double", Argument::Double(scalar.lane())),
            dtype if dtype.is_integer() => self.parameter("long", Argument::Size(scalar.0 as usize)),
            _ => self.parameter("float", Argument::Float(scalar.lane())),
        };
        format!("((real4)((real){name}))")
    }

    pub fn compute(&mut self, number: usize, node: &Node) {
        let application = node.function().expect("a chain has only functions");
        if !self.functions.contains(&application.function) {
            self.functions.push(application.function);
        }
        let x = self.variable(node.operands[0]);
        let [y, z] = [1, 2].map(|side| match (application.scalars[side - 1], node.operands.get(side)) {
            (Some(scalar), _) => self.scalar(scalar),
            (None, operand) => operand.map_or(x.clone(), |&operand| self.variable(operand)),
        });
        let (variable, name) = (self.new_variable(number), application.function.name());
        self.body += &format!("const real4 {variable} = rounded(EACH(step_{name}, {x}, {y}, {z}));\n");
    }

    pub fn write(&mut self, node: usize, array: &'a Array) {
        let to = self.parameter("global stored *restrict", Argument::Array(array));
        self.body += &format!("store_quad({to}, item, {});\n", self.variable(node));
    }

    /// Reads the broadcast inputs. Only the first lane divides to find its coordinates, and the others count on from
    /// there. Past the last element they wrap round, so the spare lanes of the last quad read within each array.
    fn gathering(&mut self) -> String {
        if self.gathers.is_empty() {
            return String::new();
        }
        let first = if self.is_element { "at".to_owned() } else { format!("item * {QUAD}") };
        let (mut text, mut next, sizes) = (format!("place rest = {first};\n"), String::new(), self.sizes.clone());
        for (axis, &size) in sizes.iter().enumerate() {
            let size = self.size(size);
            text += &match axis + 1 == sizes.len() {
                true => format!("place c{axis} = rest;\n"),
                false => format!("place c{axis} = rest % {size};\nrest /= {size};\n"),
            };
            next += &format!("if (++c{axis} == {size}) {{ c{axis} = 0; ");
        }
        next += &"}".repeat(sizes.len());
        text.extend(self.gathers.iter().map(|(variable, _)| format!("real4 {variable} = 0;\n")));
        for lane in 0..if self.is_element { 1 } else { QUAD } {
            text.extend(self.gathers.iter().map(|(variable, element)| format!("{variable}.s{lane} = {element};\n")));
            text += &format!("{next}\n");
        }
        text
    }

    fn definitions(&self) -> String {
        let define = |function: &Function| {
            let formula =
                function.opencl_for_integers().filter(|_| self.dtype.is_integer()).unwrap_or(function.opencl());
            format!("real step_{}(real x, real y, real z) {{ return {formula}; }}\n", function.name())
        };
        include_str!("quad.cl").to_owned() + &self.functions.iter().map(define).collect::<String>()
    }

    pub fn finish(mut self, limits: &Limits) -> (String, Vec<Argument<'a>>) {
        let (gathering, quads) = (self.gathering(), self.size(self.count.div_ceil(QUAD)));
        let mut text = preamble(limits, self.dtype, self.count) + &self.definitions();
        text += &format!("\nkernel void run({}) {{\n", self.parameters.join(", "));
        text += &format!("for (place item = get_global_id(0); item < {quads}; item += get_global_size(0)) {{\n");
        (text + &gathering + &self.body + "}\n}\n", self.arguments)
    }

    /// Defines `ELEMENT(at)` as the value of a `node`, for a kernel whose last parameters are `OPERANDS`. Only the first
    /// lane is used, so the compiler drops the others.
    pub fn finish_element(mut self, node: usize) -> (String, Vec<Argument<'a>>) {
        let (gathering, parameters) = (self.gathering(), self.parameters.join(", "));
        let names: Vec<_> = (0..self.parameters.len()).map(|number| format!("p{number}")).collect();
        let mut text = self.definitions() + &format!("#define OPERANDS {parameters}\n");
        text += &format!("#define ELEMENT(at) element(at, {})\n", names.join(", "));
        text += &format!(
            "real element(place at, OPERANDS) {{\n{gathering}{}return {}.s0;\n}}\n",
            self.body,
            self.variable(node)
        );
        (text, self.arguments)
    }
}
