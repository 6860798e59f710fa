//! Reduces each output's terms. Eight vectors at a time are merged as a tree, so that no merge waits for the one before,
//! and no term of a sum is rounded more than 30 times.

use std::mem::MaybeUninit;

use super::terms::{self, Operands, Pair, Terms};
use super::{Fold, Form, Matrix};
use crate::element::{Dtype, Element};
use crate::reduce::kernels::{Access, First, Reducer, Whole};
use crate::simd::{self, Float, Isa, MAX_VECTOR_BYTES, Mask, Simd, Vector, prefetch, rolled};

const TREE: usize = 8;
/// A row of so many vectors pays for aligning its loads.
const ALIGNED_VECTORS: usize = 2 * TREE;
/// The vectors of rows' partial results whose lanes are merged together, enough that no merge waits for another.
const WAITING: usize = 32;
const LINE_BYTES: usize = 64;
const MOST_LANES: usize = MAX_VECTOR_BYTES / 4;
/// The trees of a row that are merged one after another, before they join its total.
const CHAIN: usize = 8;
/// With more than these, a sum would be rounded too often.
pub const MOST_INTERLEAVED_VECTORS: usize = 12 * CHAIN * 4;
pub const MOST_COLUMN_TERMS: usize = 16 * TREE;

struct Call<'a> {
    matrix: &'a Matrix,
    parameters: *const u8,
    flipped_bits: i64,
    totals: [*mut u8; 2],
}

#[derive(Clone, Copy)]
pub struct FoldKernel(unsafe fn(&Call));

impl FoldKernel {
    /// The `lanes` are float32 or float64, and the latter for a fold of int64s.
    pub fn of(fold: Fold, form: Form, lanes: Dtype, isa: Isa) -> FoldKernel {
        struct Choice(Fold, Form, Dtype);

        impl simd::Kernel for Choice {
            type Output = FoldKernel;

            fn run<S: Simd>(self, _: S) -> FoldKernel {
                let Choice(fold, form, lanes) = self;
                macro_rules! either {
                    ($terms:ty) => {
                        if lanes == Dtype::Float32 {
                            kernel::<S, f32, $terms>(form)
                        } else {
                            kernel::<S, f64, $terms>(form)
                        }
                    };
                }
                match fold {
                    Fold::Sum => either!(terms::Plain),
                    Fold::Squares => either!(terms::Squares),
                    Fold::Present => either!(terms::Present),
                    Fold::Moments => either!(terms::Moments),
                    Fold::Largest => either!(terms::Largest),
                    Fold::LargestNumber => either!(terms::LargestNumber),
                    Fold::Find => either!(terms::Find),
                    Fold::FindSigned => either!(terms::FindSigned),
                    _ if lanes != Dtype::Float64 => panic!("an int64 needs wide lanes"),
                    Fold::Digits => kernel::<S, f64, terms::Digits>(form),
                    Fold::LargestInteger => kernel::<S, f64, terms::LargestInteger>(form),
                    Fold::FindInteger => kernel::<S, f64, terms::FindInteger>(form),
                }
            }
        }

        isa.select(Choice(fold, form, lanes))
    }

    /// # Safety
    /// The matrix has terms, and is readable in the kernel's form and lanes. The `parameters` and the `totals` that the
    /// fold uses have a lane for each output, rounded up to whole vectors.
    #[inline]
    pub unsafe fn call(self, matrix: &Matrix, parameters: *const u8, flipped_bits: i64, totals: [*mut u8; 2]) {
        // SAFETY: the contracts are the same, and an `Isa` names only a set that the processor has.
        unsafe { self.0(&Call { matrix, parameters, flipped_bits, totals }) }
    }
}

