//! Long windows that overlap little, as in global pooling. A few pixels at a time are read from end to end, so that
//! memory is read in order, and the partial results wait in the workspace.

use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::kernels::{Access, Accumulator, Bits, First, Offset, Partials, Reducer, Running, Whole};
use crate::simd::{MAX_VECTOR_BYTES, Simd};

pub static STREAMING: Kernel =
    window_kernel!("streaming", estimate, run, if <S, R> S::INTERLEAVES && !R::IS_MINOR && R::SERVES_GLOBAL_WINDOWS);

/// The pixels that are read side by side.
const TAPS: usize = 8;
const GROUPS_A_SETTLING: usize = 6;
/// The most vectors of a pixel whose partial results wait at once.
const MOST_VECTORS: usize = 128;

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (taps, outputs) = (shape.taps(2), shape.width().outputs() as f64);
    let groups = (taps / TAPS as f64).ceil();
    // The taps that fill no group go through a loop, but for their first.
    let looped = (taps % TAPS as f64 - 1.0).max(0.0);
    let window = 20.0
        + groups * (4.0 + shape.vectors() * 1.5)
        + 3.0 * shape.vectors()
        + shape.vectors() * (taps * shape.term_cycles() + 0.5 * looped);
    let workspace = Workspace { bytes: (3 * MOST_VECTORS + 4) * MAX_VECTOR_BYTES, ..Workspace::SPANS };
    let applies = shape.pools_width_alone() && !shape.width().may_have_empty_windows() && !shape.is_transposed;
    applies.then_some(Estimate { cycles: shape.rows() * (10.0 + outputs * window), workspace, tiles: TileNeed::Any })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    let (counts, columns, waiting) = (pass.line_counts(), pass.spans(2), pass.room::<Running<S, R>>(MOST_VECTORS));
    let (pass, lanes, step) = (&pass, Pass::<S, R>::LANES, pass.tap_step(2));
    pass.for_each_line(
        counts,
        inlined!(|line| {
            for (x, span) in columns.iter().enumerate() {
                let accumulator = pass.dividing_by(line.count * span.count);
                for start in (0..pass.channels).step_by(MOST_VECTORS * lanes) {
                    let (channels, output) =
                        ((pass.channels - start).min(MOST_VECTORS * lanes), line.output + pass.output[3] * x + start);
                    let (mut input, mut index) =
                        (line.input + pass.input[3] * span.first + start, pass.first_index.wrapping_add(span.index));
                    let (waiting, whole) = (&mut waiting[..channels.div_ceil(lanes)], channels / lanes);
                    // SAFETY: the taps are real, the lanes lie within the pixel, and `waiting` is written first.
                    unsafe {
                        let groups = (span.taps - 1) / TAPS;
                        // A sum takes its terms in any order, so each tap of a group walks its own part of the
                        // window. The processor fetches those streams ahead better than it does a single one.
                        let (apart, next) =
                            if R::IS_SUM { ((step.0 * groups, 0), step.0) } else { (step, step.0 * TAPS) };
                        let last = input + step.0 * (groups * TAPS);
                        for group in 0..groups {
                            let mut visit = named_inlined!(|vector: usize, terms| match group {
                                0 => _ = waiting[vector].write(Running::new(terms)),
                                _ => waiting[vector].assume_init_mut().merge(terms),
                            });
                            for vector in 0..whole {
                                visit(
                                    vector,
                                    merged(&accumulator, Whole, (input + vector * lanes, index), apart, TAPS),
                                );
                            }
                            if channels % lanes > 0 {
                                let at = (input + whole * lanes, index);
                                visit(whole, merged(&accumulator, First(channels % lanes), at, apart, TAPS));
                            }
                            if R::IS_SUM && (group + 1) % GROUPS_A_SETTLING == 0 && group + 1 < groups {
                                waiting.assume_init_mut().iter_mut().for_each(inlined!(|running| running.settle()));
                            }
                            (input, index) = (input + next, index.wrapping_add(step.1.wrapping_mul(TAPS as i64)));
                        }
                        // The last taps join the results on their way out.
                        let taps = span.taps - groups * TAPS;
                        for (vector, waiting) in waiting.iter().enumerate() {
                            let (at, room) = ((last + vector * lanes, index), channels - vector * lanes);
                            let mut result = match vector < whole {
                                true => merged(&accumulator, Whole, at, step, taps),
                                false => merged(&accumulator, First(room), at, step, taps),
                            };
                            if groups > 0 {
                                let mut running = waiting.assume_init();
                                running.merge(result);
                                result = running.total();
                            }
                            accumulator.finish_within(room, result, output + vector * lanes);
                        }
                    }
                }
            }
        }),
    );
}

/// # Safety
/// `access` can read so many `taps`, at least one.
#[inline(always)]
unsafe fn merged<S: Simd, R: Reducer>(
    accumulator: &Accumulator<S, R>,
    access: impl Access<S, Bits<R>>,
    (at, index): (Offset, i64),
    (step, index_step): (Offset, i64),
    taps: usize,
) -> Partials<S, R> {
    // SAFETY: each tap that this is given is under `taps`.
    let load = named_inlined!(|tap: usize| unsafe {
        accumulator.load(access, at + step * tap, index.wrapping_add(index_step.wrapping_mul(tap as i64)))
    });
    if taps == TAPS {
        let four = named_inlined!(|tap: usize| R::merge(
            R::merge(load(tap), load(tap + 1)),
            R::merge(load(tap + 2), load(tap + 3))
        ));
        return R::merge(four(0), four(4));
    }
    let mut result = load(0);
    for tap in 1..taps {
        result = R::merge(result, load(tap));
    }
    result
}
