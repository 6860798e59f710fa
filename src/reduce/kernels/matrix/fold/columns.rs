//! A fold of outputs that lie side by side, so that each has a lane of its own.

use super::{CHAIN, Call, TREE, store, tree};
use crate::reduce::kernels::matrix::Matrix;
use crate::reduce::kernels::matrix::terms::{Operands, Pair, Terms};
use crate::simd::{Float, Isa, Simd, Vector, opaque, prefetch, rolled};

/// Up to this width, where a load under a mask costs no more than another, a matrix is read down its columns.
pub const NARROW_BYTES: usize = 256;

fn is_narrow(narrowest_masked_lane: usize, bytes: usize) -> bool {
    narrowest_masked_lane <= 4 && bytes <= NARROW_BYTES
}

/// With more terms, a sum in a matrix whose rows have so many `bytes` would be rounded too often.
pub fn most_column_terms(isa: Isa, bytes: usize) -> usize {
    if is_narrow(isa.narrowest_masked_lane(), bytes) { 8 * CHAIN * TREE } else { 16 * TREE }
}

/// One matrix of a batch.
#[derive(Clone, Copy)]
struct Columns<S: Simd, T: Float> {
    data: *const T,
    terms: usize,
    stride: usize,
    ahead: usize,
    parameters: *const T,
    totals: [*mut u8; 2],
    flipped_bits: Vector<S, T>,
}

/// # Safety
/// As for [`super::FoldKernel::call`].
#[inline(always)]
pub(super) unsafe fn run<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    let (&Matrix { data, outputs, terms, stride, ahead, batch, batch_stride }, lanes) =
        (call.matrix, Vector::<S, T>::LANES);
    let flipped_bits = Vector::splat(simd, T::from_raw(call.flipped_bits));
    let wide = if is_narrow(S::NARROWEST_MASKED_LANE, outputs * T::BYTES) { 0 } else { outputs / lanes };
    // The last vector of a matrix's totals runs into those of the next, which come later.
    for number in rolled(batch) {
        let columns = Columns {
            data: data.cast::<T>().wrapping_add(number * batch_stride),
            parameters: call.parameters.cast::<T>().wrapping_add(number * outputs),
            totals: call.totals_from(number * outputs * T::BYTES),
            terms,
            stride,
            ahead,
            flipped_bits,
        };
        // SAFETY: the contracts are the same.
        unsafe {
            if wide > 0 {
                columns.along_rows::<F>(wide);
            }
            if wide * lanes < outputs {
                columns.down_columns::<F>(wide * lanes, outputs);
            }
        }
    }
}

impl<S: Simd, T: Float> Columns<S, T> {
    /// # Safety
    /// A vector of parameters at that `output` is readable, if the fold has any.
    #[inline(always)]
    unsafe fn term<F: Terms<T>>(self, x: Vector<S, T>, row: usize, output: usize) -> Pair<S, T> {
        // SAFETY: the contracts are the same.
        let parameter = if F::HAS_PARAMETER { unsafe { Vector::load(x.simd, self.parameters.add(output)) } } else { x };
        let minus_position = Vector::splat(x.simd, T::from_f64(-(row as i32) as f64));
        F::of(Operands { x, parameter, flipped_bits: self.flipped_bits, minus_position })
    }

    /// Merges a `sum` into the totals, unless it is their `first`.
    ///
    /// # Safety
    /// A vector of each of the fold's totals at that `output` is ours.
    #[inline(always)]
    unsafe fn add<F: Terms<T>>(self, mut sum: Pair<S, T>, is_first: bool, output: usize) {
        // SAFETY: the contracts are the same.
        unsafe {
            if !is_first {
                let load = named_inlined!(|plane: usize| Vector::load(
                    sum[0].simd,
                    self.totals[plane].cast::<T>().add(output)
                ));
                sum = F::merge([load(0), load(usize::from(F::IS_PAIR))], sum);
            }
            store::<S, T, F>(sum, self.totals, output);
        }
    }

