//! Long windows on narrow pixels, in a number of sweeps that grows with the logarithm of their length.
//!
//! Each sweep makes the result for a longer window at every position: four of the last sweep's results side by side,
//! and up to three more taps. The counts of those are the digits of the kernel's length in base 4.

use super::{Pass, PassShape, Workspace};
use crate::addressing::window::WindowAxis;
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::kernels::{First, Offset, Partial, Partials, Reducer, Whole};
use crate::simd::{Lane, Simd, Vector};

pub static DOUBLING: Kernel =
    window_kernel!("doubling", estimate, run, if <S, R> S::INTERLEAVES && !R::IS_RARE && R::INPUT_INDICES.is_none());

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
    // Each sweep merges in pairs twice, and once more if it has taps left over.
    let chain = (0..sweeps).map(|digit| 2 + usize::from(kernel >> (2 * digit) & 3 != 0)).sum();
    let vector = 3.5 + 0.2 * sweeps as f64 + terms as f64 * (0.3 + shape.term_cycles());
    let cycles = shape.rows()
        * (pixels * shape.channels as f64 / shape.lanes as f64 * vector + chunks * 15.0 * (sweeps + 2) as f64);
    let workspace = Workspace { bytes, ..Workspace::NONE };
    (bytes <= MOST_WORKSPACE && shape.allows_chain(chain)).then_some(Estimate {
        cycles,
        workspace,
        tiles: TileNeed::Long,
    })
}

/// Partial results in the workspace.
#[derive(Clone, Copy)]
pub(super) struct Array<T: Lane> {
    pub values: *mut T,
    pub indices: *mut T::Bits,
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
    let (window, channels, lanes) = (pass.windows.axes[2].window, pass.channels, Pass::<S, R>::LANES);
    let (chunk, length) = chunk_of(&window, channels, lanes, R::Lane::BYTES);
    let room = pass.room::<Vector<S, R::Lane>>(4 * length / lanes).as_mut_ptr().cast::<R::Lane>();
    let array = |number: usize| Array {
        values: room.wrapping_add(number * length),
        indices: room.wrapping_add((number + 2) * length).cast(),
    };
    let (pass, stride, taps, results) = (&pass, window.stride as usize, array(0), array(1));
    // The last sweep makes only the results that the stride lands on, so many pixels at a time.
    let (pixels, tap_lanes) = ((lanes / channels - 1) / stride + 1, channels * window.dilation as usize);
    let (accumulator, kernel, sources) =
        (&pass.accumulator, window.kernel as usize, pass.every_nth_pixel(stride, pixels));
    pass.for_each_line(
        None,
        inlined!(|line| for first in (0..window.output as usize).step_by(chunk) {
            let (outputs, start) = (
                chunk.min(window.output as usize - first),
                window.position(first as i64, 0) as isize * channels as isize,
            );
            let reach = |taps: usize| ((outputs - 1) * stride + 1) * channels + (kernel - taps) * tap_lanes;
            let (output, end) = (line.output + first * channels, outputs * channels);
            let next_chunk = line.input + start as usize + end * stride;
            // Plain float32 needs no copy where the chunk meets no pad, and the input has lanes to spare after it.
            let is_in_place = const { R::IS_FLOAT32 && R::IS_COMMON && !R::FINDS_INDEX }
                && (0..=window.input as isize * channels as isize - reach(1) as isize).contains(&start)
                && pass.has_vector_at(line.input + start as usize + reach(1) + lanes);
            let taps = match is_in_place {
                true => Array { values: accumulator.input_at(line.input + start as usize).cast_mut().cast(), ..taps },
                false => taps,
            };
            let mut sweep = Sweep { pass, source: taps, taps, tap_lanes, done: 1 };
            // SAFETY: loads of inputs and stores of outputs end with the row, and each array has two vectors to spare.
            unsafe {
                if !is_in_place {
                    gather(pass, &taps, line.input, start, reach(1));
                }
                for length in (1..sweeps(kernel)).rev().map(|digit| kernel >> (2 * digit)) {
                    let store = named_inlined!(|lane, result| results.store(result, lane, R::FINDS_INDEX));
                    sweep.lengthen::<2>(length, reach(length), [lanes; 2], store);
                    store(reach(length), accumulator.identity());
                    (sweep.source, sweep.done) = (results, length);
                }
                let step = if stride == 1 { lanes } else { pixels * channels };
                sweep.lengthen::<4>(
                    kernel,
                    end,
                    [step, step * stride],
                    inlined!(|lane, result| {
                        accumulator.prefetch_input(next_chunk + lane, 0);
                        let result = result.with_index_plus(pass.first_index);
                        accumulator.finish_within(
                            end - lane,
                            if stride == 1 { result } else { result.permute(sources) },
                            output + lane,
                        )
                    }),
                );
            }
        }),
    );
}

