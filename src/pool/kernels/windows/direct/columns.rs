//! Cuts a row of outputs into columns: runs of wide pixels, or of groups of narrow ones that share a vector.

use std::ops::Range;

use super::boxes::{AxisRun, Boxes, Loop, MOST_TAPS, RowTaps, runs};
use crate::pool::shape::{Axes, Axis};
use crate::reduce::kernels::Offset;
use crate::simd::{Lane, Mask, Simd, Vector};

#[derive(Clone, Copy)]
pub struct Column<S: Simd, T: Lane> {
    /// From the start of a row: the first tap, and the first output.
    pub starts: [Offset; 2],
    pub repeats: Loop,
    /// The outputs of one repeat.
    pub lanes: usize,
    pub row: RowTaps,
    /// Whether each tap lies the same distance from the first for all lanes.
    pub is_uniform: bool,
    /// Whether whole vectors can be stored.
    pub has_room: bool,
    /// Whether they can be loaded too. Only a column that is uniform, or has one tap, says so.
    pub is_whole: bool,
    /// For each lane of a group's outputs, where it lies in the vector at the first tap, unless none moves.
    pub sources: Option<Vector<S, u8>>,
    /// The index of each lane's first real tap. If the column is uniform, the lanes are those of a tap.
    pub indices: Vector<S, T::Bits>,
    /// For each lane of the outputs: its real taps, and those that an average counts.
    pub taps: Vector<S, T::Bits>,
    pub counts: Vector<S, T>,
}

/// Whether the pixels of a dense row are narrow, and the taps that any of them has fit a list.
pub fn can_group([depth, height, width]: &Axes, channels: usize, lanes: usize) -> bool {
    let taps = (width.most_taps() + lanes / channels).min(width.window.kernel as usize);
    // A gradient's groups repeat only if they hold all its phases. One pixel to a group gains only masks for the pads.
    let fewest = if width.is_regular() { 1 } else { (width.spacing as usize).clamp(2, 4) };
    channels < lanes
        && fewest * channels <= lanes
        && taps <= i8::MAX as usize
        && [depth, height].map(Axis::most_taps).into_iter().fold(taps, usize::saturating_mul) <= MOST_TAPS
}

