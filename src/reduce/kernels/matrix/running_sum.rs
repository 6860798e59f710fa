//! Sums along a row, kept by a kernel that has more to do with their terms.

use crate::simd::{Float, Simd, Vector, opaque};

const STEPS_A_SETTLING: usize = 8;

/// Kahan's summation, after every few steps. A sum that overflows may become NaN.
#[derive(Clone, Copy)]
pub struct RunningSums<S: Simd, T: Float, const COUNT: usize> {
    settled: [Vector<S, T>; COUNT],
    recent: [Vector<S, T>; COUNT],
    steps: usize,
}

impl<S: Simd, T: Float, const COUNT: usize> RunningSums<S, T, COUNT> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zeros = [Vector::splat(simd, T::ZERO); COUNT];
        RunningSums { settled: zeros, recent: zeros, steps: 0 }
    }

    #[inline(always)]
    pub fn add(&mut self, terms: [Vector<S, T>; COUNT]) {
        for (recent, term) in self.recent.iter_mut().zip(terms) {
            *recent = *recent + term;
        }
        self.steps += 1;
        if self.steps == STEPS_A_SETTLING {
            for (settled, recent) in self.settled.iter_mut().zip(&mut self.recent) {
                let total = *settled + *recent;
                (*settled, *recent) = (total, *recent - (total - *settled));
            }
            self.steps = opaque(0);
        }
    }

    /// Its lanes add up to the sum with that `number`.
    #[inline(always)]
    pub fn total(self, number: usize) -> Vector<S, T> {
        self.settled[number] + self.recent[number]
    }
}
