//! The strided iterator: several views in step, along as few and as long rows as their strides allow.

use std::array::from_fn;
use std::ops::Range;

use super::View;
use crate::layout::{MAX_AXES, PerAxis};

/// An axis of a walk, with each operand's stride along it in elements.
#[derive(Clone, Copy, Debug)]
pub struct Axis<const N: usize> {
    pub size: usize,
    pub strides: [usize; N],
}

impl<const N: usize> Axis<N> {
    pub const SINGLE: Self = Axis { size: 1, strides: [1; N] };

    /// Takes in `outer`, if that carries on in every operand where this axis ends.
    #[inline(always)]
    fn absorb(&mut self, outer: &Self) -> bool {
        let mut continues = true;
        for operand in 0..N {
            continues &= outer.strides[operand] == self.strides[operand] * self.size;
        }
        if continues {
            self.size *= outer.size;
        }
        continues
    }
}

/// The elements of `N` views, numbered from 0 to [`Walk::count`] so that any range of them can go to a thread.
#[derive(Clone)]
pub struct Walk<const N: usize> {
    origins: [*mut u8; N],
    widths: [usize; N],
    /// The innermost first. Never empty.
    axes: PerAxis<Axis<N>>,
}

// SAFETY: a walk only computes addresses.
unsafe impl<const N: usize> Send for Walk<N> {}
// SAFETY: as above.
unsafe impl<const N: usize> Sync for Walk<N> {}

impl<const N: usize> Walk<N> {
    /// Walks in the memory order of the first view. The others have its sizes, or sizes that broadcast to them.
    #[inline(always)]
    pub fn new(views: [View; N]) -> Self {
        Self::ordered(views, true)
    }

    /// Walks in row-major order, whatever the strides.
    pub fn row_major(views: [View; N]) -> Self {
        Self::ordered(views, false)
    }

    #[inline(always)]
    fn ordered(views: [View; N], by_memory: bool) -> Self {
        let mut walk = Walk { origins: [std::ptr::null_mut(); N], widths: [0; N], axes: PerAxis::new() };
        for (operand, view) in views.iter().enumerate() {
            (walk.origins[operand], walk.widths[operand]) = (view.data, view.dtype.size());
        }
        walk.merge_axes(&views, by_memory);
        walk
    }

    fn merge_axes(&mut self, views: &[View; N], by_memory: bool) {
        let axes = &mut self.axes;
        if views[0].count() == 0 {
            return axes.push(Axis { size: 0, ..Axis::SINGLE });
        }
        let (mut inner, mut is_sorted) = (Axis::SINGLE, true);
        for (from_last, &size) in views[0].sizes.iter().rev().enumerate() {
            if size == 1 {
                continue;
            }
            let mut outer = Axis { size, strides: [0; N] };
            for (stride, view) in outer.strides.iter_mut().zip(views) {
                let axis = view.sizes.len().wrapping_sub(from_last + 1);
                if view.sizes.get(axis) == Some(&size) {
                    *stride = view.strides[axis];
                }
            }
            if inner.size == 1 {
                inner = outer;
            } else if !inner.absorb(&outer) {
                is_sorted &= inner.strides[0] <= outer.strides[0];
                axes.push(std::mem::replace(&mut inner, outer));
            }
        }
        axes.push(inner);
        if by_memory && !is_sorted {
            axes.sort_unstable_by_key(|axis| axis.strides[0]);
            axes.dedup_by(|outer, inner| inner.absorb(outer));
        }
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.size).product()
    }

    /// Each operand's first address.
    #[inline]
    pub fn origins(&self) -> [*mut u8; N] {
        self.origins
    }

    /// The merged axes, the innermost first. There is at least one.
    #[inline]
    pub fn axes(&self) -> &[Axis<N>] {
        &self.axes
    }

    /// The innermost axis, which every row runs along.
    #[inline]
    pub fn row(&self) -> Axis<N> {
        self.axes[0]
    }

    /// Takes an axis out for the caller to loop over. The walk then visits the elements at index 0 of it.
    #[inline]
    pub fn take_axis(&mut self, axis: usize) -> Axis<N> {
        if self.axes.len() == 1 { std::mem::replace(&mut self.axes[0], Axis::SINGLE) } else { self.axes.remove(axis) }
    }

    /// The part of the walk whose indices along `axis` are in `range`.
    pub fn slab(&self, axis: usize, range: Range<usize>) -> Self {
        let mut slab = self.clone();
        slab.origins = self.addresses(self.axes[axis].strides.map(|stride| stride * range.start));
        slab.axes[axis].size = range.len();
        slab
    }

    #[inline(always)]
    fn addresses(&self, offsets: [usize; N]) -> [*mut u8; N] {
        from_fn(|operand| self.origins[operand].wrapping_add(offsets[operand] * self.widths[operand]))
    }

    /// The elements numbered in `range`, as rows: each operand's first address, and a length. The first and the last
    /// row may be partial.
    #[inline(always)]
    pub fn rows(&self, range: Range<usize>) -> Rows<'_, N> {
        let mut rows = Rows { walk: self, index: [0; MAX_AXES], offsets: [0; N], left: range.len() };
        let mut number = if range.is_empty() { 0 } else { range.start };
        for (index, axis) in rows.index.iter_mut().zip(&self.axes) {
            if number == 0 {
                break;
            }
            (*index, number) = (number % axis.size, number / axis.size);
            rows.offsets = from_fn(|operand| rows.offsets[operand] + *index * axis.strides[operand]);
        }
        rows
    }
}

pub struct Rows<'a, const N: usize> {
    walk: &'a Walk<N>,
    index: [usize; MAX_AXES],
    offsets: [usize; N],
    left: usize,
}

impl<const N: usize> Iterator for Rows<'_, N> {
    type Item = ([*mut u8; N], usize);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.left == 0 {
            return None;
        }
        let axes = self.walk.axes();
        let row = (self.walk.addresses(self.offsets), (axes[0].size - self.index[0]).min(self.left));
        self.left -= row.1;
        for (place, (index, axis)) in self.index.iter_mut().zip(axes).enumerate() {
            if place > 0 && *index + 1 < axis.size {
                *index += 1;
                self.offsets = from_fn(|operand| self.offsets[operand] + axis.strides[operand]);
                break;
            }
            self.offsets = from_fn(|operand| self.offsets[operand] - *index * axis.strides[operand]);
            *index = 0;
        }
        Some(row)
    }
}
