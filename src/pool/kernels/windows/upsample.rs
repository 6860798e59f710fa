//! The gradient of 2 x 2 and 3 x 3 windows at stride 2. Each 2 x 2 block of the result is written once. It takes two
//! rows of taps from its own row of windows, and a third that is carried down from the row above.
//!
//! The pass's input is the gradient of the windows. Along the width a block has an earlier and a later window, and the
//! parity of the pad says which of their taps lie on its two elements:
//!
//! | pad | first element | second element |
//! |---|---|---|
//! | even | tap 0 of the later, tap 2 of the earlier | tap 1 of the later |
//! | odd | tap 1 of the earlier | tap 0 of the later, tap 2 of the earlier |

use std::ops::Range;

use super::entry::{BYTES_AHEAD, Layout};
use super::pairing::{Pairing, can_pair};
use super::spans::Span;
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::pool::shape::Axis;
use crate::reduce::kernels::{First, Offset, Partial, Partials, Reducer, Whole};
use crate::simd::{Lane, Simd};

pub static UPSAMPLE_2X2: Kernel =
    window_kernel!("upsample-2x2", estimate::<2>, run::<S, R, 2>, if <S, R> takes::<S, R, 2>());
pub static UPSAMPLE_3X3: Kernel =
    window_kernel!("upsample-3x3", estimate::<3>, run::<S, R, 3>, if <S, R> takes::<S, R, 3>());

/// How much of the result narrow pixels write as columns.
const BAND_BYTES: usize = 8 << 10;

const fn takes<S: Simd, R: Reducer, const SIDE: usize>() -> bool {
    let is_common = R::IS_SUM && R::IS_COMMON && R::Lane::IS_FLOAT && !R::WIDENS;
    S::INTERLEAVES
        && if SIDE == 2 {
            R::SPREADS && (is_common || R::Lane::BYTES == 2)
        } else {
            is_common && R::Lane::BYTES == 4 && (R::MATCHES || !R::NARROWS)
        }
}

fn estimate<const SIDE: usize>(shape: &PassShape) -> Option<Estimate> {
    let [depth, height, width] = shape.axes;
    let is_plain = |axis: &Axis| axis.spacing == 2 && (axis.window.kernel, axis.window.dilation) == (SIDE as i64, 1);
    let pairs = shape.has_dense_rows && can_pair(shape.channels, shape.lanes, shape.accumulation.accumulator.size());
    // Other pixels of 2 x 2 windows are quicker in the order of memory, as `spread` writes them.
    let applies = is_plain(height) && is_plain(width) && depth.most_taps() == 1 && (pairs || SIDE > 2);
    (applies && !shape.divides_by_counts).then(|| {
        let (blocks, block) = (width.outputs().div_ceil(2), 4.0 + (SIDE * SIDE) as f64 * 0.5 * shape.term_cycles());
        // A block at an edge takes longer, and so do stores that straddle cache lines.
        let row = match pairs {
            true => 2.0 + (blocks.div_ceil(shape.lanes / shape.channels) as f64 + 0.3) * 1.2 * block,
            false if shape.channels.is_multiple_of(shape.lanes) => 10.0 + (blocks + 2) as f64 * shape.vectors() * block,
            false => 10.0 + (blocks + 2) as f64 * shape.vectors() * 1.4 * block,
        };
        let cycles = shape.rows() / 2.0 * row;
        Estimate {
            cycles,
            workspace: Workspace { bytes: 0, bytes_an_output: [size_of::<Span>(), 0, 0] },
            tiles: TileNeed::Any,
        }
    })
}

/// How the blocks along one axis lie under its windows.
#[derive(Clone, Copy)]
struct Phase {
    /// The window whose tap 0 is in block 0.
    first: i64,
    /// Whether that tap is on a block's second element. Tap 1 of the window before is then on its first.
    is_odd: bool,
    /// What tap 0 adds to an index, and each further tap.
    index: i64,
    index_step: i64,
}

impl Phase {
    /// A transposed axis has the taps last first.
    #[inline(always)]
    fn of(axis: &Axis, transposed_step: i64) -> Phase {
        let (last_tap, pad) = (axis.window.kernel - 1, axis.window.kernel - 1 - axis.window.pad);
        Phase {
            first: (pad + 1) >> 1,
            is_odd: pad & 1 == 1,
            index: last_tap * transposed_step,
            index_step: -transposed_step,
        }
    }

