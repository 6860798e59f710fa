//! Long windows along rows of narrow pixels, where a scan would fill only a few lanes.
//!
//! The padded tile is taken as one signal, and every position gets the combination of a short box of taps. A window
//! is then a few boxes. If it is many, their starts lie a vector apart, and so can be scanned with every lane in use.
//! Results that straddle two rows are computed and never read.

use super::Link;
use super::boxes::Line;
use super::cascade::fold_short_line;
use super::nest::Nest;
use super::slide::scan;
use crate::addressing::window::WindowAxis;
use crate::pool::kernels::{Loop, MAX_TAPS, Reduction};
use crate::pool::memory::{Block, Workspace, volume};

/// The scratch in tiles: the boxes, the remainders of sums, the scans, and the overrun of two of them.
pub const COPIES: usize = 5;
/// A shorter window costs less in one step.
pub const FEWEST_TAPS: i64 = 9;
const LONGEST_BOX: usize = 16;
/// A window of more boxes than this is scanned.
const MOST_FOLDED_BOXES: usize = 10;

/// `source` is dense, and `window` is unclipped on its rows.
pub(super) fn pass(mut workspace: Workspace, link: Link, window: &WindowAxis, source: &Block, target: &Block) -> bool {
    assert!(source.is_dense_from(0));
    let bytes = volume(source.sizes()) * source.dtype().size();
    let (taps, tap_bytes) = (window.kernel as usize, window.dilation as usize * source.pixel_bytes());
    let vector_bytes = workspace.isa.vector_bytes();
    let scans = taps > MOST_FOLDED_BOXES.pow(2);
    let box_taps = if scans { vector_bytes.div_ceil(tap_bytes).min(LONGEST_BOX) } else { taps.isqrt() };
    let (boxes, spare_taps, box_bytes) = (taps / box_taps, taps % box_taps, box_taps * tap_bytes);
    let overrun = if scans { 4 * box_bytes } else { 0 };

    let (first_link, last_link) = link.split();
    let mut alarmed = false;
    let mut boxes_of = |workspace: &mut Workspace, taps: usize| {
        let boxed = workspace.bytes(bytes + overrun);
        let nest = Nest::line(source.data(), boxed, bytes - (taps - 1) * tap_bytes, source.readable_end());
        alarmed |= fold_short_line(workspace, first_link, &nest, Line::plain(taps, tap_bytes));
        boxed
    };
    let boxed = boxes_of(&mut workspace, box_taps);

    // The taps of the last step, as offsets from the boxes.
    let (mut offsets, mut count) = ([0; MAX_TAPS], if scans { 1 } else { boxes });
    if scans {
        let scanned = workspace.bytes(bytes + overrun);
        let rows = (bytes - (taps - 1) * tap_bytes).div_ceil(box_bytes);
        // The kernel scans four columns at once. Where a row has fewer, stretches of the signal stand in.
        let stretches = if box_bytes < vector_bytes { 1 } else { (4 / box_bytes.div_ceil(vector_bytes)).max(1) };
        let rows = rows.div_ceil(stretches);
        let stretch = Loop { count: stretches, source: rows * box_bytes, target: rows * box_bytes };
        let nest = Nest::line(boxed, scanned, box_bytes, usize::MAX).around(stretch);
        let (output, kernel) = (rows as i64, boxes as i64);
        let over_boxes = WindowAxis { input: output + kernel - 1, output, kernel, stride: 1, dilation: 1, pad: 0 };
        scan(&workspace, last_link.split().0, &nest, &over_boxes, (box_bytes, box_bytes), 0);
        offsets[0] = scanned.addr() - boxed.addr();
    } else {
        (0..boxes).for_each(|index| offsets[index] = index * box_bytes);
    }
    if spare_taps > 0 {
        // An extreme may see a tap twice, so its last box just overlaps. A sum needs a shorter one.
        offsets[count] = match link.reducer.reduction {
            Reduction::Sum | Reduction::ShrunkSum => {
                boxes_of(&mut workspace, spare_taps).addr() - boxed.addr() + boxes * box_bytes
            }
            _ => (taps - box_taps) * tap_bytes,
        };
        count += 1;
    }

    let mut nest = Nest { source: boxed, readable_end: usize::MAX, ..Nest::between(source, target) };
    nest.along(2).source = source.pixel_bytes() * window.stride as usize;
    nest.fold(&workspace, last_link, &offsets[..count], &[0; MAX_TAPS][..count]);
    alarmed
}
