//! What averages of floats need besides sums: a division, and a way around a sum that overflows.

use std::marker::PhantomData;

use super::elements::{elements, for_each_run, with_float};
use super::{Call, Kernel, Settings, Verdict};
use crate::element::Element;
use crate::pool::shape::Divisor;
use crate::reduce::kernels::Division;
use crate::reduce::kernels::sliding::{self, Sliding};
use crate::simd::{self, Float, Simd, Vector, vectorised};

/// No sum of terms that are scaled by this overflows: it would take more of them than memory holds.
const SCALE: f64 = 1.0 / (1_u64 << 48) as f64;

/// Divides each value by the epilogue's divisor.
pub static DIVIDE: Kernel = Kernel::fixed("divide", |call| {
    struct Divide<'a, 'b, T>(Call<'a, 'b>, PhantomData<T>);

    impl<T: Float + Element> simd::Kernel for Divide<'_, '_, T> {
        type Output = ();

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) {
            let Call { settings, outputs, inputs, .. } = self.0;
            let (division, lanes) = (Division::<S, T>::by(simd, settings.epilogue.divisor), Vector::<S, T>::LANES);
            for_each_run::<T>(
                &mut outputs[0],
                inputs[0],
                inlined!(|shares, values| {
                    let whole = values.len() / lanes * lanes;
                    for (shares, values) in shares.chunks_exact_mut(lanes).zip(values.chunks_exact(lanes)) {
                        division.of(Vector::from_slice(simd, values)).to_slice(shares);
                    }
                    let (shares, values) = (&mut shares[whole..], &values[whole..]);
                    if !values.is_empty() {
                        // SAFETY: both have so many elements, which are fewer than a vector's.
                        unsafe {
                            let quotients = division.of(Vector::load_first(simd, values.as_ptr(), values.len()));
                            quotients.store_first(shares.as_mut_ptr(), shares.len());
                        }
                    }
                }),
            )
        }
    }

    with_float!(call.inputs[0].dtype(), T => simd::dispatch(call.isa, Divide::<T>(call, PhantomData)));
    Verdict::Done
});

/// The means of float64 windows that slide along the width, with no pads.
pub static SLIDING_MEANS: Kernel =
    Kernel::fixed("sliding-means", |Call { isa, settings, outputs, inputs, workspace, .. }| {
        let divisor = if let Divisor::Fixed(divisor) = settings.divisor { Some(divisor as f64) } else { None };
        let (result, Settings { skips_nan, min_count, .. }) = (sliding::Result::Mean(divisor), *settings);
        let sizes = [outputs[0].sizes(), inputs[0].sizes()].map(|sizes| [sizes[0], sizes[3], sizes[4]]);
        let [to_strides, from_strides] = &mut Default::default();
        let views =
            outputs[0].reborrow().reshaped(&sizes[0], to_strides).zip(inputs[0].reshaped(&sizes[1], from_strides));
        let (to, from) = views.expect("the depth and the height are 1");
        Sliding { skips_nan, min_count, result }.run(isa, to, from, workspace);
        Verdict::Done
    });

/// For a processor with no flag that tells of an overflow.
pub static RETRY_NON_FINITE: Kernel =
    Kernel::fixed("retry-non-finite", |call| if are_finite(call, true) { Verdict::Done } else { Verdict::Retry });

/// Rejects any value that is not finite, or is subnormal.
pub static REJECT_ABNORMAL: Kernel =
    Kernel::fixed("reject-abnormal", |call| if are_finite(call, false) { Verdict::Done } else { Verdict::Reject(0) });

fn are_finite(Call { isa, inputs, .. }: Call, allows_subnormals: bool) -> bool {
    with_float!(inputs[0].dtype(), T => {
        let values = elements::<T>(inputs[0]);
        let is_allowed =
            named_inlined!(move |value: T| value.is_finite() & (allows_subnormals | !value.is_subnormal()));
        vectorised(isa, inlined!(move || values.iter().fold(true, inlined!(|all, &value| all & is_allowed(value)))))
    })
}

pub static SCALE_DOWN: Kernel = Kernel::fixed("scale-down", |Call { isa, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype(), T => vectorised(isa, inlined!(move || {
        for_each_run::<T>(&mut outputs[0], inputs[0], inlined!(|scaled, values| {
            for (scaled, value) in scaled.iter_mut().zip(values) {
                *scaled = value * SCALE as T;
            }
        }))
    })));
    Verdict::Done
});

/// Replaces each mean that is not finite with that of the scaled-down terms, scaled up again.
pub static MEND_OVERFLOW: Kernel = Kernel::fixed("mend-overflow", |Call { isa, settings, outputs, inputs, .. }| {
    with_float!(inputs[0].dtype(), T => vectorised(isa, inlined!(move || {
        // Rounding must not carry a true mean past its terms. A caller's own divisor may.
        let limit = if settings.divisor == Divisor::Count { T::MAX } else { T::INFINITY };
        for_each_run::<T>(&mut outputs[0], inputs[0], inlined!(|means, scaled| {
            for (mean, &scaled) in means.iter_mut().zip(scaled) {
                let mended = if scaled.is_finite() { (scaled / SCALE as T).clamp(-limit, limit) } else { scaled };
                *mean = if mean.is_finite() { *mean } else { mended };
            }
        }))
    })));
    Verdict::Done
});
