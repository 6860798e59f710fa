//! Cuts a tile's outputs into boxes whose windows have the same real taps, and turns each into loops.

use std::mem::MaybeUninit;

use super::super::entry::Layout;
use super::columns::Column;
use crate::pool::kernels::Windows;
use crate::reduce::kernels::Offset;
use crate::simd::{Lane, Mask, Simd, Vector};

pub const MOST_TAPS: usize = 256;

/// Evenly spaced outputs along one axis, whose windows have the same real taps.
#[derive(Clone, Copy)]
pub struct AxisRun {
    /// In the input and in the output: where the first lies, and the step to the next.
    pub firsts: [usize; 2],
    pub steps: [usize; 2],
    pub outputs: usize,
    pub taps: usize,
    /// What the first real tap adds to an index.
    pub index: i64,
    /// This axis's factor of an average's divisor.
    pub count: f64,
}

/// The runs of an axis from output `first` on. Unclipped windows repeat with the period `spacing`, a run for each
/// phase.
pub fn runs(windows: &Windows, axis: usize, with_counts: bool, first: usize) -> impl Iterator<Item = AxisRun> {
    let (pooled, whole, mut next) = (&windows.axes[axis], &windows.forward[axis], first);
    // The pass may divide along an axis that it does not pool.
    let (unclipped, period) = (if with_counts { whole } else { pooled }.unclipped_outputs(), pooled.spacing as usize);
    let single = move |output: usize| {
        let run = pooled.run_of(output);
        let count = if with_counts { whole.run_of(output).counted.max(1) as f64 } else { 1.0 };
        let index = run.first_tap.wrapping_mul(windows.index_steps[axis]);
        AxisRun { firsts: [run.first_input, output], steps: [0, 1], outputs: 1, taps: run.taps, index, count }
    };
    std::iter::from_fn(move || {
        let mut run = (next < pooled.outputs()).then(|| single(next))?;
        if unclipped.contains(&next) {
            (run.steps, run.outputs) =
                ([pooled.window.stride as usize, period], (unclipped.end - next).div_ceil(period));
            next = if next + 1 - unclipped.start.max(first) == period { unclipped.end } else { next + 1 };
            return Some(run);
        }
        next += 1;
        // Many adaptive windows in a row are alike, and so are the empty ones.
        while next < pooled.outputs() && !unclipped.contains(&next) {
            let AxisRun { firsts: [input, _], taps, index, count, .. } = single(next);
            let step = if run.outputs == 1 { input.wrapping_sub(run.firsts[0]) } else { run.steps[0] };
            if (taps, index, count, input)
                != (run.taps, run.index, run.count, run.firsts[0].wrapping_add(step.wrapping_mul(run.outputs)))
            {
                break;
            }
            (run.steps[0], run.outputs, next) = (step, run.outputs + 1, next + 1);
        }
        Some(run)
    })
}

#[inline(never)]
pub fn write_runs<'a>(
    windows: &Windows,
    axis: usize,
    with_counts: bool,
    room: &'a mut [MaybeUninit<AxisRun>],
) -> &'a [AxisRun] {
    let count = runs(windows, axis, with_counts, 0).zip(&mut *room).map(|(run, room)| room.write(run)).count();
    // SAFETY: so many have just been written.
    unsafe { room[..count].assume_init_ref() }
}

#[derive(Clone, Copy)]
pub struct Tap<S: Simd, T: Lane> {
    /// From the box's first input.
    pub at: Offset,
    pub index: i64,
    /// The lanes to load, and the end of them.
    pub mask: Mask<S, T::Bits>,
    pub end: u8,
    /// Among the taps of its row.
    pub number: u8,
}

#[derive(Clone, Copy, Default)]
pub struct Loop {
    pub count: usize,
    /// In the input, and in the output.
    pub steps: [Offset; 2],
}

/// A box, or a part of one.
#[derive(Clone, Copy)]
pub struct Sweep<'a, S: Simd, T: Lane> {
    pub column: &'a Column<S, T>,
    pub taps: &'a [Tap<S, T>],
    pub nest: &'a LoopNest,
}

/// Each pair of offsets is in the input and in the output.
#[derive(Clone, Copy)]
pub struct LoopNest {
    /// What the first real row adds to an index, and the factor of an average's divisor for depth and height.
    pub first_index: i64,
    pub count: f64,
    pub starts: [Offset; 2],
    /// From the outermost. Inside them, one more goes through the column's lanes by `lane_step`.
    pub loops: [Loop; 3],
    pub lane_step: usize,
    /// From the first vector of a block to the second, and to the third. The fourth lies as far from that.
    pub member_steps: [[Offset; 2]; 2],
    /// Whether it is for the loops of `few_taps`, which take no blocks.
    pub has_few_taps: bool,
}

