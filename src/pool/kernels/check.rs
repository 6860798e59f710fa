//! Checks a caller's indices. Each kernel rejects one of the bad ones.

use std::ops::Range;

use super::elements::{elements, for_each_part, sizes_of};
use super::indices::{Divider, pixel_finder};
use super::{Call, Kernel, Verdict, Windows};
use crate::pool::shape::{Axis, NO_TAP, Run};
use crate::simd::vectorised;

/// Only windows at the ends of an axis need a close look. If their indices lie in shorter slabs than this, and are not
/// rare, it is quicker to look at all.
const SHORTEST_SLAB: usize = 32;

/// Each uint8 index must be a real tap of its own window, or [`NO_TAP`].
pub static CHECK_TAPS: Kernel = Kernel::fixed("check-taps", |Call { isa, settings, windows, inputs, .. }| {
    let (sizes, taps, count) = (sizes_of(inputs[0]), elements::<u8>(inputs[0]), settings.index_count);
    let axes = [0, 1, 2].map(|axis| TapAxis::new(windows, axis, sizes));
    let bad = vectorised(
        isa,
        inlined!(move || {
            // One more than `NO_TAP` is 0.
            if usize::from(taps.iter().fold(0, |most, tap| tap.wrapping_add(1).max(most))) > count {
                return taps.iter().copied().find(|tap| usize::from(tap.wrapping_add(1)) > count);
            }
            let are_real = if count <= u32::BITS as usize && axes.iter().any(TapAxis::has_short_slabs) {
                are_real_by_bits(&axes, sizes, taps)
            } else {
                // A loop, since `all` is left out of line, and then compiled without the instruction set.
                let mut are_real = true;
                for axis in &axes {
                    are_real &= axis.are_real(sizes, taps);
                }
                are_real
            };
            let is_padding = |&(at, &tap): &(usize, &u8)| {
                axes.iter().any(|axis| !axis.is_real(tap, axis.real_taps(at / axis.slab % axis.pooled.outputs())))
            };
            if are_real { None } else { taps.iter().enumerate().find(is_padding).map(|(_, &tap)| tap) }
        }),
    );
    bad.map_or(Verdict::Done, |tap| Verdict::Reject(tap.into()))
});

/// Checks all axes at once, with a bit for each tap of a window that is padding.
#[inline(always)]
fn are_real_by_bits(axes: &[TapAxis; 3], sizes: [usize; 5], taps: &[u8]) -> bool {
    let padding = named_inlined!(|axis: usize, output: usize| match axis {
        1..=3 if !axes[axis - 1].unclipped.contains(&output) => {
            let real = axes[axis - 1].real_taps(output);
            (0..32).fold(0, inlined!(|bits, tap| bits | u32::from(!axes[axis - 1].is_real(tap, real)) << tap))
        }
        _ => 0,
    });
    let mut found = 0;
    for_each_part(
        sizes,
        (0, |a, b| a | b),
        (padding, |axis, _| (axis % 4 == 0).then_some(0)),
        inlined!(|part, table, base| for (&tap, bits) in taps[part].iter().zip(table) {
            found |= (bits | base).unbounded_shr(tap.into());
        }),
    );
    found & 1 == 0
}

/// One pooled axis, as the numbers of taps count along it.
struct TapAxis<'a> {
    number: usize,
    pooled: &'a Axis,
    unclipped: Range<usize>,
    /// The indices from one output along it to the next.
    slab: usize,
    /// What one tap adds to a number, and what the whole kernel does.
    step: u16,
    period: Divider,
}

impl<'a> TapAxis<'a> {
    fn new(windows: &'a Windows, number: usize, sizes: [usize; 5]) -> Self {
        let (pooled, step) = (&windows.forward[number], windows.index_steps[number]);
        let (unclipped, slab) = (pooled.unclipped_outputs(), sizes[number + 2..].iter().product());
        TapAxis {
            number,
            pooled,
            unclipped,
            slab,
            step: step as u16,
            period: Divider::new(step * pooled.window.kernel),
        }
    }

