//! Sorts a call's axes into the five of a tile, cuts the outputs into tiles, and runs those on any threads.
//!
//! The cut depends on the shape alone, never on the thread count, so neither do the bits of a result.

use std::array::from_fn;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::kernels::for_each_part;
use super::tile::{Axes, Method, Needs, Tile};
use super::{Filter, Reach};
use crate::error::Result;
use crate::layout::{PerAxis, Sizes, sort_few};
use crate::parallel::{self, Execution};
use crate::storage::{ALIGNMENT, Scratch};
use crate::tensor::{View, ViewMut};
use crate::trace;

/// A tile's scratch is kept under this, or under the input's bytes, as far as tiles of a quarter of a window allow.
const MOST_SCRATCH: usize = 8 << 20;
/// The edges become tiles of their own if the width is this long, and this many windows long. Thin tiles are slow.
const LEAST_SPLIT_LENGTH: usize = 256;
const LEAST_SPLIT_WINDOWS: usize = 16;
/// An input with more elements than this has at least a few tiles, for threads to share.
const SMALL_INPUT: usize = 32 << 10;
const FEW_TILES: usize = 4;
/// A tile keeps so many bytes of a pixel together, if it can.
const PIXEL_BYTES: usize = 256;

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    /// In the output and in the input.
    strides: [usize; 2],
    reach: Reach,
}

/// The axes that a tile has one index of, and then its own five.
fn arranged_axes(filter: &Filter, out: &ViewMut, x: View) -> PerAxis<Axis> {
    let axis = |number: usize| {
        let strides = if x.sizes()[number] == 1 { [0; 2] } else { [out.strides()[number], x.strides()[number]] };
        Axis { size: x.sizes()[number], strides, reach: filter.reaches[number] }
    };
    let is_plain = |axis: &Axis| axis.reach.taps() == 1;
    let mut all: PerAxis<Axis> =
        (0..x.sizes().len()).map(axis).filter(|axis| axis.size > 1 || !is_plain(axis)).collect();
    sort_few(&mut all, |axis| !axis.strides[1].wrapping_sub(1));
    all.dedup_by(|inner, outer| {
        let joins =
            is_plain(inner) && is_plain(outer) && outer.strides == inner.strides.map(|stride| stride * inner.size);
        if joins {
            *outer = Axis { size: outer.size * inner.size, ..*inner };
        }
        joins
    });
    let mut own = [Axis { size: 1, strides: [0; 2], reach: Reach::default() }; 5];
    if all.last().is_some_and(is_plain) {
        own[4] = all.remove(all.len() - 1);
    }
    for (place, slot) in
        (0..all.len()).rev().filter(|&place| !is_plain(&all[place])).collect::<PerAxis>().into_iter().zip([3, 2, 1])
    {
        own[slot] = all.remove(place);
    }
    own[0] = all.pop().unwrap_or(own[0]);
    all.extend(own);
    all
}

/// A box of outputs that is cut into equal tiles, but for the last along each axis.
struct Region {
    first: Axes,
    sizes: Axes,
    tile: Axes,
    counts: Axes,
}

impl Region {
    fn new([first, sizes]: [Axes; 2], reaches: Axes<Reach>, needs: &Needs, [pixel, most_inputs]: [usize; 2]) -> Region {
        let overlaps = reaches.map(|reach| reach.taps() - 1);
        let inputs =
            |tile: Axes| (0..5).fold(1, |count: usize, axis| count.saturating_mul(tile[axis] + overlaps[axis]));
        let evened = |axis: usize, most: usize| sizes[axis].div_ceil(sizes[axis].div_ceil(most.max(1)));
        let mut tile: Axes = from_fn(|axis| evened(axis, needs.windows.saturating_mul(overlaps[axis] + 1)));
        (0..5).filter(|&axis| overlaps[axis] == 0).for_each(|axis| tile[axis] = 1);
        tile[3] = evened(3, tile[3].min(needs.widest.max(overlaps[3])));
        // A method that takes channels apart copies a few at a time, and they do not count.
        let spare = most_inputs / inputs(tile);
        tile[4] = evened(4, pixel.min(if needs.takes_planes_apart { spare } else { spare / 4 }));
        while inputs(tile) > most_inputs
            && let Some(axis) = (1..4)
                .filter(|&axis| tile[axis] > 1 + overlaps[axis] / 2)
                .max_by_key(|&axis| tile[axis] * 8 / (overlaps[axis] + 1))
        {
            tile[axis] = tile[axis].div_ceil(2);
        }
        let wanted = most_inputs.min(needs.inputs * if needs.takes_planes_apart { tile[4] } else { 1 });
        for axis in (0..if needs.takes_planes_apart { 4 } else { 5 }).rev() {
            let fitting = (wanted / (inputs(tile) / (tile[axis] + overlaps[axis]))).saturating_sub(overlaps[axis]);
            tile[axis] = evened(axis, fitting.min(if axis == 3 { needs.widest } else { usize::MAX }).max(tile[axis]));
        }
        Region { first, sizes, tile, counts: from_fn(|axis| sizes[axis].div_ceil(tile[axis])) }
    }

    fn count(&self) -> usize {
        self.counts.iter().product()
    }
}

