//! Each window adds its value to its winner. That is scalar, but costs the same however much the windows overlap.

use super::landing::{Landing, with_landing};
use crate::element::Dtype;
use crate::pool::memory::{Block, for_each_line, tap_steps};
use crate::pool::select::NO_TAP;
use crate::pool::shape::Axes;

/// Adds to dense `totals`, by codes that are offsets in it from each window's first tap.
pub fn scatter_codes(axes: &Axes, gradient: &Block, codes: &Block, totals: &Block) {
    with_landing!(@add totals.dtype(), land => if codes.dtype() == Dtype::Int32 {
        scatter(axes, gradient, codes, totals, land, |origin, code: u32| code.wrapping_add(origin as u32) as usize)
    } else {
        scatter(axes, gradient, codes, totals, land, |origin, code: u64| origin.wrapping_add(code as usize))
    })
}

/// Lands values in dense `totals`, by checked tap numbers.
pub fn scatter_taps(landing: Landing, axes: &Axes, gradient: &Block, taps: &Block, totals: &Block) {
    let ([depths, heights, widths], steps) = (axes.map(|axis| axis.window.kernel), tap_steps(axes, totals.strides()));
    let mut offsets = [0; 256];
    let mut slots = offsets.iter_mut();
    for (depth, height) in (0..depths).flat_map(|depth| (0..heights).map(move |height| (depth, height))) {
        let row = depth.wrapping_mul(steps[0]).wrapping_add(height.wrapping_mul(steps[1]));
        for (width, slot) in (0..widths).zip(&mut slots) {
            *slot = row.wrapping_add(width.wrapping_mul(steps[2])) as usize;
        }
    }
    let offset_of = |origin: usize, tap: u8| {
        if tap == NO_TAP { usize::MAX } else { origin.wrapping_add(offsets[usize::from(tap)]) }
    };
    with_landing!(landing, totals.dtype(), land => scatter(axes, gradient, taps, totals, land, offset_of))
}

/// An offset outside `totals` drops its gradient.
#[inline(never)]
fn scatter<G: Copy, C: Copy>(
    axes: &Axes,
    gradient: &Block,
    codes: &Block,
    totals: &Block,
    land: impl Fn(&mut G, G),
    offset_of: impl Fn(usize, C) -> usize,
) {
    assert!(gradient.dtype() == totals.dtype() && codes.dtype().size() == size_of::<C>());
    // SAFETY: the block is this task's to write, and of this type.
    let slots = unsafe { totals.elements::<G>() };
    for_each_line([gradient, codes], axes, totals.strides(), |line| {
        // SAFETY: both blocks have these types, and nothing writes them now.
        let (gradient, codes) = unsafe { (line.read::<G>(gradient), line.read::<C>(codes)) };
        for (element, (&gradient, &code)) in gradient.iter().zip(codes).enumerate() {
            if let Some(slot) = slots.get_mut(offset_of(line.origin_of(element), code)) {
                land(slot, gradient);
            }
        }
    });
}