/// Copies so many `lanes` of the row at `input` from lane `start` on, with the identity for the pads.
///
/// # Safety
/// The row is one of the pass's, some of those lanes are real, and `taps` holds two vectors more.
#[inline(always)]
pub(super) unsafe fn gather<S: Simd, R: Reducer>(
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
        let (input, mut lane) = (input + start as usize, real);
        while lane + vector <= real_end {
            taps.store(accumulator.read(Whole, input + lane), lane, R::FINDS_INDEX);
            lane += vector;
        }
        if lane < real_end {
            taps.store(accumulator.read(First(real_end - lane), input + lane), lane, R::FINDS_INDEX);
        }
        // The spare lanes are filled too, since stale ones could raise a floating-point flag.
        for lane in (real_end..lanes + vector).step_by(vector) {
            taps.store(accumulator.identity(), lane, R::FINDS_INDEX);
        }
    }
}

/// The results in `source` are for windows of `done` taps.
struct Sweep<'a, S: Simd, R: Reducer> {
    pass: &'a Pass<'a, S, R>,
    source: Array<R::Lane>,
    taps: Array<R::Lane>,
    /// From one tap to the next.
    tap_lanes: usize,
    done: usize,
}

impl<S: Simd, R: Reducer> Sweep<'_, S, R> {
    /// Gives `write` each lane up to `end`, and its results for windows of `length` taps, which is at least `LEAST`.
    /// The `steps` are those of that lane, and of the lane in the arrays.
    ///
    /// # Safety
    /// The arrays hold a vector at each of those taps.
    #[inline(always)]
    unsafe fn lengthen<const LEAST: usize>(
        &self,
        length: usize,
        end: usize,
        steps: [usize; 2],
        write: impl Fn(usize, Partials<S, R>),
    ) {
        // SAFETY: the contracts are the same.
        unsafe {
            match if length < 4 { length } else { 4 + length - 4 * self.done } {
                2 if const { LEAST < 4 } => self.merge::<2>(end, steps, write),
                3 if const { LEAST < 4 } => self.merge::<3>(end, steps, write),
                4 => self.merge::<4>(end, steps, write),
                5 => self.merge::<5>(end, steps, write),
                6 => self.merge::<6>(end, steps, write),
                _ => self.merge::<7>(end, steps, write),
            }
        }
    }

    /// # Safety
    /// As for [`Self::lengthen`].
    #[inline(always)]
    unsafe fn merge<const TERMS: usize>(&self, end: usize, steps: [usize; 2], write: impl Fn(usize, Partials<S, R>)) {
        let (mut lane, mut source_lane, pass) = (0, 0, self.pass);
        while lane < end {
            let mut terms = [pass.accumulator.identity(); 7];
            unrolled!(term in 0..TERMS => {
                let (array, tap) =
                    if term < 4 { (self.source, term * self.done) } else { (self.taps, 4 * self.done + term - 4) };
                // SAFETY: the caller says so.
                let partial = unsafe { array.load(pass.accumulator.simd, source_lane + tap * self.tap_lanes) };
                terms[term] = partial.with_index_plus((tap as i64).wrapping_mul(pass.index_steps[2]));
            });
            // In pairs, so that a term of a sum goes through three roundings at most.
            unrolled!(pair in 0..TERMS / 2 => terms[2 * pair] = R::merge(terms[2 * pair], terms[2 * pair + 1]));
            unrolled!(four in 0..(TERMS + 1) / 4 => terms[4 * four] = R::merge(terms[4 * four], terms[4 * four + 2]));
            write(lane, if const { TERMS > 4 } { R::merge(terms[0], terms[4]) } else { terms[0] });
            (lane, source_lane) = (lane + steps[0], source_lane + steps[1]);
        }
    }
}