/// The regions of one index of the outer axes.
fn regions(axes: Axes<Axis>, splits_edges: bool, needs: &Needs, limits: [usize; 2]) -> SmallVec<[Region; 7]> {
    let (reaches, mut rest) = (axes.map(|axis| axis.reach), [[0; 5], axes.map(|axis| axis.size)]);
    let mut boxes = SmallVec::<[[Axes; 2]; 7]>::new();
    for (number, Axis { size, reach, .. }) in axes.into_iter().enumerate() {
        if splits_edges && size >= 2 * reach.taps() {
            let part = |first: usize, length: usize| {
                let mut part = rest;
                (part[0][number], part[1][number]) = (first, length);
                part
            };
            let edges = [part(0, reach.before), part(size - reach.after, reach.after)];
            boxes.extend(edges.into_iter().filter(|[_, sizes]| sizes[number] > 0));
            rest = part(reach.before, size + 1 - reach.taps());
        }
    }
    [rest].into_iter().chain(boxes).map(|part| Region::new(part, reaches, needs, limits)).collect()
}

/// Both views have elements.
#[expect(unsafe_code, reason = "it divides the output among threads")]
pub fn run(execution: Execution, filter: &Filter, method: &dyn Method, mut out: ViewMut, x: View) -> Result<()> {
    let (axes, dtype, count) = (arranged_axes(filter, &out, x), x.dtype(), x.count());
    let (outer, own) = axes.split_last_chunk::<5>().expect("a tile has five axes");
    let (items, mut needs) = (outer.iter().map(|axis| axis.size).product::<usize>(), method.needs(dtype));
    needs.inputs = needs.inputs.min((count / FEW_TILES * 9 / 8).max(SMALL_INPUT));
    let is_wide = own[3].size >= LEAST_SPLIT_LENGTH.max(own[3].reach.taps().saturating_mul(LEAST_SPLIT_WINDOWS));
    let splits_edges = needs.reads_in_place && count > SMALL_INPUT && (is_wide || needs.splits_narrow);
    let most_inputs = MOST_SCRATCH.max(count.saturating_mul(dtype.size())) / needs.bytes_an_input;
    let regions = regions(*own, splits_edges, &needs, [PIXEL_BYTES / dtype.size(), most_inputs]);
    let tiles: usize = regions.iter().map(Region::count).sum();
    let place = |task: usize| {
        let (mut item, mut number, mut regions) = (task / tiles, task % tiles, regions.iter());
        let region = regions.find(|region| number.checked_sub(region.count()).map(|rest| number = rest).is_none());
        let region = region.expect("the task is a tile");
        let (mut first, mut sizes) = (PerAxis::from_elem(0, axes.len()), PerAxis::from_elem(1, axes.len()));
        for axis in (0..5).rev() {
            let start = number % region.counts[axis] * region.tile[axis];
            first[outer.len() + axis] = region.first[axis] + start;
            sizes[outer.len() + axis] = region.tile[axis].min(region.sizes[axis] - start);
            number /= region.counts[axis];
        }
        for (first, axis) in first.iter_mut().zip(outer).rev() {
            (*first, item) = (item % axis.size, item / axis.size);
        }
        [first, sizes]
    };

    let sizes: PerAxis = axes.iter().map(|axis| axis.size).collect();
    let [out_strides, x_strides]: [PerAxis; 2] = from_fn(|side| axes.iter().map(|axis| axis.strides[side]).collect());
    let item_sizes: PerAxis = outer.iter().map(|_| 1).chain(own.map(|axis| axis.size)).collect();
    // SAFETY: the arranged axes name the same elements as the views' own.
    let (mut out, x) = unsafe {
        (
            ViewMut::from_raw_parts(out.as_mut_ptr(), dtype, &sizes, &out_strides),
            View::from_raw_parts(x.as_ptr(), dtype, &sizes, &x_strides),
        )
    };
    let tile_of = |task: usize| {
        let [mut first, sizes] = place(task);
        let [own_first, sizes]: [Axes; 2] = [&first, &sizes].map(|list| from_fn(|axis| list[outer.len() + axis]));
        first[outer.len()..].fill(0);
        let x = x.part(&first, &item_sizes).inner_axes(5);
        Tile { isa: execution.isa, x, reaches: own.map(|axis| axis.reach), first: own_first, sizes }
    };

    // All scratch is taken first, so that a call that runs out of memory has written nothing.
    let (mut scratch_bytes, mut latest) = (0, None);
    for task in 0..tiles {
        let tile = tile_of(task);
        let kind = Some((tile.sizes, tile.real()));
        if kind != latest {
            let [first, sizes] = place(task);
            let part = out.reborrow().part(&first, &sizes).inner_axes(5);
            (scratch_bytes, latest) =
                (scratch_bytes.max(method.scratch_bytes(&tile, part).next_multiple_of(ALIGNMENT)), kind);
        }
    }
    let workers = parallel::workers(execution, items * tiles, count.saturating_mul(needs.picoseconds_an_output) / 1000);
    trace::note(|| {
        let (name, isa, tile) = (method.name(), execution.isa.name(), Sizes(&regions[0].tile));
        format!(
            "{dtype} by {name}, {isa}, tiles {} of {tile}, scratch {scratch_bytes} B; threads {workers}",
            items * tiles
        )
    });
    let (mut scratch, failure) = (Scratch::take(scratch_bytes.saturating_mul(workers))?, OnceLock::new());
    let run_tile = |task: usize, out: ViewMut, scratch: &mut [u8]| {
        let (tile, out) = (tile_of(task), out.inner_axes(5));
        // The first tile's plan stands for all in the trace.
        let result =
            if task == 0 { method.run(&tile, out, scratch) } else { trace::muted(|| method.run(&tile, out, scratch)) };
        _ = result.map_err(|error| failure.set(error));
    };
    // SAFETY: the tiles of a region are apart, and so are the regions.
    unsafe { for_each_part(out, (workers, items * tiles), scratch.slice_mut(), &place, &run_tile) };
    failure.into_inner().map_or(Ok(()), Err)
}
