//! Windows of middling length at stride 1, four neighbours at a time: the taps that all four share are merged once.

use super::entry::BYTES_AHEAD;
use super::spans::Span;
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::reduce::kernels::{Access, Bits, Offset, Reducer};
use crate::simd::Simd;

pub static BLOCKED: Kernel = window_kernel!("blocked", estimate, run, if <S, R> S::INTERLEAVES && !R::IS_MINOR && !R::MATCHES && !R::IS_FOR_LONG_WINDOWS);

const OUTPUTS: usize = 4;

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (width, taps) = (shape.width(), shape.taps(2));
    let is_plain =
        width.is_regular() && (width.window.stride, width.window.dilation) == (1, 1) && !width.may_have_empty_windows();
    let applies = shape.pools_width_alone()
        && is_plain
        && width.window.kernel >= OUTPUTS as i64
        && width.outputs() > 2
        && width.inputs() > 1
        && shape.allows_chain(width.most_taps());
    // Without masks, each load of a pixel that fills no block must first test its length.
    let testing =
        if shape.has_quick_masks || !(shape.lanes + 1..2 * shape.lanes).contains(&shape.channels) { 0.0 } else { 1.2 };
    let term = shape.term_cycles() + testing;
    let block = 12.0 + shape.blocks(2) * (4.0 + 0.3 * taps) + shape.vectors() * (4.0 + (taps + 5.0) * term);
    let cycles =
        shape.rows() * (10.0 + width.outputs().div_ceil(OUTPUTS) as f64 * block) + 2.0 * width.outputs() as f64;
    applies.then_some(Estimate { cycles, workspace: Workspace::SPANS, tiles: TileNeed::Any })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    let (counts, columns) = (pass.line_counts(), pass.spans(2));
    let (pass, window, step) = (&pass, pass.windows.axes[2].window, pass.index_steps[2]);
    pass.for_each_line(counts, inlined!(|line| for (number, spans) in columns.chunks(OUTPUTS).enumerate() {
        let origin = window.position((number * OUTPUTS) as i64, 0);
        let (end, mut taps) = (origin + window.kernel, [Tap::default(); 8]);
        let (fifth, past) = ((origin + 4).max(0), [end, end.saturating_add(1), end.saturating_add(2)]);
        let positions = [origin, origin + 1, origin + 2, origin + 3, past[0], past[1], past[2], fifth];
        unrolled!(tap in 0..8 => {
            let real = positions[tap].max(0).min(window.input - 1);
            let index = pass.first_index.wrapping_add((real - origin).wrapping_mul(step));
            taps[tap] = Tap { at: line.input + pass.input[3] * real as usize, index, is_real: real == positions[tap] };
        });
        let more_shared = (end.min(window.input) - fifth).max(0) as usize;
        let block = Block { spans, taps, more_shared, row_count: line.count };
        let output = line.output + pass.output[3] * (number * OUTPUTS);
        // SAFETY: the taps are real, and the vectors lie within a pixel.
        for_each_block!(pass.channels, 2, |access, N, first| unsafe {
            block.reduce::<S, R, N>(pass, access, first, output + first)
        });
    }));
}

/// One on a pad repeats the nearest real one if that changes nothing, and is else left out.
#[derive(Clone, Copy, Default)]
struct Tap {
    at: Offset,
    /// In the first window.
    index: i64,
    is_real: bool,
}

/// Up to four neighbouring windows.
struct Block<'a> {
    spans: &'a [Span],
    /// The three before those that all share, the first of those, the three after them, and the next real shared one.
    taps: [Tap; 8],
    /// The shared taps from that one on.
    more_shared: usize,
    row_count: f64,
}

impl Block<'_> {
    /// # Safety
    /// `access` can read `N` vectors from `lane` on at each tap, and write them for each window from `output` on.
    #[inline(always)]
    unsafe fn reduce<S: Simd, R: Reducer, const N: usize>(
        &self,
        pass: &Pass<S, R>,
        access: impl Access<S, Bits<R>>,
        lane: usize,
        output: Offset,
    ) {
        let (accumulator, lanes, step) = (&pass.accumulator, Pass::<S, R>::LANES, pass.index_steps[2]);
        // SAFETY: the caller says so.
        let load = named_inlined!(|tap: Tap, n: usize| unsafe {
            accumulator.load(access, tap.at + lane + n * lanes, tap.index)
        });
        let tap = named_inlined!(|tap: usize, n: usize| if R::IS_IDEMPOTENT || self.taps[tap].is_real {
            load(self.taps[tap], n)
        } else {
            accumulator.identity()
        });
        if pass.prefetches {
            // The pixels that the next block is the first to touch.
            let (ahead, newest) = (
                BYTES_AHEAD.max(pass.input[3].value.wrapping_mul(OUTPUTS * size_of::<R::Input>())),
                self.taps[6].at + lane,
            );
            unrolled!(x in 0..OUTPUTS => unrolled!(n in 0..N => {
                accumulator.prefetch_input(newest + pass.input[3] * x.wrapping_neg() + n * lanes, ahead);
                accumulator.prefetch_output(output + pass.output[3] * x + n * lanes, ahead)
            }));
        }
        let (mut shared, mut next) = ([accumulator.identity(); N], self.taps[7]);
        unrolled!(n in 0..N => shared[n] = tap(3, n));
        for _ in 0..self.more_shared {
            unrolled!(n in 0..N => shared[n] = R::merge(shared[n], load(next, n)));
            (next.at, next.index) = (next.at + pass.input[3], next.index.wrapping_add(step));
        }
        let mut results = [[accumulator.identity(); OUTPUTS]; N];
        unrolled!(n in 0..N => {
            let (third, next) = (tap(2, n), tap(4, n));
            let front = R::merge(R::merge(tap(1, n), third), shared[n]);
            let back = R::merge(R::merge(shared[n], next), tap(5, n));
            results[n] =
                [R::merge(tap(0, n), front), R::merge(front, next), R::merge(third, back), R::merge(back, tap(6, n))];
        });
        unrolled!(x in 0..OUTPUTS => if let Some(span) = self.spans.get(x) {
            let (accumulator, at) = (pass.dividing_by(self.row_count * span.count), output + pass.output[3] * x);
            // SAFETY: the caller says that each window's output is writable.
            unrolled!(n in 0..N => unsafe {
                let result = results[n][x].with_index_plus(step.wrapping_mul(-(x as i64)));
                accumulator.finish(access, result, at + n * lanes)
            });
        });
    }
}
