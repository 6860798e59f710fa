//! The windows that networks use most, in one pass and with their sizes known to the compiler.
//!
//! A strip is one vector wide and a few rows of outputs high. Each row of its inputs is loaded once and merged along
//! the width, and those results stay in registers for all the windows that cover them. It is straight code with no
//! branch, since these windows are otherwise limited by the count of instructions.

mod tables;

use tables::{Columns, InputRow, MOST_RUNS, Packing, RUN_BYTES, RowGroup, StripRun, row_groups};

use super::entry::{BYTES_AHEAD, Layout};
use super::pairing::Pairing;
use super::{Pass, PassShape, Workspace};
use crate::pool::kernels::{Estimate, Kernel, TileNeed};
use crate::pool::shape::Axis;
use crate::reduce::Reduction;
use crate::reduce::kernels::{
    Access, Accumulator, Bits, Division, First, Masked, Offset, Partial, Partials, Reducer, Whole,
};
use crate::simd::{Lane, Simd, Vector};

/// About what the first-level cache holds.
const FIRST_LEVEL_BYTES: usize = 36 << 10;
const SHORT_ROW_BYTES: usize = 1 << 8;
const SMALL_PLANE_BYTES: usize = 4 << 10;
const SHORT_ROWS_BYTES: usize = 16 << 10;

/// A window's taps in depth, in height and width, its stride in height, and a strip's rows of outputs and of inputs.
trait Shape {
    const DEPTH: usize;
    const SIDE: usize;
    const STRIDE: usize;
    const OUTPUTS: usize;
    const INPUTS: usize = (Self::OUTPUTS - 1) * Self::STRIDE + Self::SIDE;
}

macro_rules! strips {
    ($(
        $kernel:ident $name:literal: $depth:literal x $side:literal, stride $stride:literal, rows $outputs:literal;
    )+) => {$(
        pub static $kernel: Kernel = {
            struct Sizes;

            impl Shape for Sizes {
                const DEPTH: usize = $depth;
                const SIDE: usize = $side;
                const STRIDE: usize = $stride;
                const OUTPUTS: usize = $outputs;
            }

            window_kernel!($name, estimate::<Sizes>, run::<S, R, Sizes>, if <S, R> takes::<S, R, Sizes>())
        };
    )+};
}

strips! {
    STRIP_2X2 "strip-2x2-s2": 1 x 2, stride 2, rows 2;
    STRIP_3X3_STRIDE_2 "strip-3x3-s2": 1 x 3, stride 2, rows 2;
    STRIP_3X3 "strip-3x3-s1": 1 x 3, stride 1, rows 4;
    STRIP_5X5 "strip-5x5-s1": 1 x 5, stride 1, rows 4;
    STRIP_3X3X3 "strip-3x3x3-s1": 3 x 3, stride 1, rows 4;
}

/// Each instance is a few kilobytes of code, so the larger windows are for float32 alone.
const fn takes<S: Simd, R: Reducer, K: Shape>() -> bool {
    let is_common = R::IS_COMMON || !S::MAX_SIGNALS_NAN && R::IS_FLOAT32 && R::INPUT_INDICES.is_none();
    S::INTERLEAVES
        && is_common
        && (K::SIDE > 2 || R::IS_FLOAT32)
        && (K::STRIDE == 1 || R::KEEPS_LANES)
        && (!R::MATCHES || K::STRIDE == 1 && K::SIDE == 3)
        && (R::IS_FLOAT32 || K::DEPTH == 1 && K::SIDE <= 3)
}

