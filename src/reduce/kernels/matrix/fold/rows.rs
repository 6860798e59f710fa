//! A fold of terms that lie side by side. Each row becomes a vector, and then the lanes of many rows are merged together.

use std::mem::MaybeUninit;

use super::{
    CHAIN, Call, MOST_LANES, MOST_ROUNDINGS, TREE, bytes_of_lane, lost_from, only, prefetch_vectors, store, tree,
};
use crate::reduce::kernels::Reducer;
use crate::reduce::kernels::matrix::Matrix;
use crate::reduce::kernels::matrix::terms::{Operands, Pair, Terms};
use crate::simd::{Float, MAX_VECTOR_BYTES, Mask, Simd, Vector, opaque, rolled};
use crate::sys::LINE_BYTES;

/// A row of so many vectors pays for aligning its loads.
const ALIGNED_VECTORS: usize = 2 * TREE;
/// A row of so many bytes is read from its start and its middle at once, which memory serves sooner.
pub const HALVED_BYTES: usize = 128 << 10;
/// The rows whose vectors become one in registers.
const ABREAST: usize = 4;
/// Rows of up to so many vectors go abreast. Each is one chain, so a sum's rows must be shorter.
const SHORT_VECTORS: usize = 48;
const SHORT_SUM_VECTORS: usize = MOST_ROUNDINGS + 1 - MOST_LANES.ilog2() as usize;
/// The vectors of rows' partial results whose lanes are merged together, enough that no merge waits for another.
const WAITING: usize = 32;

/// Of a long row: a tree, a chain, a compensated total, and the vectors that are left over.
const LONG_ROUNDINGS: usize = TREE.ilog2() as usize + CHAIN + 2 + 1;

/// Terms that are sums themselves have few roundings to spare, so their chain is no worse than a long row.
#[inline(always)]
fn most_chained_vectors(are_terms_sums: bool) -> usize {
    if are_terms_sums { LONG_ROUNDINGS + 1 } else { SHORT_SUM_VECTORS }
}

/// The most times that a term of a sum is rounded, in a row of so many `vectors`.
pub fn row_roundings(vectors: usize, are_terms_sums: bool) -> usize {
    let along = if vectors <= most_chained_vectors(are_terms_sums) { vectors - 1 } else { LONG_ROUNDINGS };
    along + MOST_LANES.ilog2() as usize
}

/// Merges neighbouring lanes. Those of `a` give the first half of the result.
#[inline(always)]
fn halved<S: Simd, T: Float, F: Terms<T>>(a: Pair<S, T>, b: Pair<S, T>) -> Pair<S, T> {
    let (own, other) = (a[0].unzip(b[0]), a[1].unzip(b[1]));
    let merged = F::merge([own[0], other[0]], [own[1], other[1]]);
    [merged[0].order_unzipped(), merged[1].order_unzipped()]
}

#[inline(always)]
fn minus_lanes<S: Simd, T: Float>(simd: S) -> Vector<S, T> {
    const MINUS_LANES: [f64; MOST_LANES] =
        [0., -1., -2., -3., -4., -5., -6., -7., -8., -9., -10., -11., -12., -13., -14., -15.];
    Vector::from_slice(simd, &MINUS_LANES.map(T::from_f64))
}

