//! Any small window: each tap is loaded and merged in turn.
//!
//! The outputs are cut into boxes whose windows all have the same real taps. A box is then a nest of loops around one
//! list of taps.
//!
//! | word | means |
//! |---|---|
//! | column | a range of a row's outputs: a run of wide pixels, or a group that may repeat |
//! | group | the narrow pixels whose results share one vector |
//! | box | a column, in all the rows and slices whose windows are clipped alike |
//! | block | the vectors that go through the taps together: its four *members*, from whichever axis has them |
//! | sweep | the loops over the blocks of a box, or of a part of it |

mod boxes;
mod columns;
mod few_taps;
mod record;

use boxes::{AxisRun, Boxes, LoopNest, MOST_TAPS, Sweep, Tap, moved, write_runs};
use columns::{Column, can_group};
use few_taps::FEW_TAPS;

use super::entry::BYTES_AHEAD;
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::Reduction;
use crate::reduce::kernels::{Access, Accumulator, Bits, First, Masked, Offset, Partial, Partials, Reducer, Whole};
use crate::simd::Simd;

pub static DIRECT: Kernel = window_kernel!("direct", estimate, run, if <S, R> !R::IS_FOR_LONG_WINDOWS);

const TAP_BYTES: usize = 64;

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (width, is_grouped) =
        (shape.width(), shape.has_dense_rows && can_group(shape.axes, shape.channels, shape.lanes));
    let (most_taps, fitting) = (
        shape.most_rows().saturating_mul(width.most_taps()),
        if is_grouped { shape.lanes / shape.channels } else { 1 },
    );
    if most_taps > MOST_TAPS || !shape.allows_chain(most_taps) {
        return None;
    }
    let (outputs, unclipped, stride) =
        (width.outputs() as f64, width.unclipped_outputs().len() as f64, width.window.stride as usize);
    let (rows, term) = (shape.taps(0) * shape.taps(1), shape.term_cycles());
    let has_own_loop = shape.is_float32() && most_taps <= if width.is_regular() { FEW_TAPS } else { 1 };
    let spared = if has_own_loop { 0.9 } else { 0.0 };
    let vector = |taps: f64, term: f64| 2.0 + rows * taps * (0.25 + term);
    let (row, columns) = if fitting > 1 {
        // A gradient's group moves each tap to its lanes.
        let term = term + if width.spacing > 1 { 1.0 } else { 0.0 };
        // At a stride, the loads straddle cache lines. Finding indices hides that.
        let finds_index = matches!(shape.accumulation.reduction, Reduction::Arg(..));
        let term = term + if stride > 1 && width.spacing == 1 && !finds_index { 0.4 } else { 0.0 };
        // Each vector of results is then moved too, which takes several instructions for lanes under 32 bits.
        let moving = if stride > 1 && shape.accumulation.accumulator.size() < 4 { 1.5 } else { 0.0 };
        let vector = |taps: f64, term: f64| moving + vector(taps, term);
        let (pixels, taps) = (((fitting - 1) / stride + 1) as f64, width.most_taps() as f64);
        let (groups, edge_term) = (
            (outputs / pixels).ceil(),
            term + if !(width.is_regular() && shape.has_masked_loads) {
                1.5
            } else if shape.has_quick_masks {
                0.5
            } else {
                1.0
            },
        );
        let repeating =
            if width.spacing as usize <= fitting { ((unclipped / pixels).floor() - 1.0).max(0.0) } else { 0.0 };
        let inner = if width.is_regular() || width.spacing > 1 && has_own_loop { repeating } else { 0.0 };
        (
            inner * (vector(taps, term + 0.3) - spared) + (groups - inner) * (1.0 + vector(taps, edge_term)),
            (groups - repeating + 1.0) * (1.0 + pixels / 8.0),
        )
    } else {
        let is_flat = shape.has_dense_rows && width.is_regular() && stride == 1;
        let vectors = if is_flat { (shape.channels as f64 / shape.lanes as f64).max(0.5) } else { shape.vectors() };
        // Each phase of a gradient is a sweep of its own, so short pixels are written out of order.
        let disorder = if width.spacing > 1 && shape.vectors() <= 8.0 { 2.5 } else { 0.0 };
        let vector = vector(shape.taps(2), term + shape.straddling_cycles()) + disorder - spared;
        (outputs * vectors * vector, shape.runs(2))
    };
    let tiles = 1.0 + shape.rows() * outputs * shape.channels as f64 / f64::from(1 << 16);
    let boxes = columns * shape.runs(0) * shape.runs(1);
    let cycles = shape.rows() * row + boxes * tiles.min(shape.planes as f64) * (100.0 + 5.0 * rows * shape.taps(2));
    let workspace = Workspace {
        bytes: (MOST_TAPS + 1) * TAP_BYTES,
        bytes_an_output: [size_of::<AxisRun>(), size_of::<AxisRun>(), 0],
    };
    Some(Estimate { cycles, workspace, tiles: TileNeed::Any })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    let (windows, with_counts) = (pass.windows, pass.divides_by_counts);
    let mut runs = |axis: usize| {
        pass.table(axis, windows.axes[axis].outputs(), |room| write_runs(windows, axis, with_counts, room))
    };
    // The first real tap of a window must be at hand to give an earlier pass's index, so no pad may be masked out.
    let masks_pads = Pass::<S, R>::HAS_MASKED_LOADS && (R::INPUT_INDICES.is_none() || R::MATCHES);
    let (rows, room) = ([runs(0), runs(1)], pass.room(MOST_TAPS));
    let (members, few_taps) = (members_of::<S, R>(), if has_few_taps_loops::<S, R>() { FEW_TAPS } else { 0 });
    let boxes = Boxes { rows, layout: &pass.layout, windows, with_counts, masks_pads, members, few_taps };
    const { assert!(size_of::<Tap<S, R::Lane>>() <= TAP_BYTES) };
    let simd = pass.accumulator.simd;
    // SAFETY: each sweep holds real taps and outputs of this pass.
    boxes.for_each_recorded(simd, room, pass.slot(2), &|sweep| unsafe {
        if const { has_few_taps_loops::<S, R>() } && sweep.nest.has_few_taps {
            simd.enter(inlined!(|| few_taps::reduce(&pass, sweep)))
        } else {
            simd.enter(inlined!(|| reduce(&pass, sweep)))
        }
    });
}

