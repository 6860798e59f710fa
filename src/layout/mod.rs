//! Sizes, strides, overlap and overflow as plain arithmetic.

mod overlap;
mod reshape;
#[cfg(test)]
mod tests;
mod views;

use std::fmt;

use smallvec::SmallVec;

pub use overlap::{Footprint, overlaps_itself};
pub use reshape::{broadcast, reshaped_strides};

use crate::error::{Result, fault, refuse};

pub const MAX_AXES: usize = 16;

/// One value for each axis, on the stack.
pub type PerAxis<T = usize> = SmallVec<[T; MAX_AXES]>;

/// The most elements, or bytes, that anything may count.
pub const LIMIT: usize = isize::MAX as usize;

/// Prints sizes as `[2 x 3]`.
pub struct Sizes<'a, T = usize>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Sizes<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("[")?;
        for (axis, size) in self.0.iter().enumerate() {
            write!(formatter, "{}{size}", if axis == 0 { "" } else { " x " })?;
        }
        formatter.write_str("]")
    }
}

/// Where a tensor's elements lie in its storage, counted in elements. With no axes there are no elements.
///
/// Invariant: each stride, the product of the sizes other than 0, and `offset + span` are at most [`LIMIT`].
#[derive(Clone, Debug)]
#[repr(C)] // What every call reads comes first, to share a cache line.
pub struct Layout {
    rank: usize,
    offset: usize,
    span: usize,
    count: usize,
    contiguous: bool,
    sizes: [usize; MAX_AXES],
    strides: [usize; MAX_AXES],
}

impl Layout {
    pub const EMPTY: Layout = Layout {
        rank: 0,
        offset: 0,
        span: 0,
        count: 0,
        contiguous: true,
        sizes: [0; MAX_AXES],
        strides: [0; MAX_AXES],
    };

    /// `stride` gives each axis's stride. Where it gives none, the axis steps over the whole of the next one.
    pub fn new(offset: usize, sizes: &[usize], stride: impl Fn(usize) -> Option<usize>) -> Result<Self> {
        check_rank(sizes.len())?;
        let mut layout = Layout { rank: sizes.len(), offset, ..Self::EMPTY };
        let mut next_stride = 1_usize;
        for (axis, &size) in sizes.iter().enumerate().rev() {
            (layout.sizes[axis], layout.strides[axis]) = (size, stride(axis).unwrap_or(next_stride));
            next_stride = layout.strides[axis].saturating_mul(size.max(1));
        }
        layout.measure()?;
        Ok(layout)
    }

    /// Checks the invariant, and works out all that follows from the offset, the sizes and the strides.
    fn measure(&mut self) -> Result<()> {
        // Saturating arithmetic carries any overflow past the limit.
        let (mut product, mut reach, mut widest_stride) = (1_usize, 0_usize, 0);
        let (mut contiguous, mut empty) = (true, self.rank == 0);
        for (&size, &stride) in self.sizes().iter().zip(self.strides()).rev() {
            contiguous &= size == 1 || stride == product;
            empty |= size == 0;
            product = product.saturating_mul(size.max(1));
            reach = reach.saturating_add(size.saturating_sub(1).saturating_mul(stride));
            widest_stride = widest_stride.max(stride);
        }
        if product > LIMIT {
            refuse!(Overflow, "the product of the sizes {self} does not fit int64");
        }
        if widest_stride > LIMIT || self.offset.saturating_add(reach) >= LIMIT {
            refuse!(
                Overflow,
                "sizes {self} with strides {:?} at offset {} reach past int64",
                self.strides(),
                self.offset
            );
        }
        (self.count, self.span, self.contiguous) = if empty { (0, 0, true) } else { (product, reach + 1, contiguous) };
        Ok(())
    }

    pub fn strided(offset: usize, sizes: &[usize], strides: &[usize]) -> Result<Self> {
        Self::new(offset, sizes, |axis| Some(strides[axis]))
    }

    /// Row-major with no gaps.
    pub fn contiguous(offset: usize, sizes: &[usize]) -> Result<Self> {
        Self::new(offset, sizes, |_| None)
    }

    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    #[inline]
    pub fn sizes(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }

