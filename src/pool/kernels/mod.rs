//! The kernels that a plan's steps run, and the one table of them.
//!
//! Those in `windows` reduce windows, and the planner takes the cheapest that applies. Each of the others does one
//! fixed job on the elements of a tile.

mod averages;
mod check;
mod complex;
mod elements;
mod gaps;
mod indices;
mod integers;
mod norm;
mod runs;
mod scaled_norm;
mod scatter;
mod windows;
mod zeros;

pub use averages::*;
pub use check::*;
pub use complex::*;
pub use elements::{COPY, FILL_EMPTY};
pub use gaps::*;
pub use indices::*;
pub use integers::*;
pub use norm::*;
pub use runs::RUNS_WORKSPACE;
pub use scaled_norm::*;
pub use scatter::*;
pub use windows::{Memo, PassShape, Workspace};
pub use zeros::{RETRY_MIXED_ZEROS, RETRY_UNORDERED_HALVES};

use super::shape::{Axes, Divisor};
use crate::reduce::{Accumulation, Epilogue, Extremum, Rounding};
use crate::simd::Isa;
use crate::tensor::{View, ViewMut};

#[rustfmt::skip]
pub static KERNELS: &[&Kernel] = &[
    &windows::STRIP_2X2, &windows::STRIP_3X3_STRIDE_2, &windows::STRIP_3X3, &windows::STRIP_5X5,
    &windows::STRIP_3X3X3, &windows::STENCIL, &windows::UPSAMPLE_2X2, &windows::UPSAMPLE_3X3, &windows::PAIRWISE,
    &windows::HALVING, &windows::DIRECT, &windows::BLOCKED, &windows::DOUBLING, &windows::VAN_HERK,
    &windows::SEPARABLE, &windows::STREAMING, &windows::HORIZONTAL, &windows::GLOBAL, &windows::BROADCAST, &windows::SPREAD,
    &COPY, &FILL_EMPTY, &RETRY_MIXED_ZEROS, &RETRY_UNORDERED_HALVES,
    &SLIDING_MEANS, &DIVIDE, &CENTER, &ROUND, &SPLIT_INTEGERS, &DIVIDE_INTEGERS,
    &RETRY_NON_FINITE, &REJECT_ABNORMAL, &SCALE_DOWN, &MEND_OVERFLOW,
    &REPLACE_NAN, &MARK_NUMBERS, &SPREAD_NAN, &RETRY_FILL, &COUNT_PADS, &APPLY_COUNTS, &PREFER_NUMBERS, &FILL_NAN_INDICES,
    &COMPLEX_KEYS, &COMPLEX_WINNERS, &COMPLEX_RANKS, &RANKED_WINNERS,
    &OFFSETS, &LOCATE, &LOCATE_OFFSETS, &CHECK_TAPS, &CHECK_OFFSETS, &CHECK_PLANES,
    &SCATTER_ADD, &SCATTER_RUNS, &SCATTER_SPARSE, &SCATTER_ASSIGN, &TAKE,
    &POWERS, &ROOTS, &WEIGHTS, &SLOPES, &SCALED_POWERS, &SCALED_ROOTS, &SCALED_WEIGHTS, &SCALED_SLOPES,
];

pub struct Kernel {
    /// As `NDPOOL_TRACE` prints it.
    pub name: &'static str,
    body: Body,
}

enum Body {
    Fixed(Function),
    Windowed {
        /// Its code for these types, if it has any.
        function: fn(Isa, &Accumulation) -> Option<Function>,
        /// What it would take for a pass, if it can do it.
        estimate: fn(&PassShape) -> Option<Estimate>,
    },
}

/// What a kernel needs for a pass.
#[derive(Clone, Copy)]
pub struct Estimate {
    /// For the whole call, on the scale of the planner's own constants.
    pub cycles: f64,
    pub workspace: Workspace,
    pub tiles: TileNeed,
}

/// What a kernel asks of the tiles, along the axes that it pools.
#[derive(Clone, Copy, PartialEq)]
pub enum TileNeed {
    /// Neighbouring windows share little or none of their arithmetic, so small tiles repeat none.
    Any,
    /// They share much, so a tile should be several windows long.
    Long,
    /// The same, and it keeps its own part of a tile in the cache, which should have whole rows.
    Tall,
    WholePlanes,
}