fn kernel<S: Simd, T: Float + Element, F: Terms<T>>(form: Form) -> FoldKernel {
    // SAFETY: these are called only as `FoldKernel::call` allows.
    FoldKernel(unsafe {
        match form {
            Form::Interleaved => |call| S::assume().enter(inlined!(|| interleaved::<S, T, F>(S::assume(), call))),
            Form::Rows => |call| S::assume().enter(inlined!(|| rows::<S, T, F>(S::assume(), call))),
            Form::Columns => |call| S::assume().enter(inlined!(|| columns::<S, T, F>(S::assume(), call))),
        }
    })
}

/// Of 1, 2, 4 or 8 terms, which it takes in order.
#[inline(always)]
fn tree<S: Simd, T: Float, F: Terms<T>>(count: usize, mut term: impl FnMut(usize) -> Pair<S, T>) -> Pair<S, T> {
    match count {
        1 => term(0),
        // The same tree, in far less code where each lane is an instruction.
        _ if const { !S::INTERLEAVES } => {
            // SAFETY: a register is plain numbers, and its token has no bytes.
            let mut terms: [Pair<S, T>; TREE] = unsafe { std::mem::zeroed() };
            rolled(count).for_each(|place| terms[place] = term(place));
            for later in rolled(count - 1).map(|step| count - 1 - step) {
                let earlier = later - (1 << later.ilog2());
                terms[earlier] = F::merge(terms[earlier], terms[later]);
            }
            terms[0]
        }
        2 => F::merge(term(0), term(1)),
        4 => {
            let [a, b] = [term(0), term(1)];
            F::merge(F::merge(a, term(2)), F::merge(b, term(3)))
        }
        _ => {
            let [a, b, c, d] = [term(0), term(1), term(2), term(3)];
            let [a, b, c, d] = [F::merge(a, term(4)), F::merge(b, term(5)), F::merge(c, term(6)), F::merge(d, term(7))];
            F::merge(F::merge(a, b), F::merge(c, d))
        }
    }
}

/// What a `sum` lacks of its two terms, as in Kahan's summation. It is 0 if the sum is not finite.
#[inline(always)]
fn lost_from<S: Simd, T: Float>(earlier: Vector<S, T>, later: Vector<S, T>, sum: Vector<S, T>) -> Vector<S, T> {
    let (lost, zero) = (later - (sum - earlier), Vector::splat(sum.simd, T::ZERO));
    (lost * zero).equal(zero).select(lost, zero)
}

/// Asks for the elements that lie `ahead` of so many vectors.
#[inline(always)]
fn prefetch_vectors<S: Simd, T>(at: *const T, ahead: usize, vectors: usize) {
    let start = at.cast::<u8>().wrapping_add(ahead);
    for line in 0..(vectors * S::BYTES).div_ceil(LINE_BYTES) {
        prefetch(start.wrapping_add(line * LINE_BYTES));
    }
}

/// Keeps the terms in the lanes of a mask.
#[inline(always)]
fn only<S: Simd, T: Float, F: Terms<T>>(mask: Mask<S, T::Bits>, terms: Pair<S, T>) -> Pair<S, T> {
    let identity = F::identity(mask.simd);
    [mask.select(terms[0], identity[0]), mask.select(terms[1], identity[1])]
}

/// # Safety
/// The one or two vectors that the fold has lie side by side there, at any alignment.
#[inline(always)]
unsafe fn read<S: Simd, T: Float, F: Terms<T>>(at: *const Vector<S, T>) -> Pair<S, T> {
    // SAFETY: the contracts are the same.
    unsafe { [at.read_unaligned(), at.add(usize::from(F::IS_PAIR)).read_unaligned()] }
}

