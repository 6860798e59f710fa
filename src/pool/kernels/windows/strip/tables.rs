//! Where the strips of a tile lie, and which of their taps are real. This is worked out once for all its planes.

use std::mem::MaybeUninit;

use super::super::pairing::{Pairing, can_pair};
use crate::pool::kernels::Windows;
use crate::pool::shape::Axis;
use crate::reduce::kernels::{Count, Offset};
use crate::simd::{Lane, MAX_VECTOR_BYTES, Mask, Simd, Vector};

/// The most loads that a strip makes in a row.
pub const LOADS: usize = 5;
/// Each load passes at most four ends, of the row and of what an average counts, and each end starts two runs.
pub const MOST_RUNS: usize = 8 * LOADS + 4;
pub const RUN_BYTES: usize = 7 * MAX_VECTOR_BYTES;

/// How a row's pixels are put into vectors.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    /// At stride 1 a dense row is one run of lanes, whatever its pixels' width.
    Flat,
    /// At stride 2, narrow pixels are loaded side by side and [paired](Pairing).
    Paired,
    /// A vector holds channels of one pixel.
    ByPixel,
}

impl Packing {
    #[inline(always)]
    pub fn of(
        width: &Axis,
        channels: usize,
        (lanes, lane_bytes): (usize, usize),
        is_dense: bool,
        may_pair: bool,
    ) -> Packing {
        match width.window.stride {
            1 if is_dense => Packing::Flat,
            2 if is_dense && may_pair && can_pair(channels, lanes, lane_bytes) => Packing::Paired,
            _ => Packing::ByPixel,
        }
    }
}

/// One row of inputs, or one slice in depth.
#[derive(Clone, Copy)]
pub struct InputRow {
    /// One on a pad repeats the nearest real one, and has its index.
    pub at: Offset,
    pub index: i64,
    /// All ones, or 0 on a pad: a sum must not count a repeated term.
    pub kept_bits: i64,
}

impl InputRow {
    /// The one that is `distance` after `origin`.
    #[inline(always)]
    pub fn along(axis: &Axis, origin: i64, distance: usize, stride: Offset, index_step: i64) -> InputRow {
        let position = origin + distance as i64;
        let real = position.max(0).min(axis.window.input - 1);
        InputRow {
            at: stride * real as usize,
            index: (real - origin).wrapping_mul(index_step),
            kept_bits: -i64::from(real == position),
        }
    }
}

/// A few rows of outputs, and the rows of inputs that they read.
#[derive(Clone, Copy)]
pub struct RowGroup<T: Lane> {
    pub inputs: [InputRow; 8],
    /// One past the last row repeats that, and must be written before it.
    pub outputs: [Offset; 4],
    /// The height's factors of an average's divisor.
    pub counts: [Count<T>; 4],
}

/// The row groups of so many `outputs` that read so many `inputs`, at the start of `room`. `strides` are those of the
/// rows.
#[inline(never)]
pub fn row_groups<'a, T: Lane>(
    windows: &Windows,
    [outputs, inputs]: [usize; 2],
    strides: [Offset; 2],
    with_counts: bool,
    room: &'a mut [MaybeUninit<RowGroup<T>>],
) -> &'a [RowGroup<T>] {
    let height = &windows.axes[1];
    let room = &mut room[..height.outputs().div_ceil(outputs)];
    for (number, row_group) in room.iter_mut().enumerate() {
        let (origin, unused) = (
            height.window.position((number * outputs) as i64, 0),
            InputRow { at: Offset::default(), index: 0, kept_bits: 0 },
        );
        let row_group =
            row_group.write(RowGroup { inputs: [unused; 8], outputs: [unused.at; 4], counts: [Count::new(1.0); 4] });
        for (row, input) in row_group.inputs[..inputs].iter_mut().enumerate() {
            *input = InputRow::along(height, origin, row, strides[0], windows.index_steps[1]);
        }
        for row in 0..outputs {
            let y = (number * outputs + row).min(height.outputs() - 1);
            row_group.outputs[row] = strides[1] * y;
            if with_counts {
                row_group.counts[row] = Count::new(windows.forward[1].run_of(y).counted.max(1) as f64);
            }
        }
    }
    // SAFETY: all have just been written.
    unsafe { std::slice::from_raw_parts(room.as_ptr().cast(), room.len()) }
}

