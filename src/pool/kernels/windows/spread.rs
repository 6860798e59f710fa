//! The gradient of windows that do not overlap: each pixel of the result takes one of the source, or none.
//! It writes memory strictly in order, which is what such a gradient's time depends on.

use std::ops::Range;

use super::entry::BYTES_AHEAD;
use super::spans::Span;
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::pool::shape::Axis;
use crate::reduce::kernels::{Offset, Partials, Reducer, Whole};
use crate::simd::Simd;

pub static SPREAD: Kernel = window_kernel!("spread", estimate, run, if <S, R> S::INTERLEAVES && R::SPREADS);

/// Whether each pixel becomes two. That is so common and so little work that it has its own loop.
#[inline(always)]
fn is_doubling(width: &Axis, has_dense_rows: bool) -> bool {
    (width.window.kernel, width.spacing) == (2, 2) && has_dense_rows
}

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let width = shape.width();
    let is_plain = width.adaptive.is_none() && width.window.dilation == 1;
    (shape.is_transposed && is_plain && shape.most_rows() * width.most_taps() == 1).then(|| {
        let vectors = shape.vectors() * shape.term_cycles();
        let (window, pixel) = match shape.channels <= shape.lanes {
            _ if is_doubling(width, shape.has_dense_rows) => (vectors, shape.vectors()),
            true => (8.0, 1.0 + vectors),
            false => (2.0, 1.0 + vectors),
        };
        let cycles = shape.rows() * (15.0 + width.outputs() as f64 * pixel + width.inputs() as f64 * window);
        Estimate {
            cycles,
            workspace: Workspace { bytes: 0, bytes_an_output: [size_of::<Span>(), size_of::<Span>(), 0] },
            tiles: TileNeed::Any,
        }
    })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(mut pass: Pass<S, R>) {
    pass.accumulator = pass.accumulator.keeping_lanes();
    let (depths, heights) = (pass.spans(0), pass.spans(1));
    let (pass, width) = (&pass, pass.windows.axes[2]);
    let (window, clip) = (width.window, |output: i64| output.max(0).min(width.window.output) as usize);
    // A vector at a narrow pixel reaches into so many more.
    let (is_doubling, reach) = (is_doubling(&width, pass.has_dense_rows), (Pass::<S, R>::LANES - 1) / pass.channels);
    let outputs =
        if pass.is_dense { pass.planes * depths.len() * heights.len() * width.outputs() * pass.channels } else { 0 };
    for plane in 0..pass.planes {
        for (z, depth) in depths.iter().enumerate() {
            for (y, height) in heights.iter().enumerate() {
                let input = pass.input[0] * plane + pass.input[1] * depth.first + pass.input[2] * height.first;
                let output = pass.output[0] * plane + pass.output[1] * z + pass.output[2] * y;
                let (input, row) = (input.opaque(), Row { pass, output: output.opaque() });
                let index = pass.first_index.wrapping_add(depth.index).wrapping_add(height.index);
                // A transposed window has its first tap on its last pixel.
                let (sources, mut source, mut written, mut last) =
                    (width.inputs() * depth.taps * height.taps, 0, 0, window.pad);
                // SAFETY: each source is a pixel of its row, and each range lies within the row of the result.
                unsafe {
                    while source < sources {
                        let (first, end) = (clip(last + 1 - window.kernel).max(written), clip(last + 1));
                        let index = index.wrapping_add((last - first as i64).wrapping_mul(pass.index_steps[2]));
                        let at = input + pass.input[3] * source;
                        row.clear(written..first);
                        let pairs = if is_doubling && end == first + 2 {
                            let spare = [pass.dense_inputs, outputs]
                                .map(|elements| elements.saturating_sub(Pass::<S, R>::LANES));
                            let has_room = spare[0] >= input.value + sources * pass.channels
                                && spare[1] >= row.output.value + width.outputs() * pass.channels;
                            (sources - source).min((width.outputs() - first) / 2).saturating_sub(if has_room {
                                0
                            } else {
                                reach
                            })
                        } else {
                            0
                        };
                        if pairs > 0 {
                            row.double(at, first, pairs, index);
                            (source, written, last) = (source + pairs, first + 2 * pairs, last + 2 * pairs as i64);
                            continue;
                        }
                        row.spread(at, (width.inputs() - source) * pass.channels, first..end, index);
                        (source, written, last) = (source + 1, end.max(first), last.wrapping_add(width.spacing));
                    }
                    row.clear(written..width.outputs());
                }
            }
        }
    }
}

/// A row of the result. Its pixels must be written from left to right, since a vector may reach into the next.
struct Row<'a, S: Simd, R: Reducer> {
    pass: &'a Pass<'a, S, R>,
    output: Offset,
}