/// # Safety
/// As for [`FoldKernel::call`].
#[inline(always)]
unsafe fn rows<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    const MINUS_LANES: [f64; MOST_LANES] =
        [0., -1., -2., -3., -4., -5., -6., -7., -8., -9., -10., -11., -12., -13., -14., -15.];
    let (&Matrix { data, outputs, terms, stride, ahead }, lanes) = (call.matrix, Vector::<S, T>::LANES);
    let (parameters, totals, identity) = (call.parameters.cast::<T>(), call.totals, F::identity(simd));
    let flipped_bits = Vector::splat(simd, T::from_raw(call.flipped_bits));
    let (minus_lanes, stepping) =
        (Vector::from_slice(simd, &MINUS_LANES.map(T::from_f64)), Vector::splat(simd, T::from_f64(lanes as f64)));
    // Loads that straddle cache lines are slower. Only where a term may count twice does aligning them change no bits.
    let aligns = F::Reducer::IS_IDEMPOTENT && !F::HAS_PARAMETER && terms >= ALIGNED_VECTORS * lanes;
    let (mut length, mut is_left) = (terms, Mask::between(simd, 0, terms % lanes));
    let (mut partials, width) = ([MaybeUninit::<Pair<S, T>>::uninit(); WAITING + 1], 1 + usize::from(F::IS_PAIR));
    let partials = partials.as_mut_ptr().cast::<Vector<S, T>>();
    // SAFETY: there is room for the partial results that wait, and for one more.
    let write = named_inlined!(|row: usize, values: Pair<S, T>| unsafe {
        partials.add(row * width + width - 1).write(values[width - 1]);
        partials.add(row * width).write(values[0]);
    });
    // Short rows are padded to a power of two, and as many as then fit share a vector.
    let padded = if stride == terms { terms.next_power_of_two().min(lanes) } else { lanes };
    let (together, mut packing) = (lanes >> padded.ilog2(), None);
    if together > 1 {
        packing = Some(Packing::<T>::new(lanes, terms, padded));
    }
    for first in (0..outputs).step_by(WAITING * together) {
        let mut rows = (WAITING * together).min(outputs - first);
        // SAFETY: each load lies within its row, and each of the `partials` is written before it is read.
        unsafe {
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
                    write(
                        vector,
                        only::<S, T, F>(
                            is_real,
                            F::of(Operands { x: x.permute(sources), parameter, flipped_bits, minus_position }),
                        ),
                    );
                }
            }
            for row in rolled(if together > 1 { 0 } else { rows }) {
                let (mut at, mut minus_position, mut total) =
                    (data.cast::<T>().add((first + row) * stride), minus_lanes, identity);
                let parameter =
                    Vector::splat(simd, if F::HAS_PARAMETER { parameters.add(first + row).read() } else { T::ZERO });
                if F::FINDS && terms >= ALIGNED_VECTORS * lanes {
                    let skipped = skipped_by_search::<S, T, F>(at, terms, parameter, ahead);
                    let is_number = parameters.add(first + row).read().partial_cmp(&T::ZERO).is_some() || F::IS_INTEGER;
                    (at, length) =
                        (at.add(skipped), (terms - skipped).min(if is_number { TREE * lanes } else { terms }));
                    minus_position = minus_position - Vector::splat(simd, T::from_f64(skipped as i32 as f64));
                }
                let mut next = named_inlined!(|x| {
                    let terms = F::of(Operands { x, parameter, flipped_bits, minus_position });
                    minus_position = minus_position - stepping;
                    terms
                });
                if aligns {
                    let skipped = lanes - at.addr() % S::BYTES / T::BYTES;
                    (total, at, length) = (next(Vector::load(simd, at)), at.add(skipped), terms - skipped);
                    is_left = Mask::between(simd, 0, length % lanes);
                }
                let mut merged = named_inlined!(|vectors: usize| {
                    prefetch_vectors::<S, T>(at, ahead, vectors);
                    let merged =
                        tree::<S, T, F>(vectors, inlined!(|vector| next(Vector::load(simd, at.add(vector * lanes)))));
                    at = at.add(vectors * lanes);
                    merged
                });
                let (mut trees, mut lost) = (length / (TREE * lanes), identity);
                while trees > 0 {
                    let mut chain = lost;
                    for _ in rolled(trees.min(CHAIN)) {
                        chain = F::merge(chain, merged(TREE));
                    }
                    let earlier = total;
                    (total, trees) = (F::merge(earlier, chain), trees.saturating_sub(CHAIN));
                    if F::Reducer::IS_SUM && trees > 0 {
                        lost = [lost_from(earlier[0], chain[0], total[0]), lost_from(earlier[1], chain[1], total[1])];
                    }
                }
                let mut rest = if length & (4 * lanes) != 0 { merged(4) } else { identity };
                if length & (2 * lanes) != 0 {
                    rest = F::merge(rest, merged(2));
                }
                if length & lanes != 0 {
                    rest = F::merge(rest, merged(1));
                }
                if length % lanes > 0 {
                    prefetch_vectors::<S, T>(at, ahead, 1);
                    rest = F::merge(rest, only::<S, T, F>(is_left, next(Vector::load_first(simd, at, length % lanes))));
                }
                write(row, F::merge(total, rest));
            }
            // Each round merges neighbouring lanes of two rows' vectors into one, until each row has a single lane.
            for _ in rolled(padded.ilog2() as usize) {
                write(rows, identity);
                rows = rows.div_ceil(2);
                for pair in rolled(rows) {
                    let (a, b) = (
                        read::<S, T, F>(partials.add(2 * pair * width)),
                        read::<S, T, F>(partials.add((2 * pair + 1) * width)),
                    );
                    let (own, other) = (a[0].unzip(b[0]), a[1].unzip(b[1]));
                    let merged = F::merge([own[0], other[0]], [own[1], other[1]]);
                    write(pair, [merged[0].order_unzipped(), merged[1].order_unzipped()]);
                }
            }
            for vector in rolled(rows) {
                store::<S, T, F>(read::<S, T, F>(partials.add(vector * width)), totals, first + vector * lanes);
            }
        }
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
        let bytes_of =
            |lane: usize| (0x0706_0504_0302_0100 + 0x0101_0101_0101_0101 * (lane * T::BYTES) as u64).to_le_bytes();
        for lane in rolled(lanes) {
            let (row, position, bytes) =
                (lane >> padded.ilog2(), lane & (padded - 1), lane * T::BYTES..(lane + 1) * T::BYTES);
            packing.sources[bytes.clone()].copy_from_slice(&bytes_of(row * terms + position)[..T::BYTES]);
            packing.owners[bytes].copy_from_slice(&bytes_of(row)[..T::BYTES]);
            packing.minus_positions[lane] = T::from_f64(-(position as i32) as f64);
        }
        packing
    }
}