    /// A few rows at a time are read from end to end. They lie far apart, so that each is followed by the row after it,
    /// and memory is read in a few long streams.
    ///
    /// # Safety
    /// As for [`super::FoldKernel::call`], and the outputs fill so many `vectors`.
    #[inline(always)]
    unsafe fn along_rows<F: Terms<T>>(self, vectors: usize) {
        let (Columns { data, terms, stride, ahead, .. }, simd) = (self, self.flipped_bits.simd);
        // Sums and maxima of float32 do so little that a loop over the last rows would show.
        let has_small_trees = const { S::INTERLEAVES && T::BYTES == 4 && !F::IS_PAIR && !F::HAS_PARAMETER };
        let mut first = 0;
        while first < terms {
            let rows = match terms - first {
                TREE.. => TREE,
                4.. if has_small_trees => TREE / 2,
                left => left,
            };
            let (start, step) = if rows == TREE { (first / TREE, terms / TREE) } else { (first, 1) };
            // SAFETY: the rows are the matrix's, and each vector lies within its outputs.
            let term = named_inlined!(|row: usize, output: usize| unsafe {
                let at = data.add((start + row * step) * stride + output);
                prefetch(at.cast::<u8>().wrapping_add(ahead));
                self.term::<F>(Vector::load(simd, at), start + row * step, output)
            });
            macro_rules! for_each_vector {
                (|$output:ident| $sum:expr) => {
                    for $output in rolled(vectors).map(|vector| vector * Vector::<S, T>::LANES) {
                        let sum = $sum;
                        // SAFETY: these are totals of the matrix.
                        unsafe { self.add::<F>(sum, first == 0, $output) };
                    }
                };
            }
            if rows == TREE && const { S::INTERLEAVES } {
                for_each_vector!(|output| tree::<S, T, F>(TREE, inlined!(|row| term(row, output))));
            } else if has_small_trees && rows == TREE / 2 {
                for_each_vector!(|output| tree::<S, T, F>(TREE / 2, inlined!(|row| term(row, output))));
            } else if has_small_trees && rows == 2 {
                for_each_vector!(|output| F::merge(term(0, output), term(1, output)));
            } else if has_small_trees && rows == 3 {
                for_each_vector!(|output| F::merge(F::merge(term(0, output), term(1, output)), term(2, output)));
            } else {
                for_each_vector!(|output| {
                    let mut sum = F::identity(simd);
                    for row in rolled(rows) {
                        sum = F::merge(sum, term(row, output));
                    }
                    sum
                });
            }
            first += rows;
        }
    }

    /// Each vector of the outputs from `start` to `end` stays in a register while it goes down many rows.
    ///
    /// # Safety
    /// As for [`super::FoldKernel::call`], and those are outputs of the matrix.
    #[inline(always)]
    unsafe fn down_columns<F: Terms<T>>(self, start: usize, end: usize) {
        let (Columns { data, terms, stride, ahead, .. }, simd) = (self, self.flipped_bits.simd);
        let (lanes, mut first) = (Vector::<S, T>::LANES, 0);
        while first < terms {
            let (rows, mut output) = ((terms - first).min(CHAIN * TREE), start);
            while output < end {
                let (count, mut row) = (lanes.min(end - output), first);
                let mut offset = first * stride + output;
                // SAFETY: the rows are the matrix's, and the lanes that are read are its outputs.
                let mut next = named_inlined!(|| unsafe {
                    let at = data.add(offset);
                    prefetch(at.cast::<u8>().wrapping_add(ahead));
                    let term = self.term::<F>(Vector::load_first(simd, at, count), row, output);
                    // The compiler would else keep a counter for each address, most of them in memory.
                    (offset, row) = (opaque(offset.wrapping_add(stride)), row + 1);
                    term
                });
                let (mut sum, mut rest) = (F::identity(simd), F::identity(simd));
                for _ in rolled(rows / TREE) {
                    sum = F::merge(sum, tree::<S, T, F>(TREE, inlined!(|_| next())));
                }
                for _ in rolled(rows % TREE) {
                    rest = F::merge(rest, next());
                }
                // SAFETY: these are totals of the matrix.
                unsafe { self.add::<F>(F::merge(sum, rest), first == 0, output) };
                output = opaque(output + lanes);
            }
            first += rows;
        }
    }
}
