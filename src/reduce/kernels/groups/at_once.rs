//! Short cuts for groups of one block. They give the bits of the passes that they stand for, and leave rare values to
//! those.

use std::mem::MaybeUninit;

use bytemuck::{cast_slice, cast_slice_mut};

use super::blocks::{Buffers, Place};
use super::{Group, Kept, Output, Parameter, Team};
use crate::element::Dtype;
use crate::reduce::Extremum;
use crate::reduce::axes::plan::{OUT, X};
use crate::reduce::kernels::matrix::{Fold, FoldKernel, Form, Matrix, Pipeline, PipelineKernel};
use crate::simd::{Float, Isa, Kernel, Lane, MAX_VECTOR_BYTES, Mask, Simd, Vector, dispatch, rolled, vectorised};
use crate::sys::Exception;

const MOST_SEARCHED_ROWS: usize = MAX_VECTOR_BYTES / 4;
/// Long rows are searched in segments of about this size, unless a group would then have too many.
const SEGMENT_BYTES: usize = 2 << 10;
const MOST_SEGMENTS: usize = 256;

impl Group<'_, '_> {
    /// Writes an extreme of floats, or else their sum over the `divisor`, and says whether that is final: no sum may
    /// have overflowed, and no extreme is a zero of a doubtful sign.
    pub fn write_at_once(&mut self, extremum: Option<Extremum>, divisor: usize) -> bool {
        let (job, kept, bytes) = (self.job, self.kept, self.count() * self.job.lanes.size());
        let is_ordered = extremum.is_some() && self.merges_in_order();
        let Some(buffers) = self.team.of_one_block(job.plan).filter(|_| job.lanes != Dtype::Int64) else {
            return false;
        };
        let lanes = buffers.partials[0].as_mut_ptr();
        let finish = if job.lanes == Dtype::Float32 { finish::<f32> } else { finish::<f64> };
        // SAFETY: these are the group's elements of the output, and nothing else refers to them meanwhile. A kernel
        // writes them only if they are whole vectors.
        unsafe {
            let out = job.dense_results(OUT, kept).filter(|(dtype, _)| *dtype == job.lanes);
            let to = out.map_or(lanes, |(_, bytes)| bytes.as_mut_ptr());
            let outputs = if job.plan.batch_strides.is_some() { kept.sizes[kept.sizes.len() - 1] } else { kept.count };
            let is_whole = (outputs * job.lanes.size()).is_multiple_of(job.plan.isa.vector_bytes());
            let totals = if is_whole { to } else { lanes };
            let needs_no_scan = match extremum {
                Some(extremum) => {
                    self.fold_block(Fold::Largest, self.flipped_bits(extremum), totals);
                    is_ordered || job.is_exact
                }
                None => {
                    !Exception::Overflow.watch(|| self.fold_block(Fold::Sum, 0, totals)).1 && Exception::are_recorded()
                }
            };
            let is_done = needs_no_scan && divisor == 1;
            let is_final = is_done || finish(job.plan.isa, to, totals, kept.count, extremum, divisor) || needs_no_scan;
            if to == lanes || is_done && totals == lanes {
                job.write(OUT, kept, std::slice::from_raw_parts(lanes, bytes), job.lanes);
            }
            is_final
        }
    }

    /// Writes what `finish` makes of each output's moments about its mean, or else of its squares, and says whether that
    /// is final. `finish` sets the result, says whether the output needs more passes, and should be as for [`Self::any`].
    #[inline(always)]
    pub fn write_squares_at_once(&mut self, is_centred: bool, finish: impl Fn(&mut Output) -> bool) -> bool {
        let (job, kept) = (self.job, self.kept);
        let Some(totals) = self.team.of_one_block(job.plan).map(|buffers| buffers.partials[0].as_mut_ptr()) else {
            return false;
        };
        if is_centred {
            self.centre_on_mean();
        }
        // SAFETY: those are the thread's partials.
        unsafe { self.fold_block(if is_centred { Fold::Moments } else { Fold::Squares }, 0, totals) };
        let Buffers { partials: [totals, seconds], .. } = self.team.of_one_block(job.plan).expect("it was one block");
        let (totals, count) = (&mut totals[..kept.count * job.lanes.size()], job.plan.terms as f64);
        let centres = &self.state.parameters[Parameter::Centre.offset(job)..];
        macro_rules! finished {
            ($lane:ty) => {{
                let others = cast_slice::<_, $lane>(seconds).iter().zip(cast_slice::<_, $lane>(centres));
                let all = cast_slice_mut::<_, $lane>(totals).iter_mut().zip(others);
                vectorised(
                    job.plan.isa,
                    inlined!(move || {
                        let mut doubts = 0;
                        for (lane, (&second, &centre)) in all {
                            let (total, second, centre) = ((*lane).into(), second.into(), centre.into());
                            let mut output = Output { total, second, centre, count, ..Output::default() };
                            doubts |= u64::from(finish(&mut output));
                            *lane = output.result as $lane;
                        }
                        doubts == 0
                    }),
                )
            }};
        }
        let is_final = if job.lanes == Dtype::Float32 { finished!(f32) } else { finished!(f64) };
        job.write(OUT, kept, totals, job.lanes);
        is_final
    }

