//! Folds a line of any number of taps.

use super::Link;
use super::boxes::Line;
use super::nest::Nest;
use crate::pool::kernels::{Loop, MAX_TAPS, Reduction};
use crate::pool::memory::Workspace;

/// The most distant rows that are read side by side.
pub const FEW_TAPS: usize = 16;
/// The taps of one part of a cascade.
const PART_TAPS: usize = 8;
/// The most partial results that one call writes.
const BATCH_BYTES: usize = 64 << 10;
/// The most of a target that a cascade of many levels works on at once.
const PIECE_BYTES: usize = 4 << 10;
/// Two batches, and four pieces for each of 16 levels, which is more than any memory holds taps for.
pub const CASCADE_BYTES: usize = 2 * BATCH_BYTES + 16 * 4 * PIECE_BYTES;

/// Many taps go through a tree of partial results, which keeps sums accurate and reads few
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