/// Each is sound if the `pixels` are within the row, and the `source` is a pixel of the input.
impl<S: Simd, R: Reducer> Row<'_, S, R> {
    /// The lanes that may be written from the start of a narrow pixel on.
    #[inline(always)]
    fn room(&self, pixel: usize) -> usize {
        self.pass.channels * if self.pass.has_dense_rows { self.pass.windows.axes[2].outputs() - pixel } else { 1 }
    }

    #[inline(always)]
    unsafe fn clear(&self, pixels: Range<usize>) {
        let zero = self.pass.accumulator.identity();
        // SAFETY: stated above.
        unsafe { self.write(pixels, inlined!(|| zero), inlined!(|_| zero), inlined!(|zero, _| zero)) }
    }

    /// A dense row has so many `lanes_left` from the source on. `index` is that of the first pixel.
    #[inline(always)]
    unsafe fn spread(&self, source: Offset, lanes_left: usize, pixels: Range<usize>, index: i64) {
        let (pass, accumulator, first) = (self.pass, &self.pass.accumulator, pixels.start);
        let scaled = named_inlined!(|read| accumulator.scaled(read, accumulator.divides));
        let room = if pass.has_dense_rows { lanes_left } else { pass.channels };
        // SAFETY: stated above.
        unsafe {
            self.write(
                pixels,
                inlined!(|| scaled(accumulator.read_within(room, source))),
                inlined!(|lane| scaled(accumulator.read(Whole, source + lane))),
                inlined!(|read, pixel| {
                    let taps = (pixel - first) as i64;
                    accumulator
                        .term(read, accumulator.index(index.wrapping_sub(taps.wrapping_mul(pass.index_steps[2]))))
                }),
            )
        }
    }

    /// Spreads so many sources over two pixels each, from the `first` on. Whole vectors must have room at each.
    #[inline(always)]
    unsafe fn double(&self, mut source: Offset, first: usize, count: usize, index: i64) {
        let (accumulator, channels) = (&self.pass.accumulator, self.pass.channels);
        let (indices, mut output) = (
            [accumulator.index(index), accumulator.index(index.wrapping_sub(self.pass.index_steps[2]))],
            self.output + first * channels,
        );
        // SAFETY: stated above.
        let vector = named_inlined!(|source: Offset, output: Offset| unsafe {
            let read = accumulator.scaled(accumulator.read(Whole, source), accumulator.divides);
            unrolled!(pixel in 0..2 => {
                accumulator.prefetch_output(output + pixel * channels, BYTES_AHEAD);
                accumulator.store(Whole, accumulator.term(read, indices[pixel]), output + pixel * channels)
            });
        });
        let last = channels.saturating_sub(Pass::<S, R>::LANES);
        // A loop of its own, since one inside it would cost a narrow pixel more than its arithmetic.
        if last == 0 {
            return (0..count).for_each(inlined!(|n| vector(source + n * channels, output + 2 * n * channels)));
        }
        for _ in 0..count {
            let mut lane = 0;
            while lane < last {
                vector(source + lane, output + lane);
                lane += Pass::<S, R>::LANES;
            }
            vector(source + last, output + last);
            (source, output) = (source + channels, output + 2 * channels);
        }
    }

    /// Writes the `term` of each pixel. What that takes is `only` if a vector holds a pixel, and else `at` each lane.
    #[inline(always)]
    unsafe fn write(
        &self,
        pixels: Range<usize>,
        only: impl Fn() -> Partials<S, R>,
        at: impl Fn(usize) -> Partials<S, R>,
        term: impl Fn(Partials<S, R>, usize) -> Partials<S, R>,
    ) {
        let (pass, accumulator, lanes) = (self.pass, &self.pass.accumulator, Pass::<S, R>::LANES);
        let (last, mut output) = (pass.channels.saturating_sub(lanes), self.output + pass.output[3] * pixels.start);
        if pixels.is_empty() {
            return;
        }
        // SAFETY: stated above.
        unsafe {
            if last == 0 {
                let only = only();
                for pixel in pixels {
                    accumulator.prefetch_output(output, BYTES_AHEAD);
                    accumulator.store_within(self.room(pixel), term(only, pixel), output);
                    output = output + pass.output[3];
                }
                return;
            }
            for pixel in pixels {
                let mut lane = 0;
                while lane < last {
                    accumulator.prefetch_output(output + lane, BYTES_AHEAD);
                    accumulator.store(Whole, term(at(lane), pixel), output + lane);
                    lane += lanes;
                }
                accumulator.prefetch_output(output + last, BYTES_AHEAD);
                accumulator.store(Whole, term(at(last), pixel), output + last);
                output = output + pass.output[3];
            }
        }
    }
}
