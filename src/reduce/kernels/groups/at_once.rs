//! Short cuts for groups of one block. They give the bits of the passes that they stand for, and leave rare values to
//! those.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use super::blocks::{Buffers, Place};
use super::pass::BYTES_AHEAD;
use super::{Group, Kept, Output, Team};
use crate::element::Dtype;
use crate::reduce::Extremum;
use crate::reduce::axes::plan::{OUT, X};
use crate::reduce::kernels::matrix::{Fold, FoldKernel, Form, Map, MapKernel, Matrix};
use crate::simd::{Float, Isa, Kernel, Lane, MAX_VECTOR_BYTES, Mask, Simd, Vector, dispatch, rolled};

/// The rows that are standardised together. They stay in the first cache, beside their results and the next rows.
const CACHED_BYTES: usize = 12 << 10;
const MOST_CACHED_ROWS: usize = MAX_VECTOR_BYTES / 4;
/// Shorter rows gain more from arithmetic on vectors of outputs.
const SHORTEST_CACHED_ROW_BYTES: usize = 1 << 10;
/// Long rows are searched in segments of about this size, unless a group would then have too many.
const SEGMENT_BYTES: usize = 2 << 10;
const MOST_SEGMENTS: usize = 256;

impl Group<'_, '_> {
    /// Writes an extreme of floats, or else their sum over the `divisor`, and says whether that is final: no sum may
    /// have overflowed, and no extreme is a zero.
    pub fn write_at_once(&mut self, extremum: Option<Extremum>, divisor: usize) -> bool {
        let (job, kept, bytes) = (self.job, self.kept, self.count() * self.job.lanes.size());
        let (1, false, Team::Alone(Buffers { partials: [lanes, _], .. })) =
            (job.plan.block_count, job.lanes == Dtype::Int64, &mut self.team)
        else {
            return false;
        };
        let finish = if job.lanes == Dtype::Float32 { finish::<f32> } else { finish::<f64> };
        // SAFETY: these are the group's elements of the output, and nothing else refers to them meanwhile. A kernel
        // writes them only if they are whole vectors.
        unsafe {
            let (out, lanes) =
                (job.dense_results(OUT, kept).filter(|(dtype, _)| *dtype == job.lanes), lanes.as_mut_ptr());
            let to = out.map_or(lanes, |(_, bytes)| bytes.as_mut_ptr());
            let is_whole = bytes.is_multiple_of(MAX_VECTOR_BYTES) && job.plan.batch_strides.is_none();
            let totals = if is_whole { to } else { lanes };
            self.fold_block(extremum, totals);
            let is_final = finish(job.plan.isa, to, totals, kept.count(), extremum, divisor);
            if to == lanes {
                job.write(OUT, kept, std::slice::from_raw_parts(lanes, bytes), job.lanes);
            }
            is_final || job.is_exact
        }
    }

    /// Sets each total to minus the position of the first extreme, and says whether it could: the rows must be long. It
    /// finds the extreme of each segment of a row, and reads only the winning segment again.
    pub fn find_at_once(&mut self, extremum: Extremum) -> bool {
        let (job, kept, plan, size) = (self.job, self.kept, self.job.plan, self.job.lanes.size());
        let is_long = plan.form == Form::Rows
            && plan.terms * size >= 4 * SEGMENT_BYTES
            && kept.count() <= MOST_CACHED_ROWS
            && job.lanes != Dtype::Int64;
        let flipped_bits = self.flipped_bits(extremum);
        let (1, true, Team::Alone(buffers)) = (plan.block_count, is_long, &mut self.team) else { return false };
        let x = job.read(buffers, Place { kept, reduced: job.first_block, number: 0 });
        // They overlap a little, so that all are as long.
        let segments = (x.terms * size / SEGMENT_BYTES).min(MOST_SEGMENTS / x.outputs);
        let (step, length) = (x.terms / segments, x.terms / segments + x.terms % segments);
        let segment = |row: usize, number: usize| x.data.wrapping_add((row * x.stride + number * step) * size);
        let (mut extremes, mut arrays) =
            ([MaybeUninit::<Lanes>::uninit(); MOST_SEGMENTS / MOST_CACHED_ROWS + 1], [Lanes::default(); 4]);
        let [best, winners, wanted, found] = arrays.each_mut().map(|lanes| lanes.0.as_mut_ptr().cast::<u8>());
        let (extremes, kernel) =
            (extremes.as_mut_ptr().cast::<u8>(), |fold| FoldKernel::of(fold, Form::Rows, job.lanes, plan.isa));
        // SAFETY: each segment lies within its row. The arrays have room for whole vectors, and are written before they
        // are read.
        unsafe {
            job.with_largest(&mut |largest| {
                for row in 0..x.outputs {
                    let matrix = Matrix { ahead: BYTES_AHEAD, ..Matrix::new(segment(row, 0), segments, length, step) };
                    kernel(largest).call(&matrix, best, flipped_bits, [extremes.add(row * segments * size); 2]);
                }
            });
            let (all, finding) = (Matrix::new(extremes, x.outputs, segments, segments), kernel(Fold::Find));
            kernel(Fold::Largest).call(&all, best, 0, [best; 2]);
            finding.call(&all, best, 0, [winners; 2]);
            for (row, total) in self.state.outputs.totals(x.outputs).values[0].iter_mut().enumerate() {
                let (winner, value) = (-lane(winners, size, row) as usize, lane(best, size, row));
                set_lane(wanted, size, 0, if extremum == Extremum::Max { value } else { -value });
                finding.call(&Matrix::new(segment(row, winner), 1, length, 0), wanted, 0, [found; 2]);
                *total = lane(found, size, 0) - (winner * step) as f64;
            }
        }
        true
    }