/// # Safety
/// As for [`super::FoldKernel::call`].
#[inline(always)]
pub(super) unsafe fn run<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    let (&Matrix { data, outputs, terms, stride, ahead, .. }, lanes) = (call.matrix, Vector::<S, T>::LANES);
    let (parameters, totals, identity) = (call.parameters.cast::<T>(), call.totals, F::identity(simd));
    let flipped_bits = Vector::splat(simd, T::from_raw(call.flipped_bits));
    let (mut partials, width) = ([MaybeUninit::<Pair<S, T>>::uninit(); WAITING + 1], 1 + usize::from(F::IS_PAIR));
    let partials = partials.as_mut_ptr().cast::<Vector<S, T>>();
    // SAFETY: there is room for the partial results that wait, and for one more.
    let write = named_inlined!(|row: usize, values: Pair<S, T>| unsafe {
        partials.add(row * width + width - 1).write(values[width - 1]);
        partials.add(row * width).write(values[0]);
    });
    // Short rows are padded to a power of two, and as many as then fit share a vector.
    let padded = if S::INTERLEAVES && stride == terms { terms.next_power_of_two().min(lanes) } else { lanes };
    let (together, mut packing) = (lanes >> padded.ilog2(), None);
    if together > 1 {
        packing = Some(Packing::<T>::new(lanes, terms, padded));
    }
    for first in (0..outputs).step_by(WAITING * together) {
        let (mut rows, mut rounds) = ((WAITING * together).min(outputs - first), padded.ilog2() as usize);
        // SAFETY: each load lies within its row, and each of the `partials` is written before it is read.
        unsafe {
            let partial =
                named_inlined!(|row: usize| [*partials.add(row * width), *partials.add(row * width + width - 1)]);
            if let Some(packing) = &packing {
                let (sources, owners) =
                    (Vector::from_slice(simd, &packing.sources), Vector::from_slice(simd, &packing.owners));
                let minus_position = Vector::from_slice(simd, &packing.minus_positions);
                let is_real = Vector::splat(simd, T::from_f64(-(terms as i32) as f64)).less(minus_position);
                rows = (rows + together - 1) >> together.ilog2();
                let (mut at, mut left, step) =
                    (data.cast::<T>().add(first * terms), (outputs - first) * terms, together * terms);
                for vector in rolled(rows) {
                    let row = first + vector * together;
                    prefetch_vectors::<S, T>(at, ahead, 1);
                    let x = if left >= lanes { Vector::load(simd, at) } else { Vector::load_first(simd, at, left) };
                    (at, left) = (at.wrapping_add(step), left.wrapping_sub(step));
                    let parameter = if F::HAS_PARAMETER {
                        Vector::load_first(simd, parameters.add(row), together).permute(owners)
                    } else {
                        x
                    };
                    let operands = Operands { x: x.permute(sources), parameter, flipped_bits, minus_position };
                    write(vector, only::<S, T, F>(is_real, F::of(operands)));
                }
            } else if const { !S::INTERLEAVES || Vector::<S, T>::LANES < ABREAST } {
                for row in rolled(rows) {
                    write(row, long_row::<S, T, F>(call, first + row, flipped_bits));
                }
            } else {
                let most_short =
                    if F::Reducer::IS_SUM { most_chained_vectors(call.matrix.are_terms_sums) } else { SHORT_VECTORS };
                for number in rolled(rows.div_ceil(ABREAST)) {
                    let (start, count) = (first + number * ABREAST, ABREAST.min(rows - number * ABREAST));
                    let [a, b, c, d] = if !F::IS_RARE && terms <= most_short * lanes {
                        short_rows::<S, T, F>(call, start, count, flipped_bits)
                    } else {
                        for row in rolled(ABREAST) {
                            let is_real = row < count;
                            let total =
                                if is_real { long_row::<S, T, F>(call, start + row, flipped_bits) } else { identity };
                            write(number + row, total);
                        }
                        [partial(number), partial(number + 1), partial(number + 2), partial(number + 3)]
                    };
                    write(number, halved::<S, T, F>(halved::<S, T, F>(a, b), halved::<S, T, F>(c, d)));
                }
                (rows, rounds) = (rows.div_ceil(ABREAST), rounds - ABREAST.ilog2() as usize);
            }
            // Each round makes one vector of two, until each row has a single lane.
            for _ in rolled(rounds) {
                write(rows, identity);
                rows = rows.div_ceil(2);
                for pair in rolled(rows) {
                    write(pair, halved::<S, T, F>(partial(2 * pair), partial(2 * pair + 1)));
                }
            }
            for vector in rolled(rows) {
                store::<S, T, F>(partial(vector), flipped_bits, totals, first + vector * lanes);
            }
        }
    }
}