    #[inline]
    pub fn strides(&self) -> &[usize] {
        &self.strides[..self.rank]
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// The elements of storage from the first one used to the last, gaps included.
    #[inline]
    pub fn span(&self) -> usize {
        self.span
    }

    /// The size that the storage must have.
    #[inline]
    pub fn end(&self) -> usize {
        if self.span == 0 { 0 } else { self.offset + self.span }
    }

    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.contiguous
    }

    /// A loop, because a call to `memcmp` costs more than these few comparisons.
    #[inline]
    pub fn has_sizes(&self, sizes: &[usize]) -> bool {
        self.rank == sizes.len() && self.sizes.iter().zip(sizes).all(|(own, other)| own == other)
    }

    /// Whether two indices name the same element.
    #[inline]
    pub fn overlaps_itself(&self) -> bool {
        !self.contiguous && overlaps_itself(self.sizes(), self.strides())
    }

    /// Whether some element of storage between the first and the last one used is not used.
    pub fn has_gaps(&self) -> bool {
        if self.contiguous {
            return false;
        }
        let mut axes: PerAxis<_> = self.strides().iter().zip(self.sizes()).filter(|&(_, &size)| size > 1).collect();
        sort_few(&mut axes, |&axis| axis);
        // The finer axes use the first `covered` elements. A wider stride skips the next, and so do all after it.
        let extend =
            |covered: usize, (&stride, &size)| (stride <= covered).then(|| covered + (size - 1_usize) * stride);
        axes.into_iter().try_fold(1, extend).is_none()
    }

    /// Checks a caller's axis number.
    pub fn axis(&self, axis: i32) -> Result<usize> {
        let checked = usize::try_from(axis).ok().filter(|&axis| axis < self.rank);
        checked.ok_or_else(|| fault!(Range, "axis {axis} is not one of the {} axes of {self}", self.rank))
    }

    fn index(&self, axis: usize, index: i64) -> Result<usize> {
        let checked = usize::try_from(index).ok().filter(|&index| index < self.sizes[axis]);
        checked.ok_or_else(|| fault!(Range, "index {index} is outside axis {axis} of {self}"))
    }

    /// The place in storage of the element at `index`.
    pub fn locate(&self, index: &[i64]) -> Result<usize> {
        if self.rank == 0 {
            refuse!(Shape, "the tensor has no axes, so it has no elements");
        }
        if index.len() != self.rank {
            refuse!(Shape, "got {} indices, but {self} needs {}", index.len(), self.rank);
        }
        let mut steps = index.iter().zip(self.strides()).enumerate();
        steps.try_fold(self.offset, |place, (axis, (&index, stride))| Ok(place + self.index(axis, index)? * stride))
    }
}

/// The elements from a view's first to its last, gaps included. It saturates.
#[inline]
pub fn span(sizes: &[usize], strides: &[usize]) -> usize {
    let (mut span, mut is_empty) = (1_usize, sizes.is_empty());
    for (&size, &stride) in sizes.iter().zip(strides) {
        is_empty |= size == 0;
        span = span.saturating_add(size.wrapping_sub(1).saturating_mul(stride));
    }
    if is_empty { 0 } else { span }
}

/// The number of a view's elements, if they lie in row-major order with no gaps. It saturates.
#[inline]
pub fn contiguous_count(sizes: &[usize], strides: &[usize]) -> Option<usize> {
    let mut count = usize::from(!sizes.is_empty());
    for (&size, &stride) in sizes.iter().zip(strides).rev() {
        if size != 1 && stride != count {
            return sizes.contains(&0).then_some(0);
        }
        count = count.saturating_mul(size);
    }
    Some(count)
}

/// A stable sort by insertion, which for a few items is quicker than a library's sort, and a tenth of its code.
pub fn sort_few<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    for next in 1..items.len() {
        let place = items[..next].partition_point(|item| key(item) <= key(&items[next]));
        (place..next).rev().for_each(|at| items.swap(at, at + 1));
    }
}

fn check_rank(rank: usize) -> Result<()> {
    if rank > MAX_AXES {
        refuse!(Shape, "{rank} axes are more than the limit of {MAX_AXES}");
    }
    Ok(())
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Sizes(self.sizes()).fmt(formatter)
    }
}
