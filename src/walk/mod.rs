//! The strided iterator: several operands in step, as plain arithmetic on their sizes and strides.
//!
//! A [`Walk`] broadcasts the operands to the first, and merges their axes. Its elements are then visited in runs along
//! the innermost axis ([`Walk::runs`]), in boxes that fit a cache ([`Blocks`]), or in a few parts for threads
//! ([`Walk::slabs`]). Offsets and strides count elements.

mod blocks;
mod merge;
mod runs;
mod slabs;
#[cfg(test)]
mod tests;

pub use blocks::{Block, Blocks};
pub use merge::{Axis, Strides, merge_axes};

use crate::layout::{PerAxis, sort_few};

/// Where an operand's elements lie: a stride for each size. With no axes there are no elements.
#[derive(Clone, Copy, Debug)]
pub struct Shape<'a> {
    pub sizes: &'a [usize],
    pub strides: &'a [usize],
}

impl Shape<'_> {
    /// One element, which broadcasts to any sizes.
    pub const SCALAR: Shape<'static> = Shape { sizes: &[1], strides: &[0] };

    /// The stride along an axis of `size`, counted from the last, or 0 where the operand is broadcast.
    #[inline(always)]
    pub fn stride(&self, from_last: usize, size: usize) -> usize {
        let axis = self.sizes.len().wrapping_sub(from_last + 1);
        match self.sizes.get(axis) {
            Some(&own) if own == size => self.strides[axis],
            None | Some(1) => 0,
            Some(_) => panic!("an operand does not broadcast"),
        }
    }
}

/// The strides of any number of operands along one axis. They are looked up when needed, so a walk takes no memory.
#[derive(Clone, Copy)]
pub struct ManyStrides<'a> {
    shapes: &'a [Shape<'a>],
    from_last: usize,
    size: usize,
}

impl Strides for ManyStrides<'_> {
    #[inline]
    fn operands(&self) -> usize {
        self.shapes.len()
    }

    #[inline]
    fn of(&self, operand: usize) -> usize {
        self.shapes[operand].stride(self.from_last, self.size)
    }
}

/// The loops that visit each element of the first operand once, and the matching element of each other.
///
/// Every way to make one panics unless the others broadcast to the first, so no offset is outside its operand.
pub struct Walk<S> {
    /// The innermost first. Never empty.
    axes: PerAxis<Axis<S>>,
    /// How many of them make up a row, which no block divides.
    row_axes: usize,
}

impl<const N: usize> Walk<[usize; N]> {
    /// Walks in the memory order of the first operand.
    #[inline(always)]
    pub fn new(shapes: [Shape; N]) -> Self {
        Self::keeping_rows(shapes, 0)
    }

    /// The last `row_rank` axes make up a row. Rows come in the memory order of the first operand, each whole, and in
    /// row-major order within itself whatever the strides.
    #[inline(always)]
    pub fn keeping_rows(shapes: [Shape; N], row_rank: usize) -> Self {
        let mut walk = Walk { axes: PerAxis::new(), row_axes: 0 };
        walk.merge(&shapes, row_rank, [1; N], |from_last, size| {
            let mut strides = [0; N];
            for operand in 0..N {
                strides[operand] = shapes[operand].stride(from_last, size);
            }
            strides
        });
        walk
    }

    /// Walks these `axes`, the innermost first, in their own order.
    #[inline(always)]
    pub fn of_axes(axes: &[Axis<[usize; N]>]) -> Self {
        let mut walk = Walk { axes: PerAxis::new(), row_axes: 0 };
        merge_axes(axes.iter().copied(), &mut walk.axes);
        if walk.axes.is_empty() {
            walk.axes.push(Axis::SINGLE);
        }
        walk
    }

    /// Takes an axis out for the caller to loop over. The walk then visits the elements at index 0 of it.
    #[inline]
    pub fn take_axis(&mut self, axis: usize) -> Axis<[usize; N]> {
        self.row_axes -= usize::from(axis < self.row_axes);
        if self.axes.len() == 1 { std::mem::replace(&mut self.axes[0], Axis::SINGLE) } else { self.axes.remove(axis) }
    }
}

impl<'a> Walk<ManyStrides<'a>> {
    /// [`Walk::keeping_rows`], for any number of operands but 0.
    #[inline(always)]
    pub fn of_many(shapes: &'a [Shape<'a>], row_rank: usize) -> Self {
        let mut walk = Walk { axes: PerAxis::new(), row_axes: 0 };
        let past_every_axis = ManyStrides { shapes, from_last: shapes[0].sizes.len(), size: 1 };
        walk.merge(shapes, row_rank, past_every_axis, |from_last, size| {
            // Looking a stride up checks it, and an axis of size 1 is dropped before anything else would.
            if size == 1 {
                shapes.iter().for_each(|shape| _ = shape.stride(from_last, size));
            }
            ManyStrides { shapes, from_last, size }
        });
        walk
    }
}

impl<S: Strides> Walk<S> {
    /// `strides` takes an axis, counted from the last, and its size. `spare` serves an axis that never steps.
    #[inline(always)]
    fn merge(&mut self, shapes: &[Shape], row_rank: usize, spare: S, strides: impl Fn(usize, usize) -> S) {
        let (sizes, axes) = (shapes[0].sizes, &mut self.axes);
        if sizes.is_empty() || sizes.contains(&0) {
            return axes.push(Axis { size: 0, strides: spare });
        }
        for shape in &shapes[1..] {
            assert!((1..=sizes.len()).contains(&shape.sizes.len()), "an operand does not broadcast");
        }
        let mut all = sizes.iter().rev().enumerate().map(|(axis, &size)| Axis { size, strides: strides(axis, size) });
        if row_rank > 0 {
            merge_axes(all.by_ref().take(row_rank), axes);
            if axes.is_empty() {
                axes.push(Axis { size: 1, strides: spare });
            }
            self.row_axes = axes.len();
        }
        merge_axes(all, axes);
        if axes.is_empty() {
            axes.push(Axis { size: 1, strides: spare });
        } else if !axes[self.row_axes..].is_sorted_by_key(|axis| axis.strides.of(0)) {
            self.sort();
        }
    }

    /// Puts the axes outside a row in the memory order of the first operand, which may let more of them merge.
    fn sort(&mut self) {
        let axes = &mut self.axes[self.row_axes..];
        sort_few(axes, |axis| axis.strides.of(0));
        let mut last = 0;
        for next in 1..axes.len() {
            let outer = axes[next];
            if !axes[last].absorb(&outer) {
                last += 1;
                axes[last] = outer;
            }
        }
        self.axes.truncate(self.row_axes + last + 1);
    }

    /// The number of elements.
    #[inline]
    pub fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.size).product()
    }

    /// The merged axes, the innermost first. There is at least one.
    #[inline]
    pub fn axes(&self) -> &[Axis<S>] {
        &self.axes
    }

    /// Whether each operand's next run continues the one before, or repeats it.
    #[inline]
    pub fn do_runs_join(&self) -> bool {
        let inner = self.inner();
        self.axes.get(1).is_none_or(|next| {
            (0..inner.strides.operands())
                .all(|operand| [0, inner.size * inner.strides.of(operand)].contains(&next.strides.of(operand)))
        })
    }

    /// The innermost axis.
    #[inline]
    pub fn inner(&self) -> Axis<S> {
        self.axes[0]
    }
}
