//! Cuts a call into tiles that stay in cache, and hands them to threads.
//!
//! The cut depends on the shape alone, never on the thread count, so neither do the bits of a result.

use super::{CHANNELS, Region, WIDTH, Workspace, volume};
use crate::error::Result;
use crate::parallel::{self, Execution};
use crate::storage::Scratch;

pub fn knob(name: &str, default: usize) -> usize {
    use std::sync::Mutex;
    static K: Mutex<Vec<(String, usize)>> = Mutex::new(Vec::new());
    let mut k = K.lock().unwrap();
    if let Some(v) = k.iter().find(|v| v.0 == name) {
        return v.1;
    }
    let v = std::env::var(name).ok().map_or(default, |v| v.parse().unwrap());
    k.push((name.into(), v));
    v
}

/// What a tile should touch: enough to hide its bookkeeping, and well within a second-level cache.
const TILE_BYTES: usize = 128 << 10;
/// Past this, the smallest sensible tile takes only some of the channels.
const CROWDED_BYTES: usize = 384 << 10;
/// The shortest stretch of memory worth a visit.
const STRETCH_BYTES: usize = 256;
/// About what one core streams in a nanosecond.
const BYTES_A_NANOSECOND: usize = 48;

/// What one tile takes.
#[derive(Clone, Copy)]
pub struct Needs {
    /// The bytes of operands and scratch that it goes through.
    touched: usize,
    scratch: usize,
    /// Whether scratch holds codes too.
    mirrored: bool,
}

impl Needs {
    /// A tile that goes through these bytes of operands, and all of this scratch.
    #[inline]
    pub fn new<const O: usize, const S: usize>(operands: [usize; O], scratch: [usize; S]) -> Needs {
        let scratch = scratch.into_iter().fold(0, usize::saturating_add);
        Needs { touched: operands.into_iter().fold(scratch, usize::saturating_add), scratch, mirrored: false }
    }

    /// With more scratch, which is seldom touched.
    #[inline]
    pub fn reserving(self, bytes: usize) -> Needs {
        Needs { scratch: self.scratch.saturating_add(bytes), ..self }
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
        if whole.touched <= TILE_BYTES || sizes.contains(&0) {
            return Tiling { items, sizes, tile: sizes, needs: whole };
        }
        let tile = choose_tile(sizes, element_bytes, least(), &|tile| needs(tile).touched);
        Tiling { items, sizes, tile, needs: needs(tile) }
    }

    /// Calls `body` for each tile, with its item. If it fails it has called nothing.
    #[inline]
    pub fn run(&self, execution: Execution, body: impl Fn(Workspace, usize, &Region) + Sync) -> Result<()> {
        if self.items == 0 || self.sizes.contains(&0) {
            return Ok(());
        }
        let Needs { touched, scratch: bytes, mirrored } = self.needs;
        let counts = std::array::from_fn(|axis| match self.sizes[axis] {
            size if size == self.tile[axis] => 1,
            size => size.div_ceil(self.tile[axis]),
        });
        let tasks = self.items * volume(counts);
        let workers = parallel::workers(execution, tasks, tasks.saturating_mul(touched) / BYTES_A_NANOSECOND);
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
    touched: &dyn Fn([usize; 5]) -> usize,
) -> [usize; 5] {
    #[allow(non_snake_case)]
    let (TILE, CROWDED) = (knob("K_TILE", TILE_BYTES), knob("K_CROWDED", CROWDED_BYTES));
    let evened = |axis: usize, most: usize| sizes[axis].div_ceil(sizes[axis].div_ceil(most.max(1)));
    let stretch = STRETCH_BYTES / element_bytes;
    let least_width = least[2].max(stretch / sizes[CHANNELS]);
    let mut tile = [1, evened(1, least[0]), evened(2, least[1]), evened(WIDTH, least_width), sizes[CHANNELS]];

    let mut bytes = touched(tile);
    if bytes > CROWDED {
        let line = 64 / element_bytes;
        let fitting = (sizes[CHANNELS] / bytes.div_ceil(CROWDED)).max(line);
        tile[CHANNELS] = evened(CHANNELS, fitting).next_multiple_of(line).min(sizes[CHANNELS]);
        bytes = touched(tile);
    }
    for axis in (0..=WIDTH).rev() {
        if bytes >= TILE {
            break;
        }
        let least = std::mem::replace(&mut tile[axis], sizes[axis]);
        let full = touched(tile);
        if full > TILE {
            let share = (TILE - bytes) as f64 / (full - bytes) as f64;
            tile[axis] = evened(axis, least + ((sizes[axis] - least) as f64 * share) as usize);
        }
        bytes = full;
    }
    tile
}
