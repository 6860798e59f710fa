//! The steps of the forward operations, but for Lp's own.

use super::builder::Builder;
use super::passes::{Indexed, Job};
use super::space::{Operand, Space, volume};
use super::tiling::Tiled;
use super::{Buffer, Fallback, Operation, Plan, Region, Request, Role, StepWindows};
use crate::addressing::window::WindowAxis;
use crate::element::Dtype;
use crate::pool::kernels::{self, Settings, Workspace};
use crate::pool::shape::{Axis, Divisor, NO_TAP};
use crate::reduce::kernels::sliding::Sliding;
use crate::reduce::{Extremum, Nan, Reduction};
use crate::simd::Isa;
use crate::sys::Exception;

/// Adds the stages of an `operation` between these two operands, and the bytes that they share.
pub fn plan(plan: &mut Plan, operation: Operation, space: Space, [output, input]: [usize; 2]) {
    let Plan { request, stages, shared_bytes, .. } = plan;
    let mut add = |space: Space, [output, input]: [usize; 2], is_checked: bool| {
        stages.push(Builder::cheapest_stage(request, space, Tiled::Outputs, |builder| {
            let (output, input) = (builder.operand(output), builder.reads(input));
            match operation {
                Operation::Extreme(extremum) => builder.extreme(extremum, output, None, input),
                Operation::IndexedExtreme(extremum) => {
                    builder.extreme(extremum, output, Some(builder.operand(1)), input)
                }
                Operation::Lp(p) => builder.norm(p, output, input),
                _ => builder.average(output, input),
            }
            if is_checked {
                // An average can go wrong only in its retry, whose role the builder still has.
                if operation != Operation::Average {
                    builder.role = Role::Always;
                }
                let results = builder.copied(output, output.dtype).as_reals();
                builder.step(&kernels::REJECT_ABNORMAL, Settings::default(), &[], &[results]);
            }
        }));
    };
    // A later stage can work from a result only if that has neither overflowed nor lost digits.
    let (is_for_later, shared) = (output >= request.operands.len(), space.operands.len());
    let dtype = space.operands[0].dtype;
    let Some([each, together]) = bands(request, operation, &space, shared_bytes) else {
        return add(space, [output, input], is_for_later);
    };
    let may_overflow = operation == Operation::Average && !(dtype.is_integer() || dtype == Dtype::Float16);
    add(each, [shared, input], is_for_later || may_overflow);
    add(together, [output, shared], is_for_later);
}

/// Global pooling of one large image has too few outputs to share among threads, or to cut its scratch by. It is done
/// in two stages that can be: from the input to a result for each band of it, and from those to the output.
fn bands(request: &Request, operation: Operation, space: &Space, shared_bytes: &mut usize) -> Option<[Space; 2]> {
    const BANDS: i64 = 16;
    const LEAST_INPUT_BYTES: usize = 512 << 10;
    /// With more output than this, the tiles can divide the planes or the channels instead.
    const MOST_OUTPUT_BYTES: usize = 1 << 10;
    /// Tiles of some channels read memory out of order, so a few planes have bands up to this much.
    const MOST_PIXEL_BYTES: usize = 8 << 10;

    let dtype = space.operands[0].dtype;
    let bytes = |side| volume(space.sizes(side)).saturating_mul(space.items * dtype.size());
    let is_associative = match operation {
        _ if request.skips_nan() => false,
        Operation::Average if !dtype.is_integer() => !request.is_general,
        Operation::Average => dtype.sums_in_float64(space.most_taps()),
        Operation::QuantizedAverage(_) => space.divides_by_real_taps(),
        operation => matches!(operation, Operation::Extreme(_) | Operation::Lp(_)),
    };
    let has_long_bands = space.planes * space.items < 4 && space.most_taps() >= 32 * BANDS as usize;
    let most_output = if has_long_bands { MOST_PIXEL_BYTES } else { MOST_OUTPUT_BYTES };
    let is_large = bytes(Region::Inputs) >= LEAST_INPUT_BYTES && bytes(Region::Outputs) <= most_output;
    if !(is_associative && is_large && space.forward.iter().all(Axis::is_global)) {
        return None;
    }
    // The outermost axis is the one that is cut, so that the bands' results are in row-major order.
    let cut = space.axes.iter().position(|axis| axis.inputs() > 1)?;
    let input = space.axes[cut].window.input;
    let kernel = (input - 1) / BANDS + 1;
    let output = (input - 1) / kernel + 1;
    let (mut each, mut together) = (space.clone(), space.clone());
    each.axes[cut] = Axis::regular(WindowAxis { input, output, kernel, stride: kernel, dilation: 1, pad: 0 });
    each.divisor = Divisor::Fixed(1);
    together.axes = [Axis::identity(1); 3];
    together.axes[cut] = Axis::adaptive(output, 1);
    if space.divisor == Divisor::Count {
        together.divisor = Divisor::Fixed(space.most_taps() as i64);
    }
    (each.forward, together.forward) = (each.axes, together.axes);
    let dtype = match operation {
        Operation::Extreme(_) => dtype,
        Operation::Average if !dtype.is_integer() => dtype.widened_half(),
        _ => Dtype::Float64,
    };
    let shared = each.add_shared(dtype, Region::Outputs, shared_bytes);
    together.operands.push(Operand { side: Region::Inputs, ..shared });
    Some([each, together])
}

