//! Copying between raw views, with any strides and any two dtypes.
//!
//! A walk leaves two axes to a kernel: the one along which the destination is finest, and the one for the source.

mod convert;
mod fill;
mod moves;
#[cfg(target_arch = "x86_64")]
mod streamed;
mod transpose;

use std::ops::Range;

use super::{Axis, View, Walk};
use crate::element::{Dtype, Element, with_element};
use crate::parallel::{self, Execution};
use crate::simd::Isa;

/// About what one core copies in a nanosecond, within its caches.
const BYTES_A_NANOSECOND: usize = 32;

const CACHE_LINE: usize = 64;

/// From this many bytes on, `memcpy` and string instructions are worth their start.
const LONG_ROW: usize = 2048;

/// Two axes of a copy. Each axis holds the destination's stride, then the source's.
#[derive(Clone, Copy)]
struct Plane {
    to: *mut u8,
    from: *const u8,
    rows: Axis<2>,
    columns: Axis<2>,
}

impl Plane {
    /// Whether the destination is dense along the columns, and the source only along the rows.
    fn is_transpose(&self) -> bool {
        self.columns.strides[0] == 1 && self.columns.strides[1] > 1 && self.rows.strides[1] == 1 && self.rows.size > 1
    }

    fn part(&self, copier: Copier, rows: Range<usize>, columns: Range<usize>) -> Plane {
        let offset = |side: usize| rows.start * self.rows.strides[side] + columns.start * self.columns.strides[side];
        Plane {
            to: self.to.wrapping_add(offset(0) * copier.to.size()),
            from: self.from.wrapping_add(offset(1) * copier.from.size()),
            rows: Axis { size: rows.len(), ..self.rows },
            columns: Axis { size: columns.len(), ..self.columns },
        }
    }

    /// The destination's and the source's element at a row and a column.
    #[inline(always)]
    fn at<To, From>(&self, row: usize, column: usize) -> (*mut To, *const From) {
        let offset = |side: usize| row * self.rows.strides[side] + column * self.columns.strides[side];
        (self.to.cast::<To>().wrapping_add(offset(0)), self.from.cast::<From>().wrapping_add(offset(1)))
    }
}

/// What stays the same for every plane of a copy.
#[derive(Clone, Copy)]
struct Copier {
    isa: Isa,
    to: Dtype,
    from: Dtype,
    /// Of the whole destination.
    bytes: usize,
}

impl Copier {
    #[inline]
    fn new(isa: Isa, to: &View, from: &View) -> Self {
        Copier { isa, to: to.dtype, from: from.dtype, bytes: to.count() * to.dtype.size() }
    }

    /// # Safety
    /// As for [`copy`].
    #[inline]
    unsafe fn plane(self, plane: &Plane) {
        // SAFETY: the contracts are the same.
        unsafe {
            if self.to == self.from { moves::plane(self.isa, self.to, plane) } else { convert::plane(self, plane) }
        }
    }

    /// # Safety
    /// As for [`copy`].
    unsafe fn walk(self, walk: &mut Walk<2>) {
        if let ([columns], [to, from]) = (walk.axes(), walk.origins()) {
            // SAFETY: the one row is all of the caller's views.
            return unsafe { self.plane(&Plane { to, from, rows: Axis::SINGLE, columns: *columns }) };
        }
        let columns = walk.take_axis(0);
        let finer_in_source = |&(_, axis): &(usize, &Axis<2>)| (1..columns.strides[1]).contains(&axis.strides[1]);
        let finest = walk.axes().iter().enumerate().filter(finer_in_source).min_by_key(|(_, axis)| axis.strides[1]);
        let rows = walk.take_axis(finest.map_or(0, |(place, _)| place));
        let [to_step, from_step] = walk.row().strides;
        for ([to, from], planes) in walk.rows(0..walk.count()) {
            for index in 0..planes {
                let to = to.wrapping_add(index * to_step * self.to.size());
                let from = from.wrapping_add(index * from_step * self.from.size());
                let plane = Plane { to, from, rows, columns };
                #[cfg(target_arch = "x86_64")]
                // SAFETY: each plane is part of the caller's views.
                if self.bytes >= streamed::LEAST_BYTES && unsafe { streamed::plane(self, &plane) } {
                    continue;
                }
                // SAFETY: as above.
                unsafe { self.plane(&plane) };
            }
        }
    }
}

