//! One kernel on operands as they lie in memory, with no buffer.

use std::ops::Range;

use super::{Kernel, Source};
use crate::element::Element;
use crate::parallel;
use crate::tensor::{InputView, ViewMut};
use crate::walk::Walk;

/// Threads share the elements in multiples of this, so that few cache lines are written by two.
const GRAIN: usize = 256;

/// An operand of [`Kernel::apply`].
#[derive(Clone, Copy)]
pub enum Values<'a, T> {
    /// One for each result.
    Slice(&'a [T]),
    /// The same for every result. Not for a unary function's `x`.
    Scalar(T),
    /// What the output holds before the call.
    InPlace,
}

impl<T: Copy> Kernel<T> {
    /// A unary function ignores `y`.
    #[inline(always)]
    pub fn apply(self, out: &mut [T], x: Values<T>, y: Values<T>) {
        let (count, out) = (out.len(), out.as_mut_ptr());
        let source = |values| match values {
            Values::Slice(values) => Source::Run(values[..count].as_ptr()),
            Values::Scalar(value) => Source::Scalar(value),
            Values::InPlace => Source::Run(out),
        };
        // SAFETY: each run has `count` values, and is `out` itself or a slice that cannot overlap it.
        unsafe { self.call(out, source(x), source(y), count) }
    }
}

/// Applies `kernel` to each run along the innermost axis of `[out, x, y]`, and returns true. It does nothing unless the
/// elements of each run are adjacent or, for a binary function's input, all one, and `workers` then gives a number.
#[inline]
pub fn apply_along_runs<T: Element>(
    kernel: Kernel<T>,
    out: ViewMut,
    [x, y]: [InputView; 2],
    workers: impl FnOnce(&Walk<[usize; 3]>) -> Option<usize>,
) -> bool {
    let views = [out.as_view(), x.or(out.as_view()), y.or(out.as_view())];
    let walk = Walk::new([views[0].shape(), views[1].shape(), views[2].shape()]);
    let strides = walk.inner().strides;
    let is_dense = match kernel {
        Kernel::Unary(_) => matches!(strides, [1, 1, _]),
        Kernel::Binary(_) => matches!(strides, [1, 0 | 1, 0 | 1]),
    };
    let Some(workers) = is_dense.then(|| workers(&walk)).flatten() else { return false };
    let run = |elements: Range<usize>| {
        let (out, x, y) = (views[0].typed_ptr::<T>().cast_mut(), views[1].typed_ptr::<T>(), views[2].typed_ptr::<T>());
        for (offsets, length) in walk.runs(elements) {
            // SAFETY: each run lies within its view, with the strides that were checked. The output is ours, no two
            // ranges have an element in common, and an input is apart from the output or has the same runs.
            unsafe {
                let source = |at: *const T, stride| if stride == 0 { Source::Scalar(*at) } else { Source::Run(at) };
                let (x, y) = (source(x.add(offsets[1]), strides[1]), source(y.add(offsets[2]), strides[2]));
                kernel.call(out.add(offsets[0]), x, y, length);
            }
        }
    };
    let count = walk.count();
    if workers == 1 {
        run(0..count);
    } else {
        // Each worker gets a few ranges, so that one that is held up can be helped.
        let share = count.div_ceil(4 * workers).next_multiple_of(GRAIN);
        parallel::run(workers, count.div_ceil(share), &|_, task| run(task * share..count.min((task + 1) * share)));
    }
    true
}
