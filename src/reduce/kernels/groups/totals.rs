//! The totals of a fold over several blocks. They are float64, so they add next to nothing to a float32 sum's error. A
//! sum in lanes of 64 bits keeps what each addition lost, which makes one of integers exact.

use crate::element::Dtype;
use crate::reduce::kernels::matrix::Fold;
use crate::simd::{Isa, vectorised};

/// An entry for each output. Beside an extreme stands the number of the first block that has it.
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
    /// Whether an extreme is the least value.
    pub is_flipped: bool,
}

impl Merging {
    fn is_largest(self) -> bool {
        matches!(self.fold, Fold::Largest | Fold::LargestInteger)
    }

    pub fn keeps_lost(self) -> bool {
        self.lanes != Dtype::Float32 && self.fold.is_sum()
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
            if merging.keeps_lost() {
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
        if !merging.fold.is_sum() {
            let (pairs, is_integer) = (values.iter_mut().zip(&**others), merging.fold == Fold::LargestInteger);
            let pairs = pairs.zip(seconds.iter_mut().zip(&**other_seconds));
            return vectorised(
                merging.isa,
                inlined!(move || for ((value, &other), (block, &other_block)) in pairs {
                    let [low, high] = if merging.is_flipped { [other, *value] } else { [*value, other] };
                    let wins = match is_integer {
                        true => high.to_bits() as i64 > low.to_bits() as i64,
                        false => (high > low) | other.is_nan() & !value.is_nan(),
                    };
                    (*value, *block) = if wins { (other, other_block) } else { (*value, *block) };
                }),
            );
        }
        for plane in 0..merging.fold.totals() {
            let pairs = self.values[plane].iter_mut().zip(&*later.values[plane]);
            if merging.keeps_lost() {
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