/// A vector for each of `count` rows from the `first` on. The last row stands in for any that are missing.
///
/// # Safety
/// As for [`super::FoldKernel::call`], and these are rows of the matrix.
#[inline(always)]
unsafe fn short_rows<S: Simd, T: Float, F: Terms<T>>(
    call: &Call,
    first: usize,
    count: usize,
    flipped_bits: Vector<S, T>,
) -> [Pair<S, T>; ABREAST] {
    let (&Matrix { data, terms, stride, ahead, .. }, lanes) = (call.matrix, Vector::<S, T>::LANES);
    let (simd, row) = (flipped_bits.simd, named_inlined!(|number: usize| first + number.min(count - 1)));
    macro_rules! abreast {
        (|$number:ident| $value:expr) => {{
            let each = named_inlined!(|$number: usize| $value);
            [each(0), each(1), each(2), each(3)]
        }};
    }
    // SAFETY: each load lies within its row.
    unsafe {
        let starts = abreast!(|number| data.cast::<T>().add(opaque(row(number) * stride)));
        let parameters = abreast!(|number| match F::HAS_PARAMETER {
            true => Vector::splat(simd, call.parameters.cast::<T>().add(row(number)).read()),
            false => flipped_bits,
        });
        let operands = named_inlined!(|number: usize, minus_position, x| {
            Operands { x, parameter: parameters[number], flipped_bits, minus_position }
        });
        let splat = named_inlined!(|count: usize| Vector::splat(simd, T::from_f64(count as i32 as f64)));
        let prefetch = named_inlined!(|at: usize| {
            if ahead != 0 && (at * T::BYTES).is_multiple_of(LINE_BYTES) {
                abreast!(|number| prefetch_vectors::<S, T>(starts[number].add(at), ahead, 1));
            }
        });
        let last = (terms - 1) / lanes * lanes;
        prefetch(last);
        let (is_real, mut minus_position) = (Mask::between(simd, 0, terms - last), minus_lanes(simd) - splat(last));
        let mut totals = abreast!(|number| {
            let x = Vector::load_first(simd, starts[number].add(last), terms - last);
            only::<S, T, F>(is_real, F::of(operands(number, minus_position, x)))
        });
        // A search goes backwards, so that what it finds replaces what it found.
        let mut passed = 0;
        while passed < last {
            let at = if F::FINDS { last - lanes - passed } else { passed };
            minus_position = minus_position + splat(lanes);
            prefetch(at);
            totals = abreast!(|number| {
                let x = Vector::load(simd, starts[number].add(at));
                F::before(operands(number, minus_position, x), totals[number])
            });
            passed = opaque(passed + lanes);
        }
        totals
    }
}

/// A vector for one row of any length.
///
/// # Safety
/// As for [`super::FoldKernel::call`], and it is a row of the matrix.
#[inline(always)]
unsafe fn long_row<S: Simd, T: Float, F: Terms<T>>(call: &Call, row: usize, flipped_bits: Vector<S, T>) -> Pair<S, T> {
    let (&Matrix { data, terms, stride, ahead, .. }, lanes) = (call.matrix, Vector::<S, T>::LANES);
    let (simd, identity) = (flipped_bits.simd, F::identity(flipped_bits.simd));
    let (mut length, mut minus_position, mut total) = (terms, minus_lanes(simd), identity);
    // SAFETY: each load lies within the row.
    unsafe {
        let mut at = data.cast::<T>().add(row * stride);
        let number = if F::HAS_PARAMETER { call.parameters.cast::<T>().add(row).read() } else { T::ZERO };
        let parameter = Vector::splat(simd, number);
        if F::FINDS && terms >= ALIGNED_VECTORS * lanes {
            let skipped = skipped_by_search::<S, T, F>(at, terms, parameter, ahead);
            let is_number = number.partial_cmp(&T::ZERO).is_some() || F::IS_INTEGER;
            (at, length) = (at.add(skipped), (terms - skipped).min(if is_number { TREE * lanes } else { terms }));
            minus_position = minus_position - Vector::splat(simd, T::from_f64(skipped as i32 as f64));
        }
        let mut next = named_inlined!(|x| {
            let terms = F::of(Operands { x, parameter, flipped_bits, minus_position });
            minus_position = minus_position - Vector::splat(simd, T::from_f64(lanes as f64));
            terms
        });
        // Loads that straddle cache lines are slower. Aligning them changes no bits only if a term may count twice.
        if F::Reducer::IS_IDEMPOTENT && !F::HAS_PARAMETER && terms >= ALIGNED_VECTORS * lanes {
            let skipped = lanes - at.addr() % S::BYTES / T::BYTES;
            (total, at, length) = (next(Vector::load(simd, at)), at.add(skipped), terms - skipped);
        }
        let (mut trees, mut lost, half) = (length / (TREE * lanes), identity, TREE / 2 * lanes);
        let end = at.add(trees * TREE * lanes);
        let is_halved = !F::FINDS && length * T::BYTES >= HALVED_BYTES;
        let (apart, step) = if is_halved { (trees * half, half) } else { (half, 2 * half) };
        while trees > 0 {
            let mut chain = lost;
            for _ in rolled(trees.min(CHAIN)) {
                let starts = [at, at.add(apart)];
                prefetch_vectors::<S, T>(starts[0], ahead, TREE / 2);
                prefetch_vectors::<S, T>(starts[1], ahead, TREE / 2);
                let load =
                    named_inlined!(|vector: usize| Vector::load(simd, starts[vector / 4].add(vector % 4 * lanes)));
                chain = F::merge(chain, tree::<S, T, F>(simd, TREE, inlined!(|vector| next(load(vector)))));
                at = at.add(step);
            }
            let earlier = total;
            (total, trees) = (F::merge(earlier, chain), trees.saturating_sub(CHAIN));
            if F::Reducer::IS_SUM && trees > 0 {
                lost = lost_from(earlier, chain, total);
            }
        }
        let (mut rest, vectors, left) = (identity, length / lanes % TREE, length % lanes);
        for at in rolled(vectors).map(|vector| end.add(vector * lanes)) {
            prefetch_vectors::<S, T>(at, ahead, 1);
            rest = F::merge(rest, next(Vector::load(simd, at)));
        }
        if left > 0 {
            let at = end.add(vectors * lanes);
            prefetch_vectors::<S, T>(at, ahead, 1);
            let last = next(Vector::load_first(simd, at, left));
            rest = F::merge(rest, only::<S, T, F>(Mask::between(simd, 0, left), last));
        }
        F::merge(total, rest)
    }
}