impl Boxes<'_> {
    pub fn for_each_column<S: Simd, T: Lane>(&self, simd: S, visit: &mut dyn FnMut(&Column<S, T>)) {
        let (width, channels, lanes) = (&self.windows.axes[2], self.layout.channels, Vector::<S, T>::LANES);
        simd.enter(inlined!(|| {
            if !(self.layout.has_dense_rows && can_group(&self.windows.axes, channels, lanes)) {
                for run in runs(self.windows, 2, self.with_counts, 0) {
                    visit(&self.pixels(simd, run));
                }
                return;
            }
            let (unclipped, mut next) =
                (if self.with_counts { &self.windows.forward[2] } else { width }.unclipped_outputs(), 0);
            while next < width.outputs() {
                let is_flat = width.is_regular() && width.window.stride == 1 && next >= unclipped.start;
                let column = match is_flat && unclipped.end.saturating_sub(next) * channels >= 4 * lanes {
                    true => self
                        .pixels(simd, runs(self.windows, 2, self.with_counts, next).next().expect("outputs are left")),
                    false => self.group(simd, next, unclipped.end * usize::from(next >= unclipped.start)),
                };
                visit(&column);
                next += column.lanes / channels * column.repeats.count;
            }
        }));
    }

    /// At stride 1, the pixels of a dense row are one run of lanes.
    #[inline(always)]
    fn pixels<S: Simd, T: Lane>(&self, simd: S, run: AxisRun) -> Column<S, T> {
        let (pixel, channels) = ([self.layout.input[3], self.layout.output[3]], self.layout.channels);
        let (count, lanes) = if self.layout.has_dense_rows && run.steps == [1, 1] {
            (1, run.outputs * channels)
        } else {
            (run.outputs, channels)
        };
        let index = Vector::splat(simd, T::Bits::from_raw(run.index));
        let needed = lanes.min(Vector::<S, T>::LANES) as isize;
        Column {
            starts: [pixel[0] * run.firsts[0], pixel[1] * run.firsts[1]],
            repeats: Loop { count, steps: [pixel[0] * run.steps[0], pixel[1] * run.steps[1]] },
            lanes,
            row: RowTaps { count: run.taps, index: run.index, lanes: needed, real_lanes: [0, needed], lane_step: 0 },
            is_uniform: true,
            has_room: lanes >= Vector::<S, T>::LANES,
            is_whole: lanes >= Vector::<S, T>::LANES,
            sources: None,
            indices: index,
            taps: Vector::splat(simd, T::Bits::from_raw(run.taps as i64)),
            counts: Vector::splat(simd, T::from_f64(run.count)),
        }
    }

    /// The group that starts at output `first`. The windows from there up to `unclipped_end` are unclipped.
    #[inline(always)]
    fn group<S: Simd, T: Lane>(&self, simd: S, first: usize, unclipped_end: usize) -> Column<S, T> {
        let (width, channels, lanes) = (&self.windows.axes[2], self.layout.channels, Vector::<S, T>::LANES);
        let (fitting, period, stride) = (lanes / channels, width.spacing as usize, width.window.stride as usize);
        let periods = if period == 1 { (fitting - 1) / stride + 1 } else { fitting / period };
        let is_periodic = periods > 0 && first + periods * period <= unclipped_end;
        let most =
            if is_periodic || width.is_regular() { periods * period } else { fitting }.min(width.outputs() - first);
        let is_uniform = width.is_regular() && (self.masks_pads || first + most <= unclipped_end);
        let PerLane { sources, indices, taps, counts, base, real, pixels, reach } =
            self.per_lane::<S, T>(simd, first..first + most, is_uniform);
        let (first_tap, count, tap_step) =
            (real.0.min(real.1), (real.1 - real.0).max(0) as usize, width.tap_steps().0.saturating_mul(channels));
        let pixel = if is_uniform && count > 0 {
            width.window.position(first as i64, first_tap) as isize
        } else {
            base.unwrap_or(0) as isize
        };
        let (start, steps) =
            (pixel * channels as isize, [(periods * channels).wrapping_mul(stride), pixels * channels]);
        let mut repeats = if is_periodic && pixels == most { (unclipped_end - first) / pixels } else { 1 };
        // The lanes that are left over in a row after the first repeat, were its loads and its store whole.
        let last_tap = start.saturating_add(count.saturating_sub(1).saturating_mul(tap_step) as isize);
        let spare = [(width.inputs() * channels) as isize - last_tap, ((width.outputs() - first) * channels) as isize]
            .map(|left| left - lanes as isize);
        let has_room = spare[1] >= 0;
        let is_whole = (is_uniform || count == 1 && self.few_taps > 0) && start >= 0 && spare[0] >= 0 && has_room;
        if has_room && repeats > 1 {
            repeats = repeats.min(spare[1] as usize / steps[1] + 1);
        }
        if is_whole && repeats > 1 {
            repeats = repeats.min(spare[0] as usize / steps[0] + 1);
        }
        // The last repeat is nearest to the end of the row.
        let end = (width.inputs() * channels) as isize - start - steps[0].wrapping_mul(repeats - 1) as isize;
        let (index, lane_step) =
            (first_tap.wrapping_mul(self.windows.index_steps[2]), tap_step.min(isize::MAX as usize) as isize);
        Column {
            starts: [Offset::default() + start as usize, Offset::default() + first * channels],
            repeats: Loop { count: repeats, steps: steps.map(|step| Offset::default() + step) },
            lanes: pixels * channels,
            row: RowTaps { count, index, lanes: (reach * channels) as isize, real_lanes: [-start, end], lane_step },
            is_uniform,
            has_room,
            is_whole,
            sources: (!is_uniform || pixels > 1 && stride > 1).then_some(sources.cast()),
            indices,
            taps,
            counts,
        }
    }

    /// Goes through these `outputs`, as far as their first taps lie within one vector.
    #[inline(always)]
    fn per_lane<S: Simd, T: Lane>(&self, simd: S, outputs: Range<usize>, is_uniform: bool) -> PerLane<S, T> {
        let (width, channels, positions) = (&self.windows.axes[2], self.layout.channels, Vector::byte_positions(simd));
        let lanes_of =
            named_inlined!(|pixel: usize| Mask::<S, T::Bits>::between(simd, pixel * channels, (pixel + 1) * channels));
        let splat = named_inlined!(|number: i64| Vector::splat(simd, T::Bits::from_raw(number)));
        let (sources, counts) = (positions.cast(), Vector::splat(simd, T::from_f64(1.0)));
        let mut group = PerLane {
            sources,
            indices: splat(0),
            taps: splat(0),
            counts,
            base: None,
            real: (i64::MAX, 0),
            pixels: 0,
            reach: 0,
        };
        for (pixel, output) in outputs.enumerate() {
            let run = width.run_of(output);
            let source = match is_uniform {
                true => pixel * width.window.stride as usize,
                false if run.taps == 0 => 0,
                false => run.first_input.wrapping_sub(*group.base.get_or_insert(run.first_input)),
            };
            if source.saturating_add(1).saturating_mul(channels) > Vector::<S, T>::LANES {
                break;
            }
            let shift = Vector::splat(simd, source.wrapping_sub(pixel).wrapping_mul(channels * T::BYTES) as u8);
            group.sources = lanes_of(pixel).select((positions + shift).cast(), group.sources);
            group.taps = lanes_of(pixel).select(splat(run.taps as i64), group.taps);
            let index = splat(run.first_tap.wrapping_mul(self.windows.index_steps[2]));
            group.indices = lanes_of(if is_uniform { source } else { pixel }).select(index, group.indices);
            if self.with_counts {
                let counted = self.windows.forward[2].run_of(output).counted.max(1);
                group.counts = lanes_of(pixel).select(Vector::splat(simd, T::from_f64(counted as f64)), group.counts);
            }
            if run.taps > 0 {
                let first_tap = if is_uniform { run.first_tap } else { 0 };
                group.real = (group.real.0.min(first_tap), group.real.1.max(first_tap + run.taps as i64));
            }
            (group.pixels, group.reach) = (pixel + 1, group.reach.max(source + 1));
        }
        group
    }
}

/// The vectors of a group, as a [`Column`] has them, and what its pixels have in common.
struct PerLane<S: Simd, T: Lane> {
    sources: Vector<S, T::Bits>,
    indices: Vector<S, T::Bits>,
    taps: Vector<S, T::Bits>,
    counts: Vector<S, T>,
    /// The input that the sources count from, if the group is not uniform.
    base: Option<usize>,
    /// From the first tap that any pixel has to just past the last.
    real: (i64, i64),
    /// The group's outputs, and the inputs from its first source to its last.
    pixels: usize,
    reach: usize,
}
