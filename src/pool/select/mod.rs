//! Finds each window's winner in a tile: its value, and a code for its tap.

mod complex;
mod complex_order;

use super::kernels::{Extremum, Reduction};
use super::memory::{Block, WIDTH, Workspace, room_for};
use super::reduce::{Plan, Windows};
use super::shape::{Axes, Divisor};
use crate::element::Dtype;
use crate::simd::Isa;

/// The uint8 index of a window with no real tap.
pub const NO_TAP: u8 = 255;

#[derive(Clone, Copy)]
pub struct Selector {
    extremum: Extremum,
    /// What it reads, and what its values are.
    pub dtype: Dtype,
    pub plan: Plan,
}

impl Selector {
    /// Codes have 32 bits, and wrap, unless `wide_codes` or the elements need more.
    pub fn new(isa: Isa, extremum: Extremum, dtype: Dtype, channels: usize, axes: &Axes, wide_codes: bool) -> Selector {
        let (dtype, reduction, lane, channels) = if dtype.is_complex() {
            (dtype, Reduction::Extreme(Extremum::Max), Dtype::Float64, complex::KEYS * channels)
        } else {
            // Each of these holds every value of the narrower types.
            let lane = match dtype {
                Dtype::Int64 => Dtype::Int64,
                _ if wide_codes || matches!(dtype, Dtype::Float64 | Dtype::Int32) => Dtype::Float64,
                _ => Dtype::Float32,
            };
            (lane, Reduction::Winner(extremum), lane, channels)
        };
        Selector { extremum, dtype, plan: Plan::new(isa, reduction, lane, channels, axes, Divisor::Fixed(1)) }
    }

    pub fn code(&self) -> Dtype {
        if self.dtype.is_complex() { Dtype::Int64 } else { self.dtype.code() }
    }

    pub fn scratch(&self, axes: &Axes, inputs: [usize; 5], outputs: [usize; 5]) -> usize {
        if !self.dtype.is_complex() {
            return room_for(self.dtype, outputs).saturating_add(self.plan.scratch(axes, inputs, outputs));
        }
        let (keys, best_keys) = (complex::key_sizes(inputs), complex::key_sizes(outputs));
        let blocks =
            [(self.dtype, outputs), (Dtype::Int64, outputs), (Dtype::Float64, keys), (Dtype::Float64, best_keys)];
        let blocks = blocks.into_iter().map(|(dtype, sizes)| room_for(dtype, sizes));
        blocks.fold(self.plan.scratch(axes, keys, best_keys), usize::saturating_add)
    }

    /// At least the scratch of any selector of `lane`, known without making one: a block for each pass.
    #[inline]
    pub fn most_scratch(lane: Dtype, axes: &Axes, mut inputs: [usize; 5], outputs: [usize; 5]) -> usize {
        let passes = (1..=WIDTH).rev().filter(|&axis| !axes[axis - 1].is_identity());
        let bytes = passes.fold(0, |bytes: usize, axis| {
            inputs[axis] = outputs[axis];
            bytes.saturating_add(room_for(lane, inputs))
        });
        bytes.max(room_for(lane, outputs))
    }

    /// The winners' values and codes, in a mirrored workspace. Those of an empty window are anything.
    ///
    /// The values go straight to `output` if it suits, and to scratch if not.
    pub fn select(
        &self,
        workspace: &mut Workspace,
        axes: &Axes,
        code_steps: [i64; 3],
        source: &Block,
        output: Option<&Block>,
    ) -> (Block, Block) {
        let [planes, .., channels] = source.sizes();
        let sizes = [planes, axes[0].outputs(), axes[1].outputs(), axes[2].outputs(), channels];
        let scratch = workspace.block(self.dtype, sizes);
        let values =
            *output.filter(|output| output.dtype() == self.dtype && output.is_dense_from(0)).unwrap_or(&scratch);
        let codes =
            if self.dtype.is_complex() { workspace.block(Dtype::Int64, sizes) } else { workspace.codes_of(&scratch) };
        let windows = Windows { code_steps, codes: Some(&codes), ..Windows::new(axes) };
        if self.dtype.is_complex() {
            complex::select(*workspace, self, &windows, source, (&values, &codes));
        } else {
            self.plan.run(*workspace, &windows, source, &values);
        }
        (values, codes)
    }
}

impl Extremum {
    /// The result of a window with no real tap.
    pub fn of_nothing(self) -> f64 {
        if self == Extremum::Max { f64::NEG_INFINITY } else { f64::INFINITY }
    }
}