/// # Safety
/// The sweep is one of the pass's.
#[inline(always)]
unsafe fn reduce<S: Simd, R: Reducer>(pass: &Pass<S, R>, sweep: Sweep<S, R::Lane>) {
    // Copies, which the compiler knows that no store changes.
    let (column, nest) = (&{ *sweep.column }, &{ *sweep.nest });
    let [outer, middle, inner] = nest.loops;
    let (accumulator, last_lane) =
        (pass.dividing_lanes_by(column.counts, nest.count), column.lanes.saturating_sub(nest.lane_step));
    for first in 0..outer.count {
        for second in 0..middle.count {
            let [input, output] = moved(moved(nest.starts, outer.steps, first), middle.steps, second);
            let (mut input, mut output) = (input.opaque(), output.opaque());
            for _ in 0..inner.count {
                // The last vectors of a pixel overlap those before, so that they are whole too.
                let mut lane = 0;
                loop {
                    let (input, output) = (input + lane, output + lane);
                    let block = Block { accumulator: &accumulator, column, taps: sweep.taps, nest, input, output };
                    if pass.prefetches {
                        unrolled!(member in 0..members_of::<S, R>() => {
                            accumulator.prefetch_output(output + nest.member(member, 1), BYTES_AHEAD)
                        });
                    }
                    // SAFETY: each tap says which of its lanes are real, and the column how many may be written.
                    unsafe {
                        let results = match (column.is_whole, column.is_uniform) {
                            (true, true) => block.uniform(inlined!(|at, _| accumulator.read(Whole, at))),
                            (false, true) => block.uniform(inlined!(|at, tap| read_real(pass, at, tap))),
                            (_, false) => block.lane_by_lane(pass),
                        };
                        // A masked store is slow to miss the cache, even if its mask is full.
                        match column.has_room {
                            true => block.write(Whole, results),
                            false => block.write(First(column.lanes), results),
                        }
                    }
                    if lane == last_lane {
                        break;
                    }
                    lane = last_lane.min(lane + nest.lane_step);
                }
                (input, output) = (input + inner.steps[0], output + inner.steps[1]);
            }
        }
    }
}

