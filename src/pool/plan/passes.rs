//! Splits the windows into passes, each over some of the axes, and takes the cheapest kernel in the table for each.

use std::array::from_fn;

use smallvec::SmallVec;

use super::builder::Builder;
use super::integers::Integers;
use super::space::{CHANNELS, WIDTH, volume};
use super::tiling::Tiled;
use super::{Binding, Buffer, Location, Region, Role, StepWindows};
use crate::element::Dtype;
use crate::pool::kernels::{Estimate, KERNELS, Kernel, PassShape, RETRY_MIXED_ZEROS, Settings, TileNeed};
use crate::pool::shape::Divisor;
use crate::reduce::{Accumulation, Epilogue, Nan, Reduction};
use crate::storage::ALIGNMENT;
use crate::sys::Caches;

/// The cycles that a pass takes to start, and that a vector takes on its way through scratch.
const STARTING_CYCLES: f64 = 400.0;
const SCRATCH_CYCLES: f64 = 4.0;
/// Those that a search for zeros takes for each vector. It reads the inputs only if it finds one in the outputs.
const SEARCHING_CYCLES: [f64; 2] = [1.5, 0.6];
/// The passes of a sum share these among them. Each is half an epsilon, and the manual promises 16 epsilons.
const MOST_ROUNDINGS: usize = 30;

/// Values, and perhaps an index for each.
#[derive(Clone, Copy)]
pub struct Indexed(pub Buffer, pub Option<Buffer>);

/// A reduction of the windows between two buffers that suit the kernels.
#[derive(Clone, Copy)]
pub struct Job {
    pub reduction: Reduction,
    pub source: Indexed,
    /// If it has the inputs' regions, each input reduces the windows that hold it.
    pub target: Indexed,
    /// What a tap along each axis adds to an index.
    pub index_steps: [i64; 3],
    pub divisor: Divisor,
    /// Of a sum in integer lanes.
    pub integers: Option<Integers>,
}

impl Job {
    pub fn new(reduction: Reduction, target: Buffer, source: Buffer) -> Job {
        let (source, target) = (Indexed(source, None), Indexed(target, None));
        Job { reduction, source, target, index_steps: [0; 3], divisor: Divisor::Fixed(1), integers: None }
    }

    /// Whether the result depends on the order of the terms by more than rounding.
    fn is_ordered(&self) -> bool {
        match self.reduction {
            Reduction::Extreme(_, nan) => nan != Nan::WinsInAnyOrder && !self.source.0.dtype.is_integer(),
            reduction => matches!(reduction, Reduction::Arg(..)),
        }
    }
}

/// The types of a pass, and what it does with a finished sum.
#[derive(Clone, Copy)]
struct Arithmetic {
    accumulation: Accumulation,
    epilogue: Epilogue,
    divides_by_counts: bool,
}

#[derive(Clone, Copy)]
struct Pass {
    kernel: &'static Kernel,
    settings: Settings,
    step_windows: StepWindows,
    estimate: Estimate,
    /// The regions of its result.
    regions: [Region; 3],
    /// Whether its pixels, with the axes that join them, are narrower than a vector.
    is_narrow: bool,
}

/// The passes of a [`Job`].
#[derive(Clone)]
pub struct Passes {
    list: SmallVec<[Pass; 4]>,
    /// An estimate for the whole call.
    pub cycles: f64,
    /// Whether a +0 and a -0 may meet in the wrong order, so that a tile with both needs the retry.
    mixes_zeros: bool,
}

