//! Cuts a stage into tiles that stay in cache, and that threads can share.
//!
//! The cut depends on the shape alone, never on the thread count, so neither do the bits of a result.

use std::array::from_fn;
use std::ops::Range;

use super::Region;
use super::space::{CHANNELS, Space, WIDTH, volume};
use crate::pool::shape::Axis;
use crate::sys::LINE_BYTES;

/// The least and the most that a tile should weigh: enough to hide its bookkeeping, yet within a second-level cache.
const LIGHT_TILE: usize = 256 << 10;
const HEAVY_TILE: usize = 1 << 20;
/// Rows are kept whole up to this weight, since memory is much quicker when it is read in order.
const HEAVY_ROWS: usize = 8 << 20;
/// A stage has about this many tiles while they are between the first two weights.
const TILES_A_STAGE: usize = 4;
/// The shortest stretch of memory that is worth a visit.
const STRETCH_BYTES: usize = 256;
const SHARED_SLICES: usize = 16;
/// Kernels take up to this many rows at a time, and waste work on any that are left over.
const ROW_MULTIPLE: usize = 4;

/// What the tiles divide among themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tiled {
    /// Each tile reads the inputs that its windows reach.
    Outputs,
    /// Each tile reads the outputs whose windows reach it.
    Inputs,
    /// Each tile has all inputs and all outputs of its planes and channels.
    Planes,
}

impl Tiled {
    pub(super) fn side(self) -> Region {
        if self == Tiled::Outputs { Region::Outputs } else { Region::Inputs }
    }

    /// Each [`Region`] along `axis`, for a tile that has this `range` of it.
    fn ranges(self, axis: &Axis, range: Range<usize>) -> [Range<usize>; 3] {
        let (all_inputs, all_outputs) = (0..axis.inputs(), 0..axis.outputs());
        let reads = |outputs: &Range<usize>| if outputs.is_empty() { 0..0 } else { axis.inputs_of(outputs.clone()) };
        match self {
            Tiled::Planes => [all_inputs.clone(), all_outputs, all_inputs],
            Tiled::Inputs => {
                let outputs = if range == all_inputs { all_outputs } else { axis.outputs_over(range.clone()) };
                [range, outputs.clone(), reads(&outputs)]
            }
            Tiled::Outputs => {
                // A few inputs that no window reads are kept, so that the rows have no gaps between them.
                let is_whole = range == all_outputs && reads(&range).len() >= axis.inputs() / 2;
                let inputs = if is_whole { all_inputs } else { reads(&range) };
                [inputs.clone(), range, inputs]
            }
        }
    }

    /// The greatest lengths of [`Self::ranges`], for any range of up to `length`.
    fn most(self, axis: &Axis, length: usize) -> [usize; 3] {
        match self {
            Tiled::Outputs if length < axis.outputs() => [axis.most_inputs(length), length, axis.most_inputs(length)],
            Tiled::Inputs if length < axis.inputs() => {
                let outputs = axis.most_outputs(length);
                [length, outputs, axis.most_inputs(outputs)]
            }
            _ => self.ranges(axis, 0..length).map(|range| range.len()),
        }
    }
}

pub struct Tiling {
    tiled: Tiled,
    sizes: [usize; 5],
    /// The last tile along an axis may be smaller.
    pub tile: [usize; 5],
    counts: [usize; 5],
    count: usize,
}

pub struct Tile {
    pub(super) item: usize,
    pub(super) planes: Range<usize>,
    pub(super) channels: Range<usize>,
    /// For each pooled axis, each [`Region`].
    pub(super) ranges: [[Range<usize>; 3]; 3],
}

/// How small a tile may be.
#[derive(Clone, Copy)]
pub(super) struct LeastTile {
    /// Along each pooled axis: under this, a tile would mostly repeat its neighbours' work. `usize::MAX` keeps the axis
    /// whole in any case.
    pub pooled: [usize; 3],
    pub keeps_channels: bool,
    pub keeps_planes: bool,
    /// Whether neighbours in depth load the same slices, with no scratch between. A tile then goes through many depths,
    /// of which only a few need to be in cache at once.
    pub shares_slices: bool,
}

/// What one tile takes, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    /// The operands and scratch that it goes through, weighted by what they cost.
    pub weight: usize,
    /// The part of that which is scratch.
    pub scratch_weight: usize,
    pub scratch: usize,
}

impl Tile {
    /// A tile with these `sizes` and the greatest regions that go with them.
    pub(super) fn largest(space: &Space, tiled: Tiled, sizes: [usize; 5]) -> Tile {
        let ranges = from_fn(|axis| tiled.most(&space.axes[axis], sizes[axis + 1]).map(|length| 0..length));
        Tile { item: 0, planes: 0..sizes[0], channels: 0..sizes[CHANNELS], ranges }
    }

    pub(super) fn range(&self, axis: usize, region: Region) -> Range<usize> {
        self.ranges[axis][region as usize].clone()
    }
}

