//! Long windows on narrow pixels, in a number of sweeps that grows with the logarithm of their length.
//!
//! Each sweep makes the result for a longer window at every position: four of the last sweep's results side by side,
//! and up to three more taps. The counts of those are the digits of the kernel's length in base 4.

use super::{Pass, PassShape, Workspace};
use crate::addressing::window::WindowAxis;
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::kernels::{Offset, Partial, Partials, Reducer};
use crate::simd::{Lane, Simd, Vector};

pub static DOUBLING: Kernel =
    window_kernel!("doubling", estimate, run, if <S, R> S::INTERLEAVES && R::INPUT_INDICES.is_none() && !R::CONVERTS);

/// The outputs that go through the sweeps together take this much of the first-level cache, if the window is short.
const CHUNK_BYTES: usize = 8 << 10;
const MOST_WORKSPACE: usize = 8 << 20;

/// The outputs in a chunk, and the lanes in each array of the workspace.
fn chunk_of(window: &WindowAxis, channels: usize, lanes: usize, lane_bytes: usize) -> (usize, usize) {
    let [extent, stride] = [window.extent(), window.stride].map(|length| (length as usize).min(MOST_WORKSPACE));
    let outputs = (CHUNK_BYTES / lane_bytes / channels).max(2 * extent).div_ceil(stride).min(window.output as usize);
    (outputs, ((outputs * stride + extent) * channels).next_multiple_of(lanes) + 2 * lanes)
}

/// The first sweep reads only taps, and takes from 2 to 7 of them.
fn sweeps(kernel: usize) -> usize {
    (kernel.ilog2() as usize).div_ceil(2)
}

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (width, window, lane_bytes) = (shape.width(), &shape.width().window, shape.accumulation.accumulator.size());
    let suits = shape.pools_width_alone() && shape.has_narrow_rows() && !shape.divides_by_counts;
    if !(suits && width.is_regular() && window.kernel >= 4 && window.output > 0 && !width.may_have_empty_windows()) {
        return None;
    }
    let (kernel, (chunk, array)) = (window.kernel as usize, chunk_of(window, shape.channels, shape.lanes, lane_bytes));
    let (sweeps, bytes, chunks) =
        (sweeps(kernel), (4 * array + shape.lanes) * lane_bytes, width.outputs().div_ceil(chunk) as f64);
    let pixels = window.output as f64 * window.stride as f64 + chunks * window.extent() as f64;
    let terms =
        (0..sweeps - 1).map(|digit| 4 + (kernel >> (2 * digit) & 3)).sum::<usize>() + (kernel >> (2 * sweeps - 2));
    let vector = 2.0 + sweeps as f64 + terms as f64 * (0.5 + shape.term_cycles());
    let cycles = shape.rows()
        * (pixels * shape.channels as f64 / shape.lanes as f64 * vector + chunks * 30.0 * (sweeps + 2) as f64);
    let workspace = Workspace { bytes, ..Workspace::NONE };
    (bytes <= MOST_WORKSPACE && shape.allows_chain(3 * sweeps + 1)).then_some(Estimate {
        cycles,
        workspace,
        tiles: TileNeed::Long,
    })
}

/// Partial results in the workspace.
struct Array<T: Lane> {
    values: *mut T,
    indices: *mut T::Bits,
}

/// Both are sound if the array holds a vector at `lane`.
impl<T: Lane> Array<T> {
    #[inline(always)]
    unsafe fn load<S: Simd>(&self, simd: S, lane: usize) -> Partial<S, T> {
        // SAFETY: stated above.
        unsafe {
            Partial {
                value: Vector::load(simd, self.values.add(lane)),
                index: Vector::load(simd, self.indices.add(lane)),
            }
        }
    }