    /// Standardises rows where they lie, a few at a time, and calls `rest` on any that it leaves.
    ///
    /// `centre` takes a row's sum, and without it rows are not centred. `factor` takes an output with the totals of its
    /// moments, or of its squares, and gives its residual and its factor unless it needs more passes.
    #[inline(always)]
    pub fn standardise_at_once(
        &mut self,
        centre: Option<impl Fn(f64) -> f64>,
        factor: impl Fn(&mut Output) -> Option<[f64; 2]>,
        rest: &dyn Fn(&mut Group),
    ) {
        let (job, kept, plan, size) = (self.job, self.kept, self.job.plan, self.job.lanes.size());
        let is_direct = plan.form == Form::Rows && plan.is_matrix(X) && plan.is_matrix(OUT);
        let (1, true, Team::Alone(buffers)) =
            (plan.block_count, is_direct && plan.terms * size >= SHORTEST_CACHED_ROW_BYTES, &mut self.team)
        else {
            return rest(self);
        };
        let place = Place { kept, reduced: job.first_block, number: 0 };
        let (weights, together) =
            (job.weights(buffers, place), (CACHED_BYTES / (plan.terms * size)).clamp(1, MOST_CACHED_ROWS));
        let [summing, squaring] = [Fold::Sum, if centre.is_some() { Fold::Moments } else { Fold::Squares }]
            .map(|fold| FoldKernel::of(fold, Form::Rows, job.lanes, plan.isa));
        let map = MapKernel::of(Map::Standardise, Form::Rows, job.lanes, plan.isa);
        let mut arrays = [Lanes::default(); 5];
        let [centres, first, second, residuals, factors] =
            arrays.each_mut().map(|lanes| lanes.0.as_mut_ptr().cast::<u8>());
        let ([whole_x, whole_out], mut done) = ([X, OUT].map(|operand| job.matrix_of(operand, place)), 0);
        let rows = |whole: &Matrix, first: usize| {
            let data = whole.data.wrapping_add(first * whole.stride * size);
            Matrix { data, outputs: together.min(kept.count() - first), ..*whole }
        };
        // SAFETY: these are rows of the group, and each array has whole vectors for them.
        unsafe {
            let get = |array: *mut u8, row: usize| lane(array, size, row);
            let set = |array: *mut u8, row: usize, value: f64| set_lane(array, size, row, value);
            'rows: while done < kept.count() {
                let (x, out) = (rows(&whole_x, done), rows(&whole_out, done));
                if let Some(centre) = &centre {
                    summing.call(&x, centres, 0, [first, second]);
                    (0..x.outputs).for_each(|row| set(centres, row, centre(get(first, row))));
                }
                // While the core is busy, memory brings first the lines of the results and then the next rows.
                let ahead = out.data.addr().wrapping_sub(x.data.addr());
                squaring.call(&Matrix { ahead, ..x }, centres, 0, [first, second]);
                for row in 0..x.outputs {
                    let (total, second, centre) = (get(first, row), get(second, row), get(centres, row));
                    let Some([residual, factor]) = factor(&mut Output { total, second, centre, ..Output::default() })
                    else {
                        break 'rows;
                    };
                    set(residuals, row, residual);
                    set(factors, row, factor);
                }
                let x = Matrix { ahead: together.wrapping_mul(x.stride * size), ..x };
                map.call(&out, &x, [centres, residuals, factors].map(<*mut u8>::cast_const), weights, None);
                done += x.outputs;
            }
        }
        if done < kept.count() {
            let (mut offsets, count) = (kept.offsets, kept.count() - done);
            offsets[X] += done * whole_x.stride;
            offsets[OUT] += done * whole_out.stride;
            // Only copies need the sizes, and these rows have none.
            let kept = &Kept { offsets, count, sizes: &[], ..*kept };
            rest(&mut Group { job, kept, team: Team::Alone(buffers), state: self.state, passes: 0 });
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes([f64; MOST_CACHED_ROWS]);

/// # Safety
/// The array of floats of that `size` has this lane.
#[inline(always)]
unsafe fn lane(array: *const u8, size: usize, number: usize) -> f64 {
    // SAFETY: the contracts are the same.
    unsafe {
        if size == 4 { array.cast::<f32>().add(number).read().into() } else { array.cast::<f64>().add(number).read() }
    }
}

/// # Safety
/// As for [`lane`].
#[inline(always)]
unsafe fn set_lane(array: *mut u8, size: usize, number: usize, value: f64) {
    // SAFETY: the contracts are the same.
    unsafe {
        if size == 4 {
            array.cast::<f32>().add(number).write(value as f32)
        } else {
            array.cast::<f64>().add(number).write(value)
        }
    }
}

/// Turns `totals` into results, as [`Group::write_at_once`] says.
///
/// # Safety
/// Both have `count` lanes, and they are the same or apart.
unsafe fn finish<T: Float + Pod>(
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
            let sign = splat(if extremum == Some(Extremum::Min) { -0.0 } else { 0.0 });
            let mut check = named_inlined!(|total: Vector<S, T>| {
                (least, most) = (least.min(total.abs().cast()), most.max(total.abs().cast()));
                total ^ sign
            });
            let changes = from != to || extremum == Some(Extremum::Min);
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
