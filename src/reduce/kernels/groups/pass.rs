//! A pass over a group's terms: each block is read, goes through some steps, and is then folded, or stored, or both.

use std::ops::Range;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use super::blocks::{Buffers, Place};
use super::totals::{self, Merging, Totals};
use super::{Group, Job, Kept, Team, lock};
use crate::element::Dtype;
use crate::math::{self, Function, Scalar, Source};
use crate::parallel;
use crate::reduce::Extremum;
use crate::reduce::axes::plan::{OUT, POSITION, X};
use crate::reduce::kernels::matrix::{Fold, FoldKernel, Form, Map, MapKernel, Matrix};
use crate::sys::Exception;

/// A number for each output, in lanes. A fold uses the centre.
#[derive(Clone, Copy, Debug)]
pub enum Parameter {
    Centre,
    Residual,
    Factor,
    Scale,
    Fill,
}

impl Parameter {
    pub(super) const COUNT: usize = 5;

    pub(super) fn offset(self, job: &Job) -> usize {
        self as usize * 8 * job.plan.width
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// With its first parameter. Any others are the residual and the factor.
    Map(Map, Parameter),
    /// With a number for `y`.
    Function(Function, f64),
}

#[derive(Clone, Copy, Default)]
struct Pass<'a> {
    /// Whether it reads what was kept, and not `x`.
    rereads: bool,
    steps: &'a [Step],
    stores: bool,
    fold: Option<Fold>,
    flipped_bits: i64,
    /// Whether the totals of the one block stay in the thread's buffer, as lanes.
    keeps_lanes: bool,
    /// Whether a maximum may drop a NaN.
    drops_nan: bool,
    /// Whether it reads only the blocks that the seconds name.
    is_selective: bool,
}

/// A pass on one group, which threads may share.
struct Sweep<'a> {
    job: &'a Job<'a>,
    pass: Pass<'a>,
    kept: &'a Kept<'a>,
    /// Whether the group's elements are in the cache already.
    is_cached: bool,
    parameters: &'a [u8],
    /// If there are any, only the blocks with these numbers are read.
    only: &'a [f64],
}

impl Group<'_, '_> {
    /// Sets each output's total, and perhaps its second, to a fold of what the `steps` make of its terms.
    pub fn fold(&mut self, steps: &[Step], fold: Fold) {
        self.run(Pass { steps, fold: Some(fold), ..Pass::default() });
    }

    /// A fold that finds, over only the blocks that [`Self::extreme`] has just named.
    pub fn fold_winning_blocks(&mut self, fold: Fold) {
        self.run(Pass { fold: Some(fold), is_selective: true, ..Pass::default() });
    }

    /// Sets each total to an extreme, and each second to the number of the first block that has it.
    pub fn extreme(&mut self, steps: &[Step], extremum: Extremum) {
        let is_integer = self.job.lanes == Dtype::Int64;
        let flipped_bits = self.flipped_bits(extremum);
        let fold = Some(if is_integer { Fold::LargestInteger } else { Fold::Largest });
        self.run(Pass { steps, fold, flipped_bits, ..Pass::default() });
        if extremum == Extremum::Min {
            let bits = if is_integer { u64::MAX } else { (-0.0_f64).to_bits() };
            self.update(inlined!(move |output| output.total = f64::from_bits(output.total.to_bits() ^ bits)));
        }
    }

    /// Those that make an extreme the largest value.
    fn flipped_bits(&self, extremum: Extremum) -> i64 {
        match extremum {
            Extremum::Max => 0,
            _ if self.job.lanes == Dtype::Int64 => -1,
            _ => Scalar::of_real(self.job.lanes, -0.0).0,
        }
    }