fn estimate<K: Shape>(shape: &PassShape) -> Option<Estimate> {
    let [depth, height, width] = shape.axes;
    if K::SIDE == 2 && shape.accumulation.reduction == Reduction::Sum && !height.is_unclipped() {
        return None;
    }
    let is_plain = |(axis, kernel): (&Axis, usize)| {
        axis.is_regular()
            && (axis.window.kernel, axis.window.dilation) == (kernel as i64, 1)
            && !axis.may_have_empty_windows()
    };
    let has_stride = height.window.stride == K::STRIDE as i64 || height.outputs() == 1;
    if !(shape.axes.iter().zip([K::DEPTH, K::SIDE, K::SIDE]).all(is_plain)
        && has_stride
        && shape.allows_chain(K::DEPTH + 2 * K::SIDE))
    {
        return None;
    }
    let lanes = (shape.lanes, shape.accumulation.accumulator.size());
    let (strips, edges) = match Packing::of(width, shape.channels, lanes, shape.has_dense_rows, K::STRIDE == 2) {
        // Such windows share no loads, and the direct kernel is as quick.
        Packing::Flat | Packing::ByPixel if K::SIDE == 2 => return None,
        Packing::Flat => ((width.outputs() * shape.channels).div_ceil(shape.lanes) as f64, 2.0 * shape.vectors()),
        Packing::Paired => (1.5 * width.outputs().div_ceil(shape.lanes / shape.channels) as f64, 3.0),
        Packing::ByPixel if shape.is_narrow() => (1.4 * width.outputs() as f64, f64::INFINITY),
        Packing::ByPixel => (width.outputs() as f64 * shape.vectors(), 2.0 * shape.vectors()),
    };
    let is_matched = shape.accumulation.input_indices.is_some();
    let terms = K::DEPTH * K::SIDE * if is_matched { K::SIDE * K::OUTPUTS } else { K::INPUTS };
    // With 16 registers, the indices that a volume must match do not fit.
    let matching = if K::DEPTH > 1 && !shape.has_quick_masks { 1.1 } else { 0.55 };
    let strip = 2.0 + K::OUTPUTS as f64 + terms as f64 * shape.term_cycles() * if is_matched { matching } else { 0.8 };
    // Pixels that are taken in parts are no longer read in order.
    let loads = K::DEPTH * K::INPUTS * K::SIDE;
    let is_parted =
        K::STRIDE == 1 && loads.saturating_mul(shape.channels * shape.accumulation.input.size()) > FIRST_LEVEL_BYTES;
    let strip = strip + if is_parted { 0.6 * loads as f64 } else { 0.0 };
    // A store across two cache lines costs far more than a load.
    let strip =
        strip + if shape.is_narrow() { 0.0 } else { shape.straddling_cycles() * (loads + 12 * K::OUTPUTS) as f64 };
    let edge = if shape.has_quick_masks {
        0.4
    } else if shape.is_narrow() {
        1.5
    } else {
        0.7
    };
    let row_group = 6.0 + strip * (strips + edges.min(strips) * edge);
    let cycles =
        shape.planes as f64 * depth.outputs() as f64 * height.outputs().div_ceil(K::OUTPUTS) as f64 * row_group;
    let bytes = (MOST_RUNS + 1) * RUN_BYTES + 2 * size_of::<RowGroup<f64>>();
    let workspace = Workspace { bytes, bytes_an_output: [0, size_of::<RowGroup<f64>>().div_ceil(K::OUTPUTS), 0] };
    Some(Estimate { cycles, workspace, tiles: TileNeed::Any })
}