impl Tiling {
    /// Scratch is kept under `most_scratch` as far as tiles of a small part of their `least` length allow.
    pub(super) fn new(
        space: &Space,
        tiled: Tiled,
        mut least: LeastTile,
        most_scratch: usize,
        needs: &dyn Fn([usize; 5]) -> Needs,
    ) -> Tiling {
        let sizes = space.sizes(tiled.side());
        let (whole, mut tile) = (needs(sizes), sizes);
        if whole.weight > 2 * LIGHT_TILE && !least.keeps_planes && !sizes.contains(&0) {
            // A little over an even share, so that the overlap of tiles does not make one more.
            let budget =
                (whole.weight.saturating_mul(space.items) / (8 * TILES_A_STAGE - 3) * 8).clamp(LIGHT_TILE, HEAVY_TILE);
            let shares_slices = least.shares_slices && whole.scratch_weight == 0;
            let (element_bytes, budget) = (space.operands[0].dtype.size(), budget >> u32::from(shares_slices));
            let stride = if tiled == Tiled::Outputs { space.axes[2].window.stride as usize } else { 1 };
            least.pooled[2] = least.pooled[2].max(STRETCH_BYTES / element_bytes / sizes[CHANNELS] / stride);
            // What is read only once gains nothing from a cache, and a cut through the channels would break up its
            // reading.
            let is_read_once = whole.scratch_weight == 0 && space.axes.iter().all(|axis| axis.outputs() == 1);
            least.keeps_channels |= is_read_once
                && sizes[0] * space.items >= TILES_A_STAGE
                && needs(from_fn(|axis| if axis == 0 { 1 } else { sizes[axis] })).scratch <= most_scratch;
            tile = grown_tile(sizes, element_bytes, least, budget, &|tile| needs(tile).weight);
            if shares_slices && tile[2] < sizes[2] {
                tile[1] = sizes[1].div_ceil(sizes[1].div_ceil(SHARED_SLICES));
            }
            // Halves each axis in turn, down to a 32nd of its least length.
            for axis in [1, 2, WIDTH].repeat(5) {
                let is_fixed = least.pooled[axis - 1] == usize::MAX;
                if !is_fixed
                    && tile[axis] / 2 >= (least.pooled[axis - 1] / 32).max(1)
                    && needs(tile).scratch > most_scratch
                {
                    tile[axis] = tile[axis].div_ceil(2);
                }
            }
        }
        // A tile of whole planes has outputs even if it has no inputs.
        let count = |axis: usize| {
            if sizes[axis] == 0 { usize::from(tiled == Tiled::Planes) } else { sizes[axis].div_ceil(tile[axis]) }
        };
        let counts = from_fn(count);
        Tiling { tiled, sizes, tile, counts, count: space.items * volume(counts) }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The tile with a number under [`Self::count`]. They are numbered in row-major order.
    pub(super) fn tile(&self, space: &Space, mut number: usize) -> Tile {
        let mut ranges = self.tile.map(|size| 0..size);
        for axis in (0..5).rev().filter(|&axis| self.counts[axis] > 1) {
            let start = number % self.counts[axis] * self.tile[axis];
            (ranges[axis], number) = (start..self.sizes[axis].min(start + self.tile[axis]), number / self.counts[axis]);
        }
        let pooled = from_fn(|axis| self.tiled.ranges(&space.axes[axis], ranges[axis + 1].clone()));
        let [planes, .., channels] = ranges;
        Tile { item: number, planes, channels, ranges: pooled }
    }
}

/// Starts from the least tile, and grows it from the innermost axis outward until it weighs about `budget`.
fn grown_tile(
    sizes: [usize; 5],
    element_bytes: usize,
    least: LeastTile,
    budget: usize,
    weigh: &dyn Fn([usize; 5]) -> usize,
) -> [usize; 5] {
    let evened = |axis: usize, most: usize| sizes[axis].div_ceil(sizes[axis].div_ceil(most.max(1)));
    let ([depth, height, width], stretch, line) =
        (least.pooled, STRETCH_BYTES / element_bytes, LINE_BYTES / element_bytes);
    let mut tile = [1, evened(1, depth), evened(2, height), evened(WIDTH, width), sizes[CHANNELS]];
    let mut weight = weigh(tile);
    // Fewer channels make a heavy tile fit, but only a very heavy one is worth stretches of a single cache line.
    for (heavy, fewest) in [(budget + budget / 2, stretch), (16 * budget, line)] {
        if weight > heavy && !least.keeps_channels {
            let fitting = (tile[CHANNELS] / weight.div_ceil(budget)).max(fewest);
            tile[CHANNELS] = evened(CHANNELS, fitting).next_multiple_of(line).min(sizes[CHANNELS]);
            weight = weigh(tile);
        }
    }
    for axis in (0..=WIDTH).rev() {
        // Whole rows are quicker, so they are cut only for the cache's sake, unless threads have nothing else to share.
        let rows = sizes[0] / tile[0] * (sizes[1] / tile[1]) * (sizes[2] / tile[2].max(ROW_MULTIPLE)).max(1);
        let budget =
            if axis == WIDTH && rows >= TILES_A_STAGE && sizes[1] * sizes[2] > 1 { HEAVY_ROWS } else { budget };
        if weight >= budget {
            break;
        }
        let least = std::mem::replace(&mut tile[axis], sizes[axis]);
        let full = weigh(tile);
        if full > budget {
            let share = (budget - weight) as f64 / (full - weight) as f64;
            tile[axis] = evened(axis, least + ((sizes[axis] - least) as f64 * share) as usize);
        }
        weight = full;
    }
    if tile[2] < sizes[2] && tile[2] > ROW_MULTIPLE / 2 {
        tile[2] = ((tile[2] + ROW_MULTIPLE / 2) / ROW_MULTIPLE * ROW_MULTIPLE).min(sizes[2]);
    }
    // A pass down the columns takes a row's lanes several vectors at a time.
    let pixels = (stretch / tile[CHANNELS]).max(1);
    if tile[WIDTH] > pixels {
        tile[WIDTH] = tile[WIDTH].next_multiple_of(pixels).min(sizes[WIDTH]);
    }
    tile
}
