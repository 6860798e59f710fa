//! The steps of the gradients of maxima, minima and averages, and of unpooling.
//!
//! A value reaches the input in one of two ways. In a gather, each input sums over the windows that hold it: that is a
//! pooling too, on transposed axes, and costs as much as the windows overlap. In a scatter, each window adds its value
//! to its winner, one element at a time, whatever the overlap.

use super::builder::Builder;
use super::passes::{Indexed, Job};
use super::space::{ROW_MAJOR, Space, WIDTH, dense_strides, volume};
use super::tiling::Tiled;
use super::{Buffer, Location, Operation, Region, Request, Stage, StepWindows};
use crate::element::Dtype;
use crate::layout::sort_few;
use crate::pool::kernels::{self, Settings};
use crate::pool::shape::{Divisor, NO_TAP};
use crate::reduce::{Epilogue, Extremum, Reduction};
use crate::sys::Caches;

/// The cycles that a scatter takes for each window, and to clear a vector of inputs.
const SCATTERING_CYCLES: f64 = 2.0;
const CLEARING_CYCLES: f64 = 1.3;
/// Those that it takes for each window if pixels have several channels, if it first sums their runs, and if its totals
/// outgrow the cache.
const CHANNEL_SCATTERING_CYCLES: f64 = 2.6;
const RUN_SUMMING_CYCLES: f64 = 1.2;
const UNCACHED_SCATTERING_CYCLES: f64 = 6.0;
/// Those that it takes to convert float32 totals to a vector of halves.
const NARROWING_CYCLES: f64 = 3.0;
/// From so many inputs for each window, a scatter to halves converts only the totals that it has added to.
const SPARSE_INPUTS: usize = 48;
/// Above this, a scatter's tiles are made shorter, though they then repeat more windows.
const SCATTER_TILE_BYTES: usize = 4 << 20;
/// From so many windows on an input along one axis, and so many elements between them, a scatter first sums their runs.
const RUN_OVERLAP: i64 = 5;
const LEAST_RUN_PERIOD: usize = 16;

pub fn plan(request: &Request, space: Space, stages: &mut Vec<Stage>) {
    let operation = request.operation;
    let has_indices = !matches!(operation, Operation::AverageBackward | Operation::ExtremeBackward(_));
    if has_indices {
        stages.push(check_indices(request, space.clone()));
    }
    // An int64 index may name any element of its plane.
    let is_planewise = operation == Operation::UnpoolBackward || has_indices && space.operands[2].dtype == Dtype::Int64;
    if is_planewise || operation == Operation::Unpool {
        let mut builder = Builder::new(request, space, if is_planewise { Tiled::Planes } else { Tiled::Inputs });
        builder.route_by_indices();
        return stages.push(builder.finish());
    }
    stages.push(Builder::cheapest_stage(request, space, Tiled::Inputs, |builder| match operation {
        Operation::AverageBackward => builder.average_gradient(),
        Operation::ExtremeBackward(extremum) => builder.extreme_gradient(extremum),
        _ => builder.route_by_indices(),
    }));
}

/// A stage of its own, so that a bad index is refused before anything is written.
fn check_indices(request: &Request, space: Space) -> Stage {
    let mut builder = Builder::new(request, space, Tiled::Outputs);
    builder.keep_rows_whole();
    builder.least.keeps_channels = true;
    let (indices, geometry) = (builder.operand(2), &request.geometry);
    let indices = builder.slice(indices, indices.dtype);
    let settings = Settings { index_count: geometry.index_count(), ..Settings::default() };
    if indices.dtype == Dtype::Uint8 {
        let settings = Settings { index_count: geometry.kernel_taps() as usize, ..settings };
        let step_windows = StepWindows { index_steps: builder.space.tap_number_steps, ..StepWindows::NONE };
        builder.step_with(&kernels::CHECK_TAPS, settings, step_windows, &[], &[indices]);
    } else {
        builder.step(&kernels::CHECK_OFFSETS, settings, &[], &[indices]);
        if geometry.index_order.whole_tensor && !request.is_general {
            builder.step(
                &kernels::CHECK_PLANES,
                Settings { index_count: geometry.pixels(), index_unit: geometry.index_unit(), ..settings },
                &[],
                &[indices],
            );
        }
    }
    builder.finish()
}

/// Terms that are halves are never added to each other, so the kernels only move their bits.
fn sum_job(reduction: Reduction, target: Buffer, source: Buffer) -> Job {
    Job::new(reduction, if source.dtype.is_half() { target.as_bits() } else { target }, source.as_bits())
}

