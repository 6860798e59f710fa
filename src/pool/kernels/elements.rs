//! Copies and fills, and the ways in which the other fixed kernels get at a tile's elements.

use std::ops::Range;
use std::slice;

use smallvec::SmallVec;

use super::{Call, Kernel, Verdict};
use crate::element::Element;
use crate::layout;
use crate::tensor::{self, View, ViewMut};
use crate::walk::Walk;

/// Converts, if the dtypes differ.
pub static COPY: Kernel = Kernel::fixed("copy", |call| {
    if call.inputs[0].count() > 0 {
        tensor::copy(call.isa, call.outputs[0].reborrow(), call.inputs[0]);
    }
    Verdict::Done
});

/// Sets the output of each window that has no real tap.
pub static FILL_EMPTY: Kernel = Kernel::fixed("fill-empty", |Call { isa, settings, windows, outputs, .. }| {
    for (axis, pooled) in windows.forward.iter().enumerate() {
        let mut runs = pooled.runs().peekable();
        while let Some(run) = runs.find(|run| run.taps == 0) {
            let (mut first, mut sizes) = ([0; 5], sizes_of(outputs[0].as_view()));
            first[axis + 1] = run.first_output;
            sizes[axis + 1] = 1 + std::iter::from_fn(|| runs.next_if(|run| run.taps == 0)).count();
            tensor::fill(isa, outputs[0].reborrow().part(&first, &sizes), settings.fill);
        }
    }
    Verdict::Done
});

pub(super) fn sizes_of(view: View) -> [usize; 5] {
    view.sizes().try_into().expect("a buffer has five axes")
}

/// The count of a view's elements. Panics unless they have no gaps, in any order of the axes.
#[inline]
fn dense_count(view: View) -> usize {
    let count = view.count();
    assert!(count == 0 || layout::span(view.sizes(), view.strides()) == count, "the buffer has gaps");
    count
}

/// The start and the count of a view's elements. Panics unless they are `T`s with no gaps.
#[inline]
fn dense<T: Element>(view: View) -> (*const T, usize) {
    match dense_count(view) {
        0 => (std::ptr::dangling(), 0),
        count => (view.typed_ptr(), count),
    }
}

/// As [`elements`], whatever their type.
#[inline(never)]
pub(super) fn bytes<'a>(view: View<'a>) -> &'a [u8] {
    match dense_count(view) {
        0 => &[],
        // SAFETY: the slice is exactly the view's elements.
        count => unsafe { slice::from_raw_parts(view.as_ptr(), count * view.dtype().size()) },
    }
}

#[inline(never)]
pub(super) fn bytes_mut<'a>(view: &'a mut ViewMut) -> &'a mut [u8] {
    let view = view.as_view();
    match dense_count(view) {
        0 => &mut [],
        // SAFETY: the slice is exactly the view's elements, and borrows it.
        count => unsafe { slice::from_raw_parts_mut(view.as_ptr().cast_mut(), count * view.dtype().size()) },
    }
}

/// A view's elements in the order of memory. Panics unless they are `T`s with no gaps.
pub(super) fn elements<'a, T: Element>(view: View<'a>) -> &'a [T] {
    let (start, count) = dense(view);
    // SAFETY: the slice is exactly the view's elements.
    unsafe { slice::from_raw_parts(start, count) }
}

/// As [`elements`].
pub(super) fn elements_mut<'a, T: Element>(view: &'a mut ViewMut) -> &'a mut [T] {
    let (start, count) = dense::<T>(view.as_view());
    // SAFETY: the slice is exactly the view's elements, and borrows it.
    unsafe { slice::from_raw_parts_mut(start.cast_mut(), count) }
}

/// Out of line, since it is larger than most of the loops that it serves.
#[inline(never)]
fn walk_of<const N: usize>(views: [View; N]) -> Walk<[usize; N]> {
    Walk::new(views.each_ref().map(View::shape))
}

/// Visits two views of equal sizes, in runs of elements that lie side by side in both.
#[inline(always)]
pub(super) fn for_each_run<T: Element>(output: &mut ViewMut, input: View, mut visit: impl FnMut(&mut [T], &[T])) {
    assert!(output.sizes() == input.sizes());
    if input.count() == 0 {
        return;
    }
    let (walk, to, from) = (walk_of([output.as_view(), input]), output.typed_mut_ptr::<T>(), input.typed_ptr::<T>());
    let [to_step, from_step] = walk.inner().strides;
    for ([to_start, from_start], length) in walk.runs(0..walk.count()) {
        let (runs, length) = if [to_step, from_step] == [1, 1] { (1, length) } else { (length, 1) };
        for run in 0..runs {
            // SAFETY: the walk stays within both views, which have no element in common.
            unsafe {
                let (to, from) = (to.add(to_start + run * to_step), from.add(from_start + run * from_step));
                visit(slice::from_raw_parts_mut(to, length), slice::from_raw_parts(from, length));
            }
        }
    }
}

