//! A fold of outputs that lie side by side, so that each has a lane of its own. The matrix is read in bands of rows, and
//! a few vectors of outputs stay in registers while they go down a band. Terms are merged in their order.

use super::{CHAIN, Call, MOST_ROUNDINGS, TREE, prefetch_vectors, store, tree};
use crate::reduce::kernels::matrix::Matrix;
use crate::reduce::kernels::matrix::terms::{Operands, Pair, Terms};
use crate::reduce::kernels::{Access, First, Reducer, Whole};
use crate::simd::{Float, Simd, Vector, opaque, rolled};

/// The vectors that go down a band together.
const ABREAST: usize = 4;
/// The first cache holds a band of this size, and the next.
const BAND_BYTES: usize = 16 << 10;

/// Of a matrix whose rows have so many `bytes`.
#[inline]
pub fn band_rows(bytes: usize) -> usize {
    (BAND_BYTES >> bytes.next_power_of_two().ilog2()).clamp(TREE, CHAIN * TREE)
}

/// With more terms, a sum in a matrix whose rows have up to so many `bytes` would be rounded too often, if it is rounded
/// so many times `later` too.
pub fn most_column_terms(bytes: usize, later: usize) -> usize {
    let left = MOST_ROUNDINGS - later;
    if left < TREE {
        return left + 1;
    }
    // A chain of rows takes seven. The chains of a band are added in turn, and so are the bands.
    let additions = left - (TREE - 1);
    let most = |rows: usize| {
        let chains = (rows / TREE).min(additions + 1);
        TREE * chains * (additions + 2 - chains)
    };
    most(band_rows(bytes)).min(most(band_rows(0)))
}

/// Some rows of one matrix of a batch.
#[derive(Clone, Copy)]
struct Band<S: Simd, T: Float> {
    data: *const T,
    /// The number of its first row.
    first: usize,
    rows: usize,
    stride: usize,
    ahead: usize,
    parameters: *const T,
    totals: [*mut u8; 2],
    flipped_bits: Vector<S, T>,
}

/// Where a vector lies in a row, and among the totals.
#[derive(Clone, Copy, Default)]
struct Place {
    element: usize,
    output: usize,
}

impl Place {
    #[inline(always)]
    fn adjacent<const VECTORS: usize>(lanes: usize) -> [Place; VECTORS] {
        let mut places = [Place::default(); VECTORS];
        for (vector, place) in places.iter_mut().enumerate() {
            *place = Place { element: vector * lanes, output: vector * lanes };
        }
        places
    }
}

/// # Safety
/// As for [`super::FoldKernel::call`].
#[inline(always)]
pub(super) unsafe fn run<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    let (&Matrix { data, outputs, terms, stride, ahead, batch, batch_stride, .. }, lanes) =
        (call.matrix, Vector::<S, T>::LANES);
    let (flipped_bits, height) = (Vector::splat(simd, T::from_raw(call.flipped_bits)), band_rows(outputs * T::BYTES));
    let has_small_matrices = batch > 1 && terms <= 2 * TREE && outputs < ABREAST * lanes;
    let band_of = named_inlined!(|number: usize| Band {
        data: data.cast::<T>().wrapping_add(number * batch_stride),
        first: 0,
        rows: terms,
        parameters: call.parameters.cast::<T>().wrapping_add(number * outputs),
        totals: call.totals_from(number * outputs * T::BYTES),
        stride,
        ahead,
        flipped_bits,
    });
    if const { S::INTERLEAVES && S::NARROWEST_MASKED_LANE <= 4 && !F::IS_RARE } && has_small_matrices {
        // SAFETY: the contracts are the same.
        return unsafe { band_of(0).fold_batch::<F>(call.matrix) };
    }
    // The last vector of a matrix's totals runs into those of the next, which are written later.
    for number in rolled(batch) {
        let mut band = band_of(number);
        while band.first < terms {
            let mut output = 0;
            band.rows = height.min(terms - band.first);
            // SAFETY: these are rows and outputs of the matrix.
            unsafe {
                if const { S::INTERLEAVES } {
                    while output + ABREAST * lanes <= outputs {
                        band.fold_abreast::<F, ABREAST>(Place::adjacent(lanes), output, Whole);
                        output = opaque(output + ABREAST * lanes);
                    }
                }
                while const { !S::INTERLEAVES } && output + lanes <= outputs {
                    band.fold_abreast::<F, 1>(Place::adjacent(lanes), output, Whole);
                    output = opaque(output + lanes);
                }
                while output < outputs {
                    band.fold_part::<F>(output, lanes.min(outputs - output));
                    output = opaque(output + lanes);
                }
            }
            (band.data, band.first) = (band.data.wrapping_add(height * stride), band.first + height);
        }
    }
}