impl Builder<'_> {
    fn average_gradient(&mut self) {
        let (target, source) = (self.operand(0), self.operand(1));
        let (mut divisor, mut shares) = (self.space.divisor, self.readable(source, source.dtype).as_reals());
        let (epilogue, is_single) = (self.even_divisor(divisor).map(Epilogue::dividing_by), self.has_single_terms());
        // A gather multiplies at no cost. It must not sum the terms first if they could overflow where their shares
        // would not, and a division is cheaper on the outputs, which are fewer.
        let is_half = source.dtype.is_half();
        if is_half || !epilogue.is_some_and(|epilogue| is_single && !epilogue.divides || epilogue == Epilogue::NONE) {
            let values = std::mem::replace(&mut shares, self.scratch(self.term_type(), source).as_reals());
            match epilogue {
                Some(epilogue) if !is_half => {
                    self.step(&kernels::DIVIDE, Settings { epilogue, ..Settings::default() }, &[shares], &[values])
                }
                _ => self.reduce(Job { divisor, ..Job::new(Reduction::Sum, shares, values) }),
            }
            divisor = Divisor::Fixed(1);
        }
        let totals = self.writable(target, target.dtype);
        self.reduce(Job { divisor, ..sum_job(Reduction::Sum, totals.as_reals(), shares) });
        self.write_back(target, totals);
    }

    /// Whether no input lies in two windows.
    fn has_single_terms(&self) -> bool {
        self.space.axes.iter().all(|axis| axis.transposed().most_taps() <= 1)
    }

    /// That of a gather's terms. Halves are widened only if they must be added.
    fn term_type(&self) -> Dtype {
        let dtype = self.operand(0).dtype;
        if self.has_single_terms() { dtype } else { dtype.widened_half() }
    }

    /// Whether a gather by tap numbers is possible, and cheaper than a scatter.
    fn prefers_gather(&self) -> bool {
        let [target, source] = [0, 1].map(|number| Buffer { location: Location::Scratch(0), ..self.operand(number) });
        let source = Buffer { dtype: self.term_type(), ..source };
        let has_tap_indices = self.space.axes.iter().all(|axis| axis.is_regular())
            && self.request.geometry.kernel_taps() <= NO_TAP.into();
        let job = self.gather_job(target, source, Buffer { dtype: Dtype::Uint8, ..source });
        let scatter_cycles = self.scatter_cycles(self.run_axis(self.place_type()).is_some());
        has_tap_indices && self.cheapest_passes(&job).is_some_and(|passes| passes.cycles < scatter_cycles)
    }

    fn scatter_cycles(&self, sums_runs: bool) -> f64 {
        let windows = volume(self.space.sizes(Region::Outputs)) as f64;
        let target = self.operand(0);
        let each_vector =
            if target.dtype.is_half() { 2.0 * CLEARING_CYCLES + NARROWING_CYCLES } else { CLEARING_CYCLES };
        // The windows of a volume add to several slices at once.
        let ([_, _, height, width, channels], depth) = (self.space.sizes(Region::Inputs), self.space.axes[0].window);
        let reach = volume([1, depth.kernel.min(depth.input) as usize, height, width, channels]);
        let each_window = match sums_runs {
            // That gain is no reason to transpose the planes.
            true if !self.space.is_transposed => RUN_SUMMING_CYCLES,
            _ if depth.kernel > depth.stride && reach > Caches::SECOND_LEVEL_BYTES / 4 => UNCACHED_SCATTERING_CYCLES,
            _ if channels > 1 => CHANNEL_SCATTERING_CYCLES,
            _ => SCATTERING_CYCLES,
        };
        400.0 + each_window * windows + each_vector * self.vectors(target)
    }

    fn gather_job(&self, target: Buffer, source: Buffer, tap_indices: Buffer) -> Job {
        let job = sum_job(Reduction::MatchedSum, target, source);
        Job { source: Indexed(job.source.0, Some(tap_indices)), index_steps: self.space.tap_number_steps, ..job }
    }

    fn gather(&mut self, tap_indices: Buffer) {
        let (target, source) = (self.operand(0), self.operand(1));
        let (source, totals) = (self.readable(source, self.term_type()), self.writable(target, target.dtype));
        let tap_indices = if self.indices_suit_kernels(tap_indices, source) {
            tap_indices
        } else {
            self.copied(tap_indices, Dtype::Uint8)
        };
        self.reduce(self.gather_job(totals, source, tap_indices));
        self.write_back(target, totals);
    }

    /// Finds the winners again from the input.
    fn extreme_gradient(&mut self, extremum: Extremum) {
        let input = self.reads(2);
        if self.prefers_gather() {
            let tap_indices = self.scratch(Dtype::Uint8, self.operand(1));
            let (_, tap_indices) =
                self.winners(extremum, input, None, Some(tap_indices), self.space.tap_number_steps, 0);
            return self.gather(tap_indices);
        }
        let (steps, pixels) = (self.space.offset_steps(self.pixel_strides()), self.request.geometry.pixels());
        let (_, winners) = self.winners(extremum, input, None, None, steps, pixels);
        self.limit_scatter_tiles();
        let places = self.locate(winners);
        self.fill_empty_windows(places, -1.0);
        self.scatter(places, ROW_MAJOR);
    }

    /// How the pixels of a plane are numbered in row-major order.
    fn pixel_strides(&self) -> [usize; 5] {
        let [_, depth, height, width, _] = self.space.sizes(Region::Inputs);
        dense_strides([1, depth, height, width, 1], ROW_MAJOR)
    }

    /// Tiles keep their rows whole, so that a tap outside a tile has a place outside it too.
    fn limit_scatter_tiles(&mut self) {
        self.keep_rows_whole();
        let target = self.operand(0);
        let is_in_place = self.is_dense(target) && target.dtype == target.dtype.widened_half();
        let sizes = self.space.sizes(Region::Inputs);
        // A tile scatters all the windows that reach it, so it must be several times as long as they are.
        let axes = self.space.axes;
        let least = |times: usize| {
            axes.map(|axis| axis.least_tile().saturating_mul(times).saturating_mul(axis.window.stride as usize))
        };
        let fits = |least: [usize; 3]| {
            let length = |axis: usize| least[axis].max(self.least.pooled[axis]).min(sizes[axis + 1]);
            let elements = volume([1, length(0), length(1), length(2), self.space.channels]);
            elements.saturating_mul(target.dtype.size()) <= SCATTER_TILE_BYTES
        };
        let fits = fits(least(2));
        for (own, least) in self.least.pooled.iter_mut().zip(least(if fits { 2 } else { 1 })) {
            *own = least.min(usize::MAX - 1).max(*own);
        }
        // A tile of some channels would need a copy of each operand.
        self.least.keeps_channels |=
            fits || is_in_place && !matches!(self.request.operation, Operation::ExtremeBackward(_));
    }

    /// An integer that holds any place, even one outside its tile.
    fn place_type(&self) -> Dtype {
        let elements = self.request.geometry.pixels().saturating_mul(self.space.channels);
        if elements > i32::MAX as usize / 2 { Dtype::Int64 } else { Dtype::Int32 }
    }

    /// The place in its tile's plane of each window's winner, from its uint8 number or its offset in pixels.
    fn locate(&mut self, winners: Buffer) -> Buffer {
        let is_wide = self.place_type() == Dtype::Int64 || winners.dtype == Dtype::Int64;
        let winners =
            self.slice(winners, if is_wide && winners.dtype != Dtype::Uint8 { Dtype::Int64 } else { winners.dtype });
        let places = self.scratch(if is_wide { Dtype::Int64 } else { Dtype::Int32 }, winners);
        let step_windows =
            StepWindows { inputs: Region::Inputs, index_steps: self.space.tap_number_steps, ..StepWindows::NONE };
        let [_, pixel_strides @ .., _] = self.pixel_strides();
        self.step_with(
            &kernels::LOCATE,
            Settings { pixel_strides, ..Settings::default() },
            step_windows,
            &[places],
            &[winners],
        );
        places
    }

    fn route_by_indices(&mut self) {
        let (indices, geometry) = (self.operand(2), &self.request.geometry);
        if indices.dtype == Dtype::Uint8
            && self.request.operation == Operation::IndexedBackward
            && self.prefers_gather()
        {
            return self.gather(indices);
        }
        self.limit_scatter_tiles();
        if indices.dtype == Dtype::Uint8 {
            let places = self.locate(indices);
            return self.scatter(places, ROW_MAJOR);
        }
        // The totals lie in the order in which the indices number them.
        let mut order = ROW_MAJOR;
        let by_stride = |&axis: &u8| std::cmp::Reverse(self.space.numbering.axes[usize::from(axis)]);
        if self.request.is_general {
            sort_few(&mut order, by_stride);
            (self.least.keeps_planes, self.least.keeps_channels) = (true, true);
            // Of equal indices the last wins, in the order of the caller's axes.
            let callers = if geometry.is_channels_last() { ROW_MAJOR } else { [0, 4, 1, 2, 3] };
            let places = self.scratch(Dtype::Int64, Buffer { order: callers, ..indices });
            self.write_back(places, indices);
            return self.scatter(places, order);
        }
        if geometry.index_order.column_major {
            sort_few(&mut order[1..=WIDTH], by_stride);
        }
        // A tile of some channels would need a copy of each operand's whole planes.
        self.least.keeps_channels |= order == ROW_MAJOR && (0..3).all(|number| self.is_dense(self.operand(number)));
        let mut places = self.slice(indices, Dtype::Int64);
        if geometry.index_order.whole_tensor || self.space.channels > 1 {
            let offsets = std::mem::replace(&mut places, self.scratch(self.place_type(), indices));
            let settings = Settings { index_unit: geometry.index_unit(), ..Settings::default() };
            self.step(&kernels::LOCATE_OFFSETS, settings, &[places], &[offsets]);
        }
        self.scatter(places, order);
    }

    /// The innermost axis along which most windows have the winner of the one before, and whose steps fill a vector.
    /// `None` unless a scatter with this type of places can sum such runs.
    fn run_axis(&self, places: Dtype) -> Option<usize> {
        let adds = !matches!(self.request.operation, Operation::Unpool | Operation::UnpoolBackward);
        if !adds || [self.operand(0).dtype.widened_half(), places] != [Dtype::Float32, Dtype::Int32] {
            return None;
        }
        let sizes = self.space.sizes(Region::Outputs);
        // Each plane has a cost of its own, which small ones notice.
        let is_small = volume([1, sizes[1], sizes[2], sizes[3], sizes[4]]) < 1 << 10;
        let least = RUN_OVERLAP + i64::from(is_small);
        let has_runs = |&axis: &usize| {
            let (window, period) =
                (self.space.axes[axis].window, sizes[axis + 2..].iter().fold(1, |all, &size| size.saturating_mul(all)));
            let overlap = window.kernel.min(window.input) / window.stride.max(1);
            window.dilation == 1 && overlap.min(window.output) >= least && period >= LEAST_RUN_PERIOD
        };
        // Only AVX2 and AVX-512 can move the chosen lanes of a vector together.
        (0..3).rfind(has_runs).filter(|_| self.isa.vector_bytes() >= 32)
    }

    /// Moves values between the windows and their `places`, which count the inputs in this `order` of the axes.
    fn scatter(&mut self, places: Buffer, order: [u8; 5]) {
        let (operation, target, source) = (self.request.operation, self.operand(0), self.operand(1));
        let (mut kernel, dtype) = match operation {
            Operation::Unpool => (&kernels::SCATTER_ASSIGN, target.dtype),
            Operation::UnpoolBackward => (&kernels::TAKE, target.dtype),
            _ => (&kernels::SCATTER_ADD, target.dtype.widened_half()),
        };
        let [target_in_order, source_in_order] = [target, source].map(|buffer| {
            let order = if buffer.regions[0] == Region::Inputs { order } else { places.order };
            // Taking the values clears them.
            let is_cleared = operation == Operation::UnpoolBackward && buffer.location == source.location;
            if order == ROW_MAJOR && self.is_slice(buffer, dtype) && !is_cleared {
                buffer
            } else {
                self.scratch(dtype, Buffer { order, ..buffer })
            }
        });
        self.write_back(source_in_order, source);
        let mut settings = Settings { is_one_plane: self.request.is_general, ..Settings::default() };
        let [inputs, windows] = [Region::Inputs, Region::Outputs].map(|side| volume(self.space.sizes(side)));
        if dtype != target.dtype && windows <= inputs / SPARSE_INPUTS && order == ROW_MAJOR {
            let results = self.writable_slice(target, target.dtype);
            self.add_cycles(self.scatter_cycles(false));
            self.step(&kernels::SCATTER_SPARSE, settings, &[results, target_in_order], &[source_in_order, places]);
            return self.write_back(target, results);
        }
        let run_axis = self.run_axis(places.dtype);
        self.add_cycles(self.scatter_cycles(run_axis.is_some()));
        if let Some(axis) = run_axis {
            (kernel, settings.run_axis) = (&kernels::SCATTER_RUNS, axis);
            self.reserve(kernels::RUNS_WORKSPACE, places.regions, false);
        }
        if operation == Operation::UnpoolBackward {
            self.step(kernel, settings, &[target_in_order, source_in_order], &[places]);
        } else {
            self.step(kernel, settings, &[target_in_order], &[source_in_order, places]);
        }
        self.write_back(target, target_in_order);
    }
}