    #[inline(always)]
    fn index_of(&self, tap: usize) -> i64 {
        self.index + self.index_step * tap as i64
    }
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer, const SIDE: usize>(mut pass: Pass<S, R>) {
    assert!(!pass.accumulator.divides, "a gradient is divided first");
    if const { SIDE == 2 } {
        pass.accumulator = pass.accumulator.keeping_lanes();
    }
    let depths = pass.spans(0);
    let ([_, height, width], steps) = (&pass.windows.axes, pass.index_steps);
    let (down, across) = (Phase::of(height, steps[1]), Phase::of(width, steps[2]));
    // SAFETY: the contracts are the same.
    unsafe {
        if across.is_odd {
            slices::<S, R, SIDE, true>(&pass, depths, down, across)
        } else {
            slices::<S, R, SIDE, false>(&pass, depths, down, across)
        }
    }
}

/// # Safety
/// As for [`run`].
#[inline(always)]
unsafe fn slices<S: Simd, R: Reducer, const SIDE: usize, const ODD: bool>(
    pass: &Pass<S, R>,
    depths: &[Span],
    down: Phase,
    across: Phase,
) {
    let (height, lanes) = (&pass.windows.axes[1], Pass::<S, R>::LANES);
    let is_paired = pass.has_dense_rows && can_pair(pass.channels, lanes, R::Lane::BYTES);
    let (pairing, step) = (Pairing::new(pass.accumulator.simd, pass.channels), lanes / pass.channels * pass.channels);
    // Going down several rows of blocks shares their set-up and their loads, but memory is quickest when written in
    // order.
    let together = match (is_paired, pass.prefetches) {
        (true, prefetches) => {
            ((BAND_BYTES >> u32::from(prefetches)) / (2 * pass.output[2].value * R::Lane::BYTES).max(1)).max(1)
        }
        (false, false) => 4,
        (false, true) => 1,
    };
    let (blocks, whole) = ((height.outputs() + usize::from(down.is_odd)).div_ceil(2), whole_blocks(pass, across));
    let ahead = Layout::bytes_ahead::<R::Lane>(&pass.output, 2 * together);
    for plane in 0..pass.planes {
        for (z, depth) in depths.iter().enumerate() {
            let (input, output) =
                (pass.input[0] * plane + pass.input[1] * depth.first, pass.output[0] * plane + pass.output[1] * z);
            let (index, rows, mut first) =
                (pass.first_index + depth.index, [height.inputs() * depth.taps, height.outputs()], 0);
            while first < blocks {
                let slice = Slice::<S, R, SIDE, ODD> { pass, down, across, index, input, output, rows };
                // SAFETY: the slice is one of the pass's.
                unsafe {
                    if is_paired {
                        slice.paired(first..blocks.min(first + together), &pairing, step, ahead)
                    } else if const { SIDE > 2 } {
                        slice.by_pixel(first..blocks.min(first + together), whole.clone())
                    } else {
                        unreachable!("narrow pixels stay side by side in every tile")
                    }
                }
                first += together;
            }
        }
    }
}

/// The blocks of a row whose windows and elements are all real, and have room for whole vectors. Those of a narrow
/// pixel reach into the next pixels of a dense row, which are written later.
#[inline(always)]
fn whole_blocks<S: Simd, R: Reducer>(pass: &Pass<S, R>, across: Phase) -> Range<usize> {
    let (width, reach) = (&pass.windows.axes[2], (Pass::<S, R>::LANES - 1) / pass.channels);
    if reach > 0 && !pass.has_dense_rows {
        return 0..0;
    }
    let windows = (width.inputs() as i64 - reach as i64 - across.first).max(0) as usize;
    (1 - across.first).max(0) as usize..windows.min(width.outputs().saturating_sub(reach) / 2)
}

/// The result at one depth. `ODD` is that of the phase `across`.
struct Slice<'a, S: Simd, R: Reducer, const SIDE: usize, const ODD: bool> {
    pass: &'a Pass<'a, S, R>,
    down: Phase,
    across: Phase,
    index: i64,
    input: Offset,
    output: Offset,
    /// The rows of windows, or 0 if none reach this depth, and the rows of the result.
    rows: [usize; 2],
}