    /// A short cut for many outputs of one block, which spares them the way through float64. It writes an extreme of
    /// floats, or else their sum over the `divisor`, and says whether that is final: no sum may have overflowed, and no
    /// extreme is a zero.
    pub fn write_at_once(&mut self, extremum: Option<Extremum>, divisor: usize) -> bool {
        let (job, kept) = (self.job, self.kept);
        if job.plan.block_count > 1 || job.lanes == Dtype::Int64 {
            return false;
        }
        let (fold, flipped_bits) =
            extremum.map_or((Fold::Sum, 0), |extremum| (Fold::Largest, self.flipped_bits(extremum)));
        self.run(Pass { fold: Some(fold), flipped_bits, keeps_lanes: true, ..Pass::default() });
        let Team::Alone(Buffers { partials: [lanes, _], .. }) = &mut self.team else {
            panic!("one block is not shared")
        };
        let finish = if job.lanes == Dtype::Float32 { totals::finish::<f32> } else { totals::finish::<f64> };
        // SAFETY: these are the group's elements of the output, and nothing else refers to them meanwhile.
        let out =
            unsafe { job.dense_results(OUT, kept) }.filter(|(dtype, _)| *dtype == job.lanes).map(|(_, bytes)| bytes);
        let (is_direct, lanes) = (out.is_some(), &mut lanes[..kept.count() * job.lanes.size()]);
        let is_final = finish(job.plan.isa, lanes, out, extremum, divisor);
        if !is_direct {
            job.write(OUT, kept, lanes, job.lanes);
        }
        is_final || job.is_exact
    }

    /// Sets each total to the largest term. If there is a NaN, it is that or any other.
    pub fn largest_number(&mut self) {
        self.run(Pass { fold: Some(Fold::Largest), drops_nan: true, ..Pass::default() });
    }

    /// Writes what the `steps` make of each term to `out`.
    pub fn store(&mut self, steps: &[Step]) {
        self.run(Pass { steps, stores: true, ..Pass::default() });
    }

    /// As [`Self::fold`], but it keeps what the steps made if it can, and says so.
    pub fn fold_and_keep(&mut self, steps: &[Step], fold: Fold) -> bool {
        let plan = self.job.plan;
        let stores = plan.is_matrix(OUT) && !plan.keeps_in_buffer;
        self.run(Pass { steps, stores, fold: Some(fold), ..Pass::default() });
        stores || plan.keeps_in_buffer
    }

    /// As [`Self::store`], on what was just kept.
    pub fn store_kept(&mut self, steps: &[Step]) {
        self.run(Pass { rereads: true, steps, stores: true, ..Pass::default() });
    }

    #[inline(never)]
    fn run(&mut self, pass: Pass) {
        let &mut Group { job, kept, ref mut team, ref mut state, ref mut passes } = self;
        let (plan, count) = (job.plan, kept.count());
        *passes += 1;
        assert!(plan.has_steps && (!pass.stores || !pass.steps.is_empty()), "the plan has no room for this pass");
        assert!(job.lanes != Dtype::Int64 || pass.steps.is_empty(), "steps are for floats");
        let (blocks, mut totals) = (plan.block_count, state.outputs.totals(count));
        let (only, chunks) = state.chunks.split_at_mut(job.plan.width);
        let only = if blocks > 1 && pass.is_selective { &mut only[..count] } else { &mut [] };
        only.iter_mut().zip(&*totals.values[1]).for_each(|(own, &number)| *own = number);
        let sweep = Sweep {
            job,
            pass,
            kept,
            is_cached: *passes > 1 && plan.is_group_cached,
            parameters: state.parameters,
            only,
        };
        let merging = pass.fold.map(|fold| Merging { isa: plan.isa, fold, lanes: job.lanes });
        let range = |chunk: usize| chunk * plan.chunk..blocks.min((chunk + 1) * plan.chunk);
        let (all, share) = (plan.chunk_count, totals::bytes(job.plan.width) / size_of::<f64>());
        match team {
            Team::Alone(buffers) => {
                sweep.run(buffers, range(0), &mut totals);
                for chunk in 1..all {
                    let later = &mut Totals::within(&mut chunks[..share], count);
                    sweep.run(buffers, range(chunk), later);
                    merging.inspect(|&merging| totals.merge(merging, later));
                }
            }
            Team::Shared(buffers) => {
                let start = AtomicPtr::new(chunks[..all * share].as_mut_ptr());
                parallel::run(buffers.len(), all, &|worker, chunk| {
                    let start = start.load(Relaxed);
                    // SAFETY: each task has a share of its own.
                    let own = unsafe { std::slice::from_raw_parts_mut(start.add(chunk * share), share) };
                    sweep.run(&mut lock(&buffers[worker]), range(chunk), &mut Totals::within(own, count));
                });
                if let Some(merging) = merging {
                    totals.copy_from(&Totals::within(&mut chunks[..share], count));
                    for later in chunks[share..all * share].chunks_exact_mut(share) {
                        totals.merge(merging, &Totals::within(later, count));
                    }
                }
            }
        }
        if let Some(merging) = merging.filter(|merging| merging.is_compensated() && blocks > 1 && !job.is_exact) {
            totals.settle(merging);
        }
    }
}

