//! Views that pick, reorder, drop or add axes. The arguments are a caller's, unchecked.

use super::{Layout, PerAxis};
use crate::error::{Result, refuse};

impl Layout {
    /// The layout after `edit` has changed the sizes and the strides, and `skipped` elements have been passed.
    fn edited(&self, skipped: usize, edit: impl FnOnce(&mut PerAxis, &mut PerAxis)) -> Result<Layout> {
        let (mut sizes, mut strides) = (PerAxis::from_slice(self.sizes()), PerAxis::from_slice(self.strides()));
        edit(&mut sizes, &mut strides);
        Layout::strided(self.offset.saturating_add(skipped), &sizes, &strides)
    }

    fn with_axes(&self, axes: &[usize]) -> Result<Layout> {
        let sizes: PerAxis = axes.iter().map(|&axis| self.sizes[axis]).collect();
        Layout::new(self.offset, &sizes, |place| Some(self.strides[axes[place]]))
    }

    fn without_axis(&self, axis: usize, index: usize) -> Result<Layout> {
        self.edited(index * self.strides[axis], |sizes, strides| {
            sizes.remove(axis);
            strides.remove(axis);
        })
    }

    pub fn narrow(&self, axis: i32, first: i64, size: i64) -> Result<Layout> {
        let axis = self.axis(axis)?;
        if first < 0 || size < 0 {
            refuse!(Range, "first {first} and size {size} must not be negative");
        }
        if first as u64 + size as u64 > self.sizes[axis] as u64 {
            refuse!(Range, "first {first} + size {size} exceeds axis {axis} of {self}");
        }
        self.edited((first as usize).saturating_mul(self.strides[axis]), |sizes, _| sizes[axis] = size as usize)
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
        self.edited(0, |sizes, strides| {
            sizes.swap(first, second);
            strides.swap(first, second);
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
        self.edited(0, |sizes, strides| {
            sizes.push(size as usize);
            strides.push(strides[axis]);
            sizes[axis] = (sizes[axis] - size as usize) / step + 1;
            strides[axis] = strides[axis].saturating_mul(step);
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
        self.edited(0, |sizes, strides| {
            strides.insert(axis, sizes.get(axis).map_or(1, |size| size.saturating_mul(strides[axis])));
            sizes.insert(axis, 1);
        })
    }
}
