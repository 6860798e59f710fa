//! Finds the tiles in which the order of an extreme's terms could decide the sign of a zero, or which NaN wins.

use std::marker::PhantomData;

use super::elements::for_each_input_run;
use super::{Call, Kernel, Verdict};
use crate::element::{Dtype, Element};
use crate::simd::{self, Isa, Lane, Simd, Vector};
use crate::tensor::View;

/// Its inputs are a job's results and its terms.
pub static RETRY_MIXED_ZEROS: Kernel = Kernel::fixed("retry-mixed-zeros", |Call { isa, inputs, .. }| {
    let zeros = if inputs[0].dtype() == Dtype::Float32 { zeros::<i32> } else { zeros::<i64> };
    let may_be_wrong = zeros(isa, inputs[0]) != [false; 2] && zeros(isa, inputs[1]) == [true; 2];
    if may_be_wrong { Verdict::Retry } else { Verdict::Done }
});

/// Likewise for halves that were compared as integers, whose results must also hold no NaN.
pub static RETRY_UNORDERED_HALVES: Kernel = Kernel::fixed("retry-unordered-halves", |Call { isa, inputs, .. }| {
    struct ZerosAndNans<'a>(View<'a>);

    impl simd::Kernel for ZerosAndNans<'_> {
        type Output = [bool; 2];

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> [bool; 2] {
            let splat = named_inlined!(|bits: i16| Vector::splat(simd, bits));
            let [least, greatest] = fold(
                self.0,
                [splat(1); 2],
                inlined!(|[least, greatest], bits| {
                    [least.min(bits & splat(i16::MAX)), greatest.max(bits & splat(i16::MAX))]
                }),
            );
            [least.equal(splat(0)).any(), splat(self.0.dtype().infinity_bits()).less(greatest).any()]
        }
    }

    let [has_zero, has_nan] = simd::dispatch(isa, ZerosAndNans(inputs[0]));
    if has_nan || has_zero && zeros::<i16>(isa, inputs[1]) == [true; 2] { Verdict::Retry } else { Verdict::Done }
});

/// Whether a view of floats as wide as `B` holds a +0, and a -0.
fn zeros<B: Element + Lane<Bits = B>>(isa: Isa, view: View) -> [bool; 2] {
    struct Zeros<'a, B>(View<'a>, PhantomData<B>);

    impl<B: Element + Lane<Bits = B>> simd::Kernel for Zeros<'_, B> {
        type Output = [bool; 2];

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> [bool; 2] {
            // As a signed integer -0 is the lowest of all, and so is +0 once its sign is flipped.
            let lowest = Vector::splat(simd, B::LOWEST);
            let [flipped, plain] = fold(
                self.0,
                [Vector::splat(simd, B::ZERO); 2],
                inlined!(|[flipped, plain], bits| [flipped.min(bits ^ lowest), plain.min(bits)]),
            );
            [flipped.equal(lowest).any(), plain.equal(lowest).any()]
        }
    }

    simd::dispatch(isa, Zeros::<B>(view, PhantomData))
}

/// Goes through the bits of the view's elements, some of them twice.
#[inline(always)]
fn fold<S: Simd, B: Element + Lane>(
    view: View,
    mut found: [Vector<S, B>; 2],
    step: impl Fn([Vector<S, B>; 2], Vector<S, B>) -> [Vector<S, B>; 2],
) -> [Vector<S, B>; 2] {
    let (simd, lanes) = (found[0].simd, Vector::<S, B>::LANES);
    let mut visit = named_inlined!(|bits: Vector<S, B>| found = step(found, bits));
    for_each_input_run::<B>(
        view.as_bits(B::DTYPE),
        inlined!(|values| match values.len().checked_sub(lanes) {
            None => {
                for &value in values {
                    visit(Vector::splat(simd, value));
                }
            }
            Some(last) => {
                for values in values.chunks_exact(lanes) {
                    visit(Vector::from_slice(simd, values));
                }
                visit(Vector::from_slice(simd, &values[last..]))
            }
        }),
    );
    found
}
