//! A pass that loads every tap. Padding is resolved here: each run of windows gets only its real taps.

use super::nest::Nest;
use super::{Link, Windows};
use crate::pool::kernels::{Loop, MAX_TAPS, Reduction};
use crate::pool::memory::{Block, Workspace};
use crate::pool::shape::{Axis, Run};

/// The most distant rows that are read side by side.
pub const FEW_TAPS: usize = 16;
/// Their shared taps add up in pairs, which rounds no more often than [`MAX_TAPS`] do in fours.
pub const MOST_SHINGLED_TAPS: usize = 17;
/// They are summed one after another.
pub const MOST_HALVED_ROWS: usize = 9;
/// The taps of one part of a cascade.
const PART_TAPS: usize = 8;
/// The most partial results that one call writes.
const BATCH_BYTES: usize = 64 << 10;
/// The most of a target that a cascade of many levels works on at once.
const PIECE_BYTES: usize = 4 << 10;
/// Two batches, and four pieces for each of 16 levels, which is more than any memory holds taps for.
pub const CASCADE_BYTES: usize = 2 * BATCH_BYTES + 16 * 4 * PIECE_BYTES;

/// Evenly spaced taps.
#[derive(Clone, Copy)]
pub struct Line {
    pub count: usize,
    /// In bytes.
    pub step: usize,
    pub first_code: i64,
    pub code_step: i64,
}

impl Line {
    pub fn plain(count: usize, step: usize) -> Line {
        Line { count, step, first_code: 0, code_step: 0 }
    }

    #[inline]
    fn code(&self, tap: usize) -> i64 {
        self.first_code.wrapping_add((tap as i64).wrapping_mul(self.code_step))
    }
}

/// Pools the axes marked in `pooled`. With `counts`, it divides each window by its count over all three.
#[inline]
pub(super) fn pass(
    workspace: Workspace,
    link: Link,
    windows: &Windows,
    pooled: [bool; 3],
    counts: bool,
    source: &Block,
    target: &Block,
) -> bool {
    let whole = Nest::between(source, target);
    // An axis that is not pooled here is cut into runs only if their counts are needed.
    let untouched: [Axis; 3] = std::array::from_fn(|axis| Axis::identity(target.sizes()[axis + 1]));
    let runs = |axis: usize| {
        let windows = if pooled[axis] || counts { &windows.axes[axis] } else { &untouched[axis] };
        windows.runs().filter(|run| run.taps > 0)
    };
    let mut alarmed = false;
    for depth in runs(0) {
        for height in runs(1) {
            for width in runs(2) {
                let mut link = link;
                if counts {
                    link.divisor = depth.counted as f64 * height.counted as f64 * width.counted as f64;
                }
                alarmed |= fold_runs(&workspace, link, windows, pooled, [depth, height, width], whole);
            }
        }
    }
    alarmed
}

/// Folds the box of outputs where one run of each axis meets the others.
#[inline]
fn fold_runs(
    workspace: &Workspace,
    link: Link,
    windows: &Windows,
    pooled: [bool; 3],
    runs: [Run; 3],
    mut nest: Nest,
) -> bool {
    let (mut lines, mut first_code) = ([Line::plain(1, 0); 3], windows.first_code);
    for (axis, run) in runs.iter().enumerate() {
        let (steps, window) = (*nest.along(axis), &windows.axes[axis].window);
        let first_input = if pooled[axis] { run.first_input } else { run.first_output };
        nest = nest.advanced(first_input.wrapping_mul(steps.source), run.first_output.wrapping_mul(steps.target));
        nest.along(axis).count = run.outputs;
        if pooled[axis] {
            let (step, code_step) = (steps.source.wrapping_mul(window.dilation as usize), windows.code_steps[axis]);
            nest.along(axis).source = steps.source.wrapping_mul(window.stride as usize);
            lines[axis] = Line { count: run.taps, step, first_code: 0, code_step };
            first_code = first_code.wrapping_add(run.first_tap.wrapping_mul(code_step));
        }
    }
    let taps = lines[0].count * lines[1].count * lines[2].count;
    if let Some(alarmed) = fold_halving(workspace, link, &nest, &lines) {
        return alarmed;
    }
    // Routing compares each tap with its own code, so its taps cannot be shared or regrouped.
    let may_regroup = taps > 2 && link.reducer.reduction != Reduction::Routed;
    if let Some(axis) = (0..3).find(|&axis| may_regroup && lines[axis].count == taps) {
        let line = Line { first_code, ..lines[axis] };
        if let Some(alarmed) = fold_shingles(workspace, link, &nest, axis, line) {
            return alarmed;
        } else if taps > FEW_TAPS {
            return fold_line(*workspace, link, &nest, line);
        }
    }
    let (mut offsets, mut codes, mut count) = ([0; MAX_TAPS], [0; MAX_TAPS], 0);
    for depth in 0..lines[0].count {
        for height in 0..lines[1].count {
            let row_code = first_code.wrapping_add(lines[0].code(depth)).wrapping_add(lines[1].code(height));
            for width in 0..lines[2].count {
                offsets[count] = depth * lines[0].step + height * lines[1].step + width * lines[2].step;
                codes[count] = row_code.wrapping_add(lines[2].code(width));
                count += 1;
            }
        }
    }
    nest.fold(workspace, link, &offsets[..count], &codes[..count])
}