pub struct Boxes<'a> {
    pub layout: &'a Layout,
    pub windows: &'a Windows,
    /// The runs of depth and height.
    pub rows: [&'a [AxisRun]; 2],
    pub with_counts: bool,
    /// Whether the kernel can load a tap that starts on a pad.
    pub masks_pads: bool,
    /// The vectors in a block: 1 or 4.
    pub members: usize,
    /// The most taps for which the kernel has loops of their own, or 0.
    pub few_taps: usize,
}

impl Boxes<'_> {
    /// Visits each row from left to right, since a whole vector may write past its own lanes.
    #[inline(never)]
    pub fn for_each<S: Simd, T: Lane>(
        &self,
        simd: S,
        room: &mut [MaybeUninit<Tap<S, T>>],
        visit: &mut dyn FnMut(Sweep<S, T>),
    ) {
        let (Layout { planes, input, output, .. }, [depths, heights]) = (*self.layout, self.rows);
        let along = |axis: usize, places: [usize; 2]| [input[axis] * places[0], output[axis] * places[1]];
        self.for_each_column(simd, &mut |column: &Column<S, T>| {
            let few_taps = if column.is_uniform { self.few_taps } else { self.few_taps.min(1) };
            for depth in depths {
                for height in heights {
                    let first_index = self.windows.first_index.wrapping_add(depth.index).wrapping_add(height.index);
                    let taps = simd.enter(inlined!(|| {
                        self.write_taps(simd, [depth.taps, height.taps], first_index, &column.row, room)
                    }));
                    let mut nest = LoopNest {
                        first_index,
                        count: depth.count * height.count,
                        starts: moved(moved(column.starts, along(1, depth.firsts), 1), along(2, height.firsts), 1),
                        loops: Default::default(),
                        lane_step: Vector::<S, T>::LANES,
                        member_steps: Default::default(),
                        has_few_taps: column.is_whole && (1..=few_taps).contains(&taps.len()),
                    };
                    let looped =
                        |axis: usize, count: usize, steps: [usize; 2]| Loop { count, steps: along(axis, steps) };
                    let (depths, heights) =
                        (looped(1, depth.outputs, depth.steps), looped(2, height.outputs, height.steps));
                    let loops = [looped(0, planes, [1, 1]), depths, heights, column.repeats];
                    let visit = &mut |nest: &LoopNest| visit(Sweep { column, taps, nest });
                    match nest.has_few_taps {
                        true => nest.nested(loops, visit),
                        false => nest.in_blocks(self.members, column.lanes, loops, visit),
                    }
                }
            }
        });
    }

    /// The taps of so many slices and rows, each of which has those of `row`.
    #[inline(always)]
    fn write_taps<'a, S: Simd, T: Lane>(
        &self,
        simd: S,
        [slices, rows]: [usize; 2],
        first_index: i64,
        row: &RowTaps,
        room: &'a mut [MaybeUninit<Tap<S, T>>],
    ) -> &'a [Tap<S, T>] {
        let (step, count) = (|axis| self.layout.tap_step(self.windows, axis), slices * rows * row.count);
        let (depth, height, width) = (step(0), step(1), step(2));
        let (mut at, mut index, [mut first, mut end]) =
            (Offset::default(), first_index.wrapping_add(row.index), row.real_lanes);
        for number in 0..row.count.min(count) {
            let clip = |lane: isize| lane.max(0).min(row.lanes) as usize;
            let mask = Mask::between(simd, clip(first), clip(end));
            let (mut in_slice, mut place) =
                (Tap { at, index, mask, end: clip(end) as u8, number: number as u8 }, number);
            for _ in 0..slices {
                let mut tap = in_slice;
                for _ in 0..rows {
                    room[place].write(tap);
                    (tap.at, tap.index, place) =
                        (tap.at + height.0, tap.index.wrapping_add(height.1), place + row.count);
                }
                (in_slice.at, in_slice.index) = (in_slice.at + depth.0, in_slice.index.wrapping_add(depth.1));
            }
            (at, index) = (at + width.0, index.wrapping_add(width.1));
            (first, end) = (first.saturating_sub(row.lane_step), end.saturating_sub(row.lane_step));
        }
        // SAFETY: so many have just been written.
        unsafe { room[..count].assume_init_ref() }
    }
}

