//! Checks saved uint8 indices, before anything is written.

use crate::error::{Result, refuse};
use crate::pool::memory::{Block, indices};
use crate::pool::select::NO_TAP;
use crate::pool::shape::{Geometry, Run};
use crate::simd::{Isa, Kernel, Simd, dispatch};
use crate::walk::Walk;

/// Each must be a real tap of its own window, or [`NO_TAP`].
pub fn check_taps(isa: Isa, geometry: &Geometry, taps: &Block) -> Result<()> {
    let axes = &geometry.axes;
    let kernel = axes.map(|axis| axis.window.kernel as u16);
    let whole = RealTaps::new(kernel, kernel.map(|taps| (0, taps)));
    let mut result = check_part(isa, geometry, &whole, taps);
    for depth in axes[0].runs() {
        for height in axes[1].runs() {
            for width in axes[2].runs() {
                let runs: [Run; 3] = [depth, height, width];
                let real = RealTaps::new(kernel, runs.map(|run| (run.first_tap as u16, run.taps as u16)));
                let part =
                    (0..3).fold(*taps, |part, axis| part.narrow(axis + 1, runs[axis].first_output, runs[axis].outputs));
                if real.is_clipped {
                    result = result.and_then(|()| check_part(isa, geometry, &real, &part));
                }
            }
        }
    }
    result
}

fn check_part(isa: Isa, geometry: &Geometry, real: &RealTaps, part: &Block) -> Result<()> {
    if dispatch(isa, AllAllowed { real, taps: part }) {
        return Ok(());
    }
    let (tap, taps) =
        (indices(part.sizes()).map(|at| part.get(at)).find(|&tap| !real.allows(tap)), geometry.kernel_taps());
    match tap.map(i64::from) {
        Some(tap) if tap < taps => refuse!(Range, "indices holds tap {tap} for a window in which that tap is padding"),
        Some(tap) => refuse!(Range, "indices holds tap {tap}, but the kernel has taps 0 to {}", taps - 1),
        None => Ok(()),
    }
}

/// A box within the kernel, in 16-bit arithmetic that vectorises.
#[derive(Clone, Copy)]
struct RealTaps {
    kernel: [u16; 3],
    /// Each axis's first real tap, and how many follow from it.
    ranges: [(u16, u16); 3],
    is_clipped: bool,
}

impl RealTaps {
    fn new(kernel: [u16; 3], ranges: [(u16, u16); 3]) -> Self {
        RealTaps { kernel, ranges, is_clipped: ranges.map(|(_, taps)| taps) != kernel }
    }

    #[inline(always)]
    fn allows(&self, tap: u8) -> bool {
        // Exact for any two bytes.
        let divide = |value: u16, divisor: u16| {
            let quotient = ((u32::from(value) * u32::from((u16::MAX / divisor).wrapping_add(1))) >> 16) as u16;
            let quotient = if divisor == 1 { value } else { quotient };
            (quotient, value - quotient * divisor)
        };
        let (row, width) = divide(tap.into(), self.kernel[2]);
        let (depth, height) = divide(row, self.kernel[1]);
        let holds = |axis: usize, place: u16| place.wrapping_sub(self.ranges[axis].0) < self.ranges[axis].1;
        holds(0, depth) & holds(1, height) & holds(2, width) | (tap == NO_TAP)
    }
}

struct AllAllowed<'a> {
    real: &'a RealTaps,
    taps: &'a Block,
}

impl Kernel for AllAllowed<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> bool {
        let (real, walk) = (*self.real, Walk::new([self.taps.view().shape()]));
        let (step, taps) = (walk.inner().strides[0], real.kernel.iter().product::<u16>() as u8);
        let mut allowed = true;
        for ([row], length) in walk.runs(0..walk.count()) {
            let row = self.taps.data().wrapping_add(row);
            if step != 1 {
                for element in 0..length {
                    // SAFETY: the walk stays within the block.
                    allowed &= real.allows(unsafe { *row.add(element * step) });
                }
                continue;
            }
            // SAFETY: as above, and nothing writes the indices.
            let row = unsafe { std::slice::from_raw_parts(row, length) };
            if real.is_clipped {
                for &tap in row {
                    allowed &= real.allows(tap);
                }
            } else {
                // One more than `NO_TAP` is 0.
                let mut highest = 0;
                for &tap in row {
                    highest = highest.max(tap.wrapping_add(1));
                }
                allowed &= highest <= taps;
            }
        }
        allowed
    }
}