impl Builder<'_> {
    fn extreme(&mut self, extremum: Extremum, output: Buffer, indices: Option<Buffer>, input: Buffer) {
        let skips_nan = self.request.skips_nan();
        match indices {
            None if input.dtype.is_complex() => {}
            None if skips_nan => return self.extreme_of_numbers(extremum, output, input),
            None => return self.extreme_values(extremum, output, input),
            Some(_) => {}
        }
        let (tap_indices, has_offsets) = (
            indices.filter(|indices| indices.dtype == Dtype::Uint8),
            indices.is_some_and(|indices| indices.dtype == Dtype::Int64),
        );
        let steps = match indices {
            Some(_) if has_offsets => self.space.offset_steps(self.space.numbering.axes),
            Some(_) => self.space.tap_number_steps,
            None => [0; 3],
        };
        let greatest = if has_offsets { self.request.geometry.index_count() } else { 0 };
        let (values, winners) = if skips_nan && !input.dtype.is_complex() {
            self.winners_of_numbers(extremum, input, steps, greatest)
        } else {
            self.winners(extremum, input, Some(output), tap_indices, steps, greatest)
        };
        self.fill_empty_windows(values, extremum.of_nothing());
        self.write_back(output, values);
        let Some(indices) = indices else { return };
        let mut result = winners;
        if has_offsets {
            self.keep_rows_whole();
            self.least.keeps_channels |= self.is_dense(indices) && !self.space.is_transposed;
            result = self.writable_slice(indices, Dtype::Int64);
            self.step(&kernels::OFFSETS, Settings::default(), &[result], &[winners]);
        }
        let fill = if has_offsets { -1.0 } else { NO_TAP.into() };
        if skips_nan {
            let settings = Settings { fill, ..Settings::default() };
            self.step(&kernels::FILL_NAN_INDICES, settings, &[result], &[values.as_reals()]);
        }
        self.fill_empty_windows(result, fill);
        self.write_back(indices, result);
    }

    pub(super) fn fill_empty_windows(&mut self, buffer: Buffer, fill: f64) {
        if self.space.may_have_empty_windows() {
            self.step(&kernels::FILL_EMPTY, Settings { fill, ..Settings::default() }, &[buffer], &[]);
        }
    }

    /// Runs `steps` in the quick way for NaN where there is one, and in the sure way for the tiles that hold one.
    fn for_each_way_with_nan(&mut self, is_float: bool, steps: impl Fn(&mut Self, Nan)) {
        if !(is_float && self.request.has_exception_flags && self.isa.max_signals_nan()) || self.request.skips_nan() {
            return steps(self, Nan::Wins);
        }
        self.fallback = Fallback { exception: Some(Exception::Invalid), replaces_attempt: true };
        for (role, nan) in [(Role::Attempt, Nan::RaisesInvalid), (Role::Retry, Nan::Wins)] {
            self.role = role;
            steps(self, nan);
        }
        self.role = Role::Always;
    }

    fn extreme_values(&mut self, extremum: Extremum, output: Buffer, input: Buffer) {
        let in_lanes = |builder: &mut Self, dtype: Dtype, nan: Nan| {
            let job = |target, source| Job::new(Reduction::Extreme(extremum, nan), target, source);
            builder.reduce_operands([output, input], [dtype; 2], job)
        };
        if !input.dtype.is_half() {
            return self.for_each_way_with_nan(!input.dtype.is_integer(), |builder, nan| {
                in_lanes(builder, input.dtype, nan);
            });
        }
        self.for_each_way_with_halves(input.dtype, in_lanes);
    }

    /// Runs `steps` on halves as integers, and as float32 for the tiles in which a NaN or the sign of a zero depends on
    /// the order. They return their results and their terms.
    fn for_each_way_with_halves(&mut self, half: Dtype, steps: impl Fn(&mut Self, Dtype, Nan) -> [Buffer; 2]) {
        (self.fallback, self.role) = (Fallback { exception: None, replaces_attempt: true }, Role::Attempt);
        let results_and_terms = steps(self, half, Nan::WinsInAnyOrder);
        self.step(&kernels::RETRY_UNORDERED_HALVES, Settings::default(), &[], &results_and_terms);
        self.role = Role::Retry;
        steps(self, Dtype::Float32, Nan::Wins);
        self.role = Role::Always;
    }

    /// Does a `job` between an output and an input, or between copies of them if they need other `dtypes` or do not suit
    /// the kernels. It returns the two that it used.
    fn reduce_operands(
        &mut self,
        [output, input]: [Buffer; 2],
        dtypes: [Dtype; 2],
        job: impl Fn(Buffer, Buffer) -> Job,
    ) -> [Buffer; 2] {
        let (source, target) = (self.readable(input, dtypes[1]), self.writable(output, dtypes[0]));
        self.reduce(job(target.as_reals(), source.as_reals()));
        self.write_back(output, target);
        [target, source]
    }

    /// Finds each window's extreme, and its index by `index_steps`, which is at most `greatest` or 255. They are
    /// written to `output` and to the uint8 `tap_indices` where those suit, and else to scratch. For an empty window
    /// both are anything.
    pub(super) fn winners(
        &mut self,
        extremum: Extremum,
        input: Buffer,
        output: Option<Buffer>,
        tap_indices: Option<Buffer>,
        index_steps: [i64; 3],
        greatest: usize,
    ) -> (Buffer, Buffer) {
        let model = Buffer { regions: [Region::Outputs; 3], ..input };
        if input.dtype.is_complex() {
            return self.complex_winners(extremum, input, model, index_steps);
        }
        // Each of these holds every value of the narrower types, and has indices as wide as itself.
        let wide = match input.dtype {
            Dtype::Int64 | Dtype::Float64 => input.dtype,
            dtype if dtype == Dtype::Int32 || greatest > i32::MAX as usize => Dtype::Float64,
            _ => Dtype::Float32,
        };
        let is_short = input.dtype.size() <= 2 && wide == Dtype::Float32 && self.has_16_bit_indices(index_steps);
        let lane = match input.dtype.size() {
            1 if is_short => Dtype::Int16,
            2 if is_short => input.dtype,
            _ => wide,
        };
        let source = self.readable(input, lane);
        let values = match output {
            Some(output) => self.writable(output, lane),
            None => self.scratch(lane, model),
        };
        let indices = match tap_indices {
            Some(tap_indices) if self.indices_suit_kernels(tap_indices, values) => tap_indices,
            Some(_) => self.scratch(Dtype::Uint8, model),
            None => self.scratch(wide.index_type(), model),
        };
        let find = |builder: &mut Self, lane: Dtype, nan: Nan| {
            let index_type = if tap_indices.is_some() { Dtype::Uint8 } else { lane.index_type() };
            let found = if index_type == indices.dtype { indices } else { builder.scratch(index_type, model) };
            builder.reduce_operands([values, source], [lane; 2], |target, source| {
                let job = Job::new(Reduction::Arg(extremum, nan), target, source);
                Job { target: Indexed(target, Some(found)), index_steps, ..job }
            });
            builder.write_back(indices, found);
        };
        if lane.is_half() {
            self.for_each_way_with_halves(lane, |builder, lane, nan| {
                find(builder, lane, nan);
                [values, source]
            });
        } else if is_short {
            find(self, lane, Nan::WinsInAnyOrder);
        } else {
            let has_quick_way = lane == Dtype::Float32 && extremum == Extremum::Max;
            self.for_each_way_with_nan(has_quick_way, |builder, nan| find(builder, lane, nan));
        }
        (values, indices)
    }

    /// Whether an int16 holds the index of any tap within its window, and the count of the taps, with room to spare.
    fn has_16_bit_indices(&self, index_steps: [i64; 3]) -> bool {
        let last = |(axis, step): (&Axis, i64)| (axis.window.kernel - 1) as f64 * (step as f64).abs().max(1.0);
        self.space.forward.iter().zip(index_steps).map(last).sum::<f64>() < f64::from(1 << 14)
            && self.space.most_taps() < 1 << 14
    }

    /// Whether uint8 `indices` suit the kernels. Their pixels are narrow if those of `values` are.
    pub(super) fn indices_suit_kernels(&self, indices: Buffer, values: Buffer) -> bool {
        self.suits_kernels(Buffer { dtype: values.dtype, ..indices })
    }

    /// Complex numbers are ordered by two integer keys each, as `kernels::complex` explains.
    fn complex_winners(
        &mut self,
        extremum: Extremum,
        input: Buffer,
        model: Buffer,
        index_steps: [i64; 3],
    ) -> (Buffer, Buffer) {
        let source = self.copied(input, input.dtype);
        let (values, indices) = (self.scratch(input.dtype, model), self.scratch(Dtype::Int64, model));
        let [keys, best_keys] = [input, model].map(|model| self.scratch(Dtype::Int64, Buffer { parts: 2, ..model }));
        let (settings, step_windows) = (
            Settings { extremum, skips_nan: self.request.skips_nan(), ..Settings::default() },
            StepWindows { index_steps, ..StepWindows::NONE },
        );
        self.fallback = Fallback { exception: None, replaces_attempt: true };
        for (role, write_keys, pick) in [
            (Role::Attempt, &kernels::COMPLEX_KEYS, &kernels::COMPLEX_WINNERS),
            (Role::Retry, &kernels::COMPLEX_RANKS, &kernels::RANKED_WINNERS),
        ] {
            self.role = role;
            self.step(write_keys, settings, &[keys], &[source]);
            self.reduce(Job::new(Reduction::Extreme(Extremum::Max, Nan::Wins), best_keys, keys));
            self.step_with(pick, settings, step_windows, &[values, indices], &[best_keys, source]);
        }
        self.role = Role::Always;
        (values, indices)
    }

    fn average(&mut self, output: Buffer, input: Buffer) {
        let (dtype, divisor) = (input.dtype, self.space.divisor);
        let job = |target: Buffer, source: Buffer| Job { divisor, ..Job::new(Reduction::Sum, target, source) };
        if dtype.is_integer() || output.dtype.is_integer() {
            return self.integer_average(output, input);
        }
        if dtype == Dtype::Float64 && self.suits_sliding_means() {
            return self.sliding_means(output, input);
        }
        if self.request.skips_nan() {
            return self.average_of_numbers(output, input);
        }
        let quickly = |builder: &mut Self| _ = builder.reduce_operands([output, input], [output.dtype, dtype], job);
        if self.request.operands[0].dtype == Dtype::Float16 {
            return quickly(self);
        }
        self.without_overflow(output, input, quickly, |builder, means, terms| builder.reduce(job(means, terms)));
    }

    /// Whether the windows slide along a few long series. The window kernels take more sweeps for those as they grow,
    /// and a second pooling for NaN.
    fn suits_sliding_means(&self) -> bool {
        const LEAST_KERNEL: i64 = 14;
        let ([depth, height, width], skips_nan) = (&self.space.forward, self.request.skips_nan());
        let WindowAxis { kernel, stride, dilation, output, .. } = width.window;
        let is_alone = [depth, height].iter().all(|axis| axis.is_identity() && axis.inputs() == 1);
        let is_plain = width.is_regular() && width.is_unclipped() && (stride, dilation) == (1, 1) && output > 1;
        is_alone && is_plain && (skips_nan || kernel >= LEAST_KERNEL && self.space.channels < 4)
    }

    fn sliding_means(&mut self, output: Buffer, input: Buffer) {
        let (window, geometry) = (self.space.forward[2].window, &self.request.geometry);
        let (skips_nan, min_count, divisor) = (geometry.skips_nan, geometry.min_count, self.space.divisor);
        let settings = Settings { skips_nan, min_count, divisor, ..Settings::default() };
        let bytes = Sliding::workspace_bytes(window.kernel.min(window.output) as usize);
        self.reserve(Workspace { bytes, ..Workspace::NONE }, output.regions, false);
        self.least.pooled[2] = self.least.pooled[2].max((window.kernel as usize).saturating_mul(64));
        let slide =
            |builder: &mut Self, means, terms| builder.step(&kernels::SLIDING_MEANS, settings, &[means], &[terms]);
        self.without_overflow(output, input, |builder| slide(builder, output, input), slide);
    }

    /// A sum can overflow though its mean does not. If `quickly` gives such a mean, `divide` works it out again from
    /// scaled-down terms. The builder keeps the role of that retry.
    pub(super) fn without_overflow(
        &mut self,
        output: Buffer,
        input: Buffer,
        quickly: impl FnOnce(&mut Self),
        divide: impl FnOnce(&mut Self, Buffer, Buffer),
    ) {
        let has_flag = self.request.has_exception_flags && self.isa != Isa::PORTABLE;
        let lane = input.dtype.widened_half();
        self.fallback = Fallback { exception: has_flag.then_some(Exception::Overflow), replaces_attempt: false };
        self.role = Role::Attempt;
        quickly(self);
        if !has_flag {
            let means = self.copied(output, lane).as_reals();
            self.step(&kernels::RETRY_NON_FINITE, Settings::default(), &[], &[means]);
        }
        self.role = Role::Retry;
        let (source, scaled) = (self.readable(input, lane).as_reals(), self.scratch(lane, input).as_reals());
        self.step(&kernels::SCALE_DOWN, Settings::default(), &[scaled], &[source]);
        let scaled_means = self.scratch(lane, output).as_reals();
        divide(self, scaled_means, scaled);
        let means = self.readable(output, lane);
        let settings = Settings { divisor: self.space.divisor, ..Settings::default() };
        self.step(&kernels::MEND_OVERFLOW, settings, &[means.as_reals()], &[scaled_means]);
        self.write_back(output, means);
    }
}