/// # Safety
/// The tap's real lanes can be read at `at`.
#[inline(always)]
unsafe fn read_real<S: Simd, R: Reducer>(pass: &Pass<S, R>, at: Offset, tap: &Tap<S, R::Lane>) -> Partials<S, R> {
    // SAFETY: without masked loads, the real lanes of a tap are its first.
    unsafe {
        if const { !Pass::<S, R>::HAS_QUICK_MASKS } && pass.has_vector_at(at) {
            pass.read_blended(tap.mask, at)
        } else if const { Pass::<S, R>::HAS_MASKED_LOADS } {
            pass.accumulator.read(Masked { mask: tap.mask }, at)
        } else {
            pass.accumulator.read(First(tap.end.into()), at)
        }
    }
}

/// The vectors that go through the taps together.
struct Block<'a, S: Simd, R: Reducer> {
    accumulator: &'a Accumulator<S, R>,
    column: &'a Column<S, R::Lane>,
    taps: &'a [Tap<S, R::Lane>],
    nest: &'a LoopNest,
    input: Offset,
    output: Offset,
}

impl<S: Simd, R: Reducer> Block<'_, S, R> {
    /// For lanes that all have the same taps: it merges first, and moves only the results to their lanes.
    #[inline(always)]
    fn uniform(&self, read: impl Fn(Offset, &Tap<S, R::Lane>) -> Partials<S, R>) -> [Partials<S, R>; 4] {
        let Block { accumulator, column, taps, nest, .. } = *self;
        let read = named_inlined!(|member: usize, tap: &Tap<S, R::Lane>| read(
            self.input + nest.member(member, 0) + tap.at,
            tap
        ));
        let mut results = [accumulator.identity(); 4];
        if let Some(first) = taps.first().filter(|_| const { R::FINDS_INDEX && R::IS_IDEMPOTENT }) {
            // An index must be that of a real tap even if no value beats the identity.
            let index = column.indices + accumulator.index(self.nest.first_index);
            unrolled!(member in 0..members_of::<S, R>() => results[member].index = read(member, first).index + index);
        }
        for tap in taps {
            let index = accumulator.index(tap.index);
            unrolled!(member in 0..members_of::<S, R>() => {
                results[member] = accumulator.merge_term(results[member], read(member, tap), index)
            });
        }
        if let Some(sources) = column.sources {
            unrolled!(member in 0..members_of::<S, R>() => results[member] = results[member].permute(sources));
        }
        results
    }

    /// Moves each tap to its lanes, and merges it in those for which it is real.
    ///
    /// # Safety
    /// The block is one of the sweep's.
    #[inline(always)]
    unsafe fn lane_by_lane(&self, pass: &Pass<S, R>) -> [Partials<S, R>; 4] {
        let Block { accumulator, column, taps, nest, .. } = *self;
        let (mut results, Some(sources)) = ([accumulator.identity(); 4], column.sources) else {
            unreachable!("a group has sources")
        };
        for (number, tap) in taps.iter().enumerate() {
            let (is_real, index) =
                (accumulator.index(tap.number.into()).less(column.taps), column.indices + accumulator.index(tap.index));
            unrolled!(member in 0..members_of::<S, R>() => {
                // SAFETY: the caller says so.
                let read = unsafe { read_real(pass, self.input + nest.member(member, 0) + tap.at, tap) };
                let term = accumulator.term(read.permute(sources), index);
                let is_first = const { R::FINDS_INDEX && R::IS_IDEMPOTENT } && number == 0;
                results[member] = match is_first {
                    true => term,
                    false => Partial::select(is_real, R::merge(results[member], term), results[member]),
                };
            });
        }
        results
    }

    /// # Safety
    /// `access` can write each member's output.
    #[inline(always)]
    unsafe fn write(&self, access: impl Access<S, Bits<R>>, mut results: [Partials<S, R>; 4]) {
        let accumulator = self.accumulator;
        if accumulator.divides {
            unrolled!(member in 0..members_of::<S, R>() => results[member] = accumulator.scaled(results[member], true));
        } else {
            unrolled!(member in 0..members_of::<S, R>() => {
                results[member] = accumulator.scaled(results[member], false)
            });
        }
        // SAFETY: the caller says so.
        unrolled!(member in 0..members_of::<S, R>() => unsafe {
            self.accumulator.store(access, results[member], self.output + self.nest.member(member, 1))
        });
    }
}

/// The vectors in a block.
const fn members_of<S: Simd, R: Reducer>() -> usize {
    if S::INTERLEAVES && !R::IS_RARE { 4 } else { 1 }
}

const fn has_few_taps_loops<S: Simd, R: Reducer>() -> bool {
    S::INTERLEAVES && R::IS_COMMON && R::IS_FLOAT32
}
