//! Views that pick, reorder, drop or add axes. The arguments are a caller's, unchecked.

use super::{Layout, PerAxis, check_rank};
use crate::error::{Result, refuse};

impl Layout {
    /// The layout after `edit` has changed it, and `skipped` elements have been passed.
    #[inline]
    fn edited(&self, skipped: usize, edit: impl FnOnce(&mut Layout)) -> Result<Layout> {
        let mut layout = Layout { offset: self.offset.saturating_add(skipped), ..*self };
        edit(&mut layout);
        layout.measure()?;
        Ok(layout)
    }

    /// Makes room for an axis by moving the later ones up. The rank is under the limit.
    fn insert_axis(&mut self, axis: usize, size: usize, stride: usize) {
        for (list, value) in [(&mut self.sizes, size), (&mut self.strides, stride)] {
            list.copy_within(axis..self.rank, axis + 1);
            list[axis] = value;
        }
        self.rank += 1;
    }

    fn with_axes(&self, axes: &[usize]) -> Result<Layout> {
        let sizes: PerAxis = axes.iter().map(|&axis| self.sizes[axis]).collect();
        Layout::new(self.offset, &sizes, |place| Some(self.strides[axes[place]]))
    }

    fn without_axis(&self, axis: usize, index: usize) -> Result<Layout> {
        self.edited(index * self.strides[axis], |layout| {
            layout.sizes.copy_within(axis + 1..self.rank, axis);
            layout.strides.copy_within(axis + 1..self.rank, axis);
            layout.rank -= 1;
        })
    }

    #[inline]
    pub fn narrow(&self, axis: i32, first: i64, size: i64) -> Result<Layout> {
        let axis = self.axis(axis)?;
        if first < 0 || size < 0 {
            refuse!(Range, "first {first} and size {size} must not be negative");
        }
        if first as u64 + size as u64 > self.sizes[axis] as u64 {
            refuse!(Range, "first {first} + size {size} exceeds axis {axis} of {self}");
        }
        self.edited((first as usize).saturating_mul(self.strides[axis]), |layout| layout.sizes[axis] = size as usize)
    }

    pub fn select(&self, axis: i32, index: i64) -> Result<Layout> {
        if self.rank < 2 {
            refuse!(Shape, "src is {self}, but selecting needs at least 2 axes");
        }
        let axis = self.axis(axis)?;
        self.without_axis(axis, self.index(axis, index)?)
    }

    pub fn transpose(&self, first: i32, second: i32) -> Result<Layout> {
        let (first, second) = (self.axis(first)?, self.axis(second)?);
        self.edited(0, |layout| {
            layout.sizes.swap(first, second);
            layout.strides.swap(first, second);
        })
    }

    pub fn permute(&self, axes: &[i32]) -> Result<Layout> {
        if axes.len() != self.rank {
            refuse!(Shape, "axes has {} entries, but {self} needs {}", axes.len(), self.rank);
        }
        let mut order = PerAxis::new();
        for &axis in axes {
            let axis = self.axis(axis)?;
            if order.contains(&axis) {
                refuse!(Argument, "axes {axes:?} names axis {axis} twice");
            }
            order.push(axis);
        }
        self.with_axes(&order)
    }

    /// Windows of `size` along `axis`, `step` apart. A new last axis runs through each window.
    pub fn unfold(&self, axis: i32, size: i64, step: i64) -> Result<Layout> {
        let axis = self.axis(axis)?;
        if size < 0 || size as u64 > self.sizes[axis] as u64 {
            refuse!(Range, "size {size} must be from 0 to the size of axis {axis} of {self}");
        }
        let Ok(step @ 1..) = usize::try_from(step) else {
            refuse!(Argument, "step {step} must be positive");
        };
        check_rank(self.rank + 1)?;
        self.edited(0, |layout| {
            layout.insert_axis(self.rank, size as usize, self.strides[axis]);
            layout.sizes[axis] = (self.sizes[axis] - size as usize) / step + 1;
            layout.strides[axis] = self.strides[axis].saturating_mul(step);
        })
    }

    /// Drops the axes of size 1. A single element keeps one, since no axes would mean no elements.
    pub fn squeeze(&self) -> Result<Layout> {
        if self.count == 1 {
            return Layout::contiguous(self.offset, &[1]);
        }
        self.with_axes(&(0..self.rank).filter(|&axis| self.sizes[axis] != 1).collect::<PerAxis>())
    }

    /// Drops `axis` if its size is 1 and it is not the only one.
    pub fn squeeze_axis(&self, axis: i32) -> Result<Layout> {
        let axis = self.axis(axis)?;
        if self.sizes[axis] == 1 && self.rank > 1 { self.without_axis(axis, 0) } else { Ok(self.clone()) }
    }

    pub fn unsqueeze(&self, axis: i32) -> Result<Layout> {
        if self.rank == 0 {
            refuse!(Shape, "src has no axes, so it has no element to put on a new one");
        }
        let Some(axis) = usize::try_from(axis).ok().filter(|&axis| axis <= self.rank) else {
            refuse!(Range, "axis {axis} must be from 0 to {} for {self}", self.rank);
        };
        check_rank(self.rank + 1)?;
        let stride = self.sizes().get(axis).map_or(1, |size| size.saturating_mul(self.strides[axis]));
        self.edited(0, |layout| layout.insert_axis(axis, 1, stride))
    }
}
