//! Copying between views, with any strides and any two dtypes. Values convert as [`Element`] says.

#[expect(unsafe_code, reason = "loops over raw memory")]
mod kernels;

use std::sync::OnceLock;

use kernels::{CopyKernel, Transfer};

use super::{InputView, View, ViewMut, Zip};
use crate::element::{Element, with_element};
use crate::layout::PerAxis;
use crate::parallel::{self, Execution};
use crate::simd::Isa;
use crate::trace;
use crate::walk::{Cut, Shape};

/// About what one core copies in a nanosecond, within its caches.
const BYTES_A_NANOSECOND: usize = 32;
/// A contiguous copy up to this size is over before a second thread could help.
const SMALL_BYTES: usize = 256 << 10;

/// Copies on this thread. Panics unless `from` has the sizes of `to`, or broadcasts to them.
pub fn copy(isa: Isa, mut to: ViewMut, from: View) {
    if kernels::as_one_run(isa, &mut to, &from).is_none() {
        Transfer::with(isa, to, from, |transfer| transfer.run(0));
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
    let (workers, kernel) = Transfer::with(isa, to.reborrow(), from, |transfer| {
        let (count, inner) = (transfer.walk().count(), transfer.walk().inner());
        let slowdown = if inner.strides.iter().all(|&stride| stride <= 1) { 1 } else { 3 };
        let workers = parallel::workers(execution, count, count * width / BYTES_A_NANOSECOND * slowdown);
        (workers, (workers == 1).then(|| transfer.run(0)))
    });
    match kernel {
        Some(kernel) => trace::note(|| describe(isa, &to, &from, kernel, 1, 1)),
        None => copy_in_slabs(isa, workers, to, from),
    }
}

/// Each worker gets a few slabs, so that one that is held up can be helped.
#[inline(never)]
fn copy_in_slabs(isa: Isa, workers: usize, mut to: ViewMut, from: View) {
    let (bytes, inputs, slabs) = (to.count() * to.dtype().size(), [InputView::Apart(from)], 4 * workers);
    let (first_kernel, mut blocks) = (OnceLock::new(), 0);
    let shared = Zip::with(to.reborrow(), &inputs, 0, Cut::Slabs(slabs), |zip| {
        blocks = zip.blocks().count();
        // With a task for each slab, a range is one block.
        zip.for_each_range(workers, slabs, |_, cursor| {
            let is_first = cursor.offset(0) == 0;
            let (to, input) = cursor.write();
            let InputView::Apart(from) = input(1) else { unreachable!("the source has a view of its own") };
            let kernel = Transfer::with(isa, to, from, |transfer| transfer.run(bytes));
            if is_first {
                _ = first_kernel.set(kernel);
            }
        });
        Ok(())
    });
    match (shared, first_kernel.into_inner()) {
        (Ok(()), Some(kernel)) => trace::note(|| describe(isa, &to, &from, kernel, blocks, workers.min(blocks))),
        // There was no memory to plan the slabs, and one thread needs none.
        _ => copy_in_parallel(Execution { isa, threads: 1 }, to, from),
    }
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
