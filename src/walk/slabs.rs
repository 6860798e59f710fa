//! A walk cut along one axis into a few smaller walks, for threads to share.

use super::blocks::GRAIN;
use super::{Axis, Walk};
use crate::layout::PerAxis;

/// The slabs of a walk. They hold each element once, and divide no row that the walk keeps whole.
#[derive(Clone, Copy)]
pub struct Slabs<'a, const N: usize> {
    walk: &'a Walk<[usize; N]>,
    axis: usize,
    /// The size of a slab along that axis. The last one may be smaller.
    extent: usize,
}

impl<const N: usize> Walk<[usize; N]> {
    /// At most `most` slabs, cut along the outermost of the axes that give the most. The walk has elements.
    #[inline]
    pub fn slabs(&self, most: usize) -> Slabs<'_, N> {
        let grain = |axis: &Axis<[usize; N]>| if axis.strides.contains(&1) { GRAIN } else { 1 };
        let count = |axis: &Axis<[usize; N]>| axis.size.div_ceil(grain(axis)).min(most);
        match self.axes.iter().enumerate().skip(self.row_axes).max_by_key(|(_, axis)| count(axis)) {
            Some((axis, cut)) => {
                Slabs { walk: self, axis, extent: cut.size.div_ceil(count(cut)).next_multiple_of(grain(cut)) }
            }
            None => Slabs { walk: self, axis: 0, extent: self.inner().size },
        }
    }
}

impl<const N: usize> Slabs<'_, N> {
    #[inline]
    pub fn count(&self) -> usize {
        self.walk.axes[self.axis].size.div_ceil(self.extent)
    }

    /// Where the slab with a number under [`Self::count`] starts in each operand, and its walk from there.
    #[inline(always)]
    pub fn slab(&self, number: usize) -> ([usize; N], Walk<[usize; N]>) {
        let mut walk = Walk { axes: PerAxis::from_slice(&self.walk.axes), row_axes: self.walk.row_axes };
        let (cut, first) = (&mut walk.axes[self.axis], number * self.extent);
        assert!(first < cut.size, "there is no such slab");
        cut.size = self.extent.min(cut.size - first);
        (cut.strides.map(|stride| first * stride), walk)
    }
}
