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
    // The rows from one stage to the next. With two, neither waits for the lanes of the other to be merged. With one, a
    // norm's rows stay in the first cache beside its weights.
    let lag = if Row::<S, T, KIND>::IS_NORM { 1 } else { 2 };
    let unknown = Row::centred_on(nothing, terms);
    let (mut centred, mut scaled, mut is_scaled, mut number) = ([unknown; 2], [unknown; 2], true, 0);
    while number < rows + 2 * lag {
        let stage = named_inlined!(|behind: usize| {
            let row = number.wrapping_sub(behind);
            let start = named_inlined!(|of: Matrix| of.data.cast::<T>().wrapping_add(row.wrapping_mul(of.stride)));
            Stage { is_busy: row < rows, from: start(from), to: start(to) }
        });
        let mut turn = Turn::<S, T, KIND> {
            centring: stage(0),
            gathered: nothing,
            summing: stage(lag),
            summed: centred[0],
            sums: RunningSums::new(simd),
            writing: stage(2 * lag),
            written: scaled[0],
            weights,
            ahead: [from.ahead, to.ahead],
        };
        turn.centring.is_busy &= Row::<S, T, KIND>::IS_CENTRED;
        turn.writing.is_busy &= is_scaled;
        if Row::<S, T, KIND>::KEEPS_TERMS {
            turn.writing.from = turn.writing.to;
        }
        // SAFETY: a stage is busy only on a row of the matrices.
        unsafe { turn.run(terms) };
        // Only a norm fails, so that row is the next to be written.
        is_scaled =
            !turn.summing.is_busy || turn.summed.scale([turn.sums.total(0), turn.sums.total(1)], terms, epsilon);
        if !is_scaled {
            // SAFETY: there is a bit for each row.
            unsafe { *left.add((number - lag) / 64) |= 1 << ((number - lag) % 64) };
        }
        (centred[0], scaled[0]) = (centred[1], scaled[1]);
        (centred[lag - 1], scaled[lag - 1]) = (Row::centred_on(turn.gathered, terms), turn.summed);
        number = opaque(number + 1);
    }
}

impl<S: Simd, T: Float, const KIND: u8> Turn<S, T, KIND> {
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
        let (simd, lanes) = (self.gathered.simd, Vector::<S, T>::LANES);
        let first_reader = if Row::<S, T, KIND>::IS_CENTRED { self.centring } else { self.summing };
        let first_writer = if Row::<S, T, KIND>::KEEPS_TERMS { self.summing } else { self.writing };
        prefetch_vectors::<S, T>(first_reader.from.wrapping_add(at), self.ahead[0], COUNT);
        prefetch_vectors::<S, T>(first_writer.to.wrapping_add(at), self.ahead[1], COUNT);
        // SAFETY: the contracts are the same.
        unsafe {
            let load = named_inlined!(|stage: Stage<T>| {
                stage.from.add(at).cast::<[Vector<S, T>; COUNT]>().read_unaligned()
            });
            if self.centring.is_busy {
                let gathered = merged(load(self.centring), inlined!(|a, b| Row::<S, T, KIND>::gathered(a, b)));
                self.gathered = Row::<S, T, KIND>::gathered(self.gathered, gathered);
            }
            if self.summing.is_busy {
                let terms = self.terms(load(self.summing), at, exps);
                self.add(terms);
            }
            if self.writing.is_busy {
                let mut results = [Vector::splat(simd, T::ZERO); COUNT];
                for (vector, result) in results.iter_mut().enumerate() {
                    *result = self.written.results(self.writing.from, self.weights, at + vector * lanes);
                }
                self.writing.to.add(at).cast::<[Vector<S, T>; COUNT]>().write_unaligned(results);
            }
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
        self.sums.add([merged(terms, inlined!(|a, b| a + b)), squares]);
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