/// # Safety
/// The windows are those that [`estimate`] accepts.
#[inline(always)]
unsafe fn run<S: Simd, R: Reducer, K: Shape>(mut pass: Pass<S, R>) {
    let (simd, windows, lanes, strides) =
        (pass.accumulator.simd, pass.windows, Pass::<S, R>::LANES, [pass.input[2], pass.output[2]]);
    let (may_pair, channels, with_counts) = (const { K::STRIDE == 2 }, pass.channels, pass.divides_by_counts);
    // A pixel is loaded again for each tap along the width, so a very wide one is taken in parts that stay in cache.
    let most_channels = FIRST_LEVEL_BYTES / (K::DEPTH * K::INPUTS * K::SIDE * lanes * size_of::<R::Input>()) * lanes;
    let parts = channels.div_ceil(most_channels);
    let packing =
        Packing::of(&windows.axes[2], channels, (lanes, R::Lane::BYTES), pass.has_dense_rows && parts == 1, may_pair);
    let paired_lanes = if packing == Packing::Paired { (lanes as u8 / channels as u8) as usize * channels } else { 0 };
    let columns = Columns { packing, channels, paired_lanes, pixels: [pass.input[3], pass.output[3]], with_counts };
    let runs = pass.table(0, MOST_RUNS, inlined!(|room| columns.runs(simd, windows, room)));
    let most = windows.axes[1].outputs().div_ceil(K::OUTPUTS);
    let row_groups =
        pass.table(1, most, inlined!(|room| row_groups(windows, [K::OUTPUTS, K::INPUTS], strides, with_counts, room)));
    // Where the rows are short, going down a few kilobytes of them spares each strip the work of starting a run.
    let [plane_bytes, row_bytes] = [0, 2].map(|axis| pass.input[axis].value.saturating_mul(size_of::<R::Input>()));
    let fitting = |bytes: usize| SHORT_ROWS_BYTES >> bytes.next_power_of_two().ilog2();
    let (planes_together, groups_together) = match (plane_bytes <= SMALL_PLANE_BYTES, row_bytes <= SHORT_ROW_BYTES) {
        (true, true) => (fitting(plane_bytes), usize::MAX),
        (false, true) => (1, fitting(row_bytes * K::OUTPUTS * K::STRIDE)),
        (_, false) => (1, 1),
    };
    let strips = StripLoop {
        pass: &pass,
        row_groups,
        planes_together,
        groups_together,
        prefetch: pass.prefetches.then_some(match channels < lanes {
            true => Prefetch {
                bytes_ahead: Layout::bytes_ahead::<R::Input>(&pass.input, K::OUTPUTS * K::STRIDE),
                step: Offset::default() + lanes,
            },
            false => Prefetch { bytes_ahead: BYTES_AHEAD, step: pass.input[3] },
        }),
        runs,
        part: channels.div_ceil(parts).next_multiple_of(lanes).min(channels),
        steps: columns.steps(windows.axes[2].window.stride as usize, lanes),
    };
    // SAFETY: the tables are those of this pass.
    unsafe {
        if const { K::STRIDE == 2 } && packing == Packing::Paired {
            strips.reduce::<K, _>(Paired { pairing: Pairing::new(simd, channels), channels, lanes: paired_lanes });
        } else if const { K::SIDE > 2 } {
            strips.reduce::<K, _>(Apart(pass.input[3]));
        } else {
            unreachable!("narrow pixels stay side by side in every tile")
        }
    }
}

/// How the loads in a row become its taps.
trait Taps<S: Simd, T: Lane>: Copy {
    /// The lanes of the input for each of the output, within one repeat of a run.
    const LANE_STEP: usize;

    /// `read` takes a load's distance from the first tap, and its number.
    fn load<K: Shape>(&self, read: impl Fn(Offset, usize) -> Partial<S, T>) -> [Partial<S, T>; 5];
    /// Its distance from the first tap. None is further.
    fn last_load<K: Shape>(&self) -> Offset;
    fn in_order(&self, result: Partial<S, T>) -> Partial<S, T>;
}

/// Each tap is a load, this far from the one before.
#[derive(Clone, Copy)]
struct Apart(Offset);

impl<S: Simd, T: Lane> Taps<S, T> for Apart {
    const LANE_STEP: usize = 1;

    #[inline(always)]
    fn load<K: Shape>(&self, read: impl Fn(Offset, usize) -> Partial<S, T>) -> [Partial<S, T>; 5] {
        let mut taps = [read(Offset::default(), 0); 5];
        unrolled!(tap in 1..K::SIDE => taps[tap] = read(self.0 * tap, tap));
        taps
    }

    #[inline(always)]
    fn last_load<K: Shape>(&self) -> Offset {
        self.0 * (K::SIDE - 1)
    }

    #[inline(always)]
    fn in_order(&self, result: Partial<S, T>) -> Partial<S, T> {
        result
    }
}

#[derive(Clone, Copy)]
struct Paired<S: Simd, T: Lane> {
    pairing: Pairing<S, T>,
    channels: usize,
    lanes: usize,
}

impl<S: Simd, T: Lane> Taps<S, T> for Paired<S, T> {
    const LANE_STEP: usize = 2;

