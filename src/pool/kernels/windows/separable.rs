//! Windows of any size on an image of narrow pixels, at stride 1, in one pass that stays in the cache.
//!
//! It goes down one strip of columns at a time. A sum of integers keeps a running sum of each column, and reduces those
//! along the width, by sweeps as in `doubling`. All else may not subtract: it reduces each row along the width first, into a
//! ring of as many rows as a window has, and takes van Herk's prefixes and suffixes down that.

use super::doubling::{Array, gather};
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::pool::shape::Axis;
use crate::reduce::Reduction;
use crate::reduce::kernels::{Offset, Partial, Reducer, Running};
use crate::simd::{Lane, Simd, Vector, opaque, prefetch, rolled};

pub static SEPARABLE: Kernel =
    window_kernel!("separable", estimate, run, if <S, R> S::INTERLEAVES && R::FILTERS_IMAGES);

/// The ring should stay in the first-level cache, but its rows must not be so short that memory is read in scraps.
const RING_BYTES: usize = 24 << 10;
const LEAST_ROW_BYTES: usize = 2 << 10;
const MOST_WORKSPACE: usize = 8 << 20;
/// Beside the ring: the taps, the sweeps' results, and two for the running result.
const SPARE_ROWS: usize = 4;
/// The vectors that go down the ring together. A row has a multiple of them.
const ABREAST: usize = 4;

/// For a ring of so many `rows`: the pixels of output in a strip, and the lanes in each row of the workspace.
fn strip_of(rows: usize, width: &Axis, channels: usize, lanes: usize, lane_bytes: usize) -> (usize, usize) {
    let taps = (width.window.kernel as usize).min(MOST_WORKSPACE);
    let most = ((RING_BYTES / (rows + SPARE_ROWS)).max(LEAST_ROW_BYTES) / lane_bytes / channels).max(8 * taps);
    let most = (most * 5 / 4).min(width.outputs()).max(1);
    // An odd number of blocks keeps the rows from competing for a few sets of the cache.
    (most, ((((most + taps + lanes) * channels).div_ceil(ABREAST * lanes) + 1) | 1) * ABREAST * lanes)
}

/// One that merges `terms` results side by side, and then `taps` more, into the result for a window of `length` taps.
#[derive(Clone, Copy, Default)]
struct Sweep {
    length: usize,
    terms: usize,
    taps: usize,
}

/// The sweeps to a window of `length`, the last first. Where a tap may count twice, the last term overlaps.
fn sweeps(mut length: usize, may_overlap: bool) -> impl Iterator<Item = Sweep> {
    std::iter::from_fn(move || {
        let terms = match length {
            ..2 => return None,
            2..=5 => length,
            _ if may_overlap && length <= 9 || length.is_multiple_of(3) && length <= 15 => 3,
            7 => length,
            _ if length.is_multiple_of(5) && !length.is_multiple_of(4) => 5,
            _ => 4,
        };
        let sweep = Sweep { length, terms, taps: if may_overlap { 0 } else { length % terms } };
        length = if may_overlap { length.div_ceil(terms) } else { length / terms };
        Some(sweep)
    })
}

fn loads(length: usize, may_overlap: bool) -> usize {
    sweeps(length, may_overlap).map(|sweep| sweep.terms + sweep.taps + 1).sum()
}

/// For a sum of integers that gains by running along the width too: the pixels in a step, which fill one vector or three.
fn running_step(kernel: usize, channels: usize, lanes: usize) -> Option<usize> {
    let step = lanes >> channels.trailing_zeros();
    (step * channels <= 3 * lanes && step < kernel && loads(step, false) + 1 < loads(kernel, false)).then_some(step)
}