impl Sweep<'_> {
    fn parameter(&self, parameter: Parameter) -> *const u8 {
        self.parameters[parameter.offset(self.job)..].as_ptr()
    }

    /// The type of the lanes to a kernel.
    fn floats(&self) -> Dtype {
        if self.job.lanes == Dtype::Float32 { Dtype::Float32 } else { Dtype::Float64 }
    }

    /// Sets `totals` to those of the blocks with these `numbers`.
    fn run(&self, buffers: &mut Buffers, numbers: Range<usize>, totals: &mut Totals) {
        let mut run = |is_quick: bool| self.run_blocks(buffers, numbers.clone(), totals, is_quick);
        match self.pass.fold {
            Some(Fold::Largest) if self.pass.drops_nan || self.job.is_exact => run(true),
            // The processor's maximum notes a NaN at no cost.
            Some(Fold::Largest) if self.job.plan.isa.max_signals_nan() && Exception::are_recorded() => {
                if Exception::Invalid.watch(|| run(true)).1 {
                    run(false);
                }
            }
            _ => run(false),
        }
    }

    /// A maximum that `is_quick` may drop a NaN.
    #[inline(never)]
    fn run_blocks(&self, buffers: &mut Buffers, numbers: Range<usize>, totals: &mut Totals, is_quick: bool) {
        let (&Sweep { job, ref pass, kept, .. }, plan) = (self, self.job.plan);
        let (mut reduced, mut is_first) = (None, true);
        if !self.only.is_empty() {
            totals.values[0].fill(f64::NEG_INFINITY);
        }
        for number in numbers {
            let reduced = match &mut reduced {
                _ if number == 0 => job.first_block,
                Some(block) => {
                    plan.blocks.advance(block);
                    block
                }
                none => none.insert(plan.blocks.block(number)),
            };
            if !self.only.is_empty() && !self.only.contains(&(number as f64)) {
                continue;
            }
            let matrix = self.prepare(buffers, Place { kept, reduced, number });
            let Some(fold) = pass.fold else { continue };
            let [first, second] = &mut buffers.partials;
            let kernel =
                FoldKernel::of(if is_quick { Fold::LargestNumber } else { fold }, plan.form, self.floats(), plan.isa);
            // SAFETY: the matrix is the block in the plan's form, and each array has the plan's width.
            unsafe {
                kernel.call(
                    &matrix,
                    self.parameter(Parameter::Centre),
                    pass.flipped_bits,
                    [first.as_mut_ptr(), second.as_mut_ptr()],
                )
            };
            if pass.keeps_lanes {
                return;
            }
            let merging = Merging { isa: plan.isa, fold, lanes: job.lanes };
            let position = if fold.finds() { reduced.offset(plan.blocks.strides(POSITION)) } else { 0 };
            if std::mem::take(&mut is_first) {
                totals.start(merging, [first, second], number, position);
            } else {
                let later = &mut Totals::within(buffers.totals, kept.count());
                later.start(merging, [first, second], number, position);
                totals.merge(merging, later);
            }
        }
    }

    /// For an operand's block where it lies. A pass that finds it in the cache fetches the next group's, so that memory
    /// is busy while the core is.
    fn prefetching(&self, matrix: Matrix, is_cached: bool) -> Matrix {
        const BYTES_AHEAD: usize = 3 << 10;
        // Eight rows are read at once.
        const COLUMN_BYTES_AHEAD: usize = BYTES_AHEAD / 8;
        let (plan, size) = (self.job.plan, self.job.lanes.size());
        let ahead = match (plan.form, is_cached) {
            (Form::Rows, true) => matrix.outputs.wrapping_mul(matrix.stride).wrapping_mul(size),
            // The next group would only push this one out of the first cache.
            (Form::Columns, false) if self.pass.keeps_lanes => COLUMN_BYTES_AHEAD,
            // The processor follows each of the rows by itself.
            (Form::Columns, _) if matrix.outputs < matrix.stride => {
                if plan.is_group_cached {
                    matrix.outputs * size
                } else {
                    0
                }
            }
            (_, true) => plan.terms.wrapping_mul(matrix.stride).wrapping_mul(size),
            (Form::Columns, false) => COLUMN_BYTES_AHEAD,
            _ => BYTES_AHEAD,
        };
        Matrix { ahead, ..matrix }
    }

    /// Takes a block through the steps, and stores it if the pass does. Gives where it then is.
    #[inline(always)]
    fn prepare(&self, buffers: &mut Buffers, place: Place) -> Matrix {
        let (job, Pass { rereads, steps, stores, .. }, plan) = (self.job, self.pass, &self.job.plan);
        let buffer = Matrix::dense(plan.form, buffers.work.as_mut_ptr(), place.kept.count(), place.reduced.count());
        let mut matrix = match rereads {
            true if plan.keeps_in_buffer => buffer,
            true => job.matrix_of(OUT, place),
            false => job.read(buffers, place),
        };
        if !rereads && plan.is_matrix(X) {
            matrix = self.prefetching(matrix, self.is_cached);
        }
        for (number, &step) in steps.iter().enumerate() {
            let weights = if let Step::Map(Map::Standardise, _) = step {
                job.weights(buffers, place)
            } else {
                [std::ptr::null(); 2]
            };
            let to = match stores && plan.is_matrix(OUT) && number + 1 == steps.len() {
                true if rereads && !plan.keeps_in_buffer => matrix,
                true => self.prefetching(job.matrix_of(OUT, place), false),
                false => buffer,
            };

            // SAFETY: `to` is the thread's buffer or its block of `out`, and the matrix is that or apart from it.
            unsafe { self.apply(step, &to, &matrix, weights) };
            matrix = Matrix { ahead: 0, ..to };
        }
        if stores && !plan.is_matrix(OUT) {
            job.write_block(place, buffers.work);
        }
        matrix
    }

    /// # Safety
    /// As for [`MapKernel::call`].
    #[inline(never)]
    unsafe fn apply(&self, step: Step, to: &Matrix, from: &Matrix, weights: [*const u8; 2]) {
        let (plan, lanes) = (&self.job.plan, self.floats());
        let (map, parameters) = match step {
            Step::Map(map, parameter) => (map, [parameter, Parameter::Residual, Parameter::Factor]),
            Step::Function(function, y) => {
                let (kernel, y) =
                    (math::Kernel::of(function, lanes, plan.isa), Source::Scalar(Scalar::of_real(lanes, y)));
                let (runs, length) = match from.runs(plan.form) {
                    (runs, length) if [to.stride, from.stride] == [length; 2] => (1, runs * length),
                    apart => apart,
                };
                for run in 0..runs {
                    let start = |matrix: &Matrix| matrix.data.wrapping_add(run * matrix.stride * lanes.size());
                    // SAFETY: these are runs of the two matrices.
                    unsafe { kernel.call(start(to), &[Source::Run(start(from)), y, y], length) };
                }
                return;
            }
        };
        // SAFETY: the contracts are the same, and each parameter has the job's width.
        unsafe {
            MapKernel::of(map, plan.form, lanes, plan.isa).call(
                to,
                from,
                parameters.map(|each| self.parameter(each)),
                weights,
            )
        };
    }
}
