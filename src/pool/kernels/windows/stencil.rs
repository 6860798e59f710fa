//! Windows at stride 1 that keep the sizes of small planes. A tile of such planes is one run of lanes, in which each
//! tap lies at one distance from its output. So every vector is full, however short the rows are.
//!
//! A tap on a pad lands in the next row or plane, and is masked out. The gradient of a maximum needs no masks, and so
//! can take all axes at once: an index that has been checked never names such a tap.

use std::mem::MaybeUninit;

use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed, Windows};
use crate::pool::shape::Axis;
use crate::reduce::Reduction;
use crate::reduce::kernels::{Bits, Division, Offset, Partial, Partials, Reducer, Whole};
use crate::simd::{Lane, MAX_VECTOR_BYTES, Simd, Vector};

pub static STENCIL: Kernel = window_kernel!("stencil", estimate, run, if <S, R> {
    // Where a maximum signals NaN, the other reducers of floats serve little but retries.
    let is_used = R::INPUT_INDICES.is_some() || !S::MAX_SIGNALS_NAN;
    S::INTERLEAVES && !R::IS_RARE && (R::Lane::BYTES >= 4 && !R::NARROWS && is_used || R::Lane::BYTES >= 2 && R::IS_COMMON)
});

const MOST_TAPS: usize = 32;
const MOST_PLANE_LANES: usize = 1 << 14;
/// The vectors that go through the taps together.
const MEMBERS: usize = 4;

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let keeps_size = |axis: &Axis| {
        let window = &axis.window;
        let has_centre = (0..window.extent()).contains(&window.pad) && window.pad % window.dilation == 0;
        axis.is_regular()
            && window.stride == 1
            && window.input == window.output
            && has_centre
            && window.extent() <= 2 * window.input
    };
    let (taps, plane) = shape.axes.iter().fold((1_usize, shape.channels), |(taps, lanes), axis| {
        (taps.saturating_mul(axis.window.kernel as usize), lanes.saturating_mul(axis.inputs()))
    });
    let is_matched = shape.accumulation.reduction == Reduction::MatchedSum;
    // A pass that only divides by counts has one tap, whatever the windows. Its tiles hold their inputs too.
    let are_windows_small = || {
        let inputs = shape.forward.iter().map(Axis::inputs).fold(shape.channels, usize::saturating_mul);
        inputs <= MOST_PLANE_LANES && shape.forward[2].window.kernel <= i32::MAX.into()
    };
    let applies = shape.is_dense
        && shape.axes.iter().all(keeps_size)
        && ((2..=MOST_TAPS).contains(&taps) || taps == 1 && shape.divides_by_counts && are_windows_small())
        && plane <= MOST_PLANE_LANES
        // A lane must hold any place in a row, and any distance to a tap.
        && (shape.accumulation.accumulator.size() > 2 || shape.width().inputs() * shape.channels <= 1 << 13)
        && (is_matched || shape.pools_width_alone() && shape.allows_chain(taps));
    applies.then(|| {
        let period = if is_matched {
            0
        } else if shape.divides_by_counts {
            plane
        } else {
            shape.width().inputs() * shape.channels
        };
        let vectors = shape.planes as f64 * plane as f64 / shape.lanes as f64;
        // Without mask registers, each tap also takes a comparison and a blend.
        let masking = if shape.has_quick_masks || is_matched {
            0.0
        } else if shape.accumulation.accumulator.size() < 4 {
            1.2
        } else {
            0.6
        };
        let straddling = if shape.is_narrow() { 0.0 } else { 2.0 * shape.straddling_cycles() };
        let vector =
            0.7 + taps as f64 * (masking + straddling + shape.term_cycles() * if is_matched { 0.85 } else { 1.1 });
        // Each tile makes its own tables.
        let tables = period as f64 / 4.0
            + if shape.divides_by_counts {
                plane as f64 + 15.0 * shape.width().inputs() as f64 + 40.0 * shape.rows() / shape.planes as f64
            } else {
                0.0
            };
        let cycles = vectors * vector + tables * (1.0 + vectors / 2048.0) + 20.0 * taps as f64;
        let bytes = MOST_TAPS * size_of::<Tap>() + 3 * (period * size_of::<f64>() + (MEMBERS + 2) * MAX_VECTOR_BYTES);
        Estimate { cycles, workspace: Workspace { bytes, ..Workspace::NONE }, tiles: TileNeed::WholePlanes }
    })
}

#[derive(Clone, Copy)]
struct Tap {
    /// From the output, in lanes.
    distance: isize,
    index: i64,
}