impl<S: Simd, R: Reducer, const SIDE: usize, const ODD: bool> Slice<'_, S, R, SIDE, ODD> {
    /// Whether a block has a tap of the earlier of its two windows along the width, and of the later.
    const READS: [bool; 2] = [SIDE > 2 || ODD, true];

    /// Goes down these `numbers` of blocks, and gives `write` each real row as its two elements. `read` takes a real
    /// row of windows, and 0 or 1 for the earlier window or the later.
    #[inline(always)]
    fn column(
        &self,
        numbers: Range<usize>,
        read: impl Fn(Offset, usize) -> Partials<S, R>,
        write: impl Fn(Offset, [Partials<S, R>; 2]),
    ) {
        let (pass, accumulator, is_odd) = (self.pass, &self.pass.accumulator, usize::from(self.down.is_odd));
        let (mut y, mut row) = (
            (self.down.first as usize).wrapping_add(numbers.start).wrapping_sub(is_odd),
            (2 * numbers.start).wrapping_sub(is_odd),
        );
        let (mut input, mut output) = (self.input + pass.input[2] * y, self.output + pass.output[2] * row);
        let nothing = [accumulator.identity(); 2];
        let windows = named_inlined!(|y: usize, input: Offset| {
            let mut windows = nothing;
            if y < self.rows[0] {
                unrolled!(window in 0..2 => if Self::READS[window] { windows[window] = read(input, window) });
            }
            windows
        });
        // Adds row `h` of the windows to the `sums` of the elements under their taps 0 and 1.
        let added = named_inlined!(|mut sums: [Option<Partials<S, R>>; 2], windows: [Partials<S, R>; 2], h: usize| {
            unrolled!(w in 0..SIDE => {
                let window = windows[usize::from(w == 0 || w == 1 && !ODD)];
                let index = accumulator.index(self.index + self.down.index_of(h) + self.across.index_of(w));
                sums[w % 2] = Some(match sums[w % 2] {
                    Some(sum) => accumulator.merge_term(sum, window, index),
                    None => accumulator.term(window, index),
                });
            });
            sums
        });
        let mut carried = [None; 2];
        if const { SIDE > 2 } {
            carried = added(carried, windows(y.wrapping_sub(1), input + pass.input[2] * usize::MAX), 2);
        }
        for _ in numbers {
            let windows = windows(y, input);
            unrolled!(h in 0..2 => {
                let sums = added(if h == 0 { carried } else { [None; 2] }, windows, h);
                let (first, second) = (sums[usize::from(ODD)], sums[usize::from(!ODD)]);
                if let (Some(first), Some(second), true) = (first, second, row < self.rows[1]) {
                    write(output, [first, second]);
                }
                (row, output) = (row.wrapping_add(1), output + pass.output[2]);
            });
            if const { SIDE > 2 } {
                carried = added([None; 2], windows, 2);
            }
            (y, input) = (y.wrapping_add(1), input + pass.input[2]);
        }
    }

    /// # Safety
    /// The slice is one of the pass's, and `whole` is what [`whole_blocks`] gives.
    #[inline(always)]
    unsafe fn by_pixel(&self, numbers: Range<usize>, whole: Range<usize>) {
        let (pass, accumulator, width, lanes) =
            (self.pass, &self.pass.accumulator, &self.pass.windows.axes[2], Pass::<S, R>::LANES);
        let mut block = 0;
        while 2 * block < width.outputs() {
            let earlier = (self.across.first - 1 + block as i64) as usize;
            let (input, output) = (pass.input[3] * earlier, pass.output[3] * (2 * block));
            if whole.contains(&block) {
                // SAFETY: the caller says that these blocks are whole.
                unsafe { self.whole_pixels(numbers.clone(), whole.len(), input, output) }
                block = whole.end;
                continue;
            }
            let is_real = [earlier < width.inputs(), earlier.wrapping_add(1) < width.inputs()];
            for lane in (0..pass.channels).step_by(lanes) {
                let (count, input, output) = (lanes.min(pass.channels - lane), input + lane, output + lane);
                // SAFETY: only lanes within real pixels are read and written.
                unsafe {
                    self.column(
                        numbers.clone(),
                        inlined!(|row, window| {
                            let lanes = [0, count * usize::from(is_real[window])];
                            pass.read_between(lanes, row + input + pass.input[3] * window)
                        }),
                        inlined!(|row, pair| unrolled!(x in 0..2 => if 2 * block + x < width.outputs() {
                            accumulator.finish(First(count), pair[x], row + output + pass.output[3] * x)
                        })),
                    );
                }
            }
            block += 1;
        }
    }

    /// # Safety
    /// So many `blocks` of a row, the first of them at `input` and `output`, are among its [`whole_blocks`].
    #[inline(always)]
    unsafe fn whole_pixels(&self, numbers: Range<usize>, blocks: usize, mut input: Offset, mut output: Offset) {
        let (pass, accumulator, lanes) = (self.pass, &self.pass.accumulator, Pass::<S, R>::LANES);
        let last = pass.channels.saturating_sub(lanes);
        for _ in 0..blocks {
            // SAFETY: the caller says so.
            let vector = named_inlined!(|lane: usize| unsafe {
                let (input, output) = (input + lane, output + lane);
                self.column(
                    numbers.clone(),
                    inlined!(|row, window| accumulator.read(Whole, row + input + pass.input[3] * window)),
                    inlined!(|row, pair| {
                        let at = named_inlined!(|x: usize| row + output + pass.output[3] * x);
                        if pass.prefetches {
                            unrolled!(x in 0..2 => accumulator.prefetch_output(at(x), BYTES_AHEAD));
                        }
                        unrolled!(x in 0..2 => accumulator.finish(Whole, pair[x], at(x)))
                    }),
                )
            });
            let mut lane = 0;
            while lane < last {
                vector(lane);
                lane += lanes;
            }
            vector(last);
            (input, output) = (input + pass.input[3], output + pass.output[3] * 2);
        }
    }

    /// # Safety
    /// The slice is one of the pass's, its rows are dense, and the pixels that fit a vector have `step` lanes.
    #[inline(always)]
    unsafe fn paired(&self, numbers: Range<usize>, pairing: &Pairing<S, R::Lane>, step: usize, ahead: usize) {
        let (pass, accumulator, width, lanes) =
            (self.pass, &self.pass.accumulator, &self.pass.windows.axes[2], Pass::<S, R>::LANES);
        let (channels, output_end) = (pass.channels as isize, width.outputs() * pass.channels);
        let (input_end, mut input, mut output) =
            (width.inputs() as isize * channels, (self.across.first as isize - 1) * channels, 0);
        let prefetch = named_inlined!(|row: Offset, output: usize| unrolled!(line in 0..S::BYTES.div_ceil(32) => {
            accumulator.prefetch_output(row + output + line * lanes, ahead)
        }));
        let zipped = named_inlined!(|[even, odd]: [Partials<S, R>; 2], half: usize| Partial {
            value: pairing.zip(even.value, odd.value)[half],
            ..even
        });
        while output < output_end {
            let starts = [input, input + channels];
            // SAFETY: only lanes within the rows are read and written. Those past a vector's own are written again.
            unsafe {
                if starts[usize::from(!Self::READS[0])] >= 0
                    && starts[1] + lanes as isize <= input_end
                    && output + step + lanes <= output_end
                {
                    self.column(
                        numbers.clone(),
                        inlined!(|row, window| accumulator.read(Whole, row + starts[window] as usize)),
                        inlined!(|row, pair| {
                            prefetch(row, output);
                            unrolled!(half in 0..2 => {
                                accumulator.finish(Whole, zipped(pair, half), row + (output + half * step))
                            })
                        }),
                    );
                } else {
                    let clip = named_inlined!(|lane: isize| lane.max(0).min(lanes as isize) as usize);
                    let ranges = [
                        [clip(-starts[0]), clip(input_end - starts[0])],
                        [clip(-starts[1]), clip(input_end - starts[1])],
                    ];
                    let rooms = [lanes.min(output_end - output), lanes.min(output_end.saturating_sub(output + step))];
                    self.column(
                        numbers.clone(),
                        inlined!(|row, window| pass.read_between(ranges[window], row + starts[window] as usize)),
                        inlined!(|row, pair| {
                            prefetch(row, output);
                            unrolled!(half in 0..2 => if half == 0 || rooms[half] > 0 {
                                accumulator.finish(First(rooms[half]), zipped(pair, half), row + (output + half * step))
                            })
                        }),
                    );
                }
            }
            (input, output) = (input + step as isize, output + 2 * step);
        }
    }
}