    fn has_short_slabs(&self) -> bool {
        let outputs = self.pooled.outputs();
        self.slab < SHORTEST_SLAB && (outputs - self.unclipped.len()) * SHORTEST_SLAB > outputs
    }

    /// Within a period, the low byte has the first number that is real, and the high byte how many are.
    #[inline(always)]
    fn real_taps(&self, output: usize) -> u16 {
        let Run { first_tap, taps, .. } = self.pooled.run_of(output);
        if taps == 0 { 0 } else { (first_tap as u16 * self.step) | (taps as u16 * self.step) << 8 }
    }

    #[inline(always)]
    fn is_real(&self, tap: u8, real: u16) -> bool {
        (self.period.remainder(tap.into()).wrapping_sub(real & 0xff) < real >> 8) | (tap == NO_TAP)
    }

    #[inline(always)]
    fn are_real(&self, sizes: [usize; 5], taps: &[u8]) -> bool {
        let (outputs, mut are_real) = (self.pooled.outputs(), true);
        if self.has_short_slabs() {
            let is_own = |axis: usize| axis == self.number + 1;
            for_each_part(
                sizes,
                (0, |a, b| a | b),
                (inlined!(|axis, output| if is_own(axis) { self.real_taps(output) } else { 0 }), |axis, _| {
                    (!is_own(axis)).then_some(0)
                }),
                inlined!(|part, table, base| for (&tap, real) in taps[part].iter().zip(table) {
                    are_real &= self.is_real(tap, real | base);
                }),
            );
            return are_real;
        }
        for output in (0..self.unclipped.start).chain(self.unclipped.end..outputs) {
            let real = self.real_taps(output);
            for first in (output * self.slab..taps.len()).step_by(self.slab * outputs) {
                for &tap in &taps[first..first + self.slab] {
                    are_real &= self.is_real(tap, real);
                }
            }
        }
        are_real
    }
}

/// Each int64 index must be under the count, or -1.
pub static CHECK_OFFSETS: Kernel = Kernel::fixed("check-offsets", |Call { isa, settings, inputs, .. }| {
    let (offsets, last) = (elements::<i64>(inputs[0]), settings.index_count as i64 - 1);
    // One or the other difference is negative for a bad index, unless the index itself is.
    let signs = named_inlined!(|offset: i64| offset.wrapping_add(1) | last.wrapping_sub(offset));
    // Four streams keep more loads in flight than one.
    let all_signs = vectorised(
        isa,
        inlined!(move || {
            let (quarter, mut all) = (offsets.len() / 4, 0);
            let [a, b, c, d] = [0, 1, 2, 3].map(|part| &offsets[part * quarter..][..quarter]);
            for at in 0..quarter {
                all |= (signs(a[at]) | signs(b[at])) | (signs(c[at]) | signs(d[at]));
            }
            offsets[4 * quarter..].iter().fold(all, inlined!(|all, &offset| all | signs(offset)))
        }),
    );
    if all_signs >= 0 {
        return Verdict::Done;
    }
    offsets.iter().find(|offset| !(-1..=last).contains(offset)).map_or(Verdict::Done, |&offset| Verdict::Reject(offset))
});

/// Each offset in the whole tensor must lie in its own plane, or be -1. That is no rule, but all plans but the general
/// one rely on it.
pub static CHECK_PLANES: Kernel = Kernel::fixed("check-planes", |Call { isa, settings, windows, inputs, .. }| {
    let (offsets, pixel) = (elements::<i64>(inputs[0]), pixel_finder(settings.index_unit));
    let stray = vectorised(
        isa,
        inlined!(move || {
            let mut stray = -1;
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
            );
            stray
        }),
    );
    if stray < 0 { Verdict::Done } else { Verdict::Reject(stray) }
});
