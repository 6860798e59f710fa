//! Sums, extremes and sums of squares. They give the bits that the passes would.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::element::Dtype;
use crate::reduce::Extremum;
use crate::reduce::axes::plan::OUT;
use crate::reduce::kernels::groups::blocks::Buffers;
use crate::reduce::kernels::groups::{Group, Output, Parameter};
use crate::reduce::kernels::matrix::Fold;
use crate::simd::{Float, Isa, Kernel, Lane, Mask, Simd, Vector, dispatch, rolled, vectorised};
use crate::sys::Exception;

impl Group<'_, '_> {
    /// Writes an extreme, or else a sum of floats over the `divisor`, and says whether that is final: no sum may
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