    /// Sets each total as a fold that finds the first extreme would, and says whether it could: the rows must be long. It
    /// finds the extreme of each segment of a row, and reads only the winning segment again.
    pub fn find_at_once(&mut self, extremum: Extremum) -> bool {
        let (job, kept, plan, size) = (self.job, self.kept, self.job.plan, self.job.lanes.size());
        let is_long = plan.form == Form::Rows
            && plan.terms * size >= 4 * SEGMENT_BYTES
            && kept.count <= MOST_SEARCHED_ROWS
            && job.lanes != Dtype::Int64;
        let flipped_bits = self.flipped_bits(extremum);
        let Some(buffers) = self.team.of_one_block(plan).filter(|_| is_long) else { return false };
        let x = job.read(buffers, Place { kept, reduced: job.first_block, number: 0 });
        // They overlap a little, so that all are as long.
        let segments = (x.terms * size / SEGMENT_BYTES).min(MOST_SEGMENTS / x.outputs);
        let (step, length) = (x.terms / segments, x.terms / segments + x.terms % segments);
        let segment = |row: usize, number: usize| x.data.wrapping_add((row * x.stride + number * step) * size);
        let (mut extremes, mut arrays) =
            ([MaybeUninit::<Lanes>::uninit(); MOST_SEGMENTS / MOST_SEARCHED_ROWS + 1], [Lanes::default(); 3]);
        let [best, winners, found] = arrays.each_mut().map(|lanes| lanes.0.as_mut_ptr().cast::<u8>());
        let (extremes, kernel) =
            (extremes.as_mut_ptr().cast::<u8>(), |fold| FoldKernel::of(fold, Form::Rows, job.lanes, plan.isa));
        // SAFETY: each segment lies within its row. The arrays have room for whole vectors, and are written before they
        // are read.
        unsafe {
            job.with_largest(&mut |largest| {
                for row in 0..x.outputs {
                    let matrix =
                        Matrix { ahead: job.bytes_ahead(), ..Matrix::new(segment(row, 0), segments, length, step) };
                    kernel(largest).call(&matrix, best, flipped_bits, [extremes.add(row * segments * size); 2]);
                }
            });
            let all = Matrix::new(extremes, x.outputs, segments, segments);
            kernel(Fold::Largest).call(&all, best, flipped_bits, [best; 2]);
            let has_nan = (0..x.outputs).any(|row| lane(best, size, row).is_nan());
            let finding = kernel(if has_nan { Fold::FindSigned } else { Fold::Find });
            finding.call(&all, best, 0, [winners; 2]);
            for (row, total) in self.state.outputs.totals(x.outputs).values[0].iter_mut().enumerate() {
                let (winner, wanted) = (-lane(winners, size, row) as usize, best.add(row * size));
                finding.call(&Matrix::new(segment(row, winner), 1, length, 0), wanted, 0, [found; 2]);
                *total = lane(found, size, 0) - (winner * step) as f64;
            }
        }
        true
    }

