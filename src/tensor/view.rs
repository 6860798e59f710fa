//! A call's raw view of some elements.

use crate::element::Dtype;
use crate::layout::Footprint;

/// Elements in memory that someone else keeps alive. Strides count elements. With no axes there are no elements.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// The element whose indices are all 0.
    pub data: *mut u8,
    pub dtype: Dtype,
    pub sizes: &'a [usize],
    pub strides: &'a [usize],
}

// SAFETY: a view is only an address; each use of it is `unsafe`, and argues for itself.
unsafe impl Send for View<'_> {}
// SAFETY: as above.
unsafe impl Sync for View<'_> {}

impl<'a> View<'a> {
    /// The number of elements.
    #[inline]
    pub fn count(&self) -> usize {
        if self.sizes.is_empty() { 0 } else { self.sizes.iter().product() }
    }

    /// Whether both name the same bytes by the same indices.
    #[inline]
    pub fn is_identical_to(&self, other: &View) -> bool {
        let same_axis = |axis: usize| {
            self.sizes[axis] == other.sizes[axis]
                && (self.sizes[axis] == 1 || self.strides[axis] == other.strides[axis])
        };
        self.data == other.data
            && self.dtype.size() == other.dtype.size()
            && self.sizes.len() == other.sizes.len()
            && (0..self.sizes.len()).all(same_axis)
    }

    /// Whether the two have a byte in common.
    pub fn overlaps(&self, other: &View) -> bool {
        self.count() > 0 && other.count() > 0 && self.footprint().overlaps(&other.footprint())
    }

    fn footprint(&self) -> Footprint<'a> {
        let (sizes, strides) = (self.sizes, self.strides);
        Footprint { address: self.data.addr(), element_size: self.dtype.size(), sizes, strides }
    }
}