/// Whether the means of bytes have a loop of their own for windows of this width.
fn is_short(kernel: usize) -> bool {
    matches!(kernel, 3 | 5 | 7)
}

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let ([depth, height, width], accumulation, lanes) = (shape.axes, shape.accumulation, shape.lanes);
    let (is_sum, lane_bytes) = (accumulation.reduction == Reduction::Sum, accumulation.accumulator.size());
    let slides = |axis: &Axis| {
        let is_plain =
            axis.is_regular() && (axis.window.stride, axis.window.dilation) == (1, 1) && axis.window.kernel > 1;
        is_plain && axis.outputs() > 0 && if is_sum { axis.is_unclipped() } else { !axis.may_have_empty_windows() }
    };
    let suits = depth.is_identity() && shape.has_narrow_rows() && !shape.divides_by_counts && !shape.is_transposed;
    if !(suits && slides(height) && slides(width)) {
        return None;
    }
    let [rows, kernel] = [height, width].map(|axis| axis.window.kernel as usize);
    let is_integer = is_sum && accumulation.accumulator.is_integer();
    let ring_rows = if is_integer { 0 } else { rows };
    let (strip, pitch) = strip_of(ring_rows, width, shape.channels, lanes, lane_bytes);
    let bytes = (ring_rows + SPARE_ROWS + 2).saturating_mul(pitch * lane_bytes);
    let step = running_step(kernel, shape.channels, lanes).filter(|_| is_integer);
    let (across, count) = match step {
        Some(step) => (loads(step, false) + 1, sweeps(step, false).count() + 1),
        None => (loads(kernel, !is_sum), sweeps(kernel, !is_sum).count()),
    };
    let strips = width.outputs().div_ceil(strip) as f64;
    let vectors = (width.outputs() as f64 + strips * kernel as f64) * shape.channels as f64 / lanes as f64;
    let row = match is_integer && lane_bytes == 2 && is_short(kernel) && rows % 2 == 1 {
        true => vectors * (1.5 + 0.4 * kernel as f64) + strips * 60.0,
        false => {
            vectors * (if is_integer { 3.5 } else { 5.0 } + 0.6 * across as f64) + strips * 40.0 * (count + 3) as f64
        }
    };
    let cycles =
        shape.rows() * (1.0 + if is_integer { 0.3 } else { 1.0 } * rows as f64 / height.outputs() as f64) * row;
    (bytes <= MOST_WORKSPACE && shape.allows_chain(3 * count + rows.min(9) + 2)).then_some(Estimate {
        cycles,
        workspace: Workspace { bytes, ..Workspace::NONE },
        tiles: TileNeed::Tall,
    })
}

type Values<S, R> = Vector<S, <R as Reducer>::Lane>;

#[inline(always)]
fn merge<S: Simd, R: Reducer>(earlier: Values<S, R>, later: Values<S, R>) -> Values<S, R> {
    let index = Vector::splat(earlier.simd, Default::default());
    R::merge(Partial { value: earlier, index }, Partial { value: later, index }).value
}

/// A [`Sweep`] in the workspace: where each term lies, and how many lanes its results reach past the strip.
#[derive(Clone, Copy)]
struct Placed<T> {
    terms: [*const T; 7],
    count: usize,
    overhang: usize,
}

/// Out of line, since it does not depend on the instruction set.
#[inline(never)]
fn place<T>(
    all: &mut [Placed<T>],
    [length, kernel, channels]: [usize; 3],
    may_overlap: bool,
    [taps, results]: [*const T; 2],
) -> usize {
    let count = sweeps(length, may_overlap).count();
    for (sweep, placed) in sweeps(length, may_overlap).zip(all[..count].iter_mut().rev()) {
        let shorter = if may_overlap { sweep.length.div_ceil(sweep.terms) } else { sweep.length / sweep.terms };
        let source = if shorter == 1 { taps } else { results };
        for (term, at) in placed.terms.iter_mut().enumerate() {
            *at = match term.checked_sub(sweep.terms) {
                None => source.wrapping_add((term * shorter).min(sweep.length - sweep.taps - shorter) * channels),
                Some(tap) => taps.wrapping_add((sweep.length - sweep.taps + tap) * channels),
            };
        }
        (placed.count, placed.overhang) = (sweep.terms + sweep.taps, (kernel - sweep.length) * channels);
    }
    count
}