#[inline(always)]
pub fn moved(starts: [Offset; 2], steps: [Offset; 2], times: usize) -> [Offset; 2] {
    [starts[0] + steps[0] * times, starts[1] + steps[1] * times]
}

/// The taps of a column in one row.
#[derive(Clone, Copy)]
pub struct RowTaps {
    pub count: usize,
    /// What the first adds to an index.
    pub index: i64,
    /// The most lanes that a tap needs, where the real ones of the first start and end, and how those move for the
    /// next.
    pub lanes: isize,
    pub real_lanes: [isize; 2],
    pub lane_step: isize,
}

impl LoopNest {
    /// Where a `member` of a block lies from the first: in the input for `side` 0, and in the output for 1.
    #[inline(always)]
    pub fn member(&self, member: usize, side: usize) -> Offset {
        self.member_steps[0][side] * (member % 2) + self.member_steps[1][side] * (member / 2)
    }

    /// Takes the blocks from the lanes, or from the innermost of the `loops` that repeats little work. The last block
    /// of a loop overlaps the one before.
    fn in_blocks(&mut self, members: usize, column_lanes: usize, mut loops: [Loop; 4], visit: &mut dyn FnMut(&Self)) {
        // From 0, for at most an eighth of the work repeated, to 4.
        let waste = |count: usize| match count {
            _ if count < members => 4,
            _ if count.wrapping_neg() & (members - 1) <= count / 8 => 0,
            8.. => 1,
            7 => 2,
            _ => 3,
        };
        let (lanes, vectors) = (self.lane_step, column_lanes.div_ceil(self.lane_step));
        let axis =
            (0..4).fold(0, |best, axis| if waste(loops[axis].count) <= waste(loops[best].count) { axis } else { best });
        let (Loop { count, steps }, in_line) = (loops[axis], |steps| [steps, moved(steps, steps, 1)]);
        // The vectors of one pixel are read in the order of memory, which makes up for repeating some.
        if column_lanes >= members * lanes && (waste(vectors) <= waste(count) || loops[3].count > 1) {
            (self.lane_step, self.member_steps) = (members * lanes, in_line([Offset::default() + lanes; 2]));
        } else if count >= members {
            self.member_steps = in_line(steps);
            loops[axis] = Loop { count: count >> members.ilog2(), steps: moved(Default::default(), steps, members) };
            let left = count & (members - 1);
            if left > 0 {
                self.nested(loops, visit);
                // What is left of this axis can take its blocks from another.
                if left < 3 && (0..4).any(|other| other != axis && loops[other].count >= members) {
                    (self.starts, self.member_steps) = (moved(self.starts, steps, count - left), Default::default());
                    loops[axis] = Loop { count: left, steps };
                    return self.in_blocks(members, column_lanes, loops, visit);
                }
                (self.starts, loops[axis].count) = (moved(self.starts, steps, count - members), 1);
            }
        } else {
            return self.in_pairs(0, column_lanes, loops, visit);
        }
        self.nested(loops, visit);
    }

    /// With no loop as long as a block, its members come in pairs from two. So many are `found`. A step for which there
    /// is no loop stays 0, and a vector is then computed twice.
    fn in_pairs(mut self, found: usize, column_lanes: usize, mut loops: [Loop; 4], visit: &mut dyn FnMut(&Self)) {
        let Some(axis) = (0..4).rfind(|&axis| loops[axis].count > 1).filter(|_| found < 2) else {
            if found < 2 && column_lanes >= 2 * self.lane_step {
                (self.member_steps[found], self.lane_step) =
                    ([Offset::default() + self.lane_step; 2], 2 * self.lane_step);
            }
            return self.nested(loops, visit);
        };
        let Loop { count, steps } = loops[axis];
        (self.member_steps[found], loops[axis].count) = (steps, 1);
        for first in 0..count - 1 {
            LoopNest { starts: moved(self.starts, steps, first), ..self }.in_pairs(
                found + 1,
                column_lanes,
                loops,
                visit,
            );
        }
    }

    /// The kernel has one loop less, so it is called for each turn of the first. Those of one turn go outermost.
    fn nested(&mut self, mut loops: [Loop; 4], visit: &mut dyn FnMut(&Self)) {
        for axis in 1..4 {
            if loops[axis].count == 1 {
                (1..=axis).rev().for_each(|later| loops.swap(later - 1, later));
            }
        }
        let ([outermost, others @ ..], starts) = (loops, self.starts);
        self.loops = others;
        for _ in 0..outermost.count {
            visit(self);
            self.starts = moved(self.starts, outermost.steps, 1);
        }
        self.starts = starts;
    }
}