impl<S: Simd, T: Float> Band<S, T> {
    /// # Safety
    /// A vector of parameters at that `output` is readable, if the fold has any.
    #[inline(always)]
    unsafe fn parameter<F: Terms<T>>(self, output: usize) -> Vector<S, T> {
        match F::HAS_PARAMETER {
            // SAFETY: the contracts are the same.
            true => unsafe { Vector::load(self.flipped_bits.simd, self.parameters.add(output)) },
            false => self.flipped_bits,
        }
    }

    /// That of the first row, and what each row takes from it.
    #[inline(always)]
    fn minus_position(self) -> [Vector<S, T>; 2] {
        let splat = named_inlined!(|value: i32| Vector::splat(self.flipped_bits.simd, T::from_f64(value.into())));
        [splat(-(self.first as i32)), splat(1)]
    }

    /// Merges a `sum` into the totals of the bands before.
    ///
    /// # Safety
    /// A vector of each of the fold's totals at that `output` is ours.
    #[inline(always)]
    unsafe fn add<F: Terms<T>>(self, mut sum: Pair<S, T>, output: usize) {
        // SAFETY: the contracts are the same.
        unsafe {
            if self.first > 0 {
                let load = named_inlined!(|plane: usize| Vector::load(
                    sum[0].simd,
                    self.totals[plane].cast::<T>().add(output)
                ));
                sum = F::merge(F::flip([load(0), load(usize::from(F::IS_PAIR))], self.flipped_bits), sum);
            }
            store::<S, T, F>(sum, self.flipped_bits, self.totals, output);
        }
    }

    /// Takes small matrices abreast, and the last stands in for any that are missing. Their last vectors go first, since
    /// those totals run into the next matrix's.
    ///
    /// # Safety
    /// As for [`super::FoldKernel::call`], and this band is the whole of the first `matrix`.
    #[inline(always)]
    unsafe fn fold_batch<F: Terms<T>>(self, matrix: &Matrix) {
        let (&Matrix { outputs, batch, batch_stride, .. }, lanes) = (matrix, Vector::<S, T>::LANES);
        for first in rolled(batch.div_ceil(ABREAST)).map(|four| four * ABREAST) {
            let (mut places, mut output) = ([Place::default(); ABREAST], outputs.next_multiple_of(lanes));
            for (number, place) in places.iter_mut().enumerate() {
                let number = (first + number).min(batch - 1);
                *place = Place { element: number * batch_stride, output: number * outputs };
            }
            while output > 0 {
                output = opaque(output - lanes);
                // SAFETY: these are outputs of matrices of the batch.
                unsafe { self.fold_abreast::<F, ABREAST>(places, output, First(lanes.min(outputs - output))) };
            }
        }
    }