/// How many of the `terms` at the start of a row plainly are not the `parameter`. If that is a number, it is in the next
/// tree, or the row ends before that does.
///
/// # Safety
/// The terms are readable.
#[inline(always)]
unsafe fn skipped_by_search<S: Simd, T: Float, F: Terms<T>>(
    row: *const T,
    terms: usize,
    parameter: Vector<S, T>,
    ahead: usize,
) -> usize {
    let (simd, lanes, mut skipped) = (parameter.simd, Vector::<S, T>::LANES, 0);
    if !F::IS_INTEGER && parameter.unordered(parameter).any() {
        return 0;
    }
    while skipped + TREE * lanes <= terms {
        let mut found = Mask::none(simd);
        for vector in 0..TREE {
            // SAFETY: the tree lies within the row.
            let x = unsafe { Vector::load(simd, row.add(skipped + vector * lanes)) };
            found =
                found | if F::IS_INTEGER { x.cast::<T::Bits>().equal(parameter.cast()) } else { x.equal(parameter) };
        }
        if found.any() {
            break;
        }
        prefetch_vectors::<S, T>(row.wrapping_add(skipped), ahead, TREE);
        skipped += TREE * lanes;
    }
    skipped
}

/// The permutations that give each of several short rows its own part of a vector, and each lane its row's parameter.
struct Packing<T> {
    sources: [u8; MAX_VECTOR_BYTES],
    owners: [u8; MAX_VECTOR_BYTES],
    minus_positions: [T; MOST_LANES],
}

impl<T: Float> Packing<T> {
    #[inline(never)]
    fn new(lanes: usize, terms: usize, padded: usize) -> Self {
        let mut packing = Packing {
            sources: [0; MAX_VECTOR_BYTES],
            owners: [0; MAX_VECTOR_BYTES],
            minus_positions: [T::ZERO; MOST_LANES],
        };
        for lane in rolled(lanes) {
            let (row, position, bytes) =
                (lane >> padded.ilog2(), lane & (padded - 1), lane * T::BYTES..(lane + 1) * T::BYTES);
            packing.sources[bytes.clone()].copy_from_slice(&bytes_of_lane::<T>(row * terms + position)[..T::BYTES]);
            packing.owners[bytes].copy_from_slice(&bytes_of_lane::<T>(row)[..T::BYTES]);
            packing.minus_positions[lane] = T::from_f64(-(position as i32) as f64);
        }
        packing
    }
}