/// For each two vectors, it asks for memory one step further `ahead`.
///
/// # Safety
/// `to` and each of the first `TERMS` hold so many `lanes` and two vectors more. No term starts before `to` within it.
#[inline(always)]
unsafe fn sweep<S: Simd, R: Reducer, const TERMS: usize>(
    simd: S,
    to: *mut R::Lane,
    terms: [*const R::Lane; 7],
    lanes: usize,
    (mut ahead, step): (*const u8, usize),
) {
    let (vector, mut lane) = (Values::<S, R>::LANES, 0);
    while lane < lanes {
        prefetch(ahead);
        ahead = ahead.wrapping_add(step);
        // SAFETY: the caller says so.
        unrolled!(n in 0..2 => unsafe {
            let mut values = [Vector::splat(simd, R::IDENTITY); 7];
            unrolled!(term in 0..TERMS => values[term] = Vector::load(simd, terms[term].add(lane + n * vector)));
            // In pairs, so that a term of a sum goes through three roundings at most.
            unrolled!(pair in 0..TERMS / 2 => values[2 * pair] = merge::<S, R>(values[2 * pair], values[2 * pair + 1]));
            unrolled!(four in 0..(TERMS + 1) / 4 => values[4 * four] = merge::<S, R>(values[4 * four], values[4 * four + 2]));
            if const { TERMS > 4 } { merge::<S, R>(values[0], values[4]) } else { values[0] }.store(to.add(lane + n * vector));
        });
        lane += 2 * vector;
    }
}

/// The integer sums of `kernel` pixels for each vector in turn, each from the one a `step` before it. `short` has the sums
/// of `step` pixels.
///
/// # Safety
/// Both rows hold what the windows reach, and a block of vectors more.
#[inline(always)]
unsafe fn running_sums<S: Simd, T: Lane>(
    simd: S,
    [taps, short]: [*const T; 2],
    [kernel, step, channels]: [usize; 3],
) -> impl FnMut(usize) -> Vector<S, T> {
    // SAFETY: the caller says so.
    let load = named_inlined!(move |from: *const T, lane: usize| unsafe { Vector::load(simd, from.add(lane)) });
    let (lanes, whole, mut sums) = (Vector::<S, T>::LANES, kernel & !(step - 1), [Vector::splat(simd, T::ZERO); 3]);
    let is_one_vector = step * channels == lanes;
    unrolled!(n in 0..3 => if n == 0 || !is_one_vector {
        rolled(whole >> step.ilog2()).for_each(inlined!(|run| sums[n] = sums[n] + load(short, n * lanes + run * step * channels)));
        rolled(kernel - whole).for_each(inlined!(|tap| sums[n] = sums[n] + load(taps, n * lanes + (whole + tap) * channels)));
    });
    named_inlined!(move |lane: usize| {
        let (sum, next) = (sums[0], sums[0] + (load(short, lane + kernel * channels) - load(short, lane)));
        sums = if is_one_vector { [next; 3] } else { [sums[1], sums[2], next] };
        sum
    })
}

/// Turns each of so many `rows`, a `pitch` apart, into its merge with all after it.
///
/// # Safety
/// Each holds so many `lanes`, rounded up to [`ABREAST`] vectors.
#[inline(always)]
unsafe fn make_suffixes<S: Simd, R: Reducer>(pass: &Pass<S, R>, first: *mut R::Lane, [rows, pitch, lanes]: [usize; 3]) {
    let (simd, vector) = (pass.accumulator.simd, Values::<S, R>::LANES);
    for lane in (0..lanes).step_by(ABREAST * vector) {
        let mut running = [Running::<S, R>::new(pass.accumulator.identity()); ABREAST];
        for row in (0..rows).rev() {
            // SAFETY: the caller says so.
            unrolled!(n in 0..ABREAST => unsafe {
                let at = first.add(row * pitch + lane + n * vector);
                running[n].recent.value = merge::<S, R>(Vector::load(simd, at), running[n].recent.value);
                running[n].total().value.store(at);
            });
            if row.is_multiple_of(Running::<S, R>::TERMS_A_SETTLING) {
                unrolled!(n in 0..ABREAST => running[n].settle());
            }
        }
    }
}

