//! Reduces each output's terms. They are merged in short chains and trees, so that few merges wait for the one before, and
//! no term of a sum is rounded often.

mod columns;
mod interleaved;
mod rows;

pub use columns::{band_rows, most_column_terms};
pub use rows::{HALVED_BYTES, row_roundings};

use super::terms::{self, Pair, Terms};
use super::{Fold, Form, Matrix, prefetch_vectors};
use crate::element::{Dtype, Element};
use crate::simd::{self, Float, Isa, MAX_VECTOR_BYTES, Mask, Simd, Vector, rolled};

const TREE: usize = 8;
/// Of a term of a sum. With two more for the result, its error is within 16 epsilons.
const MOST_ROUNDINGS: usize = 30;
const MOST_LANES: usize = MAX_VECTOR_BYTES / 4;
/// The trees that are merged one after another, before they join a total.
const CHAIN: usize = 8;

struct Call<'a> {
    matrix: &'a Matrix,
    parameters: *const u8,
    flipped_bits: i64,
    totals: [*mut u8; 2],
}

impl Call<'_> {
    #[inline(always)]
    fn totals_from(&self, byte: usize) -> [*mut u8; 2] {
        [self.totals[0].wrapping_add(byte), self.totals[1].wrapping_add(byte)]
    }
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
                    Fold::Compensated => either!(terms::Compensated),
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
    /// fold uses have a lane for each output, and those of the last matrix of a batch are rounded up to whole vectors.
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
            Form::Interleaved if const { !S::INTERLEAVES } => panic!("the portable kernels have no such form"),
            Form::Rows if const { F::IS_COMPENSATED } => panic!("rows are compensated as their terms are made"),
            Form::Interleaved => |call| S::assume().enter(inlined!(|| interleaved::run::<S, T, F>(S::assume(), call))),
            Form::Rows => |call| S::assume().enter(inlined!(|| rows::run::<S, T, F>(S::assume(), call))),
            Form::Columns => |call| S::assume().enter(inlined!(|| columns::run::<S, T, F>(S::assume(), call))),
        }
    })
}

/// Of 4 or 8 terms. It takes them in order, and merges neighbours.
#[inline(always)]
fn tree<S: Simd, T: Float, F: Terms<T>>(
    simd: S,
    count: usize,
    mut term: impl FnMut(usize) -> Pair<S, T>,
) -> Pair<S, T> {
    // Chains of four take far less code where each lane is an instruction.
    if const { !S::INTERLEAVES } {
        let mut total = F::identity(simd);
        for first in rolled(count / 4).map(|four| 4 * four) {
            let chain = rolled(4)
                .fold(F::identity(simd), inlined!(|chain, place| F::merge_plainly(chain, term(first + place))));
            total = F::merge(total, chain);
        }
        return total;
    }
    let mut four = named_inlined!(|first: usize| {
        let earlier = F::merge_plainly(term(first), term(first + 1));
        F::merge_plainly(earlier, F::merge_plainly(term(first + 2), term(first + 3)))
    });
    if count == 4 { four(0) } else { F::merge_plainly(four(0), four(4)) }
}

/// What each of some `sums` lacks of its two terms, as in Kahan's summation. It is 0 if the sum is not finite.
#[inline(always)]
fn lost_from<S: Simd, T: Float>(earlier: Pair<S, T>, later: Pair<S, T>, sums: Pair<S, T>) -> Pair<S, T> {
    let zero = Vector::splat(sums[0].simd, T::ZERO);
    let lost = named_inlined!(|plane: usize| {
        let lost = later[plane] - (sums[plane] - earlier[plane]);
        (lost * zero).equal(zero).select(lost, zero)
    });
    [lost(0), lost(1)]
}

/// Keeps the terms in the lanes of a mask.
#[inline(always)]
fn only<S: Simd, T: Float, F: Terms<T>>(mask: Mask<S, T::Bits>, terms: Pair<S, T>) -> Pair<S, T> {
    let identity = F::identity(mask.simd);
    [mask.select(terms[0], identity[0]), mask.select(terms[1], identity[1])]
}

/// What a permutation takes for a `lane`, and some bytes after that.
#[inline(always)]
fn bytes_of_lane<T: Float>(lane: usize) -> [u8; 8] {
    (0x0706_0504_0302_0100 + 0x0101_0101_0101_0101 * (lane * T::BYTES) as u64).to_le_bytes()
}

/// # Safety
/// A vector at that `output` is writable in each of the `totals` that the fold has.
#[inline(always)]
unsafe fn store<S: Simd, T: Float, F: Terms<T>>(
    values: Pair<S, T>,
    flipped_bits: Vector<S, T>,
    totals: [*mut u8; 2],
    output: usize,
) {
    let values = F::flip(values, flipped_bits);
    // SAFETY: the contracts are the same.
    unsafe {
        values[0].store(totals[0].cast::<T>().add(output));
        if F::IS_PAIR {
            values[1].store(totals[1].cast::<T>().add(output));
        }
    }
}
