//! A pass over a group's terms: each block is read, goes through some steps, and is then folded, or stored, or both.

use std::ops::Range;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use super::blocks::{Buffers, Place};
use super::prefetch::Visit;
use super::totals::{self, Merging, Totals};
use super::{Field, Group, Job, Kept, Team, lock};
use crate::element::Dtype;
use crate::math::{self, Function, Scalar, Source};
use crate::parallel;
use crate::reduce::Extremum;
use crate::reduce::axes::plan::{Access, OUT, POSITION, X};
use crate::reduce::kernels::matrix::{Fold, FoldKernel, Form, MOST_SOFTMAX_ROUNDINGS, Map, MapKernel, Matrix, Sums};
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
    /// Whether a later pass reads what the steps make.
    keeps_terms: bool,
    fold: Option<Fold>,
    flipped_bits: i64,
    /// Where the totals of the one block go, as lanes. They then skip the way through float64.
    lanes: Option<&'a AtomicPtr<u8>>,
    /// Whether a maximum may drop a NaN.
    drops_nan: bool,
    /// Whether it reads only the blocks that the seconds name.
    is_selective: bool,
    /// Whether it reads only the first block.
    is_sample: bool,
}

/// A pass on one group, which threads may share.
struct Sweep<'a> {
    job: &'a Job<'a>,
    pass: Pass<'a>,
    kept: &'a Kept<'a>,
    visit: Visit,
    parameters: &'a [u8],
    /// If there are any, only the blocks with these numbers are read.
    only: &'a [f64],
}

impl Group<'_, '_> {
    /// Sets each output's total, and perhaps its second, to a fold of what the `steps` make of its terms.
    pub fn fold(&mut self, steps: &[Step], fold: Fold) {
        self.run(Pass { steps, fold: Some(fold), ..Pass::default() });
    }

    /// If another pass would have to read the terms from afar, and the first block has so many of them, it sums only those
    /// and gives their number.
    pub fn sum_sample(&mut self, fewest: usize) -> Option<usize> {
        let (plan, count) = (self.job.plan, self.job.first_block.count());
        (plan.block_count > 1 && !plan.is_group_cached && count >= fewest).then(|| {
            self.run(Pass { fold: Some(Fold::Sum), is_sample: true, ..Pass::default() });
            count
        })
    }

    /// A fold that finds, over only the blocks that [`Self::extreme`] has just named.
    pub fn fold_winning_blocks(&mut self, fold: Fold) {
        self.run(Pass { fold: Some(fold), is_selective: true, ..Pass::default() });
    }

    /// Sets each total to an extreme, and each second to the number of the first block that has it.
    pub fn extreme(&mut self, steps: &[Step], extremum: Extremum) {
        self.run(Pass { steps, ..self.extreme_pass(extremum) });
    }

    /// As [`Self::extreme`], but it sets the centre in place of the total.
    pub fn centre_on(&mut self, extremum: Extremum) {
        self.fold_into(Parameter::Centre, None, self.extreme_pass(extremum));
    }

    /// Sets the centre to the sum of the terms over their number.
    pub(super) fn centre_on_mean(&mut self) {
        let pass = Pass { fold: Some(Fold::Sum), ..Pass::default() };
        self.fold_into(Parameter::Centre, Some((Function::Div, self.terms() as f64)), pass);
    }