    #[inline(always)]
    fn load<K: Shape>(&self, read: impl Fn(Offset, usize) -> Partial<S, T>) -> [Partial<S, T>; 5] {
        let pair = named_inlined!(|pixel: usize| {
            let first = Offset::default() + pixel * self.channels;
            self.pairing.unzip_partials(read(first, 2 * pixel), read(first + self.lanes, 2 * pixel + 1))
        });
        let [even, odd] = pair(0);
        let third = if const { K::SIDE == 2 } {
            odd
        } else if const { Pairing::<S, T>::PERMUTES } {
            // These loads lie across cache lines, so one is spared: all third taps but the last are first taps too.
            self.pairing.advanced(even, read(Offset::default() + (self.channels + self.lanes), 3))
        } else {
            pair(1)[1]
        };
        [even, odd, third, odd, odd]
    }

    #[inline(always)]
    fn last_load<K: Shape>(&self) -> Offset {
        Offset::default() + ((K::SIDE - 2) * self.channels + self.lanes)
    }

    #[inline(always)]
    fn in_order(&self, result: Partial<S, T>) -> Partial<S, T> {
        self.pairing.in_order(result)
    }
}

#[derive(Clone, Copy)]
struct Prefetch {
    bytes_ahead: usize,
    /// At stride 2, from the first vector of a row that the next strip does not load to the second.
    step: Offset,
}

struct StripLoop<'a, S: Simd, R: Reducer> {
    pass: &'a Pass<'a, S, R>,
    row_groups: &'a [RowGroup<R::Lane>],
    planes_together: usize,
    groups_together: usize,
    prefetch: Option<Prefetch>,
    runs: &'a [StripRun<S, R::Lane>],
    /// The channels of a pixel that one walk along the row takes.
    part: usize,
    /// From one repeat of a run to the next, in the input and in the output.
    steps: [Offset; 2],
}

/// What one run goes through before the next starts.
#[derive(Clone, Copy)]
struct Block<'a, T: Lane> {
    row_groups: &'a [RowGroup<T>],
    planes: usize,
    slices: &'a [InputRow; 3],
    depth_count: f64,
    /// Of its first plane, its depth and its part of the channels.
    starts: [Offset; 2],
}

/// A strip, but for where it lies in the row.
struct Strip<'a, S: Simd, R: Reducer> {
    pass: &'a Pass<'a, S, R>,
    slices: &'a [InputRow; 3],
    /// With the run's and the depth's counts.
    accumulator: Accumulator<S, R>,
    row_group: &'a RowGroup<R::Lane>,
    run: &'a StripRun<S, R::Lane>,
}