/// As [`for_each_run`], for one view.
#[inline(always)]
pub(super) fn for_each_input_run<T: Element>(input: View, mut visit: impl FnMut(&[T])) {
    // A small call notices the time that it takes to start a walk.
    if let Some(count) = layout::contiguous_count(input.sizes(), input.strides()).filter(|&count| count > 0) {
        // SAFETY: the slice is exactly the view's elements.
        return visit(unsafe { slice::from_raw_parts(input.typed_ptr(), count) });
    }
    if input.count() == 0 {
        return;
    }
    let (walk, from) = (walk_of([input]), input.typed_ptr::<T>());
    let [step] = walk.inner().strides;
    for ([start], length) in walk.runs(0..walk.count()) {
        let (runs, length) = if step == 1 { (1, length) } else { (length, 1) };
        for run in 0..runs {
            // SAFETY: the walk stays within the view.
            visit(unsafe { slice::from_raw_parts(from.add(start + run * step), length) });
        }
    }
}

/// Visits a box of these `sizes` in parts, each a range of its row-major elements, with a table and a base. Combined,
/// those give each element the `term(axis, index)` of all five axes. Parts that lie alike share a table.
///
/// If the terms of an axis rise evenly, `rise(axis, index)` may give what the index adds to the first.
#[inline(always)]
pub(super) fn for_each_part<T: Copy>(
    sizes: [usize; 5],
    (identity, combine): (T, impl Fn(T, T) -> T),
    (term, rise): (impl Fn(usize, usize) -> T, impl Fn(usize, usize) -> Option<T>),
    mut visit: impl FnMut(Range<usize>, &[T], T),
) {
    /// The table must stay in the first-level cache.
    const TABLE: usize = 1024;

    if sizes.contains(&0) {
        return;
    }
    let extend = named_inlined!(|table: &mut SmallVec<[T; TABLE]>, inner: &[T], axis: usize, indices: Range<usize>| {
        table.clear();
        for index in indices {
            let (term, start) = (term(axis, index), table.len());
            match inner {
                &[only] => table.push(combine(only, term)),
                _ => {
                    table.extend_from_slice(inner);
                    table[start..].iter_mut().for_each(inlined!(|value| *value = combine(*value, term)));
                }
            }
        }
    });
    // The table covers the axes inside `cut` whole, and a stretch of that one.
    let (mut first, mut second, mut cut) = (SmallVec::new(), SmallVec::new(), 4);
    let (mut inner, mut table) = (&mut first, &mut second);
    inner.push(identity);
    while cut > 0 && inner.len() * sizes[cut] <= TABLE {
        extend(table, inner, cut, 0..sizes[cut]);
        (inner, table, cut) = (table, inner, cut - 1);
    }
    for start in (0..sizes[cut]).step_by(TABLE / inner.len()) {
        let (indices, rise) =
            (start..sizes[cut].min(start + TABLE / inner.len()), rise(cut, start).filter(|_| start > 0));
        table.truncate(indices.len() * inner.len());
        if rise.is_none() {
            extend(table, inner, cut, indices);
        }
        let mut at = [0; 5];
        for outer in 0..sizes[..cut].iter().product() {
            let first = (outer * sizes[cut] + start) * inner.len();
            visit(
                first..first + table.len(),
                table,
                (0..cut).fold(rise.unwrap_or(identity), inlined!(|base, axis| combine(base, term(axis, at[axis])))),
            );
            if let Some(axis) = (0..cut).rfind(|&axis| at[axis] + 1 < sizes[axis]) {
                at[axis] += 1;
                at[axis + 1..].fill(0);
            }
        }
    }
}

/// Runs `$body` with `$T` as float32 if `$dtype` is that, and else as float64.
macro_rules! with_float {
    ($dtype:expr, $T:ident => $body:expr) => {
        if $dtype == $crate::element::Dtype::Float32 {
            type $T = f32;
            $body
        } else {
            type $T = f64;
            $body
        }
    };
}

pub(super) use with_float;