/// The sweeps along the width.
struct Across<T> {
    results: *mut T,
    sweeps: [Placed<T>; 16],
    count: usize,
}

impl<T: Lane> Across<T> {
    /// Reduces the taps to so many `lanes` at `to`. Memory is slow, so meanwhile it asks for the row at `output`.
    ///
    /// # Safety
    /// `to` is a row of the workspace.
    #[inline(always)]
    unsafe fn reduce<S: Simd, R: Reducer<Lane = T>>(
        &self,
        pass: &Pass<S, R>,
        to: *mut T,
        lanes: usize,
        output: Offset,
    ) {
        let simd = pass.accumulator.simd;
        for (number, &Placed { terms, count, overhang }) in self.sweeps[..self.count].iter().enumerate() {
            let (to, lanes) = (if number + 1 == self.count { to } else { self.results }, lanes + overhang);
            let (first, bytes) = pass.accumulator.output_place(output);
            let ahead =
                if number == 0 { (first, 2 * Values::<S, R>::LANES * bytes) } else { (to.cast_const().cast(), 0) };
            // SAFETY: each row of the workspace has a block of vectors to spare.
            unsafe {
                match count {
                    2 => sweep::<S, R, 2>(simd, to, terms, lanes, ahead),
                    3 => sweep::<S, R, 3>(simd, to, terms, lanes, ahead),
                    4 => sweep::<S, R, 4>(simd, to, terms, lanes, ahead),
                    6 if const { R::IS_SUM } => sweep::<S, R, 6>(simd, to, terms, lanes, ahead),
                    7 if const { R::IS_SUM } => sweep::<S, R, 7>(simd, to, terms, lanes, ahead),
                    _ => sweep::<S, R, 5>(simd, to, terms, lanes, ahead),
                }
            }
        }
    }
}

/// Adds so many `lanes` of the row at `entering` to the `sums`, and takes away those of the row that is `leaving`.
///
/// # Safety
/// The rows are the pass's, and `sums` is one of the workspace.
#[inline(always)]
unsafe fn move_columns<S: Simd, R: Reducer>(
    pass: &Pass<S, R>,
    sums: *mut R::Lane,
    entering: Offset,
    leaving: Option<Offset>,
    lanes: usize,
) {
    let (accumulator, vector, mut lane) = (pass.accumulator, Values::<S, R>::LANES, 0);
    // SAFETY: each load ends with its row.
    let read = named_inlined!(|row: Offset, lane: usize, room: usize| unsafe {
        accumulator.read_within(room, row + lane).value
    });
    // SAFETY: the row of the workspace has vectors to spare.
    let add = named_inlined!(|lane: usize, change: Values<S, R>| unsafe {
        (Vector::load(change.simd, sums.add(lane)) + change).store(sums.add(lane))
    });
    while let Some(leaving) = leaving
        && lane + vector <= lanes
    {
        add(lane, read(entering, lane, vector) - read(leaving, lane, vector));
        lane += vector;
    }
    while lane < lanes {
        let mut change = read(entering, lane, lanes - lane);
        if let Some(leaving) = leaving {
            change = change - read(leaving, lane, lanes - lane);
        }
        add(lane, change);
        lane += vector;
    }
}