impl Kernel {
    const fn fixed(name: &'static str, function: Function) -> Kernel {
        Kernel { name, body: Body::Fixed(function) }
    }

    pub fn function(&self, isa: Isa, accumulation: Option<&Accumulation>) -> Option<Function> {
        match self.body {
            Body::Fixed(function) => Some(function),
            Body::Windowed { function, .. } => function(isa, accumulation?),
        }
    }

    /// `None` unless it reduces windows of this shape.
    pub fn estimate(&self, isa: Isa, shape: &PassShape) -> Option<Estimate> {
        let Body::Windowed { function, estimate } = self.body else { return None };
        let estimate = estimate(shape).filter(|_| function(isa, &shape.accumulation).is_some())?;
        #[cfg(test)]
        let estimate = Estimate { cycles: estimate.cycles - super::tests::handicap(self.name), ..estimate };
        Some(estimate)
    }
}

pub type Function = fn(Call) -> Verdict;

/// One step on one tile. Each view has five axes: planes, depth, height, width and channels.
pub struct Call<'a, 'b> {
    pub isa: Isa,
    pub settings: &'a Settings,
    pub windows: &'a Windows,
    pub outputs: &'a mut [ViewMut<'b>],
    pub inputs: &'a [View<'b>],
    /// At least what the kernel's [`Estimate`] asked for, aligned for any vector.
    pub workspace: &'a mut [u8],
    /// There is one if the step always has these same windows and views, but for their addresses.
    pub memo: Option<&'a Memo>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Done,
    /// The data needs the stage's slower steps.
    Retry,
    /// This plan cannot go on, because of this value.
    Reject(i64),
}

/// A tile's windows. Their inputs and outputs count from the tile's first.
pub struct Windows {
    /// Those that the step applies. An axis that it does not pool is the identity.
    pub axes: Axes,
    /// The forward windows on all axes, whether or not the step pools them.
    pub forward: Axes,
    /// The index of a window's first tap, and what a tap along each axis adds to it.
    pub first_index: i64,
    pub index_steps: [i64; 3],
    /// The strides by which int64 indices number the input, and what the tile's first plane and channel add to them.
    pub numbering: [usize; 5],
    pub first_number: usize,
    /// Where the tile's inputs start along each pooled axis.
    pub first_inputs: [usize; 3],
}

/// What is the same for all tiles of a step. Each kernel reads only what concerns it.
#[derive(Clone, Copy)]
pub struct Settings {
    pub accumulation: Option<Accumulation>,
    pub epilogue: Epilogue,
    /// Whether the epilogue's divisor is each window's own count.
    pub divides_by_counts: bool,
    /// It pays only for an operand that is unlikely to be in any cache.
    pub prefetches: bool,
    pub divisor: Divisor,
    pub rounding: Rounding,
    pub extremum: Extremum,
    pub skips_nan: bool,
    /// A window with fewer numbers gives NaN.
    pub min_count: usize,
    pub fill: f64,
    /// Of a norm.
    pub p: f64,
    /// Every valid index is under this.
    pub index_count: usize,
    /// What a step to the next pixel of a plane adds to an int64 index.
    pub index_unit: usize,
    /// The distance in pixels between neighbours along each pooled axis.
    pub pixel_strides: [usize; 3],
    /// Whether places count through the whole tile, and not through each plane.
    pub is_one_plane: bool,
    /// The pooled axis along which neighbouring windows are likely to have one winner.
    pub run_axis: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            accumulation: None,
            epilogue: Epilogue::NONE,
            divides_by_counts: false,
            prefetches: false,
            divisor: Divisor::Count,
            rounding: Rounding::PLAIN,
            extremum: Extremum::Max,
            skips_nan: false,
            min_count: 1,
            fill: 0.0,
            p: 0.0,
            index_count: 0,
            index_unit: 1,
            pixel_strides: [0; 3],
            is_one_plane: false,
            run_axis: 0,
        }
    }
}
