//! Copying between views, with any strides and any two dtypes. Values convert as [`Element`] says.

#[expect(unsafe_code, reason = "loops over raw memory")]
mod kernels;

use kernels::{CopyKernel, Transfer};

use super::{View, ViewMut};
use crate::element::{Element, with_element};
use crate::layout::PerAxis;
use crate::parallel::{self, Execution};
use crate::simd::Isa;
use crate::trace;
use crate::walk::Shape;

/// About what one core copies in a nanosecond, within its caches.
const BYTES_A_NANOSECOND: usize = 32;
/// A contiguous copy up to this size is over before a second thread could help.
const SMALL_BYTES: usize = 256 << 10;

/// Copies on this thread. Panics unless `from` has the sizes of `to`, or broadcasts to them.
pub fn copy(isa: Isa, mut to: ViewMut, from: View) {
    if kernels::as_one_run(isa, &mut to, &from).is_none() {
        Transfer::with(isa, to, from, |transfer| transfer.run());
    }
}

/// [`copy`], on as many threads as pay. It leaves a note for the trace, so it is for the thread that C called.
pub fn copy_in_parallel(execution: Execution, mut to: ViewMut, from: View) {
    let (isa, width) = (execution.isa, to.dtype().size());
    if to.count() * width <= SMALL_BYTES
        && let Some(kernel) = kernels::as_one_run(isa, &mut to, &from)
    {
        return trace::note(|| describe(isa, &to, &from, kernel, 1, 1));
    }
    let (kernel, slabs, workers) = Transfer::with(isa, to.reborrow(), from, |transfer| {
        let (count, inner) = (transfer.walk().count(), transfer.walk().inner());
        let slowdown = if inner.strides.iter().all(|&stride| stride <= 1) { 1 } else { 3 };
        let workers = parallel::workers(execution, count, count * width / BYTES_A_NANOSECOND * slowdown);
        // Each worker gets a few slabs, so that one that is held up can be helped.
        let (kernel, slabs) =
            if workers == 1 { (transfer.run(), 1) } else { transfer.run_in_slabs(workers, 4 * workers) };
        (kernel, slabs, workers.min(slabs))
    });
    trace::note(|| describe(isa, &to, &from, kernel, slabs, workers));
}

fn describe(isa: Isa, to: &ViewMut, from: &View, kernel: CopyKernel, blocks: usize, threads: usize) -> String {
    let (to, isa) = (to.as_view(), isa.name());
    format!("copy {from} to {to}, {isa} kernel {kernel:?}, blocks {blocks}, threads {threads}")
}

/// Copies between views that have equal counts and any sizes, pairing their elements in row-major order.
#[inline]
pub fn copy_reshaping(execution: Execution, mut to: ViewMut, from: View) {
    if to.sizes().iter().eq(from.sizes()) {
        return copy_in_parallel(execution, to, from);
    }
    let (mut to_strides, mut from_strides) = (PerAxis::new(), PerAxis::new());
    if let Some(to) = to.reborrow().reshaped(from.sizes(), &mut to_strides) {
        copy_in_parallel(execution, to, from);
    } else if let Some(from) = from.reshaped(to.sizes(), &mut from_strides) {
        copy_in_parallel(execution, to, from);
    } else {
        let kernel = kernels::in_row_major_order(execution.isa, to.reborrow(), from);
        trace::note(|| describe(execution.isa, &to, &from, kernel, 1, 1));
    }
}

/// Sets every element to `value`, on this thread.
pub fn fill(isa: Isa, to: ViewMut, value: f64) {
    with_scalar(to, value, &mut |to, scalar| copy(isa, to, scalar));
}

/// [`fill`], on as many threads as pay.
pub fn fill_in_parallel(execution: Execution, to: ViewMut, value: f64) {
    with_scalar(to, value, &mut |to, scalar| copy_in_parallel(execution, to, scalar));
}

/// Gives `body` the view `to`, and a view of `value` in its dtype.
#[inline(always)]
fn with_scalar(to: ViewMut, value: f64, body: &mut impl FnMut(ViewMut, View)) {
    let Shape { sizes, strides } = Shape::SCALAR;
    with_element!(to.dtype(), T => body(to, View::from_slice(&[value.convert::<T>()], sizes, strides)));
}