/// Each step takes as many whole terms as fit a vector. The lanes after those are read too, and never used.
///
/// # Safety
/// As for [`FoldKernel::call`].
#[inline(always)]
unsafe fn interleaved<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    let (&Matrix { data, outputs, terms, ahead, .. }, lanes) = (call.matrix, Vector::<S, T>::LANES);
    let (identity, flipped_bits) = (F::identity(simd), Vector::splat(simd, T::from_raw(call.flipped_bits)));
    let (together, mut parameters, mut minus_terms) = (lanes / outputs, [T::ZERO; MOST_LANES], [T::ZERO; MOST_LANES]);
    let (step, stepping) = (together * outputs, Vector::splat(simd, T::from_f64(together as i32 as f64)));
    // SAFETY: each load ends within the matrix, or within the array of three vectors.
    unsafe {
        if F::HAS_PARAMETER {
            interleave(std::slice::from_raw_parts(call.parameters.cast(), outputs), &mut parameters, &mut minus_terms);
        }
        let (parameter, mut minus_position) =
            (Vector::from_slice(simd, &parameters), Vector::from_slice(simd, &minus_terms));
        let mut next = named_inlined!(|x| {
            let terms = F::of(Operands { x, parameter, flipped_bits, minus_position });
            minus_position = minus_position - stepping;
            terms
        });
        let (mut at, mut left, mut total) = (data.cast::<T>(), terms * outputs, identity);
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
        store::<S, T, F>(total, call.totals, 0);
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

/// # Safety
/// A vector at that `output` is writable in each of the `totals` that the fold has.
#[inline(always)]
unsafe fn store<S: Simd, T: Float, F: Terms<T>>(values: Pair<S, T>, totals: [*mut u8; 2], output: usize) {
    // SAFETY: the contracts are the same.
    unsafe {
        values[0].store(totals[0].cast::<T>().add(output));
        if F::IS_PAIR {
            values[1].store(totals[1].cast::<T>().add(output));
        }
    }
}

/// A few rows at a time are read from end to end. They lie far apart, so that each is followed by the row after it, and
/// memory is read in a few long streams.
///
/// # Safety
/// As for [`FoldKernel::call`].
#[inline(always)]
unsafe fn columns<S: Simd, T: Float, F: Terms<T>>(simd: S, call: &Call) {
    let (&Matrix { data, outputs, terms, stride, ahead }, lanes) = (call.matrix, Vector::<S, T>::LANES);
    let (parameters, totals, identity) = (call.parameters.cast::<T>(), call.totals, F::identity(simd));
    let flipped_bits = Vector::splat(simd, T::from_raw(call.flipped_bits));
    // Sums and maxima of float32 do so little that a loop over more than three rows would show.
    let has_half_trees = const { S::INTERLEAVES && T::BYTES == 4 && !F::IS_PAIR && !F::HAS_PARAMETER };
    let mut first = 0;
    while first < terms {
        let rows = match terms - first {
            TREE.. => TREE,
            4.. if has_half_trees => TREE / 2,
            left => left,
        };
        let (start, step) = if rows == TREE { (first / TREE, terms / TREE) } else { (first, 1) };
        // SAFETY: the rows are the matrix's, and the access stays within its outputs.
        unsafe {
            macro_rules! visit {
                ($access:expr, $output:expr, $tree:expr) => {{
                    let (access, output) = ($access, $output);
                    let load = named_inlined!(|from: *const u8| Vector::load(simd, from.cast::<T>().add(output)));
                    let parameter = if F::HAS_PARAMETER { load(parameters.cast()) } else { flipped_bits };
                    let term = named_inlined!(|row: usize| {
                        let row = start + row * step;
                        let at = data.cast::<T>().add(row * stride + output);
                        prefetch(at.cast::<u8>().wrapping_add(ahead));
                        let x = access.load(at, flipped_bits);
                        let minus_position = Vector::splat(simd, T::from_f64(-(row as i32) as f64));
                        F::of(Operands { x, parameter, flipped_bits, minus_position })
                    });
                    let mut sum = identity;
                    if $tree > 0 {
                        sum = tree::<S, T, F>($tree, term);
                    } else {
                        for pair in rolled(rows / 2) {
                            sum = F::merge(sum, F::merge(term(2 * pair), term(2 * pair + 1)));
                        }
                        if rows % 2 == 1 {
                            sum = F::merge(sum, term(rows - 1));
                        }
                    }
                    if first > 0 {
                        sum = F::merge([load(totals[0]), load(totals[usize::from(F::IS_PAIR)])], sum);
                    }
                    store::<S, T, F>(sum, totals, output);
                }};
            }
            let whole = outputs / lanes * lanes;
            if rows == TREE {
                for vector in rolled(outputs / lanes) {
                    visit!(Whole, vector * lanes, TREE);
                }
            } else if has_half_trees && rows == TREE / 2 {
                for vector in rolled(outputs / lanes) {
                    visit!(Whole, vector * lanes, TREE / 2);
                }
            } else {
                for vector in rolled(outputs / lanes) {
                    visit!(Whole, vector * lanes, 0);
                }
            }
            if whole < outputs {
                visit!(First(outputs - whole), whole, 0);
            }
        }
        first += rows;
    }
}
