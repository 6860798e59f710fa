//! Windows 2 or 4 pixels wide that lie end to end: neighbours are merged, and then neighbouring pairs.
//!
//! It takes one row of outputs at a time, and so reads memory nearly in order. It needs no tables, which small calls
//! notice.

use super::entry::BYTES_AHEAD;
use super::pairing::{Pairing, can_pair};
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::pool::shape::Axis;
use crate::reduce::kernels::{First, Offset, Partials, Reducer, Whole};
use crate::simd::{Lane, Simd};

pub static PAIRWISE: Kernel = window_kernel!("pairwise", estimate, run, if <S, R> {
    S::INTERLEAVES && R::IS_COMMON && !R::MATCHES && R::KEEPS_LANES
});

/// The most rows that a window may cover.
const MOST_ROWS: usize = 16;

fn estimate(shape: &PassShape) -> Option<Estimate> {
    let (width, window, rows) = (shape.width(), &shape.width().window, shape.most_rows());
    let is_plain = matches!(window.kernel, 2 | 4) && window.stride == window.kernel && window.dilation == 1;
    let pairs = shape.has_dense_rows && can_pair(shape.channels, shape.lanes, shape.accumulation.accumulator.size());
    let has_rows = shape.axes.iter().all(Axis::is_unclipped) && rows <= MOST_ROWS && shape.allows_chain(rows + 1);
    (is_plain && has_rows && !shape.divides_by_counts).then(|| {
        let pixels = if pairs { shape.lanes / shape.channels } else { 1 };
        let vectors = width.outputs().div_ceil(pixels) as f64 * shape.vectors();
        // Other windows than these go through their rows in a loop.
        let is_unrolled = window.kernel == 2 && shape.axes[1].window.kernel == 2 && matches!(rows, 2 | 4);
        let starting = if is_unrolled {
            1.0
        } else if pairs {
            2.0
        } else {
            3.0 + 4.0 * shape.straddling_cycles()
        };
        let vector = starting + rows as f64 * (0.5 + window.kernel as f64 * shape.term_cycles());
        // The stores of rows that are much shorter than a vector overlap, and wait for each other.
        let row = if 2 * width.outputs() * shape.channels < shape.lanes { 6.0 } else { 2.0 };
        Estimate { cycles: shape.rows() * (row + vectors * vector), workspace: Workspace::NONE, tiles: TileNeed::Any }
    })
}

/// A row of a window: its distance from the first, and what that adds to an index.
type Row = (Offset, i64);

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer>(pass: Pass<S, R>) {
    let ([depth, height, width], down, deeper) = (&pass.windows.axes, pass.tap_step(1), pass.tap_step(0));
    // SAFETY: the contracts are the same.
    unsafe {
        // With a count of rows that the compiler knows, the commonest windows have no inner loop.
        if (depth.window.kernel, height.window.kernel, width.window.kernel) == (1, 2, 2) {
            return reduce::<S, R, 2, true>(&pass, &[down]);
        }
        if const { R::IS_FLOAT32 } && (depth.window.kernel, height.window.kernel, width.window.kernel) == (2, 2, 2) {
            return reduce::<S, R, 2, false>(
                &pass,
                &[down, deeper, (deeper.0 + down.0, deeper.1.wrapping_add(down.1))],
            );
        }
        let (mut rows, mut count) = ([(Offset::default(), 0); MOST_ROWS], 0);
        for slice in 0..depth.window.kernel {
            for row in 0..height.window.kernel {
                let index = deeper.1.wrapping_mul(slice).wrapping_add(down.1.wrapping_mul(row));
                (rows[count], count) = ((deeper.0 * slice as usize + down.0 * row as usize, index), count + 1);
            }
        }
        match width.window.kernel {
            2 => reduce::<S, R, 2, false>(&pass, &rows[1..count]),
            _ => reduce::<S, R, 4, false>(&pass, &rows[1..count]),
        }
    }
}