/// Neighbouring strips whose loads have the same real lanes.
#[derive(Clone, Copy)]
pub struct StripRun<S: Simd, T: Lane> {
    /// For each lane: the taps along the width that an average counts, and the index of the first real one.
    pub counts: Vector<S, T>,
    pub first_indices: Vector<S, T::Bits>,
    /// The real lanes of each load.
    pub masks: [Mask<S, T::Bits>; LOADS],
    pub ranges: [[u8; 2]; LOADS],
    /// Of the first strip: its first tap, real or not, and its output.
    pub input: Offset,
    pub output: Offset,
    pub repeats: usize,
    /// The lanes that each repeat covers, in one strip or several. Those past its own are written again by the next.
    pub lanes: usize,
    /// Whether all its loads and stores are whole vectors.
    pub is_whole: bool,
}

/// What all the runs of a tile have in common.
#[derive(Clone, Copy)]
pub struct Columns {
    pub packing: Packing,
    pub channels: usize,
    /// The lanes in the pixels that fit a vector, if they are paired.
    pub paired_lanes: usize,
    /// The strides of the pixels in the input and in the output.
    pub pixels: [Offset; 2],
    pub with_counts: bool,
}

impl Columns {
    /// From one repeat of a run to the next: in the input, and in the output.
    #[inline(always)]
    pub fn steps(&self, stride: usize, lanes: usize) -> [Offset; 2] {
        match self.packing {
            Packing::Flat => [Offset::default() + lanes; 2],
            Packing::Paired => [Offset::default() + 2 * self.paired_lanes, Offset::default() + self.paired_lanes],
            Packing::ByPixel => [self.pixels[0] * stride, self.pixels[1]],
        }
    }

    /// Whether the outputs of a row are one run of lanes, of which each strip takes a whole vector.
    #[inline(always)]
    fn fills_vectors(&self, lanes: usize) -> bool {
        self.packing == Packing::Flat || self.paired_lanes == lanes
    }

