//! A fold of columns so few that a vector holds several terms of each.

use super::{CHAIN, Call, MOST_LANES, only, prefetch_vectors, read, store, tree};
use crate::reduce::kernels::matrix::Matrix;
use crate::reduce::kernels::matrix::terms::{Operands, Terms};
use crate::simd::{self, Float, Mask, Simd, Vector, rolled};

/// With more than these, a sum would be rounded too often.
pub const MOST_INTERLEAVED_VECTORS: usize = 12 * CHAIN * 4;

/// Each step takes as many whole terms as fit a vector. The lanes after those are read too, and never used.
///
/// # Safety
/// As for [`super::FoldKernel::call`].
#[inline(always)]
pub(super) unsafe fn run<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    let (&Matrix { data, outputs, terms, ahead, batch, batch_stride, .. }, lanes) =
        (call.matrix, Vector::<S, T>::LANES);
    let (identity, flipped_bits) = (F::identity(simd), Vector::splat(simd, T::from_raw(call.flipped_bits)));
    let (together, mut parameters, mut minus_terms) = (lanes / outputs, [T::ZERO; MOST_LANES], [T::ZERO; MOST_LANES]);
    let (step, stepping) = (together * outputs, Vector::splat(simd, T::from_f64(together as i32 as f64)));
    for number in rolled(batch) {
        // SAFETY: each load ends within a matrix, or within the array of three vectors.
        unsafe {
            if F::HAS_PARAMETER {
                let own = std::slice::from_raw_parts(call.parameters.cast::<T>().add(number * outputs), outputs);
                interleave(own, &mut parameters, &mut minus_terms);
            }
            let (parameter, mut minus_position) =
                (Vector::from_slice(simd, &parameters), Vector::from_slice(simd, &minus_terms));
            let mut next = named_inlined!(|x| {
                let terms = F::of(Operands { x, parameter, flipped_bits, minus_position });
                minus_position = minus_position - stepping;
                terms
            });
            let (mut at, mut left, mut total) =
                (data.cast::<T>().add(number * batch_stride), terms * outputs, identity);
            while left >= 4 * lanes {
                let mut chain = identity;
                for _ in rolled(CHAIN.min(left / (4 * lanes))) {
                    prefetch_vectors::<S, T>(at, ahead, 4);
                    chain = F::merge(
                        chain,
                        tree::<S, T, F>(4, inlined!(|vector| next(Vector::load(simd, at.add(vector * step))))),
                    );
                    (at, left) = (at.add(4 * step), left - 4 * step);
                }
                total = F::merge(total, chain);
            }
            let mut rest = identity;
            while left > 0 {
                let count = simd::opaque(left.min(step));
                rest = F::merge(
                    rest,
                    only::<S, T, F>(Mask::between(simd, 0, count), next(Vector::load_first(simd, at, count))),
                );
                (at, left) = (at.add(count), left - count);
            }
            let (all, mut total) = (F::merge(total, rest), identity);
            let all = [all[0], all[usize::from(F::IS_PAIR)], identity[0]];
            for term in rolled(together) {
                total = F::merge(total, read::<S, T, F>(all.as_ptr().cast::<T>().add(term * outputs).cast()));
            }
            store::<S, T, F>(total, flipped_bits, call.totals, number * outputs);
        }
    }
}

/// Gives each lane the parameter of its output, and minus the number of its term.
#[inline(never)]
fn interleave<T: Float>(parameters: &[T], repeated: &mut [T; MOST_LANES], minus_terms: &mut [T; MOST_LANES]) {
    let (mut output, mut minus_term) = (0, T::ZERO);
    for (parameter, own) in repeated.iter_mut().zip(minus_terms) {
        (*parameter, *own, output) = (parameters[output], minus_term, output + 1);
        if output == parameters.len() {
            (output, minus_term) = (0, minus_term - T::from_f64(1.0));
        }
    }
}