/// Only 2 x 2 windows, which are `SQUARE`, and float32 are worth loops of their own for short rows and for narrow pixels.
///
/// # Safety
/// The windows are `WIDTH` wide, and have these rows after their first.
#[inline(always)]
unsafe fn reduce<S: Simd, R: Reducer, const WIDTH: usize, const SQUARE: bool>(pass: &Pass<S, R>, later_rows: &[Row]) {
    let (accumulator, channels, lanes) = (&pass.accumulator, pass.channels, Pass::<S, R>::LANES);
    let (rows, index_step) = (Rows::<S, R, WIDTH> { pass, later_rows }, pass.index_steps[2]);
    let outputs = pass.windows.axes[2].outputs();
    // Each of the two stands for so many `taps`.
    let merged = named_inlined!(|[first, second]: [Partials<S, R>; 2], taps: i64| R::merge(
        first,
        second.with_index_plus(index_step.wrapping_mul(taps))
    ));
    if pass.has_dense_rows && can_pair(channels, lanes, R::Lane::BYTES) {
        let (pairing, end) = (Pairing::<S, R::Lane>::new(accumulator.simd, channels), outputs * channels);
        let step = (lanes as u8 / channels as u8) as usize * channels;
        let halved = named_inlined!(|first, second, taps| merged(pairing.unzip_partials(first, second), taps));
        let along = named_inlined!(|read: [Partials<S, R>; WIDTH]| match *read.as_slice() {
            [a, b, c, d] => halved(pairing.in_order(halved(a, b, 1)), pairing.in_order(halved(c, d, 1)), 2),
            _ => halved(read[0], read[1], 1),
        });
        let (is_volume, vectors) = (pass.windows.axes[0].window.kernel > 1, (later_rows.len() + 1) * WIDTH);
        let is_one_vector = end <= step && !pass.prefetches;
        rows.for_each_row(inlined!(|input, output, has_room| {
            if const { SQUARE || R::IS_FLOAT32 } && has_room && is_one_vector {
                // SAFETY: both have room. Lanes past the row are written again later.
                return unsafe {
                    let read = named_inlined!(|row, n: usize| accumulator.read(Whole, input + row + n * step));
                    accumulator.finish(Whole, pairing.in_order(rows.result(read, along)), output)
                };
            }
            let (mut lane, whole) = (0, if has_room { end } else { end.saturating_sub(lanes - 1) });
            // SAFETY: without room, the loads end with the last window and the stores with the row. Lanes past a
            // vector's own are written again later.
            unsafe {
                while lane < whole {
                    if pass.prefetches {
                        accumulator.prefetch_output(output + lane, BYTES_AHEAD);
                    }
                    if pass.prefetches && is_volume {
                        rows.prefetch(input + lane * WIDTH, Offset::default() + step);
                    } else if pass.prefetches {
                        // The rows of an image follow each other, so they are asked for as one stream.
                        for line in 0..vectors {
                            accumulator.prefetch_input(input + (lane * vectors + line * lanes), 2 * BYTES_AHEAD);
                        }
                    }
                    let read = named_inlined!(
                        |row, n: usize| accumulator.read(Whole, input + row + (lane * WIDTH + n * step))
                    );
                    accumulator.finish(Whole, pairing.in_order(rows.result(read, along)), output + lane);
                    lane += step;
                }
                if lane < end {
                    let read = named_inlined!(|row, n: usize| {
                        let first = lane * WIDTH + n * step;
                        accumulator.read(First(lanes.min((end * WIDTH).saturating_sub(first))), input + row + first)
                    });
                    accumulator.finish(First(end - lane), pairing.in_order(rows.result(read, along)), output + lane);
                }
            }
        }));
        return;
    }
    let along = named_inlined!(|read: [Partials<S, R>; WIDTH]| match *read.as_slice() {
        [a, b, c, d] => merged([merged([a, b], 1), merged([c, d], 1)], 2),
        _ => merged([read[0], read[1]], 1),
    });

    let (pixels, last) = ([pass.input[3], pass.output[3]], channels.saturating_sub(lanes));
    rows.for_each_row(inlined!(|mut input, mut output, has_room| {
        // A vector may reach from a narrow pixel into those after it.
        let whole = match pass.has_dense_rows {
            _ if has_room || channels >= lanes => outputs,
            true => outputs.saturating_sub(((lanes - 1) as u8 / channels as u8).into()),
            false => 0,
        };
        // SAFETY: each load and store lies within its pixel, or within the dense pixels that are written later.
        unsafe {
            let vector = named_inlined!(|input: Offset, output: Offset| {
                if pass.prefetches {
                    rows.prefetch(input, pixels[0]);
                    accumulator.prefetch_output(output, BYTES_AHEAD);
                }
                let read = named_inlined!(|row, n: usize| accumulator.read(Whole, input + row + pixels[0] * n));
                accumulator.finish(Whole, rows.result(read, along), output)
            });
            // A loop of its own, since one inside it would cost a narrow pixel more than its arithmetic.
            let is_one_vector = const { SQUARE || R::IS_FLOAT32 } && last == 0;
            for _ in 0..if is_one_vector { whole } else { 0 } {
                vector(input, output);
                (input, output) = (input + pixels[0] * WIDTH, output + pixels[1]);
            }
            for _ in 0..if is_one_vector { 0 } else { whole } {
                let mut lane = 0;
                loop {
                    vector(input + lane, output + lane);
                    if lane == last {
                        break;
                    }
                    lane = last.min(lane + lanes);
                }
                (input, output) = (input + pixels[0] * WIDTH, output + pixels[1]);
            }
            for _ in whole..outputs {
                let read =
                    named_inlined!(|row, n: usize| accumulator.read(First(channels), input + row + pixels[0] * n));
                accumulator.finish(First(channels), rows.result(read, along), output);
                (input, output) = (input + pixels[0] * WIDTH, output + pixels[1]);
            }
        }
    }));
}