    /// The runs of a row, at the start of `room`.
    #[inline(never)]
    pub fn runs<'a, S: Simd, T: Lane>(
        &self,
        simd: S,
        windows: &Windows,
        room: &'a mut [MaybeUninit<StripRun<S, T>>],
    ) -> &'a [StripRun<S, T>] {
        const { assert!(size_of::<StripRun<S, T>>() <= RUN_BYTES) };
        let (mut count, mut done) = (0, 0);
        simd.enter(inlined!(|| while let Some(run) = self.run(simd, windows, &mut done) {
            // SAFETY: so many have been written.
            match unsafe { room[..count].assume_init_mut() }.last_mut() {
                // The run before can back up by itself, and so go through the row in order.
                Some(last) if last.is_whole && run.is_whole && self.fills_vectors(Vector::<S, T>::LANES) => {
                    last.lanes = run.output.value + run.lanes - last.output.value
                }
                _ => {
                    room[count].write(run);
                    count += 1;
                }
            }
        }));
        // SAFETY: so many have just been written.
        unsafe { std::slice::from_raw_parts(room.as_ptr().cast(), count) }
    }

    /// The run after so many repeats are `done`. Places in a row count its lanes as if it were dense.
    #[inline(always)]
    fn run<S: Simd, T: Lane>(&self, simd: S, windows: &Windows, done: &mut usize) -> Option<StripRun<S, T>> {
        let (width, lanes, channels) = (&windows.axes[2], Vector::<S, T>::LANES as isize, self.channels as isize);
        let (kernel, stride, paired) =
            (width.window.kernel as usize, width.window.stride as isize, self.paired_lanes as isize);
        // The lanes from one repeat to the next in the input and in the output, and those that each load of one covers.
        let (input_step, output_step, covered) = match self.packing {
            Packing::Flat => (lanes, lanes, lanes),
            Packing::Paired => (2 * paired, paired, lanes),
            Packing::ByPixel => (stride.saturating_mul(channels), channels, channels),
        };
        let room = width.outputs() as isize * channels - *done as isize * output_step;
        if room <= 0 {
            return None;
        }
        // A last strip that is short backs up, since it may then be whole.
        let fills_vectors = self.fills_vectors(lanes as usize);
        let back = if fills_vectors && *done > 0 { (lanes - room).max(0) } else { 0 };
        let (room, input_back) = (room + back, back * stride);
        let start = *done as isize * input_step - input_back - width.window.pad as isize * channels;
        let counted = if self.with_counts { width.counted_positions() } else { 0..width.window.input };
        let ends = [0, width.window.input, counted.start.max(-(LOADS as i64)), counted.end]
            .map(|pixel| pixel as isize * channels);
        let (one, zero) = (Vector::splat(simd, T::from_f64(1.0)), Vector::splat(simd, T::Bits::default()));
        let (mut masks, mut ranges) = ([Mask::none(simd); LOADS], [[0; 2]; LOADS]);
        let (mut counts, mut pads) = ([zero.cast::<T>(); LOADS], [zero; LOADS]);
        let (mut repeats, mut is_whole) =
            ((room - covered).max(0) as usize / output_step as usize + 1, room.min(covered) >= lanes);
        for load in 0..if self.packing == Packing::Paired { 2 * (kernel - 1) } else { kernel } {
            let number = load as isize;
            let start = start
                + if self.packing == Packing::Paired {
                    number % 2 * paired + number / 2 * channels
                } else {
                    number * channels
                };
            let [first, end, first_counted, end_counted] =
                ends.map(|end| (end - start).max(0).min(covered.min(lanes)) as usize);
            (masks[load], ranges[load]) = (Mask::between(simd, first, end), [first as u8, end as u8]);
            counts[load] = Mask::between(simd, first_counted, end_counted).select(one, zero.cast());
            pads[load] = Mask::between(simd, 0, first)
                .select(Vector::splat(simd, T::Bits::from_raw(windows.index_steps[2])), zero);
            is_whole &= end - first == lanes as usize;
            for ahead in ends.map(|end| end - start).into_iter().filter(|&ahead| ahead > 0) {
                if ahead - covered < (repeats as isize - 1).saturating_mul(input_step) {
                    repeats = (ahead - covered).max(0) as usize / input_step as usize + 1;
                }
            }
        }
        if self.packing == Packing::Paired {
            let pairing = Pairing::<S, T>::new(simd, self.channels);
            ([counts[0], counts[1]], [_, counts[2]]) =
                (pairing.unzip(counts[0], counts[1]), pairing.unzip(counts[2], counts[3]));
            ([pads[0], pads[1]], [_, pads[2]]) = (pairing.unzip(pads[0], pads[1]), pairing.unzip(pads[2], pads[3]));
            counts[0] = (counts[0] + counts[1] + counts[2]).order_unzipped();
        } else {
            counts[0] = counts[0] + counts[1] + counts[2] + counts[3] + counts[4];
        }
        let first_indices = pads[0] + pads[1] + if self.packing == Packing::Paired { zero } else { pads[2] + pads[3] };
        let [input, output] = self.steps(stride as usize, lanes as usize).map(|step| step * *done);
        let input = input + self.pixels[0] * (width.window.pad as usize).wrapping_neg() + -input_back as usize;
        let (output, counts) = (output + -back as usize, counts[0].max(one));
        *done += repeats;
        let (repeats, lanes) = if fills_vectors && room >= lanes {
            (1, repeats * lanes as usize)
        } else {
            (repeats, room.min(covered) as usize)
        };
        Some(StripRun { counts, first_indices, masks, ranges, input, output, repeats, lanes, is_whole })
    }
}
