//! A pass that loads every tap, and the loop that suits each box of its windows.

use super::boxes::{BoxOfWindows, Line, for_each_box};
use super::cascade::{FEW_TAPS, fold_line};
use super::nest::Nest;
use super::{Link, Windows};
use crate::pool::kernels::{Loop, Reduction};
use crate::pool::memory::{Block, Workspace};

/// Their shared taps add up in pairs, which rounds no more often than a plain fold's do in fours.
pub const MOST_SHINGLED_TAPS: usize = 17;
/// They are summed one after another.
pub const MOST_HALVED_ROWS: usize = 9;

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
    for_each_box(windows, pooled, counts, source, target, |taps| {
        fold_box(&workspace, if counts { Link { divisor: taps.counted, ..link } } else { link }, taps)
    })
}

#[inline]
fn fold_box(workspace: &Workspace, link: Link, taps: &BoxOfWindows) -> bool {
    let BoxOfWindows { nest, lines, first_code, .. } = taps;
    if let Some(alarmed) = fold_halving(workspace, link, nest, lines) {
        return alarmed;
    }
    // Routing compares each tap with its own code, so its taps cannot be shared or regrouped.
    let count = lines[0].count * lines[1].count * lines[2].count;
    let may_regroup = count > 2 && link.reducer.reduction != Reduction::Routed;
    if let Some(axis) = (0..3).find(|&axis| may_regroup && lines[axis].count == count) {
        let line = Line { first_code: *first_code, ..lines[axis] };
        if let Some(alarmed) = fold_shingles(workspace, link, nest, axis, line) {
            return alarmed;
        } else if count > FEW_TAPS {
            return fold_line(*workspace, link, nest, line);
        }
    }
    taps.listed(|offsets, codes| nest.fold(workspace, link, offsets, codes))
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
    let kernel = link.kernels(workspace).0.halving?[widths.count - 2][usize::from(rows == widths.count)];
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