/// Writes so many `lanes` of results at `output`, and asks for the row of inputs that comes `next`.
///
/// # Safety
/// Those lanes of the output are the pass's.
#[inline(always)]
unsafe fn finish_row<S: Simd, R: Reducer>(
    pass: &Pass<S, R>,
    [output, next]: [Offset; 2],
    lanes: usize,
    mut result: impl FnMut(usize) -> Values<S, R>,
) {
    let (accumulator, vector, mut lane) = (pass.accumulator, Values::<S, R>::LANES, 0);
    // SAFETY: each store ends with the row.
    let mut finish = named_inlined!(|lane: usize, room: usize, divides: bool| unsafe {
        accumulator.prefetch_input(next + lane, 0);
        let result = accumulator.scaled(Partial { value: result(lane), ..accumulator.identity() }, divides);
        accumulator.store_within(room, result, output + lane);
        lane + vector
    });
    if const { R::IS_SUM } && accumulator.divides {
        while lane + vector <= lanes {
            lane = finish(lane, vector, true);
        }
    }
    while lane + vector <= lanes {
        lane = finish(lane, vector, false);
    }
    if lane < lanes {
        finish(lane, lanes - lane, accumulator.divides);
    }
}

/// Writes the means of a row of bytes straight from the sums of its `columns`, for a window of a few `TAPS`. Meanwhile
/// it asks for the next row of inputs and of outputs.
///
/// # Safety
/// Those `lanes` of the output are the pass's, and `columns` is a row of the workspace.
#[inline(always)]
unsafe fn finish_short_windows<S: Simd, R: Reducer, const TAPS: usize>(
    pass: &Pass<S, R>,
    [output, next]: [Offset; 2],
    (columns, lanes): (*const R::Lane, usize),
    mean: impl Fn(Values<S, R>) -> Values<S, R>,
) {
    let (accumulator, vector, channels, mut lane) = (pass.accumulator, Values::<S, R>::LANES, pass.channels, 0);
    let below = output + pass.output[2];
    // SAFETY: each store ends with the row, and that of the workspace has vectors to spare.
    let finish = named_inlined!(|lane: usize, room: usize| unsafe {
        let mut sum = Vector::load(accumulator.simd, columns.add(lane));
        unrolled!(tap in 1..TAPS => sum = sum + Vector::load(sum.simd, columns.add(lane + tap * channels)));
        accumulator.store_within(room, Partial { value: mean(sum), ..accumulator.identity() }, output + lane);
    });
    while lane + 2 * vector <= lanes {
        accumulator.prefetch_input(next + lane, 0);
        accumulator.prefetch_output(below + lane, 0);
        unrolled!(n in 0..2 => finish(lane + n * vector, vector));
        lane += 2 * vector;
    }
    while lane < lanes {
        finish(lane, lanes - lane);
        lane = opaque(lane + vector);
    }
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    let ([depth, height, width], channels, vector) = (&pass.windows.axes, pass.channels, Pass::<S, R>::LANES);
    assert!(pass.has_dense_rows && channels < vector);
    let (rows, kernel) = (height.window.kernel as usize, width.window.kernel as usize);
    let (subtracts, is_float_sum) = const { (R::IS_SUM && !R::Lane::IS_FLOAT, R::IS_SUM && R::Lane::IS_FLOAT) };
    let ring_rows = if subtracts { 0 } else { rows };
    let (most, pitch) = strip_of(ring_rows, width, channels, vector, R::Lane::BYTES);
    let all_lanes = (ring_rows + SPARE_ROWS + 1) * pitch;
    let room = pass.room::<Values<S, R>>(all_lanes / vector).as_mut_ptr().cast::<R::Lane>();
    let row_at = named_inlined!(|row: usize| room.wrapping_add(row * pitch));
    let (taps, results, recent, settled, ring) = (row_at(0), row_at(1), row_at(2), row_at(3), row_at(4));
    let (pass, simd, step) =
        (&pass, pass.accumulator.simd, running_step(kernel, channels, vector).filter(|_| subtracts));
    let mut sweeps = [Placed { terms: [taps.cast_const(); 7], count: 0, overhang: 0 }; 16];
    let count = place(&mut sweeps, [step.unwrap_or(kernel), kernel, channels], R::IS_IDEMPOTENT, [taps, results]);
    let across = Across { results, sweeps, count };
    let short_mean = pass.accumulator.by_products().filter(|_| is_short(kernel));
    // SAFETY: each use below ends within the workspace.
    let clear = named_inlined!(|at: *mut R::Lane, lanes: usize| unsafe {
        rolled(lanes.div_ceil(vector))
            .for_each(inlined!(|n| Vector::splat(simd, R::IDENTITY).store(at.add(n * vector))))
    });
    // SAFETY: each row of the workspace has a block of vectors to spare.
    let load = named_inlined!(|row: *mut R::Lane, lane: usize| unsafe { Vector::load(simd, row.add(lane)) });
    let strip = width.outputs().div_ceil(width.outputs().div_ceil(most)).next_multiple_of(vector).min(most);
    let strips = width.outputs().div_ceil(strip);
    for task in 0..pass.planes * depth.outputs() * strips {
        let (plane, z, first) =
            (task / strips / depth.outputs(), task / strips % depth.outputs(), task % strips * strip);
        let (input, output) = (pass.input[0] * plane + pass.input[1] * z, pass.output[0] * plane + pass.output[1] * z);
        let (lanes, start) =
            (strip.min(width.outputs() - first) * channels, width.origin(first) as isize * channels as isize);
        let (reach, top, mut slot) = (lanes + (kernel - 1) * channels, height.origin(0), 0);
        // The row after the ring stays the identity.
        clear(room, all_lanes);
        for row in 0..height.outputs() + rows - 1 {
            // Only a reducer that may take a tap twice has pads, and repeats the nearest row for them.
            let input = input + pass.input[2] * (top + row as i64).max(0).min(height.window.input - 1) as usize;
            let output = output + pass.output[2] * (row + 1).saturating_sub(rows) + first * channels;
            let (ends, newest) = ([output, input + pass.input[2] + start as usize], row_at(SPARE_ROWS + slot));
            // SAFETY: these are rows of the pass and of the workspace.
            unsafe {
                if subtracts {
                    let entering = input + start as usize;
                    move_columns(
                        pass,
                        taps,
                        entering,
                        (row >= rows).then(|| entering + pass.input[2] * rows.wrapping_neg()),
                        reach,
                    );
                    if let Some(mean) = short_mean.filter(|_| row + 1 >= rows) {
                        match kernel {
                            3 => finish_short_windows::<S, R, 3>(pass, ends, (taps, lanes), mean),
                            5 => finish_short_windows::<S, R, 5>(pass, ends, (taps, lanes), mean),
                            _ => finish_short_windows::<S, R, 7>(pass, ends, (taps, lanes), mean),
                        }
                    } else if row + 1 >= rows {
                        across.reduce(pass, results, lanes, output);
                        match step {
                            Some(step) => finish_row(
                                pass,
                                ends,
                                lanes,
                                running_sums(simd, [taps, results], [kernel, step, channels]),
                            ),
                            None => finish_row(pass, ends, lanes, inlined!(|lane| load(results, lane))),
                        }
                    }
                    continue;
                }
                gather(pass, &Array { values: taps, indices: taps.cast() }, input, start, reach);
                across.reduce(pass, newest, lanes, output);
                let window = named_inlined!(|lane: usize| {
                    let prefix = merge::<S, R>(load(recent, lane), load(newest, lane));
                    prefix.store(recent.add(lane));
                    merge::<S, R>(
                        load(newest.add(pitch), lane),
                        if is_float_sum { prefix + load(settled, lane) } else { prefix },
                    )
                });
                if row + 1 >= rows {
                    finish_row(pass, ends, lanes, window);
                } else {
                    (0..lanes).step_by(vector).for_each(inlined!(|lane| _ = window(lane)));
                }
                slot = if slot + 1 < rows { slot + 1 } else { 0 };
                if slot == 0 {
                    make_suffixes(pass, ring.add(pitch), [rows - 1, pitch, lanes]);
                    clear(recent, if is_float_sum { pitch + lanes } else { lanes });
                } else if is_float_sum && slot.is_multiple_of(Running::<S, R>::TERMS_A_SETTLING) {
                    for lane in (0..lanes).step_by(vector) {
                        Running::<S, R>::settle_in_memory(simd, [settled.add(lane), recent.add(lane)]);
                    }
                }
            }
        }
    }
}