    /// Normalises rows in a `pipeline`, and calls `rest` on any that it leaves. Only a norm has an `epsilon`.
    pub fn normalise_at_once(&mut self, pipeline: Pipeline, epsilon: f64, rest: &dyn Fn(&mut Group)) {
        let (job, kept, plan) = (self.job, self.kept, self.job.plan);
        // A norm may leave a row, and only one that needs no copy makes a group by itself.
        let is_direct = plan.is_matrix(X) && plan.is_matrix(OUT);
        let kernel = PipelineKernel::of(pipeline, plan.terms, job.lanes, plan.isa)
            .filter(|_| plan.form == Form::Rows && (is_direct || !pipeline.is_norm()));
        let Some((buffers, kernel)) = self.team.of_one_block(plan).zip(kernel) else { return rest(self) };
        let place = Place { kept, reduced: job.first_block, number: 0 };
        let weights = if pipeline.is_norm() { job.weights(buffers, place) } else { [std::ptr::null(); 2] };
        let (mut x, mut out) = (job.read(buffers, place), job.packed(place, buffers.work.as_mut_ptr()));
        if plan.is_matrix(X) {
            x.ahead = job.bytes_ahead();
        }
        if plan.is_matrix(OUT) {
            out = Matrix { ahead: job.bytes_ahead(), ..job.matrix_of(OUT, place) };
        }
        let mut done = 0;
        while done < kept.count {
            let from_row = |matrix: &Matrix| {
                let data = matrix.data.wrapping_add(done * matrix.stride * job.lanes.size());
                Matrix { data, outputs: kept.count - done, ..*matrix }
            };
            // SAFETY: `out` is the thread's buffer or its block of the output, and `x` is that or apart from it.
            done += unsafe { kernel.call(&from_row(&out), &from_row(&x), weights, epsilon) };
            if done < kept.count {
                let mut offsets = kept.offsets;
                offsets[X] += done * x.stride;
                offsets[OUT] += done * out.stride;
                let kept = &Kept { offsets, count: 1, sizes: &[], ..*kept };
                rest(&mut Group { job, kept, team: Team::Alone(buffers), state: self.state, passes: 0 });
                done += 1;
            }
        }
        if !plan.is_matrix(OUT) {
            job.write_block(place, buffers.work);
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f64; MOST_SEARCHED_ROWS]);

/// # Safety
/// The array of floats of that `size` has this lane.
#[inline(always)]
unsafe fn lane(array: *const u8, size: usize, number: usize) -> f64 {
    // SAFETY: the contracts are the same.
    unsafe {
        if size == 4 { array.cast::<f32>().add(number).read().into() } else { array.cast::<f64>().add(number).read() }
    }
}

/// Turns `totals` into results, as [`Group::write_at_once`] says.
///
/// # Safety
/// Both have `count` lanes, and they are the same or apart.
unsafe fn finish<T: Float>(
    isa: Isa,
    to: *mut u8,
    totals: *const u8,
    count: usize,
    extremum: Option<Extremum>,
    divisor: usize,
) -> bool {
    struct Finish<T>(*mut T, *const T, usize, Option<Extremum>, usize);

    impl<T: Float> Kernel for Finish<T> {
        type Output = bool;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> bool {
            let (Finish(to, from, count, extremum, divisor), width) = (self, Vector::<S, T>::LANES);
            let splat = named_inlined!(|value: f64| Vector::splat(simd, T::from_f64(value)));
            // The bits of magnitudes are in their order, with NaN last.
            let (mut least, mut most) = (splat(1.0).cast::<T::Bits>(), splat(1.0).cast::<T::Bits>());
            let mut check = named_inlined!(|total: Vector<S, T>| {
                (least, most) = (least.min(total.abs().cast()), most.max(total.abs().cast()));
                total
            });
            let changes = from != to;
            let (whole, dividing) = (count / width * width, splat(divisor as f64));
            // SAFETY: both have `count` lanes.
            unsafe {
                // Two loops, or the compiler would divide in either case.
                for at in rolled(if divisor == 1 { count / width } else { 0 }).map(|vector| vector * width) {
                    let result = check(Vector::load(simd, from.add(at)));
                    if changes {
                        result.store(to.add(at));
                    }
                }
                for at in rolled(if divisor == 1 { 0 } else { count / width }).map(|vector| vector * width) {
                    (check(Vector::load(simd, from.add(at))) / dividing).store(to.add(at));
                }
                if whole < count {
                    let last = Vector::load_first(simd, from.add(whole), count - whole);
                    let last = check(Mask::between(simd, 0, count - whole).select(last, splat(1.0)));
                    (last / dividing).store_first(to.add(whole), count - whole);
                }
            }
            match extremum {
                Some(_) => !least.equal(Vector::splat(simd, T::Bits::ZERO)).any(),
                None => most.less(splat(f64::INFINITY).cast()).all(),
            }
        }
    }

    dispatch(isa, Finish::<T>(to.cast(), totals.cast(), count, extremum, divisor))
}
