//! The totals of a fold over several blocks. They are float64, so they add next to nothing to a float32 sum's error. A
//! sum in lanes of 64 bits keeps what each addition lost, which makes one of integers exact.

use bytemuck::Pod;

use crate::element::Dtype;
use crate::reduce::Extremum;
use crate::reduce::kernels::matrix::Fold;
use crate::simd::{Float, Isa, Kernel, Mask, Simd, Vector, dispatch, rolled, vectorised};

/// An entry for each output. Beside the largest value stands the number of the first block that has it.
pub struct Totals<'a> {
    pub values: [&'a mut [f64]; 2],
    pub lost: [&'a mut [f64]; 2],
}

/// Of the totals of up to `width` outputs.
pub fn bytes(width: usize) -> usize {
    4 * width * size_of::<f64>()
}

/// A fold, and how its totals are kept.
#[derive(Clone, Copy)]
pub struct Merging {
    pub isa: Isa,
    pub fold: Fold,
    pub lanes: Dtype,
}

impl Merging {
    fn is_largest(self) -> bool {
        matches!(self.fold, Fold::Largest | Fold::LargestInteger)
    }

    pub fn is_compensated(self) -> bool {
        self.lanes != Dtype::Float32 && !self.is_largest() && !self.fold.finds()
    }
}

impl<'a> Totals<'a> {
    /// For `count` outputs, in the [`bytes`] of at least so many.
    pub fn within(memory: &'a mut [f64], count: usize) -> Self {
        let mut quarters = memory.chunks_exact_mut(memory.len() / 4).map(|quarter| &mut quarter[..count]);
        let mut next = || quarters.next().expect("there are four");
        Totals { values: [next(), next()], lost: [next(), next()] }
    }

    /// Takes a kernel's `partials`, in lanes, for the block with this `number`, whose first term has this `position`.
    pub fn start(&mut self, merging: Merging, partials: [&[u8]; 2], number: usize, position: usize) {
        for (plane, partials) in partials.into_iter().enumerate().take(merging.fold.totals()) {
            let values = &mut *self.values[plane];
            if merging.lanes == Dtype::Float32 {
                let pairs = values.iter_mut().zip(bytemuck::cast_slice::<_, f32>(partials));
                vectorised(
                    merging.isa,
                    inlined!(move || for (value, &partial) in pairs {
                        *value = partial.into();
                    }),
                );
            } else {
                values.copy_from_slice(&bytemuck::cast_slice(partials)[..values.len()]);
            }
            if merging.is_compensated() {
                self.lost[plane].fill(0.0);
            }
        }
        if merging.is_largest() {
            self.values[1].fill(number as f64);
        } else if merging.fold.finds() && position > 0 {
            self.values[0].iter_mut().for_each(|value| *value -= position as f64);
        }
    }

    /// Takes in the totals of `later` blocks.
    pub fn merge(&mut self, merging: Merging, later: &Totals) {
        let ([values, seconds], [others, other_seconds]) = (&mut self.values, &later.values);
        if merging.is_largest() || merging.fold.finds() {
            let (pairs, is_integer) = (values.iter_mut().zip(&**others), merging.fold == Fold::LargestInteger);
            let pairs = pairs.zip(seconds.iter_mut().zip(&**other_seconds));
            return vectorised(
                merging.isa,
                inlined!(move || for ((value, &other), (block, &other_block)) in pairs {
                    let wins = match is_integer {
                        true => other.to_bits() as i64 > value.to_bits() as i64,
                        false => (other > *value) | other.is_nan() & !value.is_nan(),
                    };
                    (*value, *block) = if wins { (other, other_block) } else { (*value, *block) };
                }),
            );
        }
        for plane in 0..merging.fold.totals() {
            let pairs = self.values[plane].iter_mut().zip(&*later.values[plane]);
            if merging.is_compensated() {
                let pairs = pairs.zip(self.lost[plane].iter_mut().zip(&*later.lost[plane]));
                vectorised(
                    merging.isa,
                    inlined!(move || for ((value, &other), (lost, &other_lost)) in pairs {
                        // Knuth's sum of two, which is exact whichever is larger.
                        let sum = *value + other;
                        let share = sum - *value;
                        *lost += (*value - (sum - share)) + (other - share) + other_lost;
                        *value = sum;
                    }),
                );
            } else {
                vectorised(
                    merging.isa,
                    inlined!(move || for (value, &other) in pairs {
                        *value += other;
                    }),
                );
            }
        }
    }

    pub fn copy_from(&mut self, other: &Totals) {
        for (own, other) in self.values.iter_mut().chain(&mut self.lost).zip(other.values.iter().chain(&other.lost)) {
            own.copy_from_slice(other);
        }
    }

    /// Gives each sum what it lost. That is NaN if the sum is not finite.
    pub fn settle(&mut self, merging: Merging) {
        for (values, lost) in self.values.iter_mut().zip(&self.lost).take(merging.fold.totals()) {
            for (value, &lost) in values.iter_mut().zip(&**lost) {
                *value += if lost.is_nan() { 0.0 } else { lost };
            }
        }
    }
}

/// Turns the totals of a single block into results, as [`Group::write_at_once`](super::Group::write_at_once) says. They
/// go to `out` if there is one, and else stay in place.
pub fn finish<T: Float + Pod>(
    isa: Isa,
    lanes: &mut [u8],
    out: Option<&mut [u8]>,
    extremum: Option<Extremum>,
    divisor: usize,
) -> bool {
    struct Finish<'a, T>(&'a mut [T], Option<&'a mut [T]>, Option<Extremum>, usize);

    impl<T: Float> Kernel for Finish<'_, T> {
        type Output = bool;

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> bool {
            let (Finish(totals, out, extremum, divisor), width) = (self, Vector::<S, T>::LANES);
            let (count, from) = (totals.len(), totals.as_mut_ptr());
            let to = out.map_or(from, |out| out[..count].as_mut_ptr());
            let splat = named_inlined!(|value: f64| Vector::splat(simd, T::from_f64(value)));
            // A total of this magnitude is doubtful, and so is a sum that is NaN.
            let limit = splat(if extremum.is_none() { f64::INFINITY } else { 0.0 });
            let (sign, mut is_doubtful) =
                (splat(if extremum == Some(Extremum::Min) { -1.0 } else { 1.0 }), Mask::none(simd));
            let is_sum = splat(0.0).less(limit);
            let mut check = named_inlined!(|total: Vector<S, T>, is_real: Mask<S, T::Bits>| {
                let is_unordered = total.unordered(total) & is_sum;
                is_doubtful = is_doubtful | is_real & (total.abs().equal(limit) | is_unordered);
                total * sign
            });
            let (whole, all, dividing) = (count / width * width, !Mask::none(simd), splat(divisor as f64));
            // SAFETY: both have `count` lanes.
            unsafe {
                // Two loops, or the compiler would divide in either case.
                for at in rolled(if divisor == 1 { count / width } else { 0 }).map(|vector| vector * width) {
                    check(Vector::load(simd, from.add(at)), all).store(to.add(at));
                }
                for at in rolled(if divisor == 1 { 0 } else { count / width }).map(|vector| vector * width) {
                    (check(Vector::load(simd, from.add(at)), all) / dividing).store(to.add(at));
                }
                let last = check(
                    Vector::load_first(simd, from.add(whole), count - whole),
                    Mask::between(simd, 0, count - whole),
                );
                (last / dividing).store_first(to.add(whole), count - whole);
            }
            !is_doubtful.any()
        }
    }

    dispatch(isa, Finish::<T>(bytemuck::cast_slice_mut(lanes), out.map(bytemuck::cast_slice_mut), extremum, divisor))
}
