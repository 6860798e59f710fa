//! The loops of a pipeline. In each turn, each of its three stages goes along a row of its own.

use super::Call;
use super::row::Row;
use crate::math::exps_of_negatives;
use crate::reduce::kernels::matrix::running_sum::RunningSums;
use crate::reduce::kernels::matrix::{Matrix, prefetch_vectors};
use crate::simd::{Float, Mask, Simd, Vector, opaque};

/// One stage's row, which may lie before the first or after the last.
#[derive(Clone, Copy)]
struct Stage<T> {
    is_busy: bool,
    from: *const T,
    to: *mut T,
}

struct Turn<S: Simd, T: Float, const KIND: u8> {
    centring: Stage<T>,
    gathered: Vector<S, T>,
    summing: Stage<T>,
    summed: Row<S, T, KIND>,
    sums: RunningSums<S, T, 2>,
    writing: Stage<T>,
    written: Row<S, T, KIND>,
    weights: [*const u8; 2],
    ahead: [usize; 2],
}

/// # Safety
/// As for [`super::PipelineKernel::call`].
#[inline(always)]
pub(super) unsafe fn run<S: Simd, T: Float, const KIND: u8>(simd: S, call: &Call) {
    let &Call { to: &to, from: &from, weights, epsilon, left } = call;
    let (Matrix { outputs: rows, terms, .. }, nothing) = (from, Row::<S, T, KIND>::nothing(simd));
    let unknown = Row::centred_on(nothing, terms);
    let (mut centred, mut scaled, mut is_scaled, mut number) = (unknown, unknown, true, 0);
    while number < rows + 2 {
        let stage = named_inlined!(|behind: usize| {
            let row = number.wrapping_sub(behind);
            let start = named_inlined!(|of: Matrix| of.data.cast::<T>().wrapping_add(row.wrapping_mul(of.stride)));
            Stage { is_busy: row < rows, from: start(from), to: start(to) }
        });
        let mut turn = Turn::<S, T, KIND> {
            centring: stage(0),
            gathered: nothing,
            summing: stage(1),
            summed: centred,
            sums: if Row::<S, T, KIND>::KEEPS_TERMS {
                RunningSums::of_exponentials(simd, 2)
            } else {
                RunningSums::new(simd)
            },
            writing: stage(2),
            written: scaled,
            weights,
            ahead: [0; 2],
        };
        turn.centring.is_busy &= Row::<S, T, KIND>::IS_CENTRED;
        turn.writing.is_busy &= is_scaled;
        if Row::<S, T, KIND>::KEEPS_TERMS {
            turn.writing.from = turn.writing.to;
        }
        // An idle stage's row is another group's, or none.
        let ahead = named_inlined!(|stage: Stage<T>, ahead: usize| if stage.is_busy { ahead } else { 0 });
        turn.ahead = [ahead(turn.first_reader(), from.ahead), ahead(turn.first_writer(), to.ahead)];
        // SAFETY: a stage is busy only on a row of the matrices.
        unsafe { turn.run(terms) };
        is_scaled = !turn.summing.is_busy || turn.summed.scale(turn.sums, terms, epsilon);
        if !is_scaled {
            // SAFETY: there is a bit for each row.
            unsafe { *left.add((number - 1) / 64) |= 1 << ((number - 1) % 64) };
        }
        (centred, scaled) = (Row::centred_on(turn.gathered, terms), turn.summed);
        number = opaque(number + 1);
    }
}

impl<S: Simd, T: Float, const KIND: u8> Turn<S, T, KIND> {
    #[inline(always)]
    fn first_reader(&self) -> Stage<T> {
        if Row::<S, T, KIND>::IS_CENTRED { self.centring } else { self.summing }
    }

    #[inline(always)]
    fn first_writer(&self) -> Stage<T> {
        if Row::<S, T, KIND>::KEEPS_TERMS { self.summing } else { self.writing }
    }