    /// # Safety
    /// As for [`super::FoldKernel::call`], and `access` reads outputs of a matrix at each of the `places` after `output`.
    #[inline(always)]
    unsafe fn fold_abreast<F: Terms<T>, const VECTORS: usize>(
        self,
        places: [Place; VECTORS],
        output: usize,
        access: impl Access<S, T::Bits>,
    ) {
        let Band { data, rows, stride, ahead, flipped_bits, .. } = self;
        let (simd, [mut minus_position, one]) = (flipped_bits.simd, self.minus_position());
        let (identity, mut parameters) = ([F::identity(simd); VECTORS], [flipped_bits; VECTORS]);
        let (mut sums, mut at, mut left) = (identity, data.wrapping_add(output), rows);
        // SAFETY: the rows are the matrix's, and the lanes that are read are its outputs.
        unsafe {
            for (parameter, place) in parameters.iter_mut().zip(places) {
                *parameter = self.parameter::<F>(output + place.output);
            }
            while left > 0 {
                // Only a sum minds a long chain.
                let longest = if F::IS_COMPENSATED { TREE / 2 } else { TREE };
                let (mut chains, count) = (identity, if F::Reducer::IS_SUM { left.min(longest) } else { left });
                for _ in rolled(count) {
                    if access.count().is_none() {
                        prefetch_vectors::<S, T>(at, ahead, VECTORS);
                    }
                    for vector in 0..VECTORS {
                        let (at, parameter) = (at.add(places[vector].element), parameters[vector]);
                        if access.count().is_some() {
                            prefetch_vectors::<S, T>(at, ahead, 1);
                        }
                        let x = access.load(at, Vector::splat(simd, T::ZERO));
                        let term = F::of(Operands { x, parameter, flipped_bits, minus_position });
                        chains[vector] = F::merge_plainly(chains[vector], term);
                    }
                    (at, minus_position) = (at.wrapping_add(stride), minus_position - one);
                }
                for vector in 0..VECTORS {
                    sums[vector] =
                        if F::Reducer::IS_SUM { F::merge(sums[vector], chains[vector]) } else { chains[vector] };
                }
                left -= count;
            }
            for (sum, place) in sums.into_iter().zip(places) {
                self.add::<F>(sum, output + place.output);
            }
        }
    }

    /// # Safety
    /// As for [`super::FoldKernel::call`], and the matrix has `count` outputs from this one on, which fit a vector.
    #[inline(always)]
    unsafe fn fold_part<F: Terms<T>>(self, output: usize, count: usize) {
        let (Band { data, rows, stride, ahead, flipped_bits, .. }, mut offset) = (self, output);
        let (simd, [mut minus_position, one]) = (flipped_bits.simd, self.minus_position());
        // SAFETY: the rows are the matrix's, and the lanes that are read are its outputs.
        unsafe {
            let parameter = self.parameter::<F>(output);
            let mut next = named_inlined!(|| {
                let at = data.add(offset);
                prefetch_vectors::<S, T>(at, ahead, 1);
                let x = Vector::load_first(simd, at, count);
                let term = F::of(Operands { x, parameter, flipped_bits, minus_position });
                // The compiler would else keep a counter for each address, most of them in memory.
                (offset, minus_position) = (opaque(offset.wrapping_add(stride)), minus_position - one);
                term
            });
            let (mut sum, mut rest) = (F::identity(simd), F::identity(simd));
            for _ in rolled(rows / TREE) {
                sum = F::merge(sum, tree::<S, T, F>(simd, TREE, inlined!(|_| next())));
            }
            for _ in rolled(rows % TREE) {
                rest = F::merge(rest, next());
            }
            self.add::<F>(F::merge(sum, rest), output);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_narrower_matrix_of_the_most_terms_is_rounded_too_often() {
        let widths = [4, 256, 300, 1000, 2048, 9000];
        for (later, bytes) in (0..=MOST_ROUNDINGS).flat_map(|later| widths.map(|bytes| (later, bytes))) {
            let terms = most_column_terms(bytes, later);
            for rows in widths.into_iter().filter(|&narrower| narrower <= bytes).map(band_rows) {
                let steps = [terms.min(TREE), terms.min(rows).div_ceil(TREE), terms.div_ceil(rows)];
                let roundings: usize = steps.iter().map(|count| count - 1).sum();
                assert!(roundings + later <= MOST_ROUNDINGS, "{terms} terms of {bytes} bytes, and {later} later");
            }
        }
    }
}
