//! Compensated sums, kept by a kernel that has more to do with their terms.
//!
//! A softmax may be off by 8 ULP. An exponential, a reciprocal and a product take nearly 3. Each rounding of the sum can
//! take another, and does where one term outweighs many equal ones.

use crate::simd::{Float, Simd, Vector, opaque};

/// Of a term of a softmax's sum.
pub const MOST_SOFTMAX_ROUNDINGS: usize = 5;
/// That join a lane's sum between two settlings.
const MOST_RECENT_EXPONENTIALS: f64 = 8.0;

/// Knuth's sum of two: the rounded sum, and what that lost. The latter is NaN if the former is not finite.
#[inline(always)]
pub fn two_sum<S: Simd, T: Float>(a: Vector<S, T>, b: Vector<S, T>) -> [Vector<S, T>; 2] {
    let sum = a + b;
    let share = sum - a;
    [sum, (a - (sum - share)) + (b - share)]
}

/// Gives every lane the merge of them all.
#[inline(always)]
pub fn across<S: Simd, T: Float>(
    mut lanes: Vector<S, T>,
    merge: impl Fn(Vector<S, T>, Vector<S, T>) -> Vector<S, T>,
) -> Vector<S, T> {
    for round in 0..Vector::<S, T>::LANES.ilog2() {
        let partners = Vector::byte_positions(lanes.simd) ^ Vector::splat(lanes.simd, (S::BYTES >> (round + 1)) as u8);
        lanes = merge(lanes, lanes.permute(partners));
    }
    lanes
}

/// Kahan's summation, after every few steps. A sum that overflows may become NaN.
#[derive(Clone, Copy)]
pub struct RunningSums<S: Simd, T: Float, const COUNT: usize> {
    /// Each is `start` too large.
    settled: [Vector<S, T>; COUNT],
    recent: [Vector<S, T>; COUNT],
    last: [Vector<S, T>; COUNT],
    start: Option<Vector<S, T>>,
    steps: usize,
    steps_a_settling: usize,
}

impl<S: Simd, T: Float, const COUNT: usize> RunningSums<S, T, COUNT> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zeros = [Vector::splat(simd, T::ZERO); COUNT];
        RunningSums { settled: zeros, recent: zeros, last: zeros, start: None, steps: 0, steps_a_settling: 8 }
    }

    /// For terms from 0 to 1. Each step until they settle rounds them once. The sums start above any recent one, so that
    /// settling loses nothing.
    #[inline(always)]
    pub fn of_exponentials(simd: S, steps_a_settling: usize) -> Self {
        let start = Vector::splat(simd, T::from_f64(MOST_RECENT_EXPONENTIALS));
        RunningSums { settled: [start; COUNT], start: Some(start), steps_a_settling, ..Self::new(simd) }
    }

    #[inline(always)]
    pub fn add(&mut self, terms: [Vector<S, T>; COUNT]) {
        for (recent, term) in self.recent.iter_mut().zip(terms) {
            *recent = *recent + term;
        }
        self.steps += 1;
        if self.steps == self.steps_a_settling {
            for (settled, recent) in self.settled.iter_mut().zip(&mut self.recent) {
                let total = *settled + *recent;
                (*settled, *recent) = (total, *recent - (total - *settled));
            }
            self.steps = opaque(0);
        }
    }

    /// For up to four single vectors after the last step.
    #[inline(always)]
    pub fn add_last(&mut self, terms: [Vector<S, T>; COUNT]) {
        for (last, term) in self.last.iter_mut().zip(terms) {
            *last = *last + term;
        }
    }

    #[inline(always)]
    fn less_start(self, settled: Vector<S, T>) -> Vector<S, T> {
        if let Some(start) = self.start { settled - start } else { settled }
    }

    /// Its lanes add up to the sum with that `number`.
    #[inline(always)]
    pub fn total(self, number: usize) -> Vector<S, T> {
        self.less_start(self.settled[number]) + (self.recent[number] + self.last[number])
    }

    /// The first sum of exponentials over all lanes, in each. It is at most `bound`. This rounds about once, where
    /// [`across`] rounds in each round.
    #[inline(always)]
    pub fn total_across(self, bound: Vector<S, T>) -> Vector<S, T> {
        let (recent, carrier) = (self.recent[0] + self.last[0], bound + bound);
        let total = self.settled[0] + recent;
        let (sum, lost) = (self.less_start(total), recent - (total - self.settled[0]));
        // These are multiples of the carrier's last place, so they add up exactly.
        let high = sum + carrier - carrier;
        across(high, inlined!(|a, b| a + b)) + across(sum - high + lost, inlined!(|a, b| a + b))
    }
}
