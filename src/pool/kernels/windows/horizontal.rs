//! Long windows that overlap little, on narrow pixels: a vector holds neighbouring taps of one window, and its lanes
//! are merged at the end. With one channel, that is done for a vector's worth of windows together.

use std::mem::MaybeUninit;

use super::pairing::Pairing;
use super::spans::Span;
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::Reduction;
use crate::reduce::kernels::{Bits, Offset, Partial, Partials, Reducer, Running, Whole};
use crate::simd::{Lane, Simd, Vector};

pub static HORIZONTAL: Kernel =
    window_kernel!("horizontal", estimate, run, if <S, R> S::INTERLEAVES && R::SERVES_GLOBAL_WINDOWS);

/// The taps in a vector: a power of two, so that halving it comes down to one.
fn taps_a_vector(lanes: usize, channels: usize) -> usize {
    1 << (lanes / channels).ilog2()
}

/// Whether the lanes of several windows are merged together.
fn is_batched(lanes: usize, channels: usize, outputs: usize, divides_by_counts: bool) -> bool {
    channels == 1 && 4 * outputs >= lanes && !divides_by_counts
}

/// Short enough for a sum to need no compensation.
#[inline(always)]
fn are_short_and_alike([a, b, c, d]: &[Span; 4], lanes: usize) -> bool {
    (a.taps <= 8 * lanes) & (a.taps == b.taps) & (a.taps == c.taps) & (a.taps == d.taps)
}

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let width = shape.width();
    if !(shape.pools_width_alone()
        && shape.has_narrow_rows()
        && width.window.dilation == 1
        && width.most_taps() < i32::MAX as usize)
    {
        return None;
    }
    let (taps, term) = (taps_a_vector(shape.lanes, shape.channels), shape.term_cycles());
    let is_batched = is_batched(shape.lanes, shape.channels, width.outputs(), shape.divides_by_counts);
    let halvings = if is_batched { 1.0 } else { f64::from(taps.ilog2()) + 1.0 };
    // With indices, each merge must also find out which of its two lanes holds the earlier tap.
    let term = term * if matches!(shape.accumulation.reduction, Reduction::Arg(..)) { 4.0 } else { 1.0 };
    // Four windows that are alike start together.
    let starting = if is_batched && width.is_unclipped() && width.most_taps() >= 24 { 4.0 } else { 12.0 };
    let window = starting + (shape.taps(2) / taps as f64).ceil() * (0.5 + term) + halvings * (1.0 + 2.0 * term);
    let cycles = shape.rows() * (6.0 + width.outputs() as f64 * window) + 2.0 * width.outputs() as f64;
    Some(Estimate { cycles, workspace: Workspace::SPANS, tiles: TileNeed::Any })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    assert!(pass.has_dense_rows && pass.channels < Pass::<S, R>::LANES);
    let (width, channels, lanes) = (&pass.windows.axes[2], pass.channels, Pass::<S, R>::LANES);
    let (outputs, counts) = (width.outputs(), pass.line_counts());
    let is_batched = is_batched(lanes, channels, outputs, pass.divides_by_counts);
    // Where all windows are alike, the spans of the first batch serve for the others, further along the row.
    let are_alike = is_batched && width.is_regular() && width.is_unclipped();
    let columns = pass.first_spans(2, if are_alike { outputs.min(lanes) } else { outputs });
    let (pass, accumulator) = (&pass, &pass.accumulator);
    let (taps, zero) = (taps_a_vector(lanes, channels), accumulator.index(0));
    let mut reader = Reader { pass, taps, is_batched, numbers: zero, indices: zero };
    let may_need_order = const { R::IS_IDEMPOTENT && (R::FINDS_INDEX || R::Lane::IS_FLOAT) };
    for tap in 1..if may_need_order { taps as isize } else { 0 } {
        let later = pass.lanes_between(tap * channels as isize, isize::MAX);
        reader.numbers = later.select(accumulator.index(tap as i64), reader.numbers);
        reader.indices =
            later.select(accumulator.index((tap as i64).wrapping_mul(pass.index_steps[2])), reader.indices);
    }
    let batch = if is_batched { lanes } else { 1 };
    pass.for_each_line(
        counts,
        inlined!(|line| for first in (0..outputs).step_by(batch) {
            let (input, spans) = match are_alike {
                true => (line.input + first * width.window.stride as usize, &columns[..batch.min(outputs - first)]),
                false => (line.input, &columns[first..outputs.min(first + batch)]),
            };
            let (mut result, room) = (accumulator.identity(), spans.len() * channels);
            // SAFETY: the spans' taps are real, and their outputs are pixels of the row.
            unsafe {
                if const { !(R::IS_IDEMPOTENT && R::FINDS_INDEX) } {
                    result = reader.reduce::<false>(input, spans);
                }
                // Only zeros and NaNs can tie and yet differ.
                let may_differ = named_inlined!(|value: Vector<S, R::Lane>| (value.equal(zero.cast())
                    | value.unordered(value))
                    & pass.lanes_between(0, room as isize));
                if const { R::IS_IDEMPOTENT && (R::FINDS_INDEX || R::Lane::IS_FLOAT) }
                    && (R::FINDS_INDEX || may_differ(result.value).any())
                {
                    result = reader.reduce::<true>(input, spans);
                }
                pass.dividing_by(line.count * spans[0].count).finish_within(
                    room,
                    result,
                    line.output + first * channels,
                );
            }
        }),
    );
}

