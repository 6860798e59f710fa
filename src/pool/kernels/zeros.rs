//! Finds the tiles in which the order of a maximum's terms could decide the sign of a zero.

use std::marker::PhantomData;

use super::elements::for_each_input_run;
use super::{Call, Kernel, Verdict};
use crate::element::{Dtype, Element};
use crate::simd::{self, Isa, Lane, Simd, Vector};
use crate::tensor::View;

/// Its inputs are a job's results and its terms.
pub static RETRY_MIXED_ZEROS: Kernel = Kernel::fixed("retry-mixed-zeros", |Call { isa, inputs, .. }| {
    let zeros = if inputs[0].dtype() == Dtype::Float32 { zeros::<f32> } else { zeros::<f64> };
    let may_be_wrong = zeros(isa, inputs[0]) != [false; 2] && zeros(isa, inputs[1]) == [true; 2];
    if may_be_wrong { Verdict::Retry } else { Verdict::Done }
});

/// Whether the view holds a +0, and a -0.
fn zeros<T: Element + Lane>(isa: Isa, view: View) -> [bool; 2] {
    struct Search<'a, T>(View<'a>, PhantomData<T>);

    impl<T: Element + Lane> simd::Kernel for Search<'_, T> {
        type Output = [bool; 2];

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> [bool; 2] {
            // As a signed integer -0 is the lowest of all, and so is +0 once its sign is flipped.
            let (lowest, lanes) = (Vector::splat(simd, T::Bits::LOWEST), Vector::<S, T>::LANES);
            let [mut flipped, mut plain] = [Vector::splat(simd, T::Bits::default()); 2];
            let mut search = named_inlined!(|values: Vector<S, T>| {
                (flipped, plain) = (flipped.min(values.cast() ^ lowest), plain.min(values.cast()))
            });
            for_each_input_run::<T>(
                self.0,
                inlined!(|values| match values.len().checked_sub(lanes) {
                    None => values.iter().for_each(inlined!(|&value| search(Vector::splat(simd, value)))),
                    Some(last) => {
                        values
                            .chunks_exact(lanes)
                            .for_each(inlined!(|values| search(Vector::from_slice(simd, values))));
                        search(Vector::from_slice(simd, &values[last..]))
                    }
                }),
            );
            [flipped.equal(lowest).any(), plain.equal(lowest).any()]
        }
    }

    simd::dispatch(isa, Search::<T>(view, PhantomData))
}