    fn extreme_pass(&self, extremum: Extremum) -> Pass<'static> {
        let fold = if self.job.lanes == Dtype::Int64 { Fold::LargestInteger } else { Fold::Largest };
        Pass { fold: Some(fold), flipped_bits: self.flipped_bits(extremum), ..Pass::default() }
    }

    /// Folds the one block into lanes. Any second totals go to the thread's second partials.
    ///
    /// # Safety
    /// There is room at `to` as for [`FoldKernel::call`], which nothing else refers to.
    pub(super) unsafe fn fold_block(&mut self, fold: Fold, flipped_bits: i64, to: *mut u8) {
        self.run(Pass { fold: Some(fold), flipped_bits, lanes: Some(&AtomicPtr::new(to)), ..Pass::default() });
    }

    /// Sets a `parameter` to the totals of a `pass`, or to a `function` of them and its `y`.
    #[inline(never)]
    fn fold_into(&mut self, parameter: Parameter, function: Option<(Function, f64)>, pass: Pass) {
        let (job, count, is_compensated) = (self.job, self.count(), pass.fold == Some(Fold::Compensated));
        let Some(buffers) = self.team.of_one_block(job.plan) else {
            self.run(pass);
            if is_compensated {
                self.update(inlined!(|output| output.total += output.second));
            }
            function.inspect(|&(function, y)| self.apply(function, y));
            return self.set(parameter, Field::Total);
        };
        let [totals, lost] = buffers.partials.each_mut().map(|partials| partials.as_mut_ptr());
        self.run(Pass { lanes: Some(&AtomicPtr::new(totals)), ..pass });
        let to = self.state.parameters[parameter.offset(job)..][..count * job.lanes.size()].as_mut_ptr();
        // SAFETY: all three have a lane for each output, and they are apart.
        unsafe {
            if is_compensated {
                let [sums, lost] = [Source::Run(totals), Source::Run(lost)];
                math::Kernel::of(Function::Add, job.lanes, job.plan.isa).call(totals, &[sums, lost, lost], count);
            }
            let Some((function, y)) = function else {
                return to.copy_from_nonoverlapping(totals, count * job.lanes.size());
            };
            let y = Source::Scalar(Scalar::of_real(job.lanes, y));
            math::Kernel::of(function, job.lanes, job.plan.isa).call(to, &[Source::Run(totals), y, y], count);
        }
    }

    /// Those that make an extreme the largest value.
    pub(super) fn flipped_bits(&self, extremum: Extremum) -> i64 {
        match extremum {
            Extremum::Max => 0,
            _ if self.job.lanes == Dtype::Int64 => -1,
            _ => Scalar::of_real(self.job.lanes, -0.0).0,
        }
    }

    /// Writes what the `steps` make of each term to `out`.
    pub fn store(&mut self, steps: &[Step]) {
        self.run(Pass { steps, stores: true, ..Pass::default() });
    }

    /// Sets the centre to the largest term. If there is a NaN, it is that or any other.
    pub fn centre_on_largest(&mut self) {
        self.fold_into(Parameter::Centre, None, Pass { fold: Some(Fold::Largest), drops_nan: true, ..Pass::default() });
    }

    /// Sets a `parameter` to the logarithm of the sum of the exponentials that the `steps` make.
    pub fn log_of_sum_into(&mut self, parameter: Parameter, steps: &[Step]) {
        self.fold_into(parameter, Some((Function::Log, 0.0)), Pass { steps, fold: Some(Fold::Sum), ..Pass::default() });
    }

    /// The same with the reciprocal, and few roundings. It keeps the exponentials if it can, and says so.
    pub fn reciprocal_of_sum_into(&mut self, parameter: Parameter, steps: &[Step]) -> bool {
        let plan = self.job.plan;
        let stores = plan.is_matrix(OUT) && !plan.keeps_in_buffer;
        let keeps_terms = stores || plan.keeps_in_buffer;
        // Rows are summed as their exponentials are made.
        let is_plain = plan.form == Form::Rows || plan.terms - 1 <= MOST_SOFTMAX_ROUNDINGS;
        let fold = Some(if is_plain { Fold::Sum } else { Fold::Compensated });
        self.fold_into(
            parameter,
            Some((Function::Reci, 0.0)),
            Pass { steps, stores, keeps_terms, fold, ..Pass::default() },
        );
        keeps_terms
    }

    /// As [`Self::store`], on what was just kept.
    pub fn store_kept(&mut self, steps: &[Step]) {
        self.run(Pass { rereads: true, steps, stores: true, ..Pass::default() });
    }

    #[inline(never)]
    fn run(&mut self, pass: Pass) {
        let &mut Group { job, kept, ref mut team, ref mut state, ref mut passes } = self;
        let (plan, count) = (job.plan, kept.count);
        *passes += 1;
        assert!(plan.has_steps() && (!pass.stores || !pass.steps.is_empty()), "the plan has no room for this pass");
        assert!(job.lanes != Dtype::Int64 || pass.steps.is_empty(), "steps are for floats");
        let (blocks, all) = if pass.is_sample { (1, 1) } else { (plan.block_count, plan.chunk_count) };
        let mut totals = state.outputs.totals(count);
        let (only, chunks) = state.chunks.split_at_mut(job.plan.width);
        let only = if blocks > 1 && pass.is_selective { &mut only[..count] } else { &mut [] };
        only.iter_mut().zip(&*totals.values[1]).for_each(|(own, &number)| *own = number);
        let visit = match *passes {
            2.. if plan.is_group_cached => Visit::Again,
            _ if plan.access == Access::Folded && pass.steps.is_empty() => Visit::Only,
            _ => Visit::First,
        };
        let sweep = Sweep { job, pass, kept, visit, parameters: state.parameters, only };
        let merging = pass.fold.map(|fold| sweep.merging(fold));
        let range = |chunk: usize| chunk * plan.chunk..blocks.min((chunk + 1) * plan.chunk);
        let share = totals::bytes(job.plan.width) / size_of::<f64>();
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
        if let Some(merging) = merging.filter(|merging| merging.keeps_lost() && blocks > 1 && !job.is_exact) {
            totals.settle(merging);
        }
    }
}