/// In row-major order, and so by rising distance if the pass pools one axis. `strides` are those of the pooled axes.
#[inline(never)]
fn write_taps<'a>(windows: &Windows, strides: [usize; 3], room: &'a mut [MaybeUninit<Tap>]) -> &'a [Tap] {
    let count = windows.axes.iter().map(|axis| axis.window.kernel as usize).product();
    for (mut number, room) in (0..).zip(&mut room[..count]) {
        let tap = room.write(Tap { distance: 0, index: windows.first_index });
        for (axis, Axis { window, .. }) in windows.axes.iter().enumerate().rev() {
            tap.distance += window.position(0, number % window.kernel) as isize * strides[axis] as isize;
            tap.index = tap.index.wrapping_add(windows.index_steps[axis].wrapping_mul(number % window.kernel));
            number /= window.kernel;
        }
    }
    // SAFETY: so many have just been written.
    unsafe { room[..count].assume_init_ref() }
}

/// Fills `room` with rows of so many `lanes`. Each is the `first` row, changed by `adapt(row number, lanes)`. They
/// repeat after so many `rows`.
#[inline(always)]
fn write_rows<T: Lane>(
    room: &mut [MaybeUninit<T>],
    [rows, lanes]: [usize; 2],
    first: impl Fn(&mut [T]),
    adapt: impl Fn(usize, &mut [T]),
) -> &[T] {
    room.fill(MaybeUninit::new(T::default()));
    // SAFETY: all have just been written.
    let table = unsafe { room.assume_init_mut() };
    first(&mut table[..lanes]);
    for row in (0..rows).rev() {
        table.copy_within(..lanes, row * lanes);
        adapt(row, &mut table[row * lanes..][..lanes]);
    }
    for lane in rows * lanes..table.len() {
        table[lane] = table[lane - rows * lanes];
    }
    table
}

/// There is at least a vector of `counts`.
#[inline(always)]
fn write_reciprocals<'a, S: Simd, R: Reducer>(
    simd: S,
    counts: &[R::Lane],
    room: &'a mut [MaybeUninit<R::Lane>],
) -> &'a [R::Lane] {
    let (table, lanes) = (room.write_copy_of_slice(counts), Pass::<S, R>::LANES);
    for lane in (0..counts.len()).step_by(lanes).map(|lane| lane.min(counts.len() - lanes)) {
        Division::by_lanes(Vector::from_slice(simd, &counts[lane..])).reciprocals[0]
            .cast()
            .to_slice(&mut table[lane..]);
    }
    table
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    assert!(pass.is_dense);
    let (simd, windows, channels, lanes) = (pass.accumulator.simd, pass.windows, pass.channels, Pass::<S, R>::LANES);
    let [depth, height, width] = windows.axes.each_ref().map(Axis::inputs);
    let (row, strides) = (width * channels, [height * width * channels, width * channels, channels]);
    let taps = pass.table(0, MOST_TAPS, |room| write_taps(windows, strides, room));
    // The tables repeat after so many rows, and have a block to spare.
    let rows = if pass.divides_by_counts { depth * height } else { 1 };
    let (period, block) = (rows * row, MEMBERS * lanes);
    let mut stencil = Stencil { taps, centre: 0, row, places: &[], counts: &[], reciprocals: &[] };
    if const { !R::MATCHES } {
        stencil.centre = taps.iter().position(|tap| tap.distance == 0).expect("a window holds its own output");
        let count = |places: &mut [Bits<R>]| (0..).zip(places).for_each(|(lane, place)| *place = Lane::from_raw(lane));
        stencil.places = pass.table(1, period + block, |room| write_rows(room, [rows, row], count, |_, _| {}));
    }
    if pass.divides_by_counts {
        let counted = |axis: usize, output: usize| windows.forward[axis].run_of(output).counted.max(1);
        // The first row holds integers until each row scales them.
        let along = |counts: &mut [R::Lane]| {
            counts.chunks_mut(channels).enumerate().for_each(|(x, counts)| counts.fill(Lane::from_raw(counted(2, x))))
        };
        let across = |row: usize, counts: &mut [R::Lane]| {
            let factor = counted(0, row / height) as f64 * counted(1, row % height) as f64;
            counts.iter_mut().for_each(|count| *count = Lane::from_f64(count.to_raw() as f64 * factor));
        };
        stencil.counts = pass.table(2, period + block, |room| write_rows(room, [rows, row], along, across));
        let counts = stencil.counts;
        if const { R::Lane::BYTES >= 4 } {
            stencil.reciprocals =
                pass.table(3, counts.len(), inlined!(|room| write_reciprocals::<S, R>(simd, counts, room)));
        }
    }
    let (pass, end) = (&pass, pass.planes * depth * height * row);
    let (before, after) = (taps[0].distance.unsigned_abs(), taps[taps.len() - 1].distance.unsigned_abs());
    let ([step, block_step], mut lane, mut phase) = ([lanes % period, block % period], 0, 0);
    while lane < end {
        // SAFETY: the buffers are dense, so all lanes before the end are real. Near either end, only those are read.
        unsafe {
            while lane >= before && lane + block + after <= end {
                let read = named_inlined!(|at: isize| pass
                    .accumulator
                    .read(Whole, Offset::default() + lane.wrapping_add_signed(at)));
                let results = stencil.reduce::<S, MEMBERS>(pass, phase, read);
                unrolled!(n in 0..MEMBERS => {
                    stencil.finish(pass, results[n], phase + n * lanes, [lane + n * lanes, lanes])
                });
                (lane, phase) = (lane + block, phase + block_step);
                phase = phase.min(phase.wrapping_sub(period));
            }
            let [result] = stencil.reduce::<S, 1>(
                pass,
                phase,
                inlined!(|at| {
                    let first = lane as isize + at;
                    let real =
                        [-first, end as isize - first].map(inlined!(|lane| lane.max(0).min(lanes as isize) as usize));
                    pass.read_between(real, Offset::default() + first as usize)
                }),
            );
            stencil.finish(pass, result, phase, [lane, end - lane]);
        }
        (lane, phase) = (lane + lanes, phase + step);
        phase = phase.min(phase.wrapping_sub(period));
    }
}