struct Rows<'a, S: Simd, R: Reducer, const WIDTH: usize> {
    pass: &'a Pass<'a, S, R>,
    later_rows: &'a [Row],
}

impl<S: Simd, R: Reducer, const WIDTH: usize> Rows<'_, S, R, WIDTH> {
    /// Visits the first tap and the first output of each row, in order. It also says whether the output has room for a
    /// vector after the row. The input then has room for `WIDTH`.
    #[inline(always)]
    fn for_each_row(&self, visit: impl Fn(Offset, Offset, bool)) {
        let (pass, [depth, height, width]) = (self.pass, &self.pass.windows.axes);
        let corner = pass.input[2] * height.origin(0) as usize + pass.input[3] * width.origin(0) as usize;
        let (down, row) = (pass.input[2] * height.window.stride as usize, width.outputs() * pass.channels);
        let mut room = if pass.is_dense { pass.planes * depth.outputs() * height.outputs() * row } else { 0 };
        for plane in 0..pass.planes {
            for z in 0..depth.outputs() {
                let mut input = pass.input[0] * plane + pass.input[1] * depth.origin(z) as usize + corner;
                let mut output = pass.output[0] * plane + pass.output[1] * z;
                for _ in 0..height.outputs() {
                    room = room.saturating_sub(row);
                    visit(input.opaque(), output.opaque(), room >= Pass::<S, R>::LANES);
                    (input, output) = (input + down, output + pass.output[2]);
                }
            }
        }
    }

    /// Asks for what follows the vectors of the window at `input`, which are a `step` apart in each row.
    #[inline(always)]
    fn prefetch(&self, input: Offset, step: Offset) {
        let row = named_inlined!(|row: Offset| unrolled!(n in 0..WIDTH => {
            self.pass.accumulator.prefetch_input(input + row + step * n, BYTES_AHEAD)
        }));
        row(Offset::default());
        self.later_rows.iter().for_each(inlined!(|&(at, _)| row(at)));
    }

    /// `read` takes a row and the number of a vector in it. `along` merges those of one row.
    #[inline(always)]
    fn result(
        &self,
        read: impl Fn(Offset, usize) -> Partials<S, R>,
        along: impl Fn([Partials<S, R>; WIDTH]) -> Partials<S, R>,
    ) -> Partials<S, R> {
        let row = named_inlined!(|row: Offset| {
            let mut vectors = [read(row, 0); WIDTH];
            unrolled!(n in 1..WIDTH => vectors[n] = read(row, n));
            vectors
        });
        let mut first = row(Offset::default());
        // A sum may take its terms in any order, and so adds the rows before it moves any lanes.
        for &(at, _) in if R::IS_SUM { self.later_rows } else { &[] } {
            let later = row(at);
            unrolled!(n in 0..WIDTH => first[n] = R::merge(first[n], later[n]));
        }
        let mut result = along(first);
        for &(at, index) in if R::IS_SUM { &[] } else { self.later_rows } {
            result = R::merge(result, along(row(at)).with_index_plus(index));
        }
        result.with_index_plus(self.pass.first_index)
    }
}
