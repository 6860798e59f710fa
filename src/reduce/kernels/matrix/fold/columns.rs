//! A fold of outputs that lie side by side, so that each has a lane of its own. The matrix is read in bands of rows, and
//! a few vectors of outputs stay in registers while they go down a band. Terms are merged in their order.

use super::{CHAIN, Call, MOST_ROUNDINGS, TREE, prefetch_vectors, store, tree};
use crate::reduce::kernels::Reducer;
use crate::reduce::kernels::matrix::Matrix;
use crate::reduce::kernels::matrix::terms::{Operands, Pair, Terms};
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

/// With more terms, a sum in a matrix whose rows have up to so many `bytes` would be rounded too often.
pub fn most_column_terms(bytes: usize) -> usize {
    let within_band = (TREE - 1) + (band_rows(bytes) / TREE - 1);
    band_rows(bytes) * (MOST_ROUNDINGS - within_band + 1)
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

/// # Safety
/// As for [`super::FoldKernel::call`].
#[inline(always)]
pub(super) unsafe fn run<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    let (&Matrix { data, outputs, terms, stride, ahead, batch, batch_stride }, lanes) =
        (call.matrix, Vector::<S, T>::LANES);
    let (flipped_bits, height) = (Vector::splat(simd, T::from_raw(call.flipped_bits)), band_rows(outputs * T::BYTES));
    // The last vector of a matrix's totals runs into those of the next, which come later.
    for number in rolled(batch) {
        let mut band = Band {
            data: data.cast::<T>().wrapping_add(number * batch_stride),
            first: 0,
            rows: 0,
            parameters: call.parameters.cast::<T>().wrapping_add(number * outputs),
            totals: call.totals_from(number * outputs * T::BYTES),
            stride,
            ahead,
            flipped_bits,
        };
        while band.first < terms {
            let mut output = 0;
            band.rows = height.min(terms - band.first);
            // SAFETY: these are rows and outputs of the matrix.
            unsafe {
                if const { S::INTERLEAVES } {
                    while output + ABREAST * lanes <= outputs {
                        band.fold_whole::<F, ABREAST>(output);
                        output = opaque(output + ABREAST * lanes);
                    }
                }
                while const { !S::INTERLEAVES } && output + lanes <= outputs {
                    band.fold_whole::<F, 1>(output);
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

    /// # Safety
    /// As for [`super::FoldKernel::call`], and the matrix has so many `VECTORS` of outputs from this one on.
    #[inline(always)]
    unsafe fn fold_whole<F: Terms<T>, const VECTORS: usize>(self, output: usize) {
        let (Band { data, rows, stride, ahead, flipped_bits, .. }, lanes) = (self, Vector::<S, T>::LANES);
        let (simd, [mut minus_position, one]) = (flipped_bits.simd, self.minus_position());
        let (identity, mut parameters) = ([F::identity(simd); VECTORS], [flipped_bits; VECTORS]);
        let (mut sums, mut at, mut left) = (identity, data.wrapping_add(output), rows);
        // SAFETY: the rows are the matrix's, and the lanes that are read are its outputs.
        unsafe {
            for (vector, parameter) in parameters.iter_mut().enumerate() {
                *parameter = self.parameter::<F>(output + vector * lanes);
            }
            while left > 0 {
                // Only a sum minds a long chain.
                let (mut chains, count) = (identity, if F::Reducer::IS_SUM { left.min(TREE) } else { left });
                for _ in rolled(count) {
                    prefetch_vectors::<S, T>(at, ahead, VECTORS);
                    for vector in 0..VECTORS {
                        let (x, parameter) = (Vector::load(simd, at.add(vector * lanes)), parameters[vector]);
                        let term = F::of(Operands { x, parameter, flipped_bits, minus_position });
                        chains[vector] = F::merge(chains[vector], term);
                    }
                    (at, minus_position) = (at.wrapping_add(stride), minus_position - one);
                }
                for vector in 0..VECTORS {
                    sums[vector] =
                        if F::Reducer::IS_SUM { F::merge(sums[vector], chains[vector]) } else { chains[vector] };
                }
                left -= count;
            }
            for (vector, &sum) in sums.iter().enumerate() {
                self.add::<F>(sum, output + vector * lanes);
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
                sum = F::merge(sum, tree::<S, T, F>(TREE, inlined!(|_| next())));
            }
            for _ in rolled(rows % TREE) {
                rest = F::merge(rest, next());
            }
            self.add::<F>(F::merge(sum, rest), output);
        }
    }
}