/// Folds windows 2 or 3 wide and 2 apart over single lanes, if the kernels and the nest allow it.
#[inline]
fn fold_halving(workspace: &Workspace, link: Link, nest: &Nest, [depths, heights, widths]: &[Line; 3]) -> Option<bool> {
    let (mut nest, lane) = (*nest, link.reducer.lane_bytes);
    let steps = std::mem::replace(nest.along(2), Loop::ONCE);
    let is_single = nest.length == lane && widths.step == lane && steps.target == lane && steps.source == 2 * lane;
    let rows = depths.count * heights.count;
    if !is_single || !(2..=3).contains(&widths.count) || steps.count < 3 || rows > MOST_HALVED_ROWS {
        return None;
    }
    let kernel = link.kernels(workspace).0.halving?[widths.count - 2];
    let offsets: [usize; MOST_HALVED_ROWS] = std::array::from_fn(|row| {
        (row / heights.count).wrapping_mul(depths.step).wrapping_add((row % heights.count).wrapping_mul(heights.step))
    });
    // Rows that follow each other on both sides make one long row.
    nest.length = steps.count * lane;
    for outer in nest.loops.iter_mut().rev() {
        if outer.count > 1 && (outer.source, outer.target) != (2 * nest.length, nest.length) {
            break;
        }
        nest.length *= std::mem::replace(&mut outer.count, 1);
    }
    Some(nest.call(workspace, link, kernel, (&offsets[..rows], &[]), 0))
}

/// Folds windows that are one tap apart along `axis` a few at a time, if the kernels and the nest allow it.
fn fold_shingles(workspace: &Workspace, link: Link, nest: &Nest, axis: usize, line: Line) -> Option<bool> {
    let (mut nest, together) = (*nest, if line.count == 3 { 2 } else { 4 });
    let steps = *nest.along(axis);
    if steps.source != line.step || steps.count < together || line.count > MOST_SHINGLED_TAPS {
        return None;
    }
    let kernel = link.kernels(workspace).0.shingled?[if together == 2 { 0 } else { 1 + line.count % 2 }];
    let offsets: [usize; MOST_SHINGLED_TAPS + 3] = std::array::from_fn(|tap| tap * line.step);
    let taps = (&offsets[..line.count + together - 1], &[0; MOST_SHINGLED_TAPS][..]);
    let mut groups = |first: usize, count: usize| {
        *nest.along(axis) = Loop { count, source: together * steps.source, target: together * steps.target };
        let groups = nest.advanced(first * steps.source, first * steps.target).merged();
        (groups.length >= workspace.isa.vector_bytes())
            .then(|| groups.call(workspace, link, kernel, taps, steps.target))
    };
    let alarmed = groups(0, steps.count / together)?;
    // The last group repeats a few windows rather than leave some to another kernel.
    Some(alarmed | (steps.count % together > 0 && groups(steps.count - together, 1)?))
}

/// Folds any number of taps. Many go through a tree of partial results, which keeps sums accurate and reads few
/// rows at a time.
pub(super) fn fold_line(mut workspace: Workspace, link: Link, nest: &Nest, line: Line) -> bool {
    let nest = nest.merged();
    let vector_bytes = workspace.isa.vector_bytes();
    // Where the taps lie side by side and each fills little of a vector, a part takes every so many of them.
    let is_ordered = matches!(link.reducer.reduction, Reduction::Winner(_));
    let taps_a_vector = vector_bytes.div_ceil(nest.length);
    let interleaves = !is_ordered && line.step == nest.length && taps_a_vector > 2 && line.count >= 2 * taps_a_vector;
    let most_taps = if line.step <= 256 && !interleaves { MAX_TAPS } else { FEW_TAPS };
    if line.count <= most_taps {
        return fold_short_line(&workspace, link, &nest, line);
    }

    let mut taps = if interleaves { PART_TAPS.min(line.count / taps_a_vector) } else { PART_TAPS };
    let is_batched = nest.volume().saturating_mul(line.count.div_ceil(taps)) <= BATCH_BYTES;
    if !is_batched {
        if nest.volume() > PIECE_BYTES {
            return nest.halves().iter().fold(false, |alarmed, half| alarmed | fold_line(workspace, link, half, line));
        }
        taps = line.count.div_ceil(4);
    }
    let (whole_parts, parts) = (line.count / taps, line.count.div_ceil(taps));
    let partial = workspace.bytes(nest.volume() * parts);
    let (mut into_parts, mut from_parts) =
        (Nest { target: partial, ..nest }, Nest { source: partial, readable_end: usize::MAX, ..nest });
    let mut step = parts * nest.length;
    for (into, from) in into_parts.loops.iter_mut().zip(&mut from_parts.loops).rev() {
        (into.target, from.source, step) = (step, step, step * into.count);
    }

    let (first_link, last_link) = link.split();
    let mut alarmed = false;
    if is_batched {
        let (part_step, step) =
            if interleaves { (line.step, whole_parts * line.step) } else { (taps * line.step, line.step) };
        let batch = into_parts.around(Loop { count: whole_parts, source: part_step, target: nest.length });
        alarmed = fold_short_line(&workspace, first_link, &batch, Line { count: taps, step, ..line });
    }
    for part in if is_batched { whole_parts } else { 0 }..parts {
        let nest = into_parts.advanced(part * taps * line.step, part * nest.length);
        alarmed |= fold_line(workspace, first_link, &nest, Line { count: taps.min(line.count - part * taps), ..line });
    }
    let code_step = line.code_step.wrapping_mul(taps as i64);
    fold_line(workspace, last_link, &from_parts, Line { count: parts, step: nest.length, first_code: 0, code_step });
    alarmed
}

#[inline(never)]
pub(super) fn fold_short_line(workspace: &Workspace, link: Link, nest: &Nest, line: Line) -> bool {
    let (mut offsets, mut codes) = ([0; MAX_TAPS], [0; MAX_TAPS]);
    for tap in 0..line.count {
        (offsets[tap], codes[tap]) = (tap * line.step, line.code(tap));
    }
    nest.fold(workspace, link, &offsets[..line.count], &codes[..line.count])
}
