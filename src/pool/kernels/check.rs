//! Checks a caller's indices. Each kernel rejects one of the bad ones.

use super::elements::{elements, for_each_part, sizes_of, vectorised};
use super::indices::{Divider, pixel_finder};
use super::{Call, Kernel, Verdict};
use crate::pool::shape::{NO_TAP, Run};

/// Only windows at the ends of an axis need a close look. If their indices lie in shorter slabs than this, and are not
/// rare, it is quicker to look at all.
const SHORTEST_SLAB: usize = 32;

/// Each uint8 index must be a real tap of its own window, or [`NO_TAP`].
pub static CHECK_TAPS: Kernel = Kernel::fixed("check-taps", |Call { isa, settings, windows, inputs, .. }| {
    let (sizes, taps) = (sizes_of(inputs[0]), elements::<u8>(inputs[0]));
    let bad = vectorised(
        isa,
        inlined!(|| {
            // One more than `NO_TAP` is 0.
            if usize::from(taps.iter().fold(0, |most, tap| tap.wrapping_add(1).max(most))) > settings.index_count {
                return taps.iter().copied().find(|tap| usize::from(tap.wrapping_add(1)) > settings.index_count);
            }
            for (axis, pooled) in windows.forward.iter().enumerate() {
                let (inner, unclipped) = (sizes[axis + 2..].iter().product::<usize>(), pooled.unclipped_outputs());
                let (step, kernel) = (Divider::new(windows.index_steps[axis]), Divider::new(pooled.window.kernel));
                // The first real tap of a window along this axis is in the low byte, and how many there are in the high one.
                let real_taps = named_inlined!(|output: usize| {
                    let Run { first_tap, taps, .. } = pooled.run_of(output);
                    first_tap as u16 & 0xff | (taps as u16) << 8
                });
                let is_real = named_inlined!(|tap: u8, real: u16| (kernel
                    .remainder(step.quotient(tap.into()))
                    .wrapping_sub(real & 0xff)
                    < real >> 8)
                    | (tap == NO_TAP));
                let mut are_real = true;
                if inner < SHORTEST_SLAB && (pooled.outputs() - unclipped.len()) * SHORTEST_SLAB > pooled.outputs() {
                    let term =
                        named_inlined!(|of: usize, index: usize| if of == axis + 1 { real_taps(index) } else { 0 });
                    for_each_part(
                        sizes,
                        (0, |a, b| a | b),
                        (term, |of, _| (of != axis + 1).then_some(0)),
                        inlined!(|part, table, base| {
                            for (&tap, real) in taps[part].iter().zip(table) {
                                are_real &= is_real(tap, real | base);
                            }
                        }),
                    );
                } else {
                    for output in (0..unclipped.start).chain(unclipped.end..pooled.outputs()) {
                        let real = real_taps(output);
                        for first in (output * inner..taps.len()).step_by(inner * pooled.outputs()) {
                            for &tap in &taps[first..first + inner] {
                                are_real &= is_real(tap, real);
                            }
                        }
                    }
                }
                if !are_real {
                    return (0..)
                        .zip(taps)
                        .find(|&(at, &tap)| !is_real(tap, real_taps(at / inner % pooled.outputs())))
                        .map(|(_, &tap)| tap);
                }
            }
            None
        }),
    );
    bad.map_or(Verdict::Done, |tap| Verdict::Reject(tap.into()))
});

/// Each int64 index must be under the count, or -1.
pub static CHECK_OFFSETS: Kernel = Kernel::fixed("check-offsets", |Call { isa, settings, inputs, .. }| {
    let (offsets, last) = (elements::<i64>(inputs[0]), settings.index_count as i64 - 1);
    // One or the other difference is negative for a bad index, unless the index itself is.
    let signs = named_inlined!(|offset: i64| offset.wrapping_add(1) | last.wrapping_sub(offset));
    if vectorised(isa, inlined!(|| offsets.iter().fold(0, inlined!(|all, &offset| all | signs(offset))))) >= 0 {
        return Verdict::Done;
    }
    offsets.iter().find(|offset| !(-1..=last).contains(offset)).map_or(Verdict::Done, |&offset| Verdict::Reject(offset))
});

/// Each offset in the whole tensor must lie in its own plane, or be -1. That is no rule, but all plans but the general
/// one rely on it.
pub static CHECK_PLANES: Kernel = Kernel::fixed("check-planes", |Call { isa, settings, windows, inputs, .. }| {
    let (offsets, pixel, mut stray) = (elements::<i64>(inputs[0]), pixel_finder(settings.index_unit), -1);
    vectorised(
        isa,
        inlined!(|| {
            for_each_part(
                sizes_of(inputs[0]),
                (0, i64::wrapping_add),
                windows.terms([0; 3], windows.plane_numbering()),
                inlined!(|part, firsts, base| {
                    for (&offset, first) in offsets[part].iter().zip(firsts) {
                        stray = stray.max(if pixel(offset, first.wrapping_add(base)) < settings.index_count as u64 {
                            -1
                        } else {
                            offset
                        });
                    }
                }),
            )
        }),
    );
    if stray < 0 { Verdict::Done } else { Verdict::Reject(stray) }
});