    #[inline(always)]
    unsafe fn store<S: Simd>(&self, partial: Partial<S, T>, lane: usize, has_index: bool) {
        // SAFETY: stated above.
        unsafe {
            partial.value.store(self.values.add(lane));
            if has_index {
                partial.index.store(self.indices.add(lane));
            }
        }
    }
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    assert!(pass.has_dense_rows && pass.channels < Pass::<S, R>::LANES);
    let (window, channels, lanes) = (&pass.windows.axes[2].window, pass.channels, Pass::<S, R>::LANES);
    let (chunk, length) = chunk_of(window, channels, lanes, R::Lane::BYTES);
    let room = pass.room::<Vector<S, R::Lane>>(4 * length / lanes).as_mut_ptr().cast::<R::Lane>();
    let array = |number: usize| Array {
        values: room.wrapping_add(number * length),
        indices: room.wrapping_add((number + 2) * length).cast(),
    };
    let (pass, stride, taps, results) = (&pass, window.stride as usize, array(0), array(1));
    // The last sweep makes only the results that the stride lands on, so many pixels at a time.
    let pixels = (lanes / channels - 1) / stride + 1;
    let (accumulator, kernel, sources) =
        (&pass.accumulator, window.kernel as usize, pass.every_nth_pixel(stride, pixels));
    pass.for_each_line(
        None,
        inlined!(|line| for first in (0..window.output as usize).step_by(chunk) {
            let outputs = chunk.min(window.output as usize - first);
            let reach =
                |taps: usize| ((outputs - 1) * stride + (kernel - taps) * window.dilation as usize + 1) * channels;
            // SAFETY: loads of inputs and stores of outputs end with the row, and each array has two vectors to spare.
            unsafe {
                gather(
                    pass,
                    &taps,
                    line.input,
                    window.position(first as i64, 0) as isize * channels as isize,
                    reach(1),
                );
                let (mut source, mut done) = (&taps, 1);
                for length in (1..sweeps(kernel)).rev().map(|digit| kernel >> (2 * digit)) {
                    for lane in (0..reach(length)).step_by(lanes) {
                        results.store(lengthened(pass, [source, &taps], [done, length], lane), lane, R::FINDS_INDEX);
                    }
                    results.store(accumulator.identity(), reach(length), R::FINDS_INDEX);
                    (source, done) = (&results, length);
                }
                for lane in (0..outputs * channels).step_by(if stride == 1 { lanes } else { pixels * channels }) {
                    let result = lengthened(pass, [source, &taps], [done, kernel], lane * stride)
                        .with_index_plus(pass.first_index);
                    accumulator.finish_within(
                        outputs * channels - lane,
                        if stride == 1 { result } else { result.permute(sources) },
                        line.output + (first * channels + lane),
                    );
                }
            }
        }),
    );
}

/// Copies so many `lanes` of the row at `input` from lane `start` on, with the identity for the pads.
///
/// # Safety
/// The row is one of the pass's, some of those lanes are real, and `taps` holds two vectors more.
#[inline(always)]
unsafe fn gather<S: Simd, R: Reducer>(
    pass: &Pass<S, R>,
    taps: &Array<R::Lane>,
    input: Offset,
    start: isize,
    lanes: usize,
) {
    let (accumulator, window, vector) = (&pass.accumulator, &pass.windows.axes[2].window, Pass::<S, R>::LANES);
    let (real, real_end) =
        ((-start).max(0) as usize, ((window.input as isize * pass.channels as isize - start) as usize).min(lanes));
    // SAFETY: the caller says so.
    unsafe {
        for lane in (0..real).step_by(if R::FINDS_INDEX { pass.channels } else { vector }) {
            // If a tap on the pad wins, no value has beaten the identity, and the index must be the first real tap's.
            let pads =
                if R::FINDS_INDEX { (real - lane).div_ceil(pass.channels * window.dilation as usize) } else { 0 };
            taps.store(
                accumulator.identity().with_index_plus(pass.index_steps[2].wrapping_mul(pads as i64)),
                lane,
                R::FINDS_INDEX,
            );
        }
        for lane in (real..real_end).step_by(vector) {
            taps.store(
                accumulator.read_within(real_end - lane, input + (start + lane as isize) as usize),
                lane,
                R::FINDS_INDEX,
            );
        }
        // The spare lanes are filled too, since stale ones could raise a floating-point flag.
        for lane in (real_end..lanes + vector).step_by(vector) {
            taps.store(accumulator.identity(), lane, R::FINDS_INDEX);
        }
    }
}

/// The results at `lane` for windows of `length` taps, from those in `source` for `done` taps, and from the `taps`.
///
/// # Safety
/// The arrays hold a vector at each of those taps.
#[inline(always)]
unsafe fn lengthened<S: Simd, R: Reducer>(
    pass: &Pass<S, R>,
    [source, taps]: [&Array<R::Lane>; 2],
    [done, length]: [usize; 2],
    lane: usize,
) -> Partials<S, R> {
    let (step, index_step) = (pass.channels * pass.windows.axes[2].window.dilation as usize, pass.index_steps[2]);
    // SAFETY: the caller says so.
    let load = named_inlined!(|array: &Array<R::Lane>, tap: usize| unsafe {
        array.load(pass.accumulator.simd, lane + tap * step)
    }
    .with_index_plus((tap as i64).wrapping_mul(index_step)));
    let pair = named_inlined!(|first: usize| R::merge(load(source, first * done), load(source, (first + 1) * done)));
    let (result, covered) = if length < 4 { (pair(0), 2) } else { (R::merge(pair(0), pair(2)), 4 * done) };
    match length - covered {
        0 => result,
        1 => R::merge(result, load(taps, covered)),
        2 => R::merge(result, R::merge(load(taps, covered), load(taps, covered + 1))),
        _ => {
            R::merge(result, R::merge(R::merge(load(taps, covered), load(taps, covered + 1)), load(taps, covered + 2)))
        }
    }
}
