//! Cuts a call into tiles that stay in cache, and hands them to threads.
//!
//! The cut depends on the shape alone, never on the thread count, so neither do the bits of a result.

use super::{CHANNELS, Region, WIDTH, Workspace, volume};
use crate::error::Result;
use crate::parallel::{self, Execution};
use crate::storage::Scratch;

/// The least and the most that a tile should weigh: enough to hide its bookkeeping, yet within a second-level cache.
const LIGHT_TILE: usize = 256 << 10;
const HEAVY_TILE: usize = 1 << 20;
/// A call has about this many tiles while they are between those weights, to share among threads.
const TILES_A_CALL: usize = 4;
/// Scratch is written and read back, so it counts for this much more than operands, which only stream through.
const SCRATCH_WEIGHT: usize = 6;
/// The shortest stretch of memory worth a visit.
const STRETCH_BYTES: usize = 256;
const CACHE_LINE: usize = 64;
/// About what one core gets through in a nanosecond.
const WEIGHT_A_NANOSECOND: usize = 64;

/// What one tile takes.
#[derive(Clone, Copy)]
pub struct Needs {
    /// The bytes of operands and scratch that it goes through, weighted.
    weight: usize,
    scratch: usize,
    /// Whether scratch holds codes too.
    mirrored: bool,
    /// Whether a tile with only some of the channels costs copies, and so is a last resort.
    keeps_channels: bool,
}

impl Needs {
    /// A tile that goes through these bytes of operands, and all of this scratch.
    #[inline]
    pub fn new<const O: usize, const S: usize>(operands: [usize; O], scratch: [usize; S]) -> Needs {
        let scratch = scratch.into_iter().fold(0, usize::saturating_add);
        let weight = operands.into_iter().fold(scratch.saturating_mul(SCRATCH_WEIGHT), usize::saturating_add);
        Needs { weight, scratch, mirrored: false, keeps_channels: false }
    }

    /// With more scratch, which is seldom touched.
    #[inline]
    pub fn reserving(self, bytes: usize) -> Needs {
        Needs { scratch: self.scratch.saturating_add(bytes), ..self }
    }

    pub fn keeping_channels_if(self, keeps_channels: bool) -> Needs {
        Needs { keeps_channels, ..self }
    }

    #[inline]
    pub fn mirrored_if(self, mirrored: bool) -> Needs {
        Needs { mirrored, ..self }
    }
}

pub struct Tiling {
    items: usize,
    sizes: [usize; 5],
    tile: [usize; 5],
    needs: Needs,
}

impl Tiling {
    /// Cuts each of `items` boxes of `sizes`. Along the pooled axes a tile is about `least` long, or longer.
    #[inline]
    pub fn new(
        (items, sizes): (usize, [usize; 5]),
        element_bytes: usize,
        least: impl FnOnce() -> [usize; 3],
        needs: impl Fn([usize; 5]) -> Needs,
    ) -> Tiling {
        let whole = needs(sizes);
        if whole.weight <= 2 * LIGHT_TILE || sizes.contains(&0) {
            return Tiling { items, sizes, tile: sizes, needs: whole };
        }
        let budget = (whole.weight.saturating_mul(items) / TILES_A_CALL).clamp(LIGHT_TILE, HEAVY_TILE);
        let tile = choose_tile(sizes, element_bytes, least(), budget, &needs);
        Tiling { items, sizes, tile, needs: needs(tile) }
    }

    /// Calls `body` for each tile, with its item. If it fails it has called nothing.
    #[inline]
    pub fn run(&self, execution: Execution, body: impl Fn(Workspace, usize, &Region) + Sync) -> Result<()> {
        if self.items == 0 || self.sizes.contains(&0) {
            return Ok(());
        }
        let Needs { weight, scratch: bytes, mirrored, .. } = self.needs;
        let counts = std::array::from_fn(|axis| match self.sizes[axis] {
            size if size == self.tile[axis] => 1,
            size => size.div_ceil(self.tile[axis]),
        });
        let tasks = self.items * volume(counts);
        let workers = parallel::workers(execution, tasks, tasks.saturating_mul(weight) / WEIGHT_A_NANOSECOND);
        let extent = Workspace::extent(bytes, mirrored);
        let scratch = Scratch::take(extent.saturating_mul(workers))?;
        parallel::run(workers, tasks, &|worker, mut task| {
            let mut region = Region { start: [0; 5], sizes: self.tile };
            for axis in (0..5).rev().filter(|&axis| counts[axis] > 1) {
                region.start[axis] = task % counts[axis] * self.tile[axis];
                region.sizes[axis] = self.tile[axis].min(self.sizes[axis] - region.start[axis]);
                task /= counts[axis];
            }
            let start = scratch.as_ptr::<u8>().wrapping_add(worker * extent);
            // SAFETY: each worker has its own extent of the scratch, and runs one task at a time.
            body(unsafe { Workspace::new(execution.isa, start, bytes, mirrored) }, task, &region);
        });
        Ok(())
    }
}

/// Starts from the least tile, and grows it from the innermost axis outward.
fn choose_tile(
    sizes: [usize; 5],
    element_bytes: usize,
    least: [usize; 3],
    budget: usize,
    needs: &dyn Fn([usize; 5]) -> Needs,
) -> [usize; 5] {
    let weigh = |tile| needs(tile).weight;
    let evened = |axis: usize, most: usize| sizes[axis].div_ceil(sizes[axis].div_ceil(most.max(1)));
    let stretch = STRETCH_BYTES / element_bytes;
    let least_width = least[2].max(stretch / sizes[CHANNELS]);
    let mut tile = [1, evened(1, least[0]), evened(2, least[1]), evened(WIDTH, least_width), sizes[CHANNELS]];

    let Needs { weight: mut bytes, keeps_channels, .. } = needs(tile);
    let crowded = if keeps_channels { 16 * budget } else { budget + budget / 2 };
    // Fewer channels make a crowded tile fit, but only a very crowded one is worth stretches of a single cache line.
    for (crowded, fewest) in [(crowded, stretch), (16 * budget, CACHE_LINE / element_bytes)] {
        if bytes > crowded {
            let fitting = (tile[CHANNELS] / bytes.div_ceil(budget)).max(fewest);
            tile[CHANNELS] =
                evened(CHANNELS, fitting).next_multiple_of(CACHE_LINE / element_bytes).min(sizes[CHANNELS]);
            bytes = weigh(tile);
        }
    }
    for axis in (0..=WIDTH).rev() {
        if bytes >= budget {
            break;
        }
        let least = std::mem::replace(&mut tile[axis], sizes[axis]);
        let full = weigh(tile);
        if full > budget {
            let share = (budget - bytes) as f64 / (full - bytes) as f64;
            tile[axis] = evened(axis, least + ((sizes[axis] - least) as f64 * share) as usize);
        }
        bytes = full;
    }
    tile
}
