//! Whole vectors with up to four taps. Their offsets stay in registers, so blocks would only add to the work.

use super::super::Pass;
use super::super::entry::BYTES_AHEAD;
use super::boxes::{Sweep, moved};
use crate::reduce::kernels::{Offset, Partial, Reducer, Whole};
use crate::simd::{Simd, Vector};

pub const FEW_TAPS: usize = 4;

/// # Safety
/// The sweep is one of the pass's, its column is whole, and it has from one to [`FEW_TAPS`] taps. It has
/// one unless the column is uniform.
#[inline(always)]
pub unsafe fn reduce<S: Simd, R: Reducer>(pass: &Pass<S, R>, sweep: Sweep<S, R::Lane>) {
    // SAFETY: the contracts are the same.
    unsafe {
        match sweep.taps.len() {
            1 => reduce_taps::<S, R, 1>(pass, sweep),
            2 => reduce_taps::<S, R, 2>(pass, sweep),
            3 => reduce_taps::<S, R, 3>(pass, sweep),
            _ => reduce_taps::<S, R, FEW_TAPS>(pass, sweep),
        }
    }
}

/// # Safety
/// As for [`reduce`], with so many `TAPS`.
#[inline(always)]
unsafe fn reduce_taps<S: Simd, R: Reducer, const TAPS: usize>(pass: &Pass<S, R>, sweep: Sweep<S, R::Lane>) {
    let (Sweep { column, nest, .. }, lanes) = (sweep, Pass::<S, R>::LANES);
    let (accumulator, prefetches) = (pass.dividing_lanes_by(column.counts, nest.count), pass.prefetches);
    let ([outer, middle, inner], last_lane, sources) = (nest.loops, column.lanes.saturating_sub(lanes), column.sources);
    // Pixels of one vector take the shorter loop of a group, with lanes that stay where they are.
    let group_sources = sources.or((last_lane == 0).then_some(Vector::byte_positions(accumulator.simd)));
    let first_tap = sweep.taps[0].at;
    let (starts, mut taps) =
        ([nest.starts[0] + first_tap, nest.starts[1]], [(Offset::default(), column.indices); TAPS]);
    unrolled!(tap in 0..TAPS => {
        taps[tap] = (sweep.taps[tap].at + first_tap * usize::MAX, accumulator.index(sweep.taps[tap].index))
    });
    // SAFETY: all lanes of a whole column's taps are real.
    let merged = named_inlined!(|input: Offset| unsafe {
        let mut result = accumulator.term(accumulator.read(Whole, input), taps[0].1);
        unrolled!(tap in 1..TAPS => {
            result = accumulator.merge_term(result, accumulator.read(Whole, input + taps[tap].0), taps[tap].1)
        });
        result
    });
    let (is_real, index) = (accumulator.index(0).less(column.taps), column.indices + taps[0].1);
    for first in 0..outer.count {
        for second in 0..middle.count {
            let [input, output] = moved(moved(starts, outer.steps, first), middle.steps, second);
            let (mut input, mut output) = (input.opaque(), output.opaque());
            // SAFETY: a whole column has room for whole vectors. The last of a pixel overlaps the one before.
            unsafe {
                if let Some(sources) = sources.filter(|_| TAPS == 1 && !column.is_uniform) {
                    for _ in 0..inner.count {
                        if prefetches {
                            accumulator.prefetch_output(output, BYTES_AHEAD);
                        }
                        let term = accumulator.term(accumulator.read(Whole, input).permute(sources), index);
                        accumulator.finish(Whole, Partial::select(is_real, term, accumulator.identity()), output);
                        (input, output) = (input + inner.steps[0], output + inner.steps[1]);
                    }
                    continue;
                }
                if let Some(sources) = group_sources {
                    for _ in 0..inner.count {
                        accumulator.finish(Whole, merged(input).permute(sources), output);
                        (input, output) = (input + inner.steps[0], output + inner.steps[1]);
                    }
                    continue;
                }
                for _ in 0..inner.count {
                    let mut lane = 0;
                    while lane < last_lane {
                        if prefetches {
                            accumulator.prefetch_output(output + lane, BYTES_AHEAD);
                        }
                        accumulator.finish(Whole, merged(input + lane), output + lane);
                        lane += lanes;
                    }
                    accumulator.finish(Whole, merged(input + last_lane), output + last_lane);
                    (input, output) = (input + inner.steps[0], output + inner.steps[1]);
                }
            }
        }
    }
}