struct Stencil<'a, R: Reducer> {
    taps: &'a [Tap],
    /// The tap that lies on its own output.
    centre: usize,
    /// The lanes in a row.
    row: usize,
    /// For each lane: its place in its row, its divisor, and the bits of the reciprocal of that if they fit.
    places: &'a [Bits<R>],
    counts: &'a [R::Lane],
    reciprocals: &'a [R::Lane],
}

impl<R: Reducer> Stencil<'_, R> {
    /// The results of `N` vectors, which start at `phase` in the tables. `read` takes a distance from the first.
    #[inline(always)]
    fn reduce<S: Simd, const N: usize>(
        &self,
        pass: &Pass<S, R>,
        phase: usize,
        read: impl Fn(isize) -> Partials<S, R>,
    ) -> [Partials<S, R>; N] {
        let (accumulator, lanes) = (&pass.accumulator, Pass::<S, R>::LANES);
        let read = named_inlined!(|tap: &Tap, n: usize| read(tap.distance + (n * lanes) as isize));
        let mut results = [accumulator.identity(); N];
        if const { R::MATCHES } {
            for tap in self.taps {
                unrolled!(n in 0..N => {
                    results[n] = accumulator.merge_term(results[n], read(tap, n), accumulator.index(tap.index))
                });
            }
            return results;
        }
        let term = named_inlined!(|tap: &Tap, n: usize| accumulator.term(read(tap, n), accumulator.index(tap.index)));
        let (mut places, table) = ([accumulator.index(0); N], &self.places[phase..][..N * lanes]);
        // The centre is always real, so it gives the index if no value beats another.
        unrolled!(n in 0..N => {
            results[n] = term(&self.taps[self.centre], n);
            places[n] = Vector::from_slice(accumulator.simd, &table[n * lanes..]);
        });
        for tap in self.taps[..self.centre].iter().rev() {
            let first = accumulator.index(-tap.distance as i64);
            unrolled!(n in 0..N => {
                let is_inside = first.less_equal(places[n]);
                results[n] = Partial::select(is_inside, R::merge(term(tap, n), results[n]), results[n])
            });
        }
        for tap in &self.taps[self.centre + 1..] {
            let end = accumulator.index(self.row as i64 - tap.distance as i64);
            unrolled!(n in 0..N => {
                results[n] = Partial::select(places[n].less(end), R::merge(results[n], term(tap, n)), results[n])
            });
        }
        results
    }

    /// # Safety
    /// The output has so much `room` from `lane` on.
    #[inline(always)]
    unsafe fn finish<S: Simd>(
        &self,
        pass: &Pass<S, R>,
        result: Partials<S, R>,
        phase: usize,
        [lane, room]: [usize; 2],
    ) {
        let mut accumulator = pass.accumulator;
        if pass.divides_by_counts {
            let lanes = named_inlined!(|table: &[R::Lane]| Vector::from_slice(accumulator.simd, &table[phase..]));
            accumulator = accumulator.with_division(match const { R::Lane::BYTES } {
                2 => Division::by_lanes(lanes(self.counts)),
                _ => Division { divisor: lanes(self.counts), reciprocals: [lanes(self.reciprocals).cast(); 2] },
            });
        }
        // SAFETY: the caller says so.
        unsafe { accumulator.finish_within(room, result, Offset::default() + lane) }
    }
}
