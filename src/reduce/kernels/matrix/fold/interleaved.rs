//! A fold of columns so few that a vector holds several terms of each.

use super::{CHAIN, Call, MOST_LANES, bytes_of_lane, lost_from, only, prefetch_vectors, store, tree};
use crate::reduce::kernels::Reducer;
use crate::reduce::kernels::matrix::Matrix;
use crate::reduce::kernels::matrix::terms::{Operands, Terms};
use crate::simd::{self, Float, MAX_VECTOR_BYTES, Mask, Simd, Vector, rolled};

/// Each step takes as many whole terms as fit a vector. The lanes after those are read too, and never used.
///
/// # Safety
/// As for [`super::FoldKernel::call`].
#[inline(always)]
pub(super) unsafe fn run<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    let (&Matrix { data, outputs, terms, ahead, batch, batch_stride, .. }, lanes) =
        (call.matrix, Vector::<S, T>::LANES);
    let (identity, flipped_bits) = (F::identity(simd), Vector::splat(simd, T::from_raw(call.flipped_bits)));
    let (together, interleaving) =
        (lanes / outputs, F::HAS_PARAMETER.then(inlined!(|| Interleaving::<T>::new(outputs))));
    let (step, stepping) = (together * outputs, Vector::splat(simd, T::from_f64(together as i32 as f64)));
    for number in rolled(batch) {
        // SAFETY: each load ends within a matrix, or within the whole vectors of its parameters.
        unsafe {
            let (mut parameter, mut minus_position) = (flipped_bits, flipped_bits);
            if let Some(Interleaving { owners, minus_terms }) = &interleaving {
                let own = Vector::load(simd, call.parameters.cast::<T>().add(number * outputs));
                (parameter, minus_position) =
                    (own.permute(Vector::from_slice(simd, owners)), Vector::from_slice(simd, minus_terms));
            }
            let mut next = named_inlined!(|x| {
                let terms = F::of(Operands { x, parameter, flipped_bits, minus_position });
                minus_position = minus_position - stepping;
                terms
            });
            let (mut at, mut left, mut total) =
                (data.cast::<T>().add(number * batch_stride), terms * outputs, identity);
            let mut lost = identity;
            while left >= 4 * lanes {
                let mut chain = lost;
                for _ in rolled(CHAIN.min(left / (4 * lanes))) {
                    prefetch_vectors::<S, T>(at, ahead, 4);
                    chain = F::merge(
                        chain,
                        tree::<S, T, F>(simd, 4, inlined!(|vector| next(Vector::load(simd, at.add(vector * step))))),
                    );
                    (at, left) = (at.add(4 * step), left - 4 * step);
                }
                let earlier = total;
                total = F::merge(earlier, chain);
                if F::Reducer::IS_SUM && !F::IS_COMPENSATED && left >= 4 * lanes {
                    lost = lost_from(earlier, chain, total);
                }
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
            let (all, mut sources) = (F::merge(total, rest), Vector::byte_positions(simd));
            total = all;
            for _ in rolled(together - 1) {
                sources = (sources + Vector::splat(simd, (outputs * T::BYTES) as u8))
                    & Vector::splat(simd, S::BYTES as u8 - 1);
                total = F::merge(total, [all[0].permute(sources), all[1].permute(sources)]);
            }
            store::<S, T, F>(total, flipped_bits, call.totals, number * outputs);
        }
    }
}

/// For each lane, the bytes of its output's lane, and minus the number of its term.
struct Interleaving<T> {
    owners: [u8; MAX_VECTOR_BYTES],
    minus_terms: [T; MOST_LANES],
}

impl<T: Float> Interleaving<T> {
    #[inline(never)]
    fn new(outputs: usize) -> Self {
        let mut all = Interleaving { owners: [0; MAX_VECTOR_BYTES], minus_terms: [T::ZERO; MOST_LANES] };
        let (mut output, mut minus_term) = (0, T::ZERO);
        for (owner, own) in all.owners.chunks_exact_mut(T::BYTES).zip(&mut all.minus_terms) {
            owner.copy_from_slice(&bytes_of_lane::<T>(output)[..T::BYTES]);
            (*own, output) = (minus_term, output + 1);
            if output == outputs {
                (output, minus_term) = (0, minus_term - T::from_f64(1.0));
            }
        }
        all
    }
}