struct Reader<'a, S: Simd, R: Reducer> {
    pass: &'a Pass<'a, S, R>,
    /// Of one vector.
    taps: usize,
    is_batched: bool,
    /// For each lane, the number of its tap in the vector, and what that adds to an index.
    numbers: Vector<S, Bits<R>>,
    indices: Vector<S, Bits<R>>,
}

/// Partial results, and the number of the tap that has won in each lane. Of two lanes, the earlier is merged first.
type Numbered<S, R> = (Partials<S, R>, Vector<S, Bits<R>>);

/// Each unsafe method is sound if the spans' taps can be read in the row at `input`.
impl<S: Simd, R: Reducer> Reader<'_, S, R> {
    /// The windows' results, side by side. Unless it is `ORDERED`, any of equal values may win.
    #[inline(always)]
    unsafe fn reduce<const ORDERED: bool>(&self, input: Offset, spans: &[Span]) -> Partials<S, R> {
        let (pass, lanes) = (self.pass, Pass::<S, R>::LANES);
        let pairing = Pairing::<S, R::Lane>::new(pass.accumulator.simd, 1);
        // Like the carries of a binary counter: a result waits at its level for the next one of the same level.
        let mut waiting = [const { MaybeUninit::<Numbered<S, R>>::uninit() }; 7];
        let mut result = (pass.accumulator.identity(), self.numbers);
        let halved = named_inlined!(|earlier: Numbered<S, R>, later: Numbered<S, R>| {
            let ([even, odd], numbers) =
                (pairing.unzip_partials(earlier.0, later.0), pairing.unzip(earlier.1, later.1));
            let merged = Self::merge::<ORDERED>((even, numbers[0]), (odd, numbers[1]));
            (pairing.in_order(merged.0), merged.1.order_unzipped())
        });
        let (mut window, mut takes_four) = (0, !ORDERED && R::IS_COMMON);
        while window < if self.is_batched { lanes } else { 1 } {
            let four = spans
                .get(window..)
                .and_then(<[Span]>::first_chunk)
                .filter(|four| takes_four && are_short_and_alike(four, lanes));
            takes_four = four.is_some();
            if let Some(four) = four {
                // SAFETY: the contracts are the same.
                let [a, b, c, d] = unsafe { self.side_by_side(input, four) };
                let pair = named_inlined!(|a, b| halved((a, self.numbers), (b, self.numbers)));
                (result, window) = (halved(pair(a, b), pair(c, d)), window + 3);
            } else if let Some(span) = spans.get(window) {
                let (at, end) = (input + span.first * pass.channels, span.taps * pass.channels);
                // SAFETY: the contracts are the same.
                result = unsafe {
                    if ORDERED { self.in_order(at, span) } else { (self.in_any_order(at, end), self.numbers) }
                };
            }
            let level = window.trailing_ones().min(lanes.ilog2()) as usize;
            for earlier in &waiting[if takes_four { 2 } else { 0 }..level] {
                // SAFETY: a level waits for each of the trailing ones that these windows did not take themselves.
                result = halved(unsafe { earlier.assume_init() }, result);
            }
            waiting[level].write(result);
            window += 1;
        }
        let mut half = if self.is_batched { 0 } else { self.taps / 2 };
        while half > 0 {
            let shift = pass.shift((half * pass.channels) as isize);
            (result, half) =
                (Self::merge::<ORDERED>(result, (result.0.permute(shift), result.1.permute(shift))), half / 2);
        }
        result.0
    }

    #[inline(always)]
    fn merge<const ORDERED: bool>(one: Numbered<S, R>, other: Numbered<S, R>) -> Numbered<S, R> {
        if !ORDERED {
            return (R::merge(one.0, other.0), one.1);
        }
        let is_first = one.1.less(other.1);
        let earlier = (Partial::select(is_first, one.0, other.0), one.1.min(other.1));
        Self::followed_by(earlier, (Partial::select(is_first, other.0, one.0), one.1.max(other.1)))
    }

    #[inline(always)]
    fn followed_by(earlier: Numbered<S, R>, later: Numbered<S, R>) -> Numbered<S, R> {
        let merged = R::merge(earlier.0, later.0);
        (merged, merged.value.cast::<Bits<R>>().equal(earlier.0.value.cast()).select(earlier.1, later.1))
    }

    /// Four short windows of one channel share a loop, since starting one takes longer than their arithmetic.
    #[inline(always)]
    unsafe fn side_by_side(&self, input: Offset, spans: &[Span; 4]) -> [Partials<S, R>; 4] {
        let (pass, lanes, end) = (self.pass, Pass::<S, R>::LANES, spans[0].taps);
        let (mut results, mut lane) = ([pass.accumulator.identity(); 4], 0);
        // SAFETY: each load lies within its window.
        unsafe {
            while lane + lanes <= end {
                unrolled!(n in 0..4 => {
                    results[n] = R::merge(results[n], pass.accumulator.read(Whole, input + spans[n].first + lane))
                });
                lane += lanes;
            }
            if lane < end && end > lanes && const { !Pass::<S, R>::HAS_QUICK_MASKS } {
                let (unread, identity) =
                    (pass.lanes_between((lane + lanes - end) as isize, isize::MAX), pass.accumulator.identity());
                unrolled!(n in 0..4 => {
                    let last = pass.accumulator.read(Whole, input + spans[n].first + (end - lanes));
                    results[n] = R::merge(results[n], if R::IS_IDEMPOTENT { last } else { Partial::select(unread, last, identity) })
                });
            } else if lane < end {
                unrolled!(n in 0..4 => {
                    results[n] = R::merge(results[n], pass.read_between([0, end - lane], input + spans[n].first + lane))
                });
            }
        }
        results
    }

    #[inline(always)]
    unsafe fn in_any_order(&self, at: Offset, end: usize) -> Partials<S, R> {
        let (pass, accumulator, step, lanes) =
            (self.pass, &self.pass.accumulator, self.taps * self.pass.channels, Pass::<S, R>::LANES);
        let (mut result, mut lane) = (accumulator.identity(), 0);
        // SAFETY: each load lies within the window.
        unsafe {
            let whole = named_inlined!(|lane: usize| accumulator.read(Whole, at + lane));
            if 3 * step + lanes <= end {
                let (mut running, mut turns) = (Running::<S, R>::new(result), 0_usize);
                while lane + 3 * step + lanes <= end {
                    let four = R::merge(
                        R::merge(whole(lane), whole(lane + step)),
                        R::merge(whole(lane + 2 * step), whole(lane + 3 * step)),
                    );
                    (running.recent, lane, turns) = (R::merge(running.recent, four), lane + 4 * step, turns + 1);
                    if turns % 4 == 0 {
                        running.settle();
                    }
                }
                result = running.total();
            }
            while lane + lanes <= end {
                (result, lane) = (R::merge(result, whole(lane)), lane + step);
            }
            while lane < end {
                (result, lane) = (R::merge(result, pass.read_between([0, end - lane], at + lane)), lane + step);
            }
        }
        result
    }

    #[inline(always)]
    unsafe fn in_order(&self, at: Offset, span: &Span) -> Numbered<S, R> {
        let (pass, accumulator, end) = (self.pass, &self.pass.accumulator, span.taps * self.pass.channels);
        let (first_index, index_step) = (pass.first_index.wrapping_add(span.index), pass.index_steps[2]);
        let term = named_inlined!(|tap: usize| {
            let (lane, index) = (tap * pass.channels, first_index.wrapping_add((tap as i64).wrapping_mul(index_step)));
            // SAFETY: the load ends with the window.
            let read = unsafe { pass.read_between([0, Pass::<S, R>::LANES.min(end - lane)], at + lane) };
            (
                accumulator.term(read, self.indices + accumulator.index(index)),
                self.numbers + accumulator.index(tap as i64),
            )
        });
        let (mut result, mut tap) = (term(0), self.taps);
        while tap < span.taps {
            (result, tap) = (Self::followed_by(result, term(tap)), tap + self.taps);
        }
        result
    }
}