impl<S: Simd, R: Reducer> StripLoop<'_, S, R> {
    /// # Safety
    /// The tables and `taps` are those of the pass, for this shape.
    #[inline(always)]
    unsafe fn reduce<K: Shape, T: Taps<S, R::Lane>>(&self, taps: T) {
        let (pass, depth) = (self.pass, &self.pass.windows.axes[0]);
        let mut plane = 0;
        while plane < pass.planes {
            let planes = self.planes_together.min(pass.planes - plane);
            for z in 0..depth.outputs() {
                let (origin, index_step) = (depth.window.position(z as i64, 0), pass.index_steps[0]);
                let slice = named_inlined!(|tap: usize| InputRow::along(depth, origin, tap, pass.input[1], index_step));
                let slices = &[slice(0), slice(1), slice(2)];
                let depth_count =
                    if pass.divides_by_counts { pass.windows.forward[0].run_of(z).counted.max(1) as f64 } else { 1.0 };
                let starts = [pass.input[0] * plane, pass.output[0] * plane + pass.output[1] * z];
                for row_groups in self.row_groups.chunks(self.groups_together) {
                    let mut channel = 0;
                    while channel < pass.channels {
                        // The last part backs up, so that it is whole too.
                        let first = channel.min(pass.channels - self.part);
                        let starts = [starts[0] + first, starts[1] + first];
                        let block = Block { row_groups, planes, slices, depth_count, starts };
                        for run in self.runs {
                            // SAFETY: the contracts are the same.
                            unsafe { self.reduce_run::<K, T>(taps, run, block) };
                        }
                        channel += self.part;
                    }
                }
            }
            plane += planes;
        }
    }

    /// # Safety
    /// As for [`Self::reduce`].
    #[inline(always)]
    unsafe fn reduce_run<K: Shape, T: Taps<S, R::Lane>>(
        &self,
        taps: T,
        run: &StripRun<S, R::Lane>,
        Block { row_groups, planes, slices, depth_count, starts }: Block<R::Lane>,
    ) {
        let pass = self.pass;
        // A copy, which the compiler knows that no store changes.
        let run = &StripRun { lanes: if self.part < pass.channels { self.part } else { run.lanes }, ..*run };
        let accumulator = pass.dividing_lanes_by(run.counts, depth_count);
        let in_plane = named_inlined!(|[input, output]: [Offset; 2], plane: usize| [
            (input + pass.input[0] * plane).opaque(),
            (output + pass.output[0] * plane).opaque()
        ]);
        if run.is_whole {
            for plane in 0..planes {
                let starts = in_plane(starts, plane);
                for row_group in row_groups {
                    // Likewise, so that its offsets and divisors stay in registers along the row.
                    let strip = Strip { pass, slices, accumulator, row_group: &{ *row_group }, run };
                    self.for_each_strip::<T>(
                        run,
                        starts,
                        inlined!(|input, output| {
                            // SAFETY: the run says that all lanes of its loads are real.
                            let read = named_inlined!(|at: Offset| unsafe { accumulator.read(Whole, input + at) });
                            strip.prefetch::<K>(self.prefetch, input, output);
                            let results =
                                strip.unrolled::<K>(inlined!(|row| taps.load::<K>(inlined!(|at, _| read(row + at)))));
                            // SAFETY: and that all may be written.
                            unsafe { strip.write::<K>(&taps, results, Whole, output) }
                        }),
                    );
                }
            }
            return;
        }
        let at_edge = named_inlined!(|input, output| for plane in 0..planes {
            let [input, output] = in_plane([input, output], plane);
            for row_group in row_groups {
                let strip = Strip { pass, slices, accumulator, row_group, run };
                let access = First(run.lanes.min(Pass::<S, R>::LANES));
                strip.prefetch::<K>(self.prefetch, input, output);
                // SAFETY: the run says which lanes of its loads are real, and how many may be written.
                unsafe { strip.write::<K>(&taps, strip.at_edge::<K>(&taps, input), access, output) }
            }
        });
        self.for_each_strip::<T>(run, starts, at_edge)
    }

    /// Visits the input and the output of each. The last in a repeat backs up, so that it is a whole vector too.
    #[inline(always)]
    fn for_each_strip<T: Taps<S, R::Lane>>(
        &self,
        run: &StripRun<S, R::Lane>,
        [input, output]: [Offset; 2],
        visit: impl Fn(Offset, Offset),
    ) {
        let (mut input, mut output, last) =
            (input + run.input, output + run.output, run.lanes.saturating_sub(Pass::<S, R>::LANES));
        for _ in 0..run.repeats {
            let mut lane = 0;
            loop {
                visit(input + lane * T::LANE_STEP, output + lane);
                if lane == last {
                    break;
                }
                lane = last.min(lane + Pass::<S, R>::LANES);
            }
            (input, output) = (input + self.steps[0], output + self.steps[1]);
        }
    }
}

