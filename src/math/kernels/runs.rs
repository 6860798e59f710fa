//! One kernel on operands as they lie in memory, with no buffer. The output's dtype is one that kernels compute in.

use std::ops::Range;

use super::{Kernel, Source};
use crate::element::Element;
use crate::math::{Function, Operand, Scalar, Step};
use crate::parallel;
use crate::simd::{Float, Isa};
use crate::tensor::{InputView, ViewMut};
use crate::walk::{Shape, Walk};

/// Threads share the elements in multiples of this, so that few cache lines are written by two.
const GRAIN: usize = 256;

/// # Safety
/// An aligned element of this `size` is readable there.
#[inline(always)]
pub unsafe fn scalar_at(at: *const u8, size: usize) -> Source {
    // SAFETY: each arm reads that size.
    Source::Scalar(Scalar(unsafe {
        match size {
            4 => at.cast::<i32>().read().into(),
            8 => at.cast::<i64>().read(),
            2 => at.cast::<i16>().read().into(),
            _ => at.read().into(),
        }
    }))
}

/// Runs `step` and returns true, if `out` is contiguous and each input is the same or has one element.
#[inline(always)]
pub fn apply_to_one_run(isa: Isa, step: &Step, mut out: ViewMut, inputs: &[InputView]) -> bool {
    let (Some(count), dtype, out) = (out.as_view().contiguous_count(), out.dtype(), out.as_mut_ptr()) else {
        return false;
    };
    let source = named_inlined!(|operand: usize| match step.operands[operand] {
        Operand::Scalar(scalar) => Some(Source::Scalar(scalar)),
        Operand::Slot(slot) => match &inputs[slot - 1] {
            InputView::InPlace => Some(Source::Run(out)),
            InputView::Apart(view) => match view.contiguous_count().filter(|_| view.dtype() == dtype)? {
                all if all == count => Some(Source::Run(view.as_ptr())),
                // SAFETY: the view has that element.
                1 => Some(unsafe { scalar_at(view.as_ptr(), dtype.size()) }),
                _ => None,
            },
        },
    });
    let (Some(x), Some(y), Some(z)) = (source(0), source(1), source(2)) else { return false };
    // SAFETY: each run has `count` values of the dtype, and is `out` itself or a view that cannot overlap it.
    unsafe { Kernel::of(step.function, dtype, isa).call(out, &[x, y, z], count) };
    true
}

/// Runs `step` on each run along the innermost axis of `[out, x, y]`, and returns true. It does nothing unless `z` is a
/// scalar, the elements of each run are adjacent or, for an input, all one, and `workers` then gives a number.
#[inline(never)]
pub fn apply_along_runs(
    isa: Isa,
    step: &Step,
    out: ViewMut,
    inputs: &[InputView],
    workers: &dyn Fn(&Walk<[usize; 3]>) -> Option<usize>,
) -> bool {
    let (out, Operand::Scalar(z)) = (out.as_view(), step.operands[2]) else { return false };
    let view = |operand: usize| match step.operands[operand] {
        Operand::Slot(slot) => Some(inputs[slot - 1].or(out)),
        Operand::Scalar(_) => None,
    };
    let views = [view(0), view(1)];
    let shape = |operand: usize| views[operand].map_or(Shape::SCALAR, |view| view.shape());
    let walk = Walk::new([out.shape(), shape(0), shape(1)]);
    let (strides, dtype) = (walk.inner().strides, out.dtype());
    let is_dense = matches!(strides, [1, 0 | 1, 0 | 1]) && views.iter().flatten().all(|view| view.dtype() == dtype);
    let Some(workers) = is_dense.then(|| workers(&walk)).flatten() else { return false };
    let (kernel, size) = (Kernel::of(step.function, dtype, isa), dtype.size());
    let run = |elements: Range<usize>| {
        for (offsets, length) in walk.runs(elements) {
            // SAFETY: each run lies within its view, with the strides that were checked. The output is ours, no two
            // ranges have an element in common, and an input is apart from the output or has the same runs.
            unsafe {
                let source = |operand: usize| match (step.operands[operand], views[operand]) {
                    (Operand::Scalar(scalar), _) => Source::Scalar(scalar),
                    (_, view) => {
                        let at = view.unwrap_or(out).as_ptr().add(offsets[operand + 1] * size);
                        if strides[operand + 1] == 0 { scalar_at(at, size) } else { Source::Run(at) }
                    }
                };
                let sources = [source(0), source(1), Source::Scalar(z)];
                kernel.call(out.as_ptr().add(offsets[0] * size).cast_mut(), &sources, length);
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

/// Sets each of `out` to a function of `x`, or else of itself, and of `y`.
#[inline]
pub fn apply_to_slice<T: Float + Element>(isa: Isa, function: Function, out: &mut [T], x: Option<&[T]>, y: f64) {
    let (count, out, y) = (out.len(), out.as_mut_ptr(), Source::Scalar(Scalar::of_real(T::DTYPE, y)));
    let x = Source::Run(x.map_or(out.cast_const(), |x| x[..count].as_ptr()).cast());
    // SAFETY: the run has `count` values, and is `out` itself or a slice that cannot overlap it.
    unsafe { Kernel::of(function, T::DTYPE, isa).call(out.cast(), &[x, y, y], count) }
}