impl Builder<'_> {
    pub fn reduce(&mut self, job: Job) {
        let passes = self.cheapest_passes(&job).expect("some kernel takes any window");
        self.add_passes(&job, passes);
    }

    /// `None` if the kernels cannot do the job.
    pub fn cheapest_passes(&self, job: &Job) -> Option<Passes> {
        // Ties go to the first tap in row-major order only if the width is pooled first. A gradient also starts with
        // it, while the data is small. Any other job ends with it, once passes over whole rows have shrunk the data.
        let is_width_first = job.is_ordered() || job.target.0.regions[2] == Region::Inputs;
        let usual = self.cheapest_split(job, is_width_first);
        if !matches!(job.reduction, Reduction::Extreme(_, Nan::RaisesInvalid)) {
            return usual;
        }
        // Only zeros tie and yet differ, and this job has a retry that can take those.
        let [outputs, inputs] = [job.target.0, job.source.0].map(|buffer| self.vectors(buffer));
        let searching = STARTING_CYCLES + SEARCHING_CYCLES[0] * outputs + SEARCHING_CYCLES[1] * inputs;
        #[cfg(test)]
        let searching = searching - crate::pool::tests::handicap(RETRY_MIXED_ZEROS.name);
        let reordered = self.cheapest_split(job, false).map(|passes| Passes {
            cycles: passes.cycles + searching,
            mixes_zeros: true,
            ..passes
        });
        usual.into_iter().chain(reordered).min_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    /// Tries each way to split the pooled axes into groups of neighbours.
    fn cheapest_split(&self, job: &Job, is_width_first: bool) -> Option<Passes> {
        let pooled = |&axis: &usize| {
            job.source.0.regions[axis] != job.target.0.regions[axis] && !self.space.axes[axis].is_identity()
        };
        let axes: SmallVec<[usize; 3]> =
            (if is_width_first { [2, 1, 0] } else { [0, 1, 2] }).into_iter().filter(pooled).collect();
        // Scratch between two passes has no saved indices.
        let may_split = job.reduction != Reduction::MatchedSum;
        let splits = if may_split { 1 << axes.len().saturating_sub(1) } else { 1 };
        let options = (0..splits).flat_map(|cuts: usize| {
            let mut groups = SmallVec::<[[bool; 3]; 4]>::from_elem([false; 3], 1 + cuts.count_ones() as usize);
            for (place, &axis) in axes.iter().enumerate() {
                groups[(cuts & ((1 << place) - 1)).count_ones() as usize][axis] = true;
            }
            // One more pass can divide each window by its own count, or narrow the result, for a kernel that cannot.
            let undivided = self.passes_over(job, &groups);
            groups.push([false; 3]);
            let may_divide_apart = job.reduction == Reduction::Sum
                && (self.even_divisor(job.divisor).is_none() || job.target.0.dtype.size() < 4);
            undivided.into_iter().chain(may_divide_apart.then(|| self.passes_over(job, &groups)).flatten())
        });
        options.min_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    /// The divisor, if all windows have the same.
    pub fn even_divisor(&self, divisor: Divisor) -> Option<f64> {
        match divisor {
            Divisor::Fixed(divisor) => Some(divisor as f64),
            Divisor::Count => {
                self.space.forward.iter().try_fold(1.0, |product, axis| Some(product * axis.even_count()? as f64))
            }
        }
    }

    /// For a pass from `source`, whose results each stand for at most so many `taps`.
    fn arithmetic(&self, job: &Job, source: Indexed, taps: f64, is_last: bool) -> Option<Arithmetic> {
        let (input, divisor) = (source.0.dtype, if is_last { self.even_divisor(job.divisor) } else { Some(1.0) });
        let mut epilogue = divisor.map_or(Epilogue { divides: true, ..Epilogue::NONE }, Epilogue::dividing_by);
        let accumulator = match (job.reduction, job.integers) {
            (_, Some(integers)) => {
                let lanes;
                (lanes, epilogue.rounding) = self.integer_lanes(job, integers, input, taps, is_last)?;
                epilogue.divides = epilogue.rounding.is_general;
                lanes
            }
            (Reduction::Extreme(_, Nan::WinsInAnyOrder) | Reduction::Arg(_, Nan::WinsInAnyOrder), _) => Dtype::Int16,
            _ => input.widened_half(),
        };
        // A sum is rounded only once.
        let output = if is_last || job.reduction != Reduction::Sum { job.target.0.dtype } else { accumulator };
        let input_indices = source.1.map(|indices| indices.dtype);
        let accumulation = Accumulation { reduction: job.reduction, input, accumulator, output, input_indices };
        Some(Arithmetic { accumulation, epilogue, divides_by_counts: divisor.is_none() })
    }

    fn passes_over(&self, job: &Job, groups: &[[bool; 3]]) -> Option<Passes> {
        let (mut list, mut source, mut taps) = (SmallVec::<[Pass; 4]>::new(), job.source, 1.0);
        let summing_passes = groups.iter().filter(|pooled| pooled.contains(&true)).count().max(1);
        for (number, &pooled) in groups.iter().enumerate() {
            let is_last = number + 1 == groups.len();
            let regions =
                from_fn(|axis| if pooled[axis] { job.target.0.regions[axis] } else { source.0.regions[axis] });
            taps *= (0..3)
                .filter(|&axis| pooled[axis])
                .map(|axis| self.space.axes[axis].most_taps().max(1) as f64)
                .product::<f64>();
            let arithmetic = self.arithmetic(job, source, taps, is_last)?;
            let dtype = arithmetic.accumulation.output;
            let target = if is_last { job.target } else { between_passes(job, dtype, regions, |buffer| buffer) };
            let mut pass = self.cheapest_pass(
                arithmetic,
                self.step_windows(job, pooled, number == 0),
                [target, source],
                MOST_ROUNDINGS / summing_passes,
            )?;
            // Such a pass walks through many slices side by side.
            pass.estimate.cycles *= if pooled == [true, true, false] { 1.25 } else { 1.0 };
            if !is_last {
                let vectors = target.buffers().iter().map(|&buffer| self.vectors(buffer)).sum::<f64>();
                pass.estimate.cycles += STARTING_CYCLES + SCRATCH_CYCLES * vectors;
            }
            list.push(pass);
            source = target;
        }
        Some(Passes { cycles: list.iter().map(|pass| pass.estimate.cycles).sum(), list, mixes_zeros: false })
    }

    fn step_windows(&self, job: &Job, pooled: [bool; 3], is_first: bool) -> StepWindows {
        let is_transposed = job.target.0.regions[2] == Region::Inputs;
        let inputs = if is_transposed { Region::Inputs } else { Region::Reads };
        let mut step_windows = StepWindows { pooled, is_transposed, inputs, ..StepWindows::NONE };
        for (axis, (whole, step)) in self.space.forward.iter().zip(job.index_steps).enumerate() {
            let first_tap = match pooled[axis] {
                true if is_transposed => whole.window.kernel - 1,
                // The only real tap along an axis that no pass pools need not be its first.
                false if is_first && self.space.axes[axis].is_identity() => whole.run_of(0).first_tap,
                _ => 0,
            };
            step_windows.first_index = step_windows.first_index.wrapping_add(first_tap.wrapping_mul(step));
            step_windows.index_steps[axis] = if is_transposed { step.wrapping_neg() } else { step };
        }
        step_windows
    }

    fn cheapest_pass(
        &self,
        Arithmetic { accumulation, epilogue, divides_by_counts }: Arithmetic,
        step_windows: StepWindows,
        ends: [Indexed; 2],
        most_roundings: usize,
    ) -> Option<Pass> {
        let buffers: SmallVec<[Buffer; 4]> = ends.iter().flat_map(Indexed::buffers).collect();
        // A kernel that takes rows of one window each, or very short ones, is best given all of them as one.
        let is_narrow =
            ends[0].0.sizes(&self.everything)[CHANNELS] * accumulation.accumulator.size() < self.isa.vector_bytes();
        let width = self.space.forward[2].window;
        let step_windows = StepWindows {
            may_join_rows: is_narrow
                && !divides_by_counts
                && step_windows.pooled == [false, false, true]
                && (width.stride == width.kernel || width.output == 1),
            ..step_windows
        };
        let binding = Binding::new(&self.space, &step_windows, &buffers, &self.everything);
        let has_masked_loads =
            self.isa.narrowest_masked_lane() <= accumulation.input_indices.unwrap_or(accumulation.input).size();
        let shape = PassShape {
            lanes: self.isa.vector_bytes() / accumulation.accumulator.size(),
            accumulation,
            planes: binding.buffers[0].sizes[0],
            // An empty axis can join the channels.
            channels: binding.buffers[0].sizes[CHANNELS].max(1),
            axes: &binding.windows.axes,
            forward: &binding.windows.forward,
            has_dense_rows: binding.buffers.iter().all(|placed| placed.is_dense_from(WIDTH)),
            is_dense: binding.buffers.iter().all(|placed| placed.is_dense_from(0)),
            most_roundings,
            is_transposed: step_windows.is_transposed,
            has_masked_loads,
            has_quick_masks: has_masked_loads && self.isa.narrowest_masked_lane() == 1,
            divides_by_counts,
        };
        let settings = Settings {
            accumulation: Some(accumulation),
            epilogue,
            divides_by_counts,
            prefetches: self.gains_from_prefetching(ends.map(|end| end.0), &shape),
            ..Settings::default()
        };
        let estimates = KERNELS.iter().filter_map(|kernel| Some((*kernel, kernel.estimate(self.isa, &shape)?)));
        let (kernel, estimate) = estimates.min_by(|a, b| a.1.cycles.total_cmp(&b.1.cycles))?;
        Some(Pass {
            kernel,
            settings,
            step_windows,
            estimate,
            regions: ends[0].0.regions,
            is_narrow: shape.is_narrow(),
        })
    }

    fn gains_from_prefetching(&self, [target, source]: [Buffer; 2], shape: &PassShape) -> bool {
        let (is_gradient, height) = (shape.is_transposed, shape.axes[1].window);
        // Short rows that are read side by side hide their order from the processor. Asking for them is cheap if a vector
        // is a whole cache line.
        let is_cheap = self.isa.vector_bytes() == ALIGNMENT;
        let is_hidden = shape.is_narrow() && height.kernel > height.stride && !is_gradient;
        let quick_bytes =
            if is_cheap && is_hidden { 2 * Caches::SECOND_LEVEL_BYTES } else { self.request.caches.quick_bytes };
        let bytes = |buffer: Buffer, sizes: [usize; 5]| volume(sizes).saturating_mul(buffer.dtype.size());
        let exceeds_cache = |buffer: Buffer| {
            let bytes = bytes(buffer, buffer.sizes(&self.everything)).saturating_mul(self.space.items);
            matches!(buffer.location, Location::Operand(_)) && bytes > quick_bytes
        };
        let [.., width, channels] = source.sizes(&self.everything);
        // A gradient mostly waits for its stores, and gains whatever the length of its rows.
        let is_followed =
            !is_gradient && bytes(source, [1, 1, 1, width, channels]) >= self.request.caches.followed_row_bytes;
        (exceeds_cache(target) || exceeds_cache(source)) && !is_followed
    }

    pub fn add_passes(&mut self, job: &Job, Passes { list: passes, cycles, mixes_zeros }: Passes) {
        self.add_cycles(cycles);
        let mut source = job.source;
        for (number, pass) in passes.iter().enumerate() {
            let is_last = number + 1 == passes.len();
            let target = if is_last {
                job.target
            } else {
                let dtype = pass.settings.accumulation.expect("a pass has an accumulation").output;
                between_passes(job, dtype, pass.regions, |model| self.scratch(model.dtype, model))
            };
            self.step_with(pass.kernel, pass.settings, pass.step_windows, &target.buffers(), &source.buffers());
            let mut workspace = pass.estimate.workspace;
            workspace.bytes_an_output.rotate_left(pass.step_windows.inner_axes());
            self.reserve(workspace, pass.regions, pass.step_windows.may_join_rows);
            self.limit_tiles(pass, number == 0 && matches!(source.0.location, Location::Operand(_)));
            source = target;
        }
        if mixes_zeros {
            self.step(&RETRY_MIXED_ZEROS, Settings::default(), &[], &[job.target.0, job.source.0]);
        }
    }

    fn limit_tiles(&mut self, pass: &Pass, reads_operand: bool) {
        if pass.estimate.tiles == TileNeed::WholePlanes {
            (self.least.pooled, self.least.keeps_channels) = ([usize::MAX; 3], true);
            return;
        }
        if pass.estimate.tiles == TileNeed::Tall && self.role != Role::Retry {
            let [_, rows, columns] = &mut self.least.pooled;
            (*rows, *columns) =
                ((*rows).max(self.space.axes[1].least_tile().saturating_mul(8)), (*columns).max(usize::MAX - 1));
        }
        if pass.is_narrow {
            // The kernels for narrow pixels take each row as one run of lanes, so a tile must leave no gaps in it.
            self.least.pooled[3 - pass.step_windows.inner_axes()..].fill(usize::MAX);
            self.least.keeps_channels |= pass
                .settings
                .accumulation
                .is_some_and(|types| self.space.channels * types.accumulator.size() < self.isa.vector_bytes());
        }
        for axis in (0..3).filter(|&axis| {
            pass.step_windows.pooled[axis] && (self.role != Role::Retry || self.fallback.replaces_attempt)
        }) {
            let windows = &self.space.axes[axis];
            let mut least = windows.least_tile();
            if reads_operand && pass.estimate.tiles == TileNeed::Any
                || pass.step_windows.is_transposed && windows.outputs() < 4
            {
                // Then a small tile repeats no arithmetic. Four planes of a volume would crowd the other axes out.
                self.least.shares_slices |= axis == 0 && least > 1;
                least = least.min(if axis == 0 { 1 } else { 4 });
            } else if self.tiled == Tiled::Inputs {
                least = least.saturating_mul(windows.window.stride as usize);
            }
            // A retry is too rare to shape the tiles, unless small ones would repeat most of its work.
            if self.role != Role::Retry || least > 16 {
                self.least.pooled[axis] = self.least.pooled[axis].max(least.min(usize::MAX - 1));
            }
        }
    }
}

impl Indexed {
    fn buffers(&self) -> SmallVec<[Buffer; 2]> {
        [Some(self.0), self.1].into_iter().flatten().collect()
    }
}

/// The scratch for a result on the way to a job's target. `place` gives each of its buffers its memory.
fn between_passes(job: &Job, dtype: Dtype, regions: [Region; 3], mut place: impl FnMut(Buffer) -> Buffer) -> Indexed {
    let values = Buffer { location: Location::Scratch(usize::MAX), dtype, regions, ..job.target.0 };
    Indexed(place(values), job.target.1.map(|_| place(Buffer { dtype: dtype.index_type(), ..values })))
}