impl<S: Simd, R: Reducer> Strip<'_, S, R> {
    /// For each row of outputs, and each row of inputs that the row group above has not loaded.
    #[inline(always)]
    fn prefetch<K: Shape>(&self, prefetch: Option<Prefetch>, input: Offset, output: Offset) {
        let Some(Prefetch { bytes_ahead, step }) = prefetch else { return };
        let input = input + self.slices[K::DEPTH - 1].at;
        unrolled!(row in 0..K::OUTPUTS * K::STRIDE => unrolled!(vector in 0..K::STRIDE => {
            let row = &self.row_group.inputs[K::SIDE - K::STRIDE + row];
            self.accumulator.prefetch_input(input + row.at + step * vector, bytes_ahead)
        }));
        unrolled!(row in 0..K::OUTPUTS => {
            self.accumulator.prefetch_output(output + self.row_group.outputs[row], bytes_ahead)
        });
    }

    /// One row of a window, whose first tap has this `index`.
    #[inline(always)]
    fn merged<K: Shape>(&self, taps: &[Partials<S, R>; 5], index: i64) -> Partials<S, R> {
        let (accumulator, step) = (&self.pass.accumulator, self.pass.index_steps[2]);
        // If no value beats the identity, the first tap wins though it may be on the pad.
        let first = if const { R::FINDS_INDEX } { self.run.first_indices } else { accumulator.index(index) };
        let mut result = accumulator.term(taps[0], first);
        unrolled!(tap in 1..K::SIDE => {
            let index = accumulator.index(index.wrapping_add(step.wrapping_mul(tap as i64)));
            result = R::merge(result, accumulator.term(taps[tap], index))
        });
        result
    }

    /// A result for the row or slice of `tap`. A sum of 2 x 2 is never given one on a pad.
    #[inline(always)]
    fn of_row<K: Shape>(&self, result: Partials<S, R>, tap: &InputRow) -> Partials<S, R> {
        let kept = Vector::splat(result.value.simd, R::Lane::from_raw(tap.kept_bits));
        Partial { value: if const { R::IS_SUM && K::SIDE > 2 } { result.value & kept } else { result.value }, ..result }
            .with_index_plus(tap.index)
    }

    /// The index that a saved one must match at the start of row `h` in slice `d` of a window.
    #[inline(always)]
    fn matching_index(&self, d: usize, h: usize) -> i64 {
        self.pass.first_index + self.pass.index_steps[0] * d as i64 + self.pass.index_steps[1] * h as i64
    }

    /// The results of one strip, given the taps of the row at any offset.
    #[inline(always)]
    fn unrolled<K: Shape>(&self, load: impl Fn(Offset) -> [Partials<S, R>; 5]) -> [Partials<S, R>; 4] {
        let identity = self.pass.accumulator.identity();
        let mut totals = [identity; 4];
        // A loop, to keep the code for volumes small.
        for (d, slice) in self.slices[..K::DEPTH].iter().enumerate() {
            let (mut rows, accumulator) = ([identity; 8], &self.accumulator);
            if const { R::MATCHES } {
                // Whether a term counts depends on the window, so windows share only their loads.
                unrolled!(row in 0..K::INPUTS => if slice.kept_bits & self.row_group.inputs[row].kept_bits != 0 {
                    let mut taps = load(slice.at + self.row_group.inputs[row].at);
                    // So the indices to match are the same in each slice, and stay in registers.
                    unrolled!(tap in 0..K::SIDE => if K::DEPTH > 1 {
                        taps[tap] = taps[tap].with_index_plus(-slice.index)
                    });
                    unrolled!(tap in 0..K::SIDE => unrolled!(output in 0..K::OUTPUTS => {
                        if (output..output + K::SIDE).contains(&row) {
                            let index = self.matching_index(0, row - output) + self.pass.index_steps[2] * tap as i64;
                            let index = accumulator.index(index);
                            totals[output] = accumulator.merge_term(totals[output], taps[tap], index);
                        }
                    }));
                });
                continue;
            }
            unrolled!(row in 0..K::INPUTS => {
                let tap = &self.row_group.inputs[row];
                rows[row] = self.of_row::<K>(self.merged::<K>(&load(slice.at + tap.at), 0), tap);
            });
            unrolled!(output in 0..K::OUTPUTS => {
                // At stride 1, two neighbours share all rows but one each.
                let is_second = K::STRIDE == 1 && output % 2 == 1;
                let first = output * K::STRIDE + usize::from(!is_second);
                let mut shared = rows[first];
                unrolled!(row in 1..K::SIDE - 1 => shared = R::merge(shared, rows[first + row]));
                let result = match is_second {
                    true => R::merge(shared, rows[first + K::SIDE - 1]),
                    false => R::merge(rows[first - 1], shared),
                };
                let result = if const { K::DEPTH > 1 } { self.of_row::<K>(result, slice) } else { result };
                totals[output] = if d == 0 { result } else { R::merge(totals[output], result) };
            });
        }
        totals
    }

    /// The results of a strip that has lanes outside its row.
    ///
    /// # Safety
    /// It is one of the run's, and starts at `input`.
    #[inline(always)]
    unsafe fn at_edge<K: Shape>(&self, taps: &impl Taps<S, R::Lane>, input: Offset) -> [Partials<S, R>; 4] {
        let (pass, run) = (self.pass, self.run);
        if const { Pass::<S, R>::HAS_QUICK_MASKS } {
            // SAFETY: the masks choose the real lanes.
            return self.unrolled::<K>(inlined!(|row| taps.load::<K>(inlined!(|at, load| unsafe {
                pass.accumulator.read(Masked { mask: run.masks[load] }, input + row + at)
            }))));
        }
        let (slices, rows) = (self.slices, &self.row_group.inputs);
        let last = slices[K::DEPTH - 1].at + rows[K::INPUTS - 1].at + taps.last_load::<K>();
        if pass.has_vector_at(input + slices[0].at + rows[0].at) && pass.has_vector_at(input + last) {
            // SAFETY: all loads lie between those two.
            return self.unrolled::<K>(inlined!(|row| taps
                .load::<K>(inlined!(|at, load| unsafe { pass.read_blended(run.masks[load], input + row + at) }))));
        }
        // Any other way to load is so much code that it is left in a loop.
        let mut results = [pass.accumulator.identity(); 4];
        for number in 0..std::hint::black_box(K::DEPTH * K::INPUTS) {
            let (d, row) = (number / K::INPUTS, number % K::INPUTS);
            let (slice, tap) = (&self.slices[d], &self.row_group.inputs[row]);
            // SAFETY: the ranges hold the real lanes.
            let taps = taps.load::<K>(inlined!(|at, load| unsafe {
                pass.read_between(run.ranges[load].map(usize::from), input + slice.at + tap.at + at)
            }));
            for (output, result) in results[..K::OUTPUTS].iter_mut().enumerate() {
                let Some(h) = row.checked_sub(output * K::STRIDE).filter(|&h| h < K::SIDE) else { continue };
                let term = self.of_row::<K>(
                    self.of_row::<K>(
                        self.merged::<K>(&taps, if R::MATCHES { self.matching_index(d, h) } else { 0 }),
                        tap,
                    ),
                    slice,
                );
                *result = if d + h == 0 { term } else { R::merge(*result, term) };
            }
        }
        results
    }

    /// # Safety
    /// `access` can write at `at` in each of the row group's rows.
    #[inline(always)]
    unsafe fn write<K: Shape>(
        &self,
        taps: &impl Taps<S, R::Lane>,
        mut results: [Partials<S, R>; 4],
        access: impl Access<S, Bits<R>>,
        at: Offset,
    ) {
        let (pass, accumulator, row_group) = (self.pass, &self.accumulator, self.row_group);
        unrolled!(output in 0..K::OUTPUTS => {
            let index = pass.first_index.wrapping_sub(pass.index_steps[1].wrapping_mul((output * K::STRIDE) as i64));
            results[output] = taps.in_order(results[output].with_index_plus(index));
        });
        let of_row = named_inlined!(|output: usize| {
            accumulator.dividing_also(Division::splat(accumulator.simd, row_group.counts[output]))
        });
        if accumulator.divides {
            unrolled!(output in 0..K::OUTPUTS => results[output] = of_row(output).scaled(results[output], true));
        } else {
            // Floats that have counts always divide.
            unrolled!(output in 0..K::OUTPUTS => {
                let accumulator = if const { R::Lane::IS_FLOAT } { *accumulator } else { of_row(output) };
                results[output] = accumulator.scaled(results[output], false)
            });
        }
        // SAFETY: the caller says so.
        unrolled!(later in 0..K::OUTPUTS => unsafe {
            accumulator.store(access, results[K::OUTPUTS - 1 - later], at + row_group.outputs[K::OUTPUTS - 1 - later])
        });
    }
}
