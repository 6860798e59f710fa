//! Reduces each output's terms. Eight vectors at a time are merged as a tree, so that no merge waits for the one before,
//! and no term of a sum is rounded more than 30 times.

mod columns;
mod interleaved;
mod rows;

pub use columns::{NARROW_BYTES, most_column_terms};
pub use interleaved::MOST_INTERLEAVED_VECTORS;

use super::terms::{self, Pair, Terms};
use super::{Fold, Form, Matrix};
use crate::element::{Dtype, Element};
use crate::simd::{self, Float, Isa, MAX_VECTOR_BYTES, Mask, Simd, Vector, prefetch, rolled};

const TREE: usize = 8;
const LINE_BYTES: usize = 64;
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
            Form::Interleaved => |call| S::assume().enter(inlined!(|| interleaved::run::<S, T, F>(S::assume(), call))),
            Form::Rows => |call| S::assume().enter(inlined!(|| rows::run::<S, T, F>(S::assume(), call))),
            Form::Columns => |call| S::assume().enter(inlined!(|| columns::run::<S, T, F>(S::assume(), call))),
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