impl Job<'_> {
    /// Calls `run` with a fold for the largest values, and again with a slower one if that may have dropped a NaN.
    #[inline]
    pub(super) fn with_largest(&self, run: &mut dyn FnMut(Fold)) {
        if self.is_exact {
            return run(Fold::LargestNumber);
        }
        // The processor's maximum notes a NaN at no cost.
        let notes_nan = self.plan.isa.max_signals_nan() && Exception::are_recorded();
        if !notes_nan || Exception::Invalid.watch(|| run(Fold::LargestNumber)).1 {
            run(Fold::Largest);
        }
    }
}

impl Sweep<'_> {
    fn parameter(&self, parameter: Parameter) -> &[u8] {
        &self.parameters[parameter.offset(self.job)..]
    }

    fn merging(&self, fold: Fold) -> Merging {
        Merging { isa: self.job.plan.isa, fold, lanes: self.job.lanes, is_flipped: self.pass.flipped_bits != 0 }
    }

    /// Sets `totals` to those of the blocks with these `numbers`.
    fn run(&self, buffers: &mut Buffers, numbers: Range<usize>, totals: &mut Totals) {
        let mut run = |fold: Option<Fold>| self.run_blocks(buffers, numbers.clone(), totals, fold);
        match self.pass.fold {
            Some(Fold::Largest) if self.pass.drops_nan => run(Some(Fold::LargestNumber)),
            Some(Fold::Largest) => self.job.with_largest(&mut |fold| run(Some(fold))),
            fold => run(fold),
        }
    }

    /// The `kernel` is the pass's fold, or a quicker one that stands for it.
    #[inline(never)]
    fn run_blocks(&self, buffers: &mut Buffers, numbers: Range<usize>, totals: &mut Totals, kernel: Option<Fold>) {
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
            let place = Place { kept, reduced, number };
            let may_stack = pass.steps.is_empty() && kernel.is_some_and(|fold| !fold.finds());
            let stack = if may_stack { job.read_stack(buffers, place, self.visit) } else { None };
            let matrix = stack.unwrap_or_else(inlined!(|| self.prepare(buffers, place)));
            let Some((fold, kernel)) = pass.fold.zip(kernel) else { continue };
            let ([first, second], centres) = (&mut buffers.partials, self.parameter(Parameter::Centre));
            let partials = [pass.lanes.map_or_else(|| first.as_mut_ptr(), |to| to.load(Relaxed)), second.as_mut_ptr()];
            // SAFETY: the matrix has the block's outputs, as a stack or in the plan's form, and each array has room for them.
            unsafe {
                if stack.is_some() {
                    job.fold_stack(
                        buffers.columns,
                        (&matrix, kept.count),
                        (kernel, centres, pass.flipped_bits),
                        partials,
                    );
                } else {
                    let kernel = FoldKernel::of(kernel, plan.form, job.floats(), plan.isa);
                    kernel.call(&matrix, centres.as_ptr(), pass.flipped_bits, partials);
                }
            }
            if pass.lanes.is_some() {
                return;
            }
            let merging = self.merging(fold);
            let position = if fold.finds() { reduced.offset(plan.blocks.strides(POSITION)) } else { 0 };
            if std::mem::take(&mut is_first) {
                totals.start(merging, [first, second], number, position);
            } else {
                let later = &mut Totals::within(buffers.totals, kept.count);
                later.start(merging, [first, second], number, position);
                totals.merge(merging, later);
            }
        }
    }

    /// Takes a block through the steps, and stores it if the pass does. Gives what is to be folded.
    #[inline(always)]
    fn prepare(&self, buffers: &mut Buffers, place: Place) -> Matrix {
        let (job, Pass { rereads, steps, stores, .. }, plan) = (self.job, self.pass, &self.job.plan);
        let buffer = job.packed(place, buffers.work.as_mut_ptr());
        let mut matrix = match rereads {
            true if plan.keeps_in_buffer => buffer,
            true => job.matrix_of(OUT, place),
            false => job.read(buffers, place),
        };
        if !rereads && plan.is_matrix(X) {
            matrix.ahead = job.ahead_of(&matrix, plan.form, self.visit);
        }
        let is_summed = plan.form == Form::Rows
            && self.pass.fold == Some(Fold::Sum)
            && matches!(steps.last(), Some(Step::Map(Map::Exponential, _)));
        for (number, &step) in steps.iter().enumerate() {
            let weights = if let Step::Map(Map::Standardise, _) = step {
                job.weights(buffers, place)
            } else {
                [std::ptr::null(); 2]
            };
            let to = match stores && plan.is_matrix(OUT) && number + 1 == steps.len() {
                true if rereads && !plan.keeps_in_buffer => matrix,
                true => {
                    let mut out = job.matrix_of(OUT, place);
                    out.ahead = job.ahead_of(&out, plan.form, Visit::First);
                    out
                }
                false => buffer,
            };
            // A softmax's row of one block is at most a vector, or else goes to the pipeline.
            let (are_terms_stored, are_lanes_merged) = (self.pass.keeps_terms, plan.block_count > 1);
            let sums = Sums { vectors: buffers.row_sums.as_mut_ptr(), are_terms_stored, are_lanes_merged };
            // SAFETY: `to` is the thread's buffer or its block of `out`, and the matrix is that or apart from it.
            unsafe {
                self.apply(step, &to, &matrix, weights, (is_summed && number + 1 == steps.len()).then_some(sums))
            };
            matrix = Matrix { ahead: 0, ..to };
        }
        if stores && !plan.is_matrix(OUT) {
            job.write_block(place, buffers.work);
        }
        let lanes = plan.isa.vector_bytes() / job.lanes.size();
        if is_summed { Matrix::new(buffers.row_sums.as_mut_ptr(), matrix.outputs, lanes, lanes) } else { matrix }
    }

    /// # Safety
    /// As for [`MapKernel::call`].
    #[inline(never)]
    unsafe fn apply(&self, step: Step, to: &Matrix, from: &Matrix, weights: [*const u8; 2], sums: Option<Sums>) {
        let (plan, lanes) = (&self.job.plan, self.job.floats());
        let (map, parameters) = match step {
            Step::Map(map, parameter) => (map, [parameter, Parameter::Residual, Parameter::Factor]),
            Step::Function(function, y) => {
                let (kernel, y) =
                    (math::Kernel::of(function, lanes, plan.isa), Source::Scalar(Scalar::of_real(lanes, y)));
                let (runs, length) = match from.runs(plan.form) {
                    (runs, length) if [to.stride, from.stride] == [length; 2] => (1, runs * length),
                    apart => apart,
                };
                for (number, run) in (0..from.batch).flat_map(|number| (0..runs).map(move |run| (number, run))) {
                    let start = |matrix: &Matrix| {
                        matrix.data.wrapping_add((number * matrix.batch_stride + run * matrix.stride) * lanes.size())
                    };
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
                parameters.map(|each| self.parameter(each).as_ptr()),
                weights,
                sums,
            )
        };
    }
}