    /// # Safety
    /// The rows of the busy stages have so many `terms`, which are more than a vector.
    #[inline(always)]
    unsafe fn run(&mut self, terms: usize) {
        let (simd, lanes) = (self.gathered.simd, Vector::<S, T>::LANES);
        // The last vector overlaps the one before. It is read first and written last, so that it works in place.
        let left = if terms.is_multiple_of(4 * lanes) { 0 } else { (terms - 1) % lanes + 1 };
        let (end, last, zero) = (terms - left, terms - lanes, Vector::splat(simd, T::ZERO));
        let (is_new, mut at) = (Mask::between(simd, lanes - left, lanes), 0);
        // SAFETY: each vector lies within its row.
        unsafe {
            let x = if self.summing.is_busy { Vector::load(simd, self.summing.from.add(last)) } else { zero };
            let results =
                if self.writing.is_busy { self.written.results(self.writing.from, self.weights, last) } else { zero };
            // The first turn and the last do so little for a vector that testing for the other stages would show.
            while !self.summing.is_busy && !self.writing.is_busy && self.centring.is_busy && at + 4 * lanes <= end {
                prefetch_vectors::<S, T>(self.centring.from.add(at), self.ahead[0], 4);
                self.centre::<4>(at);
                at = opaque(at + 4 * lanes);
            }
            while !self.summing.is_busy && !self.centring.is_busy && self.writing.is_busy && at + 4 * lanes <= end {
                prefetch_vectors::<S, T>(self.writing.to.add(at), self.ahead[1], 4);
                self.write::<4>(at);
                at = opaque(at + 4 * lanes);
            }
            while at + 4 * lanes <= end {
                self.step::<4>(at, inlined!(|x| exps_of_negatives(x)));
                at = opaque(at + 4 * lanes);
            }
            while at < end {
                self.step::<1>(at, inlined!(|x| exps_of_negatives(x)));
                at = opaque(at + lanes);
            }
            if left > 0 && self.centring.is_busy {
                let x =
                    is_new.select(Vector::load(simd, self.centring.from.add(last)), Row::<S, T, KIND>::nothing(simd));
                self.gathered = Row::<S, T, KIND>::gathered(self.gathered, x);
            }
            if left > 0 && self.summing.is_busy {
                let [terms] = self.terms([x], last, inlined!(|x| exps_of_negatives(x)));
                self.add([is_new.select(terms, zero)]);
            }
            if self.writing.is_busy {
                results.store(self.writing.to.add(last));
            }
        }
    }

    /// # Safety
    /// The rows of the busy stages have so many vectors there.
    #[inline(always)]
    unsafe fn step<const COUNT: usize>(
        &mut self,
        at: usize,
        exps: impl Fn([Vector<S, T>; COUNT]) -> [Vector<S, T>; COUNT],
    ) {
        prefetch_vectors::<S, T>(self.first_reader().from.wrapping_add(at), self.ahead[0], COUNT);
        prefetch_vectors::<S, T>(self.first_writer().to.wrapping_add(at), self.ahead[1], COUNT);
        // SAFETY: the contracts are the same.
        unsafe {
            if self.centring.is_busy {
                self.centre::<COUNT>(at);
            }
            if self.summing.is_busy {
                let terms = self.terms(Self::load(self.summing, at), at, exps);
                self.add(terms);
            }
            if self.writing.is_busy {
                self.write::<COUNT>(at);
            }
        }
    }

    /// # Safety
    /// The stage's row has so many vectors there. So it is for the next two.
    #[inline(always)]
    unsafe fn load<const COUNT: usize>(stage: Stage<T>, at: usize) -> [Vector<S, T>; COUNT] {
        // SAFETY: the contracts are the same.
        unsafe { stage.from.add(at).cast::<[Vector<S, T>; COUNT]>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn centre<const COUNT: usize>(&mut self, at: usize) {
        // SAFETY: the contracts are the same.
        let x = unsafe { Self::load::<COUNT>(self.centring, at) };
        let gathered = merged(x, inlined!(|a, b| Row::<S, T, KIND>::gathered(a, b)));
        self.gathered = Row::<S, T, KIND>::gathered(self.gathered, gathered);
    }

    #[inline(always)]
    unsafe fn write<const COUNT: usize>(&self, at: usize) {
        let mut results = [self.gathered; COUNT];
        // SAFETY: the contracts are the same.
        unsafe {
            for (vector, result) in results.iter_mut().enumerate() {
                *result = self.written.results(self.writing.from, self.weights, at + vector * Vector::<S, T>::LANES);
            }
            self.writing.to.add(at).cast::<[Vector<S, T>; COUNT]>().write_unaligned(results);
        }
    }

    /// What is to be summed for the elements `x`.
    ///
    /// # Safety
    /// They lie there in the row that is summed.
    #[inline(always)]
    unsafe fn terms<const COUNT: usize>(
        &self,
        mut x: [Vector<S, T>; COUNT],
        at: usize,
        exps: impl Fn([Vector<S, T>; COUNT]) -> [Vector<S, T>; COUNT],
    ) -> [Vector<S, T>; COUNT] {
        for x in &mut x {
            *x = self.summed.centred(*x);
        }
        let terms = if Row::<S, T, KIND>::IS_NORM { x } else { exps(x) };
        if Row::<S, T, KIND>::KEEPS_TERMS {
            // SAFETY: the output has the same row.
            unsafe { self.summing.to.add(at).cast::<[Vector<S, T>; COUNT]>().write_unaligned(terms) };
        }
        terms
    }

    /// The compiler drops the sum that a row does not use.
    #[inline(always)]
    fn add<const COUNT: usize>(&mut self, terms: [Vector<S, T>; COUNT]) {
        let mut squares = terms[0] * terms[0];
        for &term in &terms[1..] {
            squares = term.mul_add(term, squares);
        }
        let sums = [merged(terms, inlined!(|a, b| a + b)), squares];
        if COUNT == 1 { self.sums.add_last(sums) } else { self.sums.add(sums) }
    }
}

/// Of one vector or four.
#[inline(always)]
fn merged<V: Copy, const COUNT: usize>(vectors: [V; COUNT], merge: impl Fn(V, V) -> V) -> V {
    match vectors[..] {
        [a, b, c, d] => merge(merge(a, b), merge(c, d)),
        _ => vectors[0],
    }
}