/// Copies `from`, whose sizes are those of `to` or broadcast to them, on this thread. Values convert as
/// [`Element`] says.
///
/// # Safety
/// The elements of `from` are readable and those of `to` writable. Both are aligned, and no byte of `to` is in `from`
/// or in use on another thread.
pub unsafe fn copy(isa: Isa, to: View, from: View) {
    // SAFETY: the contracts are the same.
    unsafe { Copier::new(isa, &to, &from).walk(&mut Walk::new([to, from])) }
}

/// [`copy`], on as many threads as pay.
///
/// # Safety
/// As for [`copy`], and `to` does not overlap itself.
pub unsafe fn copy_in_parallel(execution: Execution, to: View, from: View) {
    let copier = Copier::new(execution.isa, &to, &from);
    let mut walk = Walk::new([to, from]);
    let slowdown = if walk.row().strides.iter().all(|&stride| stride <= 1) { 1 } else { 3 };
    let workers = parallel::workers(execution, walk.count(), copier.bytes / BYTES_A_NANOSECOND * slowdown);
    if workers == 1 {
        // SAFETY: the contracts are the same.
        return unsafe { copier.walk(&mut walk) };
    }
    // An axis that either side is finest on is cut only in runs that fill cache lines and vectors.
    let grain = |axis: &Axis<2>| if axis.strides.contains(&1) { 64 } else { 1 };
    let pieces = |axis: &Axis<2>| axis.size.div_ceil(grain(axis)).min(4 * workers);
    let (place, axis) =
        walk.axes().iter().enumerate().max_by_key(|(_, axis)| pieces(axis)).expect("a walk has an axis");
    let length = axis.size.div_ceil(pieces(axis)).next_multiple_of(grain(axis));
    parallel::run(workers, axis.size.div_ceil(length), &|_, task| {
        // SAFETY: the slabs are disjoint parts of the caller's views.
        unsafe { copier.walk(&mut walk.slab(place, task * length..axis.size.min((task + 1) * length))) }
    });
}

/// Copies between views with equal counts and unrelated sizes, each in row-major order.
///
/// # Safety
/// As for [`copy`].
pub unsafe fn copy_in_order(isa: Isa, to: View, from: View) {
    let copier = Copier::new(isa, &to, &from);
    let (to_walk, from_walk) = (Walk::row_major([to]), Walk::row_major([from]));
    let strides = [to_walk.row().strides[0], from_walk.row().strides[0]];
    let mut sources = from_walk.rows(0..from_walk.count());
    let ([mut source], mut unread) = ([from.data], 0);
    for ([mut target], mut unwritten) in to_walk.rows(0..to_walk.count()) {
        while unwritten > 0 {
            if unread == 0 {
                ([source], unread) = sources.next().expect("the counts are equal");
            }
            let size = unread.min(unwritten);
            // SAFETY: the run is within a row of each view.
            unsafe {
                copier.plane(&Plane { to: target, from: source, rows: Axis::SINGLE, columns: Axis { size, strides } })
            };
            target = target.wrapping_add(size * strides[0] * to.dtype.size());
            source = source.wrapping_add(size * strides[1] * from.dtype.size());
            (unread, unwritten) = (unread - size, unwritten - size);
        }
    }
}

/// Lends `body` a view of one element of `dtype`, converted from `value`.
pub fn with_scalar(dtype: Dtype, value: f64, body: impl FnOnce(View)) {
    let mut bytes = [0_u64; 2];
    let data = bytes.as_mut_ptr();
    // SAFETY: no element is larger or more aligned than `bytes`.
    with_element!(dtype, T => unsafe { data.cast::<T>().write(value.convert()) });
    body(View { data: data.cast(), dtype, sizes: &[1], strides: &[0] });
}

/// Sets every element to `value`, converted as [`Element`] says, on this thread.
///
/// # Safety
/// As for the destination of [`copy`].
pub unsafe fn fill(isa: Isa, to: View, value: f64) {
    // SAFETY: the scalar is a local of its own, and broadcasts to any sizes.
    with_scalar(to.dtype, value, |scalar| unsafe { copy(isa, to, scalar) });
}
